//! `--pane`, on a tmux server of the test's own.

use predicates::str::contains;

use super::only_report;
use crate::harness::opencode::OpenCode;
use crate::harness::{Background, Printed, World, eventually};

live_scenarios!(a_pane_closes_on_a_settle_even_after_a_crash_and_stays_on_an_expiry);

fn a_pane_closes_on_a_settle_even_after_a_crash_and_stays_on_an_expiry(
    world: &mut World,
    opencode: &OpenCode,
) {
    world.run(&["oc", "open", "--pane", "x"]).code(3).stderr(contains("inside tmux"));
    let tmux = std::env::var_os("THATCH_TEST_TMUX").expect("run the live suite with scripts/live");
    std::os::unix::fs::symlink(tmux, world.bin().join("tmux")).unwrap();
    world.script(world.bin().join("opencode"), "echo \"$*\" > shown; exec sleep 600");
    let socket = world.path("tmux, with a comma").display().to_string();
    let _server = Background::start(world.command("tmux").args(["-D", "-S", &socket]));
    eventually("tmux listens", || std::os::unix::net::UnixStream::connect(&socket).is_ok());
    assert!(
        world
            .command("tmux")
            .args(["-S", &socket, "new-session", "-d", "sleep 600"])
            .status()
            .unwrap()
            .success()
    );
    world.set("TMUX", format!("{socket},1,0"));
    world.set("TMUX_PANE", "%0");
    let panes = |world: &World| {
        world
            .command("tmux")
            .args(["-S", &socket, "list-panes"])
            .output()
            .unwrap()
            .stdout
            .split(|&byte| byte == b'\n')
            .count()
            - 1
    };

    let thread = world.run(&["oc", "open", "--pane", "@hold"]).success().line();
    let shown = || std::fs::read_to_string(world.path("shown")).unwrap_or_default();
    eventually("the pane shows it", || shown() == format!("--session {thread}\n"));
    let other = world.run(&["oc", "open", "@hold", "--session", "other"]).line();
    world.set("OC_WATCH_TTL_S", "1");
    world.run(&["oc", "attach", &other, "--pane"]).success();
    assert_eq!(panes(world), 3);

    let hidden = world.path("hidden");
    std::fs::rename(&opencode.state_file, &hidden).unwrap();
    world.run(&["oc", "wait", &other]).code(5);
    std::fs::rename(&hidden, &opencode.state_file).unwrap();
    world.kill_broker();
    opencode.release();
    only_report(world, &thread, 0);
    eventually("its pane closes", || panes(world) == 2);
}
