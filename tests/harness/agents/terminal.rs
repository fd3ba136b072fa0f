//! The agents that live in a terminal: how each is kept offline, and how it is started.

use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use super::{Host, Screen, Stage};

impl Host for Screen {
    fn say(&self, text: &str) {
        self.enter(text);
    }

    fn escape(&self) {
        self.press("Escape");
    }

    fn compact(&self) {
        self.enter("/compact");
    }

    fn has_finished(&self, answer: &str) -> bool {
        let text = self.text();
        text.contains(answer) && !["esc to interrupt", "Working"].iter().any(|it| text.contains(it))
    }
}

pub fn prepare_pi(Stage { world, model }: &mut Stage) {
    let dir = world.home().join(".pi/agent");
    let stub = json!({"baseUrl": model.url(), "api": "anthropic-messages", "apiKey": "dummy",
        "models": [{"id": "scripted"}]});
    world.write(dir.join("models.json"), json!({"providers": {"stub": stub}}).to_string());
    let settings = json!({"defaultProvider": "stub", "defaultModel": "scripted",
        "enableAnalytics": false, "compaction": {"keepRecentTokens": 1}});
    world.write(dir.join("settings.json"), settings.to_string());
    world.set("PI_OFFLINE", "1");
    world.set("PI_SKIP_VERSION_CHECK", "1");
}

pub fn pi(stage: &Stage, arguments: &[&str]) -> Screen {
    let screen = Screen::open(&stage.world, &[&["pi"], arguments].concat());
    screen.await_text("scripted");
    screen
}

pub fn prepare_claude(Stage { world, model }: &mut Stage) {
    let dir = world.home().join("claude");
    let project = world.path("").components().as_path().display().to_string();
    let state = json!({"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true,
        "hasResetAutoModeOptInForDefaultOffer": true, "theme": "dark",
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {project: {"hasTrustDialogAccepted": true}}});
    world.write(dir.join(".claude.json"), state.to_string());
    let settings = json!({"permissions": {"allow": ["Bash"], "ask": ["Bash(touch:*)"], "defaultMode": "default"},
        "skipDangerousModePermissionPrompt": true});
    world.write(dir.join("settings.json"), settings.to_string());
    world.set("CLAUDE_CONFIG_DIR", dir);
    world.set("ANTHROPIC_BASE_URL", model.url());
    world.set("ANTHROPIC_API_KEY", "dummy");
    for private in ["XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"] {
        world.set(private, world.home());
    }
    world.set("DISABLE_AUTOUPDATER", "1");
    for feature in ["NONESSENTIAL_TRAFFIC", "TERMINAL_TITLE", "OFFICIAL_MARKETPLACE_AUTOINSTALL"] {
        world.set(&format!("CLAUDE_CODE_DISABLE_{feature}"), "1");
    }
}

pub fn claude(stage: &Stage, arguments: &[&str]) -> Screen {
    let screen = Screen::open(&stage.world, &[&["claude"], arguments].concat());
    screen.await_text("❯");
    screen
}

/// Codex's directory, and the daemon that it starts there.
pub struct CodexHome {
    stop_daemon: Command,
    _dir: TempDir,
}

pub fn prepare_codex(Stage { world, model }: &mut Stage, sandbox: &str) -> CodexHome {
    // It distrusts whatever is in the temporary directory, where the checkout may be too.
    world.set("TMPDIR", world.home());
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (url, project) = (model.url(), world.path("").components().as_path().display().to_string());
    let config = format!(
        r#"model = "scripted"
        model_provider = "stub"
        check_for_update_on_startup = false
        approval_policy = "never"
        sandbox_mode = "{sandbox}"
        sandbox_workspace_write.exclude_slash_tmp = true
        web_search = "disabled"
        allow_login_shell = false
        analytics.enabled = false
        feedback.enabled = false
        otel.metrics_exporter = "none"
        features = {{ daemon_updates = false, apps = false, plugins = false, remote_plugin = false }}
        projects."{project}".trust_level = "trusted"
        [model_providers.stub]
        name = "stub"
        base_url = "{url}/v1"
        env_key = "STUB_KEY"
        wire_api = "responses""#
    );
    world.write(dir.path().join("config.toml"), config);
    let no_updater = json!({"updater": {"autoUpdateEnabled": false}}).to_string();
    world.write(dir.path().join("app-server-daemon/settings.json"), no_updater);
    world.set("CODEX_HOME", dir.path());
    world.set("STUB_KEY", "dummy");
    let mut stop_daemon = world.command("codex");
    stop_daemon.args(["app-server", "daemon", "stop"]);
    CodexHome { stop_daemon, _dir: dir }
}

pub fn codex(stage: &Stage, arguments: &[&str]) -> Screen {
    let screen = Screen::open(&stage.world, &[&["codex"], arguments].concat());
    screen.await_text("scripted default");
    screen
}

impl Drop for CodexHome {
    fn drop(&mut self) {
        let _ = self.stop_daemon.output();
    }
}
