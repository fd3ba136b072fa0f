//! What the real agents let thatch do after `setup`, in their default modes and their sandboxes.

use std::fs;

use serde_json::{Value, json};

use super::live::{ONE_CODEX, PROMISE};
use crate::harness::agents::terminal::*;
use crate::harness::agents::{Host, Screen, Stage};
use crate::harness::github::Fake;
use crate::harness::{Printed, eventually};

const JOB: &str = "thatch watch create job -- touch ran";
const REFUSED: &str = "a sandbox refuses";

fn stage_on_github() -> (Stage, Fake) {
    let (mut stage, github) = (Stage::new(), Fake::start("token"));
    stage.world.set("GITHUB_API_URL", &github.url);
    stage.world.set("GH_TOKEN", "token");
    stage.world.set("GH_REPO", "acme/app");
    (stage, github)
}

fn configure_claude(stage: &Stage, settings: &Value) {
    stage.world.write(stage.world.home().join("claude/settings.json"), settings.to_string());
}

/// Makes the allowed calls with nobody to answer a prompt, and is woken by one of them.
fn needs_no_prompt(stage: &Stage, screen: &Screen, github: &Fake) {
    let run = |call: &str, expected: &str| {
        let result = stage.run(screen, &format!("thatch {call}"));
        assert!(result.contains(expected), "{call}: {result}");
    };
    run("watch create pr 7 --note 'see it through; then rest'", PROMISE);
    let watch = stage.world.json(&["watch", "list", "--all"])["watches"][0]["id"].take();
    let watch = watch.as_str().unwrap();
    run("watch list", watch);
    run(&format!("watch show {watch}"), "see it through");
    run(&format!("watch wait {watch} --timeout 0"), "timed out");
    run(&format!("watch cancel {watch}"), "ancelled");
    run("session show", "active watches");
    run("inbox --take --session other", "cannot act for another session");

    run("watch create ci --pr 7 --settle 0 --note note-ci", PROMISE);
    github.set_status("SUCCESS");
    assert!(stage.await_wake(screen, "ci").text.contains("CI passed"));
    run("until ci --pr 7 --settle 0", "CI passed");
}

/// Has Claude Code try `command`, and declines at its prompt.
#[track_caller]
fn is_asked_about(stage: &Stage, screen: &Screen, command: &str) {
    const PROMPT: &str = "Do you want to proceed";
    screen.say(&format!("@run {command} # {}", fastrand::u32(..)));
    screen.await_text(PROMPT);
    screen.escape();
    eventually("the prompt is gone", || !screen.text().contains(PROMPT) && screen.has_finished(""));
    // The refusal goes to the model with the next prompt, which so cannot be a script.
    let before = stage.model.sent().len();
    screen.say(&format!("never mind {}", fastrand::u32(..)));
    eventually("the model is asked", || stage.model.sent().len() > before);
    stage.await_rest(screen);
}

/// Tries to pass a program, a variable or a job off as an allowed call.
fn keeps_the_rest_inside(stage: &Stage, screen: &Screen) {
    let outside = stage.world.bin().join("outside");
    stage.world.script("thatch", &format!("echo > {}", outside.display()));
    stage.run(screen, "./thatch inbox");
    stage.run(screen, "PATH=. thatch inbox");
    assert!(!outside.exists());
    for command in [JOB, "thatch session route command -- true", "GH_HOST=localhost thatch inbox"] {
        let result = stage.run(screen, command);
        assert!(result.contains(REFUSED), "{command}: {result}");
    }
    assert!(!stage.world.path("ran").exists());
}

#[test]
#[ignore = "live"]
fn claude_in_its_default_mode_asks_only_about_what_could_run_something() {
    let (mut stage, github) = stage_on_github();
    prepare_claude(&mut stage);
    let permissions = json!({"defaultMode": "default", "ask": ["Bash(thatch inbox --count)"]});
    configure_claude(&stage, &json!({"permissions": permissions}));
    stage.world.run(&["setup", "claude"]).success();
    let screen = claude(&stage, &[]);
    needs_no_prompt(&stage, &screen, &github);

    for command in [
        JOB,
        "thatch inbox --count",
        "thatch inbox; touch ran",
        r#"thatch watch show "$(touch ran)""#,
        "GH_HOST=localhost thatch inbox",
        "thatch --session other inbox",
        "thatch session adopt other",
    ] {
        is_asked_about(&stage, &screen, command);
    }
    assert!(!stage.world.path("ran").exists());
}

