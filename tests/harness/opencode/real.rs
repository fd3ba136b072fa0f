//! The real service, in a throw-away home, with everything that would reach a network turned off.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::API_KEY;
use crate::harness::World;

/// Names the binary. `scripts/live` installs one and sets this.
const BINARY: &str = "THATCH_TEST_OPENCODE";

pub struct Real {
    binary: PathBuf,
    home: TempDir,
}

impl Real {
    pub fn start(model: SocketAddr) -> Self {
        let binary = std::env::var_os(BINARY).expect("run the live suite with scripts/live").into();
        let real = Self { binary, home: tempfile::tempdir().unwrap() };
        let config = real.home.path().join(".config/opencode");
        fs::create_dir_all(&config).unwrap();
        fs::write(config.join("opencode.json"), settings(model).to_string()).unwrap();

        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        assert!(real.service(&["set", "port", &port.to_string()]) && real.service(&["start"]));
        real
    }

    pub fn endpoint(&self) -> (SocketAddr, String) {
        let state = self.state();
        let address = state["url"].as_str().unwrap().trim_start_matches("http://");
        (address.parse().unwrap(), state["password"].as_str().unwrap().to_owned())
    }

    /// The world moves into the service's home, and so finds it with no wire between.
    pub fn install_in(&self, world: &mut World, program: &Path) {
        world.set("THATCH_HOME", world.state());
        std::os::unix::fs::symlink(&self.binary, program).unwrap();
        self.env().for_each(|(name, value)| world.set(&name, value));
    }

    /// Gives the provider more models. Call it before the first thread is made.
    #[allow(dead_code, reason = "the benchmark uses it")]
    pub fn add_models(&self, names: &[String]) {
        let file = self.home.path().join(".config/opencode/opencode.json");
        let mut settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let models = &mut settings["providers"]["stub"]["models"];
        for name in names {
            models[name] = models["two"].clone();
        }
        fs::write(file, settings.to_string()).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.state()["pid"].as_u64().unwrap() as u32
    }

    fn state(&self) -> Value {
        serde_json::from_slice(&fs::read(self.state_dir().join("opencode/service.json")).unwrap())
            .unwrap()
    }

    fn state_dir(&self) -> PathBuf {
        self.home.path().join(".local/state")
    }

    fn env(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let features = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "CLAUDE_CODE", "LSP_DOWNLOAD"];
        let switches = features.map(|feature| (format!("OPENCODE_DISABLE_{feature}"), "1".into()));
        switches.into_iter().chain([("HOME".to_owned(), self.home.path().to_owned())])
    }

    pub fn service(&self, args: &[&str]) -> bool {
        let mut command = Command::new(&self.binary);
        command
            .env_clear()
            .envs(self.env())
            .env("PATH", "/usr/bin:/bin")
            .current_dir(self.home.path());
        command.arg("service").args(args).stdin(Stdio::null()).stdout(Stdio::null());
        command.status().is_ok_and(|status| status.success())
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        self.service(&["stop"]);
    }
}

fn settings(model: SocketAddr) -> Value {
    let limit = json!({"context": 2_000_000, "output": 8000});
    json!({
        "update": "disable",
        "share": "disabled",
        "websearch": false,
        "warming": false,
        "plugins": [
            "-opencode.provider.*", "-opencode.websearch.*", "-opencode.wellknown",
            "-opencode.tool.webfetch", "-opencode.tool.websearch", "-opencode.browser",
        ],
        "model": "stub/one",
        "providers": {"stub": {
            "package": "@opencode/ai/providers/openai-compatible",
            "settings": {"baseURL": format!("http://{model}/v1"), "apiKey": API_KEY},
            "models": {
                "one": {"limit": limit, "variants": [{"id": "high", "body": {"reasoning_effort": "high"}}]},
                "two": {"limit": limit},
            },
        }},
    })
}
