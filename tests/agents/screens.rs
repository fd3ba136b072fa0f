//! What a person sees on each real agent's screen, while it sleeps and when it is woken.

use std::time::Instant;

use serde_json::json;

use super::live::ONE_CODEX;
use crate::harness::agents::terminal::*;
use crate::harness::agents::{Host, OpenCode1, OpenCode2, Screen, Stage};
use crate::harness::{PATIENCE, eventually};

const FRAMING: &str = "This is a system event";
const LEFT_BEHIND: &str = "A closed conversation left behind 1 watch";

/// Prints the screen, for whoever runs these tests with `--nocapture`.
fn look(what: &str, screen: &Screen) {
    let text = screen.text();
    let rows: Vec<_> = text.lines().filter(|row| !row.trim().is_empty()).collect();
    println!("--- {what}\n{}", rows.join("\n"));
}

fn conversation_with_a_watch(stage: &Stage) -> String {
    let session = stage.world.json(&["watch", "list", "--all"])["watches"][0]["session"].take();
    session.as_str().unwrap().split_once(':').unwrap().1.to_owned()
}

fn armed(name: &str) -> String {
    format!("1 watch: test -f {name}")
}

/// The footer shows the watch, then its event while that is held, and then nothing.
fn shows_sleep_and_waking(stage: &Stage, host: &dyn Host, screen: &Screen) {
    stage.leave_watch(host, "seen");
    screen.await_text(&armed("seen"));
    look("asleep", screen);

    stage.stall(|| host.say("think for a while"));
    stage.world.touch("seen");
    screen.await_text("1 event held");
    stage.model.hold(false);
    let wake = stage.await_wake(host, "seen");
    assert!(wake.text.contains(FRAMING), "{}", wake.text);
    eventually("the footer is empty", || !screen.text().contains("1 event held"));
    look("woken", screen);
}

/// The person sees one line in place of the text that the model got.
fn shows_one_line(screen: &Screen) {
    screen.await_text("thatch: succeeded: ");
    assert!(!screen.text().contains(FRAMING));
}

/// Has the agent run the command that `notice` gives, and waits for the watch on `name` to wake it.
fn adopts(stage: &Stage, screen: &Screen, notice: &str, name: &str) {
    let command = regex::Regex::new(r"thatch session adopt [\w:'-]+").unwrap();
    let receipt = stage.run(screen, command.find(notice).unwrap().as_str());
    assert!(receipt.contains("You will be woken") && receipt.contains("note-left"), "{receipt}");
    stage.world.touch(name);
    stage.await_wake(screen, name);
}

/// After `clear`, the person is told at once, and the model in a turn that it would have had anyway.
fn tells_what_was_left(stage: &Stage, screen: &Screen, clear: &str) {
    stage.leave_watch(screen, "left");
    let before = stage.model.sent().len();
    screen.enter(clear);
    screen.await_text(LEFT_BEHIND);
    look("cleared", screen);
    assert!(!screen.text().contains("thatch: 1 watch"));

    stage.run(screen, "true");
    let turn: Vec<_> =
        stage.model.sent().into_iter().skip(before).filter(|it| it.has_tools).collect();
    let request = turn[0].body.to_string();
    assert!(turn.len() == 2 && request.contains("@run true") && request.contains(LEFT_BEHIND));
    adopts(stage, screen, request.split_once(LEFT_BEHIND).unwrap().1, "left");
}

#[test]
#[ignore = "live"]
fn pi_shows_its_watches() {
    let mut stage = Stage::new();
    prepare_pi(&mut stage);
    stage.world.run(&["setup", "pi"]).success();
    let screen = pi(&stage, &[]);
    shows_sleep_and_waking(&stage, &screen, &screen);
    shows_one_line(&screen);
    screen.press("C-o");
    screen.await_text(FRAMING);
    tells_what_was_left(&stage, &screen, "/new");
}

#[test]
#[ignore = "live"]
fn claudes_plugin_shows_its_watches() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    stage.world.run(&["setup", "claude"]).success();
    let screen = claude(&stage, &[]);
    shows_sleep_and_waking(&stage, &screen, &screen);
    tells_what_was_left(&stage, &screen, "/clear");
}

#[test]
#[ignore = "live"]
fn a_conversation_that_claude_goes_back_to_is_woken_with_no_keypress() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    stage.world.run(&["setup", "claude"]).success();
    let screen = claude(&stage, &[]);
    stage.leave_watch(&screen, "away");
    let conversation = conversation_with_a_watch(&stage);
    screen.enter("/clear");
    screen.await_text(LEFT_BEHIND);
    stage.world.touch("away");
    stage.await_hold("no Claude Code has this session open");

    screen.enter(&format!("/resume {conversation}"));
    assert!(stage.await_wake(&screen, "away").text.contains("thatch plugin"));
}

