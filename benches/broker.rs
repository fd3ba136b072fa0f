//! What the broker costs at rest, and how soon it starts, beside pueue.

use std::time::Duration;

use crate::footprint::{context_switches, private_mib, resident_mib};
use crate::harness::{World, parent_of};
use crate::pueue::Pueue;
use crate::timing::{heading, race, row, run, time};

pub const LARGE: usize = 1000;
pub const CONDITION: [&str; 3] = ["test", "-f", "ready.flag"];
/// At rest, like pueue's stashed tasks.
pub const RESTING: &[&str] = &["command", "--poll", "1h", "--", "test", "-f", "ready.flag"];

/// About 3 kB of variables, like a developer's shell.
pub fn world() -> World {
    let world = World::with_defaults().with("THATCH_WATCH_MAX_PER_SESSION", "20000");
    (0..40).fold(world, |world, n| world.with(&format!("VARIABLE_{n}"), "x".repeat(64)))
}

pub fn thatch(world: &World, args: &[&str]) -> (f64, String) {
    run(world.command(world.bin().join("thatch")).args(args))
}

pub fn create(world: &World, source: &[&str]) -> (f64, String) {
    thatch(world, &[&["watch", "create"], source].concat())
}

pub fn fill(world: &World, pueue: &Pueue, entries: usize) {
    for _ in 0..entries {
        create(world, RESTING);
        pueue.add(&CONDITION);
    }
}

pub fn measure() {
    heading("pueue");
    let (small, large) = (world(), world());
    let (small_pueue, large_pueue) = (Pueue::start(&small), Pueue::start(&large));
    thatch(&small, &["broker", "start"]);
    footprint("no entries", &small, &small_pueue);
    fill(&small, &small_pueue, 1);
    fill(&large, &large_pueue, LARGE);
    footprint("1,000 entries", &large, &large_pueue);
    differing_environments();
    [small_pueue, large_pueue].into_iter().for_each(Pueue::stop);
    first_command("1 entry", &small);
    first_command("1,000 entries", &large);
}

fn differing_environments() {
    let world = world();
    let pueue = Pueue::start(&world);
    for shell in (0..LARGE).map(|number| number.to_string()) {
        run(world
            .command("thatch")
            .env("SHELL_ID", &shell)
            .args(["watch", "create"])
            .args(RESTING));
        run(pueue
            .command()
            .env("SHELL_ID", &shell)
            .args(["add", "--stashed", "--"])
            .args(CONDITION));
    }
    let (ours, theirs) = (memory_mib(&world), resident_mib(pueue.daemon.pid()));
    row("Memory, 1,000 entries with differing environments", "MiB", ours, theirs);
    pueue.stop();
}

fn first_command(size: &str, world: &World) {
    let [ours, theirs] = race(
        30,
        [
            &mut || {
                thatch(world, &["broker", "stop"]);
                thatch(world, &["watch", "list"]).0
            },
            &mut || {
                let (millis, pueue) = time(|| Pueue::start(world));
                pueue.stop();
                millis
            },
        ],
    );
    row(&format!("Start and list, {size}"), "ms", ours, theirs);
}

fn footprint(size: &str, world: &World, pueue: &Pueue) {
    const WINDOW: Duration = Duration::from_secs(10);
    let broker = world.broker_pid().unwrap();
    let daemons = [broker, parent_of(broker), pueue.daemon.pid()];
    // Threads that are left over from starting processes end after ten seconds.
    std::thread::sleep(WINDOW + Duration::from_secs(1));
    let before = daemons.map(context_switches);
    std::thread::sleep(WINDOW);
    let rate = |n: usize| (context_switches(daemons[n]) - before[n]) / WINDOW.as_secs_f64();
    row(&format!("Idle wake-ups, {size}"), "/s", rate(0) + rate(1), rate(2));
    row(&format!("Memory, {size}"), "MiB", memory_mib(world), resident_mib(pueue.daemon.pid()));
}

/// The broker's resident set, and what its standby adds to that.
fn memory_mib(world: &World) -> f64 {
    let broker = world.broker_pid().unwrap();
    resident_mib(broker) + private_mib(parent_of(broker))
}
