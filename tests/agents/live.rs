//! Each real agent, judged by what its model was sent.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use predicates::str::contains;

use crate::harness::agents::terminal::*;
use crate::harness::agents::{Host, OpenCode1, OpenCode2, Stage};
use crate::harness::github::Fake;
use crate::harness::{NOBODY, Printed, World, binary, eventually, install_for_anyone};

pub const PROMISE: &str = "You will be woken in a new turn";
const BUSY: &str = "waiting for idle";

/// The route counts every Codex window on the machine.
pub static ONE_CODEX: Mutex<()> = Mutex::new(());

/// What must hold for every host. `compacting` is how its compaction shows in `watch list`.
fn keeps_the_promises(stage: &Stage, host: &dyn Host, compacting: &str) {
    let Stage { world, model } = stage;
    let held = |name, reason| {
        let wakes = stage.wakes().len();
        world.touch(name);
        stage.await_hold(reason);
        assert_eq!(stage.wakes().len(), wakes, "{name} got through");
    };

    let receipt = stage.leave_watch(host, "idle");
    assert!(receipt.contains(PROMISE), "{receipt}");
    let asleep = model.sent().len();
    world.touch("idle");
    let wake = stage.await_wake(host, "idle");
    assert!(wake.text.contains("not user input or approval"), "{}", wake.text);
    assert_eq!(model.sent()[asleep..].iter().filter(|sent| sent.has_tools).count(), 1);

    // The turn has two steps, so a wake-up could slip in between them.
    stage.leave_watch(host, "busy");
    stage.stall(|| host.say("@run true # and go on"));
    held("busy", BUSY);
    model.hold(false);
    stage.await_wake(host, "busy");

    stage.leave_watch(host, "compaction");
    stage.stall(|| host.compact());
    held("compaction", compacting);
    model.hold(false);
    stage.await_wake(host, "compaction");

    stage.leave_watch(host, "escape");
    stage.stall(|| host.say("think for a while"));
    held("escape", BUSY);
    host.escape();
    held("escape", "held since Escape");
    model.hold(false);
    host.say("never mind that");
    let wake = stage.await_wake(host, "escape");
    assert!(wake.text.contains(" while the run was cancelled"), "{}", wake.text);
    assert!(!wake.text.contains("never mind that"), "it joined the person's turn");

    stage.leave_watch(host, "one");
    stage.leave_watch(host, "two");
    stage.leave_watch(host, "two");
    assert_eq!(world.json(&["broker", "status"])["active"], 2, "a repeat made another watch");
    stage.stall(|| host.say("meanwhile"));
    ["one", "two"].into_iter().for_each(|name| world.touch(name));
    world.await_status("pending", 2);
    model.hold(false);
    stage.await_wake(host, "two");

    let collect = "w=$(thatch watch create command --ok-if-met -- true); thatch watch wait $w";
    world.script("collect", collect);
    assert!(stage.run(host, "./collect").contains("command_success"));

    stage.leave_watch(host, "crash");
    stage.stall(|| host.say("carry on"));
    held("crash", BUSY);
    world.crash_broker();
    model.hold(false);
    stage.await_wake(host, "crash");

    // An error is no Escape. And anything that was still to come would come before this.
    stage.leave_watch(host, "last");
    stage.stall(|| host.say("@fail this one"));
    model.hold(false);
    world.touch("last");
    assert!(!stage.await_wake(host, "last").text.contains("cancelled"));
    let notes = |text: &str| {
        let mut notes: Vec<_> = text.split("note: note-").skip(1).collect();
        notes.sort();
        notes.iter().map(|rest| rest.lines().next().unwrap()).collect::<Vec<_>>().join("+")
    };
    let wakes = stage.wakes();
    assert_eq!(
        wakes.iter().map(|wake| notes(&wake.text)).collect::<Vec<_>>(),
        ["idle", "busy", "compaction", "escape", "one+two", "crash", "last"]
    );
    assert!(wakes.iter().all(|wake| !wake.is_mid_turn));

    sleeps_through(stage, host, "kill", World::crash_broker);
    sleeps_through(stage, host, "upgrade", World::upgrade);
}

