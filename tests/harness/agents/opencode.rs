//! A session of each OpenCode, driven through the API that its own windows use.

use std::net::TcpListener;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Host, Screen, Stage};
use crate::harness::opencode::{Api, Real};
use crate::harness::{Background, eventually};

pub struct OpenCode2 {
    pub session: String,
    api: Api,
    _service: Real,
}

impl OpenCode2 {
    pub fn start(Stage { world, model }: &mut Stage) -> Self {
        let service = Real::start(model.address);
        service.install_in(world, &world.bin().join("opencode"));
        // Version 2 must get on with the plugin that version 1 needs.
        world.run(&["setup", "opencode"]).success();
        let (address, password) = service.endpoint();
        let api = Api::new(format!("http://{address}/api"), password);
        let session = json!({"title": "test", "location": {"directory": world.path("")}});
        let session = api.post("session", session)["data"]["id"].as_str().unwrap().to_owned();
        let opencode = Self { session, api, _service: service };
        opencode.lend_environment(world, &opencode.session);
        opencode
    }

    /// A session of its own, as a subagent has. Its shell runs `command`.
    pub fn run_in_child(&self, stage: &Stage, command: &str) {
        let child = json!({"title": "child", "parentID": self.session,
            "location": {"directory": stage.world.path("")}});
        let child = self.api.post("session", child)["data"]["id"].as_str().unwrap().to_owned();
        self.lend_environment(&stage.world, &child);
        self.api
            .post(&format!("session/{child}/prompt"), json!({"text": format!("@run {command}")}));
    }

    pub fn delete(&self) {
        self.api.call(Method::DELETE, &format!("session/{}", self.session), None);
    }

    /// As a window does when it opens a session.
    fn lend_environment(&self, world: &crate::harness::World, session: &str) {
        let command = world.command("true");
        let text = |text: &std::ffi::OsStr| text.to_str().unwrap().to_owned();
        let variables = command.get_envs().map(|(name, value)| (text(name), text(value.unwrap())));
        let body = json!({"variables": variables.collect::<Value>()});
        self.api.call(Method::PUT, &format!("session/{session}/environment"), Some(body));
    }
}

impl Host for OpenCode2 {
    fn say(&self, text: &str) {
        self.api.post(&format!("session/{}/prompt", self.session), json!({"text": text}));
    }

    fn escape(&self) {
        self.api.post(&format!("session/{}/interrupt", self.session), json!({}));
    }

    fn compact(&self) {
        self.api.post(&format!("session/{}/compact", self.session), json!({}));
    }

    fn has_finished(&self, _answer: &str) -> bool {
        self.api.call(Method::GET, "session/active", None)["data"][&self.session].is_null()
    }
}

pub struct OpenCode1 {
    session: String,
    url: String,
    api: Api,
    _server: Background,
}

impl OpenCode1 {
    /// Not the default one, which a wake-up must not fall back to.
    pub const AGENT_PROMPT: &str = "You are the second agent.";

    pub fn start(Stage { world, model }: &mut Stage) -> Self {
        let stub = json!({"npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{}/v1", model.url()), "apiKey": "dummy"},
            "models": {"one": {"limit": {"context": 200_000, "output": 8000}}}});
        let config = json!({"autoupdate": false, "share": "disabled", "model": "stub/one",
            "enabled_providers": ["stub"], "provider": {"stub": stub},
            "agent": {"second": {"mode": "primary", "prompt": Self::AGENT_PROMPT}}});
        world.write(world.home().join(".config/opencode/opencode.json"), config.to_string());
        for feature in
            ["AUTOUPDATE", "MODELS_FETCH", "CLAUDE_CODE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
        {
            world.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
        }
        world.set("npm_config_offline", "true");
        world.set("OPENCODE_SERVER_PASSWORD", "dummy");

        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Background::start(world.command("opencode1").args([
            "serve",
            "--port",
            &port.to_string(),
        ]));
        eventually("OpenCode listens", || server.out_so_far().contains("listening"));
        let url = format!("http://127.0.0.1:{port}");
        let api = Api::new(url.clone(), "dummy".to_owned());
        let session =
            api.post("session", json!({"title": "test"}))["id"].as_str().unwrap().to_owned();
        Self { session, url, api, _server: server }
    }

    /// Opens a window on the session.
    pub fn window(&self, stage: &Stage) -> Screen {
        Screen::open(&stage.world, &["opencode1", "attach", &self.url, "--session", &self.session])
    }

    pub fn delete(&self) {
        self.api.call(Method::DELETE, &format!("session/{}", self.session), None);
    }
}

impl Host for OpenCode1 {
    fn say(&self, text: &str) {
        let prompt = json!({"agent": "second", "parts": [{"type": "text", "text": text}]});
        self.api.post(&format!("session/{}/prompt_async", self.session), prompt);
    }

    fn escape(&self) {
        self.api.post(&format!("session/{}/abort", self.session), json!({}));
    }

    fn compact(&self) {
        // It answers only when it is done.
        let request =
            self.api.request(Method::POST, &format!("session/{}/summarize", self.session));
        std::thread::spawn(|| {
            request.json(&json!({"providerID": "stub", "modelID": "one"})).send()
        });
    }

    fn has_finished(&self, _answer: &str) -> bool {
        self.api.call(Method::GET, "session/status", None)[&self.session].is_null()
    }
}
