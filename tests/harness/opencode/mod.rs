//! An OpenCode for a world: the fake, or the real service with a scripted model.
//!
//! Both play the same [scripts](super::model::script), and thatch reaches both through a [`Wire`], so that one
//! scenario runs against either.

mod api;
mod fake;
mod real;
mod wire;

use std::fs;
use std::path::PathBuf;

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub use self::api::Api;
pub use self::real::Real;
pub use self::wire::Wire;
use super::model::script::Gate;
use super::model::{Model, Wording};
use super::server::{self, serve};
use super::{World, eventually, is_alive, signal};

/// In the model list, as OpenCode's own are.
pub const API_KEY: &str = "dummy-api-key";

#[derive(Clone, Copy)]
pub enum Kind {
    Fake,
    Real,
}

pub struct OpenCode {
    pub url: String,
    pub password: String,
    pub wire: Wire,
    /// The file that tells thatch where the service is.
    pub state_file: PathBuf,
    pub api: Api,
    gate: Gate,
    real: Option<Real>,
    _model: Option<Model>,
    _runtime: Runtime,
}

impl OpenCode {
    pub fn start(kind: Kind, world: &World) -> Self {
        let runtime = server::runtime();
        let gate = Gate::default();
        let (real, model, address, password) = match kind {
            Kind::Fake => {
                (None, None, serve(&runtime, fake::router(gate.clone())), fake::PASSWORD.to_owned())
            }
            Kind::Real => {
                let model = Model::start(Wording::Scripted, gate.clone());
                let real = Real::start(model.address);
                let (address, password) = real.endpoint();
                (Some(real), Some(model), address, password)
            }
        };
        let opencode = Self {
            url: format!("http://{address}"),
            api: Api::new(format!("http://{address}/api"), password.clone()),
            password,
            wire: Wire::start(&runtime, address),
            state_file: world.home().join(".local/state/opencode/service.json"),
            gate,
            real,
            _model: model,
            _runtime: runtime,
        };
        let (url, password) = (opencode.wire.url(), &opencode.password);
        let state = json!({"version": "2.2.5", "url": url, "pid": 1, "password": password});
        world.write(&opencode.state_file, state.to_string());
        opencode
    }

    /// Puts an `opencode` on the world's PATH that can start this service.
    pub fn install_in(&self, world: &mut World) {
        let program = world.bin().join("opencode");
        match &self.real {
            Some(real) => real.install_in(world, &program),
            None => {
                let state = fs::read_to_string(&self.state_file).unwrap();
                let start = format!("echo '{state}' > {}", self.state_file.display());
                world.script(program, &format!("[ \"$*\" = 'service start' ] && {start}"));
            }
        }
    }

    /// As far as thatch can tell, the fake stops too.
    pub fn stop(&self) {
        assert!(self.real.as_ref().is_none_or(|real| real.service(&["stop"])));
        fs::remove_file(&self.state_file).unwrap();
    }

    /// Panics if this is the fake.
    pub fn real(&self) -> &Real {
        self.real.as_ref().unwrap()
    }

    /// Only the real one can. With `kill`, it gets no chance to shut down.
    pub fn restart(&self, kill: bool) {
        let real = self.real();
        let pid = real.pid();
        if kill {
            signal(pid, Signal::KILL);
        } else {
            assert!(real.service(&["stop"]));
        }
        eventually("the service is gone", || !is_alive(pid));
        assert!(real.service(&["start"]));
    }

    /// Lets every `@hold`, now or later, go on.
    pub fn release(&self) {
        self.gate.open();
    }

    pub fn get(&self, path: &str) -> Value {
        self.api.call(Method::GET, path, None)["data"].take()
    }

    pub fn post(&self, path: &str, body: Value) -> Value {
        self.api.post(path, body)["data"].take()
    }

    pub fn threads(&self) -> Vec<Value> {
        serde_json::from_value(self.get("session")).unwrap()
    }

    /// The outcome of each of the thread's executions, newest first.
    pub fn outcomes(&self, thread: &str) -> Vec<Value> {
        let rows = self.get(&format!("session/{thread}/message?type=idle"));
        rows.as_array().unwrap().iter().map(|row| row["outcome"].clone()).collect()
    }

    /// Waits until so many runs have reached their `@hold`.
    pub fn await_holds(&self, count: usize) {
        eventually("the runs are held", || self.gate.arrivals() >= count);
    }
}