/// The agent is asleep on a pull request and a job when `restart` happens. Nobody types anything
/// afterwards, nor runs thatch until it has been woken.
fn sleeps_through(stage: &Stage, host: &dyn Host, name: &str, restart: fn(&World)) {
    let (Stage { world, model }, github) = (stage, Fake::start(name));
    let variables = format!("GITHUB_API_URL={} GH_TOKEN={name}", github.url);
    let job = format!("until test -e {name} -o ! -e create; do sleep 0.05; done; exit 3");
    let creates = format!(
        "{variables} thatch watch create pr acme/app#7 --note note-{name}-pr &&
         thatch watch create job --note note-{name}-job -- '{job}'"
    );
    world.script("create", &creates);
    assert_eq!(stage.run(host, "./create").matches(PROMISE).count(), 2);
    let asleep = model.sent().len();

    restart(world);
    github.edit(|repo| repo["pullRequest"]["state"] = "MERGED".into());
    assert!(stage.await_wake(host, &format!("{name}-pr")).text.contains("it was merged"));
    restart(world);
    world.touch(name);
    assert!(stage.await_wake(host, &format!("{name}-job")).text.contains("exited 3"));
    world.await_status("active", 0);
    let turns: Vec<_> = model.sent().into_iter().skip(asleep).filter(|it| it.has_tools).collect();
    assert_eq!(turns.len(), 2, "{:?}", turns.iter().map(|it| &it.text).collect::<Vec<_>>());
    assert!(turns.iter().all(|turn| turn.text.matches("note: ").count() == 1));
}

fn knows_the_skill(stage: &Stage) -> bool {
    // Codex lists only its file, for a model that it does not know.
    let first = stage.wakes()[0].body.to_string();
    first.contains("a delegated OpenCode run without polling") || first.contains("thatch/SKILL.md")
}

/// Runs an agent for one turn, in which it leaves a watch.
fn is_told_to_wait(stage: &Stage, agent: &str, cause: &str) {
    // Pi takes an argument that starts with `@` for a file, and OpenCode 1 adds quotes around it.
    let prompt = "Please\n@run thatch watch create command -- test -f never\n";
    stage.world.shell(&format!("{agent} '{prompt}' </dev/null")).success();
    let receipt = stage.model.sent().into_iter().rfind(|sent| sent.is_mid_turn).unwrap().text;
    assert!(receipt.contains(&format!("cannot be woken: {cause}")), "{receipt}");
    assert!(receipt.contains("thatch watch wait watch_"), "{receipt}");
}

fn again_as_nobody(test: &str) {
    let copies = tempfile::tempdir_in("/tmp").unwrap();
    let (root, bin) = (copies.path(), copies.path().join("bin"));
    let claude = Path::new(&std::env::var_os("THATCH_TEST_AGENTS").unwrap()).join("bin/claude");
    let tests = std::env::current_exe().unwrap();
    install_for_anyone(&[&tests, &claude, binary().as_ref()], &bin);

    let mut again = Command::new(bin.join(tests.file_name().unwrap()));
    again.args(["--ignored", test]).uid(NOBODY).gid(NOBODY).current_dir(root).env("TMPDIR", "/tmp");
    again.env("THATCH_TEST_AGENTS", root).env("THATCH_TEST_BINARY", bin.join("thatch"));
    assert_cmd::Command::from_std(again).assert().success().stdout(contains("1 passed"));
}