#[test]
#[ignore = "live"]
fn claudes_sandbox_lets_the_allowed_calls_out_with_the_setting_that_setup_prints() {
    let (mut stage, github) = stage_on_github();
    prepare_claude(&mut stage);
    let sandbox = json!({"enabled": true, "failIfUnavailable": true});
    let mut settings = json!({"permissions": {"defaultMode": "default"}, "sandbox": sandbox});
    configure_claude(&stage, &settings);
    let said = stage.world.run(&["setup", "claude"]).success().err();
    let screen = claude(&stage, &[]);
    let result = stage.run(&screen, "thatch watch list");
    assert!(result.contains(REFUSED) && result.contains("sandbox.excludedCommands"), "{result}");
    let again = json!({"command": "thatch watch list", "dangerouslyDisableSandbox": true});
    screen.say(&format!("@tool Bash {again}"));
    eventually("it has run", || stage.model.sent().iter().any(|it| it.text.contains("No watches")));
    drop(screen);

    settings["sandbox"]["allowUnsandboxedCommands"] = false.into();
    let mut printed: Value = serde_json::from_str(&said[said.find('{').unwrap()..]).unwrap();
    settings["sandbox"]["excludedCommands"] = printed["sandbox"]["excludedCommands"].take();
    configure_claude(&stage, &settings);
    needs_no_prompt(&stage, &claude(&stage, &[]), &github);

    // Now the sandbox is all that holds the agent.
    settings["permissions"]["allow"] = json!(["Bash"]);
    configure_claude(&stage, &settings);
    keeps_the_rest_inside(&stage, &claude(&stage, &[]));
}

#[test]
#[ignore = "live"]
fn codexs_sandbox_lets_the_allowed_calls_out() {
    let _alone = ONE_CODEX.lock();
    let (mut stage, github) = stage_on_github();
    let _home = prepare_codex(&mut stage, "workspace-write");
    stage.world.run(&["setup", "codex"]).success();

    // The project comes before the system on PATH, and has a gh.
    let planted = stage.world.path("bin/gh");
    stage.world.touch("bin/made");
    stage.world.script(&planted, &format!(": > {}", stage.world.path("ran").display()));
    let (own, tools) = (stage.world.bin(), stage.world.bin().with_file_name("tools"));
    stage.world.script(tools.join("gh"), "echo token");
    let path = stage.world.shell("echo $PATH").line();
    let first = std::env::join_paths([own, stage.world.path("bin"), tools]).unwrap();
    stage.world.set("PATH", format!("{}:{path}", first.display()));
    stage.world.set("GH_TOKEN", "");

    let screen = codex(&stage, &["--ask-for-approval", "on-request"]);
    let elsewhere = json!({"cmd": "thatch until ci --pr 7 --timeout 0", "workdir": "/"});
    screen.say(&format!("@tool exec_command {elsewhere}"));
    eventually("it has run", || stage.model.sent().iter().any(|it| it.text.contains("timed out")));
    stage.await_rest(&screen);
    needs_no_prompt(&stage, &screen, &github);
    keeps_the_rest_inside(&stage, &screen);
}

#[test]
#[ignore = "live"]
fn a_codex_wake_up_is_no_argument_and_is_queued_once_across_a_crash() {
    let _alone = ONE_CODEX.lock();
    let mut stage = Stage::new();
    let _home = prepare_codex(&mut stage, "danger-full-access");
    let Stage { world, .. } = &stage;
    // The first server to queue something has its answer withheld.
    let (real, project) = (world.shell("command -v codex").line(), world.path(""));
    let wrapper = format!(
        r#"cd {}; echo "$*" >> arguments
        test "$1" = app-server -a ! -e queued || exec {real} "$@"
        {real} "$@" | while read -r line; do
            case $line in *'"queuedSubmission"'*) : > queued;; *) printf '%s\n' "$line";; esac
        done"#,
        project.display()
    );
    world.script(world.bin().join("codex"), &wrapper);
    let screen = codex(&stage, &["--no-daemon"]);

    stage.leave_watch(&screen, "first");
    world.touch("first");
    eventually("it is queued", || world.path("queued").exists());
    world.crash_broker();
    stage.await_wake(&screen, "first");
    stage.leave_watch(&screen, "second");
    world.touch("second");
    stage.await_wake(&screen, "second");

    assert_eq!(stage.wakes().len(), 2);
    let arguments = fs::read_to_string(world.path("arguments")).unwrap();
    assert!(!arguments.contains("note-"), "{arguments}");
}