#[test]
#[ignore = "live"]
fn a_resumed_claude_is_woken_by_its_plugin() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    stage.world.run(&["setup", "claude"]).success();
    let first = claude(&stage, &[]);
    stage.leave_watch(&first, "away");
    let conversation = conversation_with_a_watch(&stage);
    first.enter("/exit");
    first.await_exit();
    stage.world.touch("away");
    stage.await_hold("no Claude Code has this session open");

    let resumed = claude(&stage, &["--resume", &conversation]);
    let wake = stage.await_wake(&resumed, "away");
    assert!(wake.text.contains("thatch plugin"), "{}", wake.text);
}

#[test]
#[ignore = "live"]
fn claude_with_no_plugin_has_a_status_line_and_hears_what_was_left() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    let status_line = json!({"type": "command", "command": "thatch status", "refreshInterval": 2});
    let screen = claude(&stage, &["--settings", &json!({"statusLine": status_line}).to_string()]);
    stage.world.watch_file("somebody-elses");
    stage.leave_watch(&screen, "left");
    screen.await_text(&armed("left"));
    look("asleep", &screen);

    screen.enter("/clear");
    eventually("the status line is the new conversation's", || !screen.text().contains("test -f"));
    let listing = stage.run(&screen, "thatch watch list");
    assert!(listing.contains(LEFT_BEHIND), "{listing}");
    adopts(&stage, &screen, &listing, "left");
    look("woken", &screen);
}

#[test]
#[ignore = "live"]
fn codex_hears_what_was_left_once_the_old_thread_is_unloaded() {
    let _alone = ONE_CODEX.lock();
    let mut stage = Stage::new();
    let _home = prepare_codex(&mut stage, "danger-full-access");
    let screen = codex(&stage, &[]);
    stage.leave_watch(&screen, "left");
    screen.enter("/new");
    eventually("the thread is left", || !screen.text().contains("note-left"));

    // That takes a minute, which is longer than one wait may.
    let left_at = Instant::now();
    let is_offered =
        || stage.world.json(&["watch", "list", "--session=codex:c"])["left_behind"].is_string();
    eventually("most of the minute is over", || is_offered() || left_at.elapsed() > PATIENCE / 2);
    eventually("the thread is unloaded", is_offered);
    adopts(&stage, &screen, &stage.run(&screen, "thatch watch list"), "left");
}

#[test]
#[ignore = "live"]
fn opencode_1_shows_its_watches() {
    let mut stage = Stage::new();
    stage.world.run(&["setup", "opencode"]).success();
    let settings = json!({"plugin": ["./plugins/thatch/tui.tsx"]}).to_string();
    stage.world.write(stage.world.home().join(".config/opencode/tui.json"), settings);
    let opencode = OpenCode1::start(&mut stage);
    let window = opencode.window(&stage);
    shows_sleep_and_waking(&stage, &opencode, &window);
    shows_one_line(&window);
}

#[test]
#[ignore = "live"]
fn opencode_2_shows_its_watches() {
    let mut stage = Stage::new();
    let opencode = OpenCode2::start(&mut stage);
    let window = Screen::open(&stage.world, &["opencode", "--session", &opencode.session]);
    shows_sleep_and_waking(&stage, &opencode, &window);
    shows_one_line(&window);
}

#[test]
#[ignore = "live"]
fn the_recipes_for_tmux_and_bash_show_any_target_as_text() {
    let stage = Stage::new();
    let command = "false #[red]#H %d $(id) #1";
    stage.world.watch(&["--session", "pi:p1", "--", command]);
    let line = stage.world.run(&["status"]).success().get_output().stdout.clone();
    let line = String::from_utf8(line).unwrap().trim().to_owned();

    stage.world.write("bashrc", r#"PS1='$(thatch status 2>/dev/null)\n\w\$ '"#);
    Screen::open(&stage.world, &["bash", "--rcfile", "bashrc"]).await_text(&line);

    stage.world.write(
        "tmux.conf",
        "set -g status-right '#(thatch status)'\nset -g status-right-length 80",
    );
    let tmux = std::env::var("THATCH_TEST_TMUX").unwrap();
    let inner =
        [&tmux, "-u", "-S", "socket", "-f", "tmux.conf", "new", ";", "set", "destroy-unattached"];
    let inner = inner.map(|word| if word == ";" { r"\;" } else { word });
    Screen::open(&stage.world, &[&["-u", "TMUX"], &inner[..]].concat()).await_text(&line);
}