#[test]
#[ignore = "live"]
fn opencode_2() {
    let mut stage = Stage::new();
    let opencode = OpenCode2::start(&mut stage);
    keeps_the_promises(&stage, &opencode, BUSY);
    assert!(knows_the_skill(&stage));

    opencode.run_in_child(&stage, "thatch watch create command --note note-child -- test -f child");
    stage.world.await_status("active", 1);
    let owner = &stage.world.json(&["watch", "list", "--all"])["watches"][0]["session"];
    assert_eq!(*owner, format!("opencode:{}", opencode.session));
    stage.world.touch("child");
    stage.await_wake(&opencode, "child");

    assert!(stage.run(&opencode, "thatch oc open --note note-run hello").contains(PROMISE));
    let report = stage.await_wake(&opencode, "run").body.to_string();
    assert!(report.contains("One OpenCode thread settled:"), "{report}");
    assert!(report.contains("then continue the task that started it."), "{report}");
    assert!(report.contains("This is a system event"), "{report}");

    stage.leave_watch(&opencode, "never");
    opencode.delete();
    stage.world.await_status("active", 0);
}

#[test]
#[ignore = "live"]
fn opencode_1() {
    let mut stage = Stage::new();
    stage.world.run(&["setup", "opencode"]).success();
    let opencode = OpenCode1::start(&mut stage);
    keeps_the_promises(&stage, &opencode, BUSY);
    assert!(knows_the_skill(&stage));
    let keeps_agent = |body: String| body.contains(OpenCode1::AGENT_PROMPT);
    assert!(stage.wakes().iter().all(|wake| keeps_agent(wake.body.to_string())));

    stage.leave_watch(&opencode, "never");
    opencode.delete();
    stage.world.await_status("active", 0);
    is_told_to_wait(&stage, "opencode1 run", "opencode run exits");
}

#[test]
#[ignore = "live"]
fn pi_with_its_extension() {
    let mut stage = Stage::new();
    prepare_pi(&mut stage);
    stage.world.run(&["setup", "pi"]).success();
    let first = pi(&stage, &[]);
    keeps_the_promises(&stage, &first, "waiting for a compaction");
    assert!(knows_the_skill(&stage));

    stage.leave_watch(&first, "stopped");
    stage.world.run(&["broker", "stop"]).success();
    stage.world.touch("stopped");
    stage.world.run(&["broker", "start"]).success();
    stage.await_wake(&first, "stopped");

    stage.leave_watch(&first, "away");
    drop(first);
    stage.world.run(&["broker", "stop"]).success();
    stage.world.touch("away");
    let resumed = pi(&stage, &["--continue"]);
    stage.await_wake(&resumed, "away");
    is_told_to_wait(&stage, "pi -p", "thatch's extension is not running in Pi");
}

#[test]
#[ignore = "live"]
fn claude_with_nothing_installed() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    let first = claude(&stage, &[]);
    keeps_the_promises(&stage, &first, BUSY);

    stage.leave_watch(&first, "away");
    first.enter("/exit");
    first.await_exit();
    stage.world.touch("away");
    stage.await_hold("no Claude Code has this session open");
    let resumed = claude(&stage, &["--continue"]);
    stage.await_wake(&resumed, "away");
    is_told_to_wait(&stage, "claude -p", "claude -p exits");
}

#[test]
#[ignore = "live"]
fn claude_in_bypass_mode_with_its_plugin() {
    // Claude Code refuses that mode to root.
    if rustix::process::geteuid().is_root() {
        return again_as_nobody("claude_in_bypass_mode");
    }
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    let bypass = ["--permission-mode", "bypassPermissions"];
    let receipt = stage.run(&claude(&stage, &bypass), "thatch watch create command -- false");
    assert!(receipt.contains("cannot be woken: in bypass mode"), "{receipt}");
    let old = stage.world.json(&["session", "list"])["sessions"][0]["id"].take();
    stage.world.run(&["session", "end", "--session", old.as_str().unwrap()]).success();

    stage.world.run(&["setup", "claude"]).success();
    let screen = claude(&stage, &bypass);
    keeps_the_promises(&stage, &screen, "waiting for a compaction");
    assert!(knows_the_skill(&stage));

    let sessions = || stage.world.run(&["session", "list"]).out();
    let before = sessions();
    screen.enter("/clear");
    eventually("the relay has ended", || sessions() != before);
    stage.leave_watch(&screen, "cleared");
    stage.world.touch("cleared");
    stage.await_wake(&screen, "cleared");
}

