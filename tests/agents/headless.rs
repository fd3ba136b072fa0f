//! The manual's loop for agents that exit after each turn, run as it is written.

use std::fs;

use super::live::{ONE_CODEX, PROMISE};
use crate::harness::agents::Stage;
use crate::harness::agents::terminal::{prepare_claude, prepare_codex};
use crate::harness::github::Fake;
use crate::harness::{Background, checkout, eventually};

/// Returns the manual's functions for the agent that `command` runs, followed by its loop.
fn recipe(command: &str) -> String {
    let manual = fs::read_to_string(checkout().join("docs/agents.md")).unwrap();
    let section = manual.split_once("## Headless agents").unwrap().1;
    let block = |text: &str| {
        let mut blocks = section.split("```sh\n").skip(1).filter_map(|it| it.split("```").next());
        blocks.find(|block| block.contains(text)).unwrap()
    };
    [block(command), block("thatch watch wait")].concat()
}

/// The agent leaves a watch on a pull request, and is resumed for its CI and then for its merge.
fn is_resumed_until_nothing_is_left(mut stage: Stage, command: &str) {
    let github = Fake::start("token");
    stage.world.set("GITHUB_API_URL", &github.url);
    stage.world.set("GH_TOKEN", "token");
    stage.world.check_out("fix", &[]);
    stage.world.script("agent", &recipe(command));
    let prompt = "Please\n@run thatch watch create pr 'acme/app#7' --note note-pr\n";
    let script = Background::start(stage.world.command("./agent").arg(prompt));

    stage.world.await_status("waiters", 1);
    let receipt = stage.model.sent().into_iter().rfind(|sent| sent.is_mid_turn).unwrap().text;
    assert!(receipt.contains(PROMISE) && !receipt.contains("watch wait"), "{receipt}");
    github.set_status("FAILURE");
    eventually("the agent is resumed", || !stage.wakes().is_empty());
    github.edit(|repo| repo["pullRequest"]["state"] = "MERGED".into());
    script.finish().success();

    let wakes = stage.wakes();
    assert!(wakes.last().unwrap().text.contains("it was merged"));
    for wake in wakes {
        assert!(
            wake.text.contains("note-pr") && !wake.text.contains("watch wait"),
            "{}",
            wake.text
        );
        assert!(wake.body.to_string().contains(PROMISE), "it is another conversation");
    }
}

#[test]
#[ignore = "live"]
fn claude_in_print_mode() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    let settings = r#"{"permissions": {"defaultMode": "default"}}"#;
    stage.world.write(stage.world.home().join("claude/settings.json"), settings);
    stage.world.run(&["setup", "claude"]).success();
    is_resumed_until_nothing_is_left(stage, "claude -p");
}

#[test]
#[ignore = "live"]
fn codex_exec_in_its_sandbox() {
    let _alone = ONE_CODEX.lock();
    let mut stage = Stage::new();
    let _home = prepare_codex(&mut stage, "workspace-write");
    stage.world.run(&["setup", "codex"]).success();
    is_resumed_until_nothing_is_left(stage, "codex exec");
}