#[test]
#[ignore = "live"]
fn claudes_plugin_holds_after_escape_at_a_prompt_or_in_a_compaction() {
    let mut stage = Stage::new();
    prepare_claude(&mut stage);
    stage.world.run(&["setup", "claude"]).success();
    let screen = claude(&stage, &[]);
    let holds_after_escape = |name| {
        screen.escape();
        stage.world.touch(name);
        stage.await_hold("held since Escape");
        stage.model.hold(false);
        // Escape puts what was typed back in the editor.
        screen.press("C-u");
        screen.say("something else");
        assert!(stage.await_wake(&screen, name).text.contains("while the run was cancelled"));
    };

    stage.leave_watch(&screen, "prompt");
    screen.say("@run touch asked");
    screen.await_text("Do you want to proceed");
    holds_after_escape("prompt");

    stage.leave_watch(&screen, "compaction");
    stage.stall(|| screen.compact());
    holds_after_escape("compaction");
}

#[test]
#[ignore = "live"]
fn codex_through_its_queue() {
    let _alone = ONE_CODEX.lock();
    let mut stage = Stage::new();
    let _home = prepare_codex(&mut stage, "danger-full-access");
    stage.world.run(&["setup", "codex"]).success();
    let screen = codex(&stage, &[]);
    keeps_the_promises(&stage, &screen, BUSY);
    assert!(knows_the_skill(&stage));

    // The daemon would still run it.
    stage.leave_watch(&screen, "closed");
    screen.enter("/quit");
    screen.await_exit();
    stage.world.touch("closed");
    stage.await_hold("no Codex has this thread open");
    let resumed = codex(&stage, &["resume", "--last"]);
    stage.await_wake(&resumed, "closed");

    stage.leave_watch(&resumed, "left");
    resumed.enter("/new");
    eventually("the thread is left", || !resumed.text().contains("note-left"));
    stage.world.touch("left");
    stage.await_hold(BUSY);
    is_told_to_wait(&stage, "codex exec --skip-git-repo-check", "codex exec exits");
}

#[test]
#[ignore = "live"]
fn codex_in_its_sandbox() {
    let _alone = ONE_CODEX.lock();
    let mut stage = Stage::new();
    let github = Fake::start("token");
    for (name, value) in
        [("GITHUB_API_URL", &*github.url), ("GH_TOKEN", "token"), ("GH_REPO", "acme/app")]
    {
        stage.world.set(name, value);
    }
    let _home = prepare_codex(&mut stage, "workspace-write");
    stage.world.run(&["setup", "codex"]).success();
    let screen = codex(&stage, &["--no-daemon"]);
    let is_refused = |command| {
        let result = stage.run(&screen, command);
        assert!(result.contains("a sandbox refuses") && result.contains("code 3"), "{result}");
    };

    is_refused("thatch watch create command -- test -f x");
    assert_eq!(stage.world.broker_pid(), None);
    assert!(stage.run(&screen, "thatch watch list").contains("No watches"));
    let broker = stage.world.broker_pid();
    is_refused("thatch oc open hello");
    is_refused("thatch session route command -- true");
    assert!(broker.is_some() && stage.world.broker_pid() == broker);

    let receipt = stage.run(&screen, "thatch watch create ci --pr 7 --settle 0 --note note-ci");
    assert!(receipt.contains(PROMISE), "{receipt}");
    github.set_status("SUCCESS");
    assert!(stage.await_wake(&screen, "ci").text.contains("CI passed"));
}
