//! The broker and its commands, beside pueue.

use std::time::Duration;

use crate::footprint::{context_switches, resident_mib};
use crate::harness::World;
use crate::pueue::Pueue;
use crate::timing::{heading, race, row, run, time};

const ROUNDS: usize = 400;
const LARGE: usize = 1000;
const CONDITION: [&str; 3] = ["test", "-f", "ready.flag"];

/// About 3 kB of variables, like a developer's shell.
fn world() -> World {
    let world = World::with_defaults().with("THATCH_WATCH_MAX_PER_SESSION", "2000");
    (0..40).fold(world, |world, n| world.with(&format!("VARIABLE_{n}"), "x".repeat(64)))
}

fn thatch(world: &World, args: &[&str]) -> (f64, String) {
    run(world.command(world.bin().join("thatch")).args(args))
}

fn create(world: &World, flags: &[&str]) -> (f64, String) {
    thatch(world, &[&["watch", "create", "command"], flags, &["--"], &CONDITION].concat())
}

/// At rest, like pueue's stashed tasks.
const RESTING: &[&str] = &["--poll", "1h"];

fn fill(world: &World, pueue: &Pueue, entries: usize) {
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

    for (size, world, pueue) in
        [("1 entry", &small, &small_pueue), ("1,000 entries", &large, &large_pueue)]
    {
        list(size, world, pueue);
    }
    create_and_cancel([&small, &large], [&small_pueue, &large_pueue]);
    [small_pueue, large_pueue].into_iter().for_each(Pueue::stop);
    first_command("1 entry", &small);
    first_command("1,000 entries", &large);
    under_load(&small);
}

fn list(size: &str, world: &World, pueue: &Pueue) {
    for flags in [&[][..], &["--json"]] {
        let [floor, ours, theirs] = race(
            ROUNDS,
            [
                &mut || run(&mut world.command("/bin/true")).0,
                &mut || thatch(world, &[&["watch", "list"], flags].concat()).0,
                &mut || pueue.run(&[&["status"], flags].concat()).0,
            ],
        );
        let name = format!("List{}, {size}", if flags.is_empty() { "" } else { " as JSON" });
        row(&name, "ms", ours, theirs);
        row(&format!("{name}, above `/bin/true`"), "ms", ours - floor, theirs - floor);
    }
}

fn create_and_cancel(worlds: [&World; 2], pueues: [&Pueue; 2]) {
    // Each round undoes itself, so that the number of entries holds.
    let ours = |size: usize| {
        let (created, id) = create(worlds[size], RESTING);
        [created, thatch(worlds[size], &["watch", "cancel", &id]).0]
    };
    let theirs = |size: usize| {
        let (added, id) = pueues[size].add(&CONDITION);
        [added, pueues[size].run(&["remove", &id]).0]
    };
    for (part, name) in ["Create", "Cancel"].into_iter().enumerate() {
        let [ours_small, theirs_small, ours_large, theirs_large] = race(
            ROUNDS / 2,
            [&mut || ours(0)[part], &mut || theirs(0)[part], &mut || ours(1)[part], &mut || {
                theirs(1)[part]
            }],
        );
        row(&format!("{name}, 1 entry"), "ms", ours_small, theirs_small);
        row(&format!("{name}, 1,000 entries"), "ms", ours_large, theirs_large);
    }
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

/// pueue has nothing like it, so the comparison is with thatch at rest.
fn under_load(resting: &World) {
    let busy = world();
    (0..LARGE).for_each(|_| drop(create(&busy, &[])));
    let cycle = |world: &World| {
        let (created, id) = create(world, RESTING);
        thatch(world, &["watch", "cancel", &id]);
        created
    };
    let [loaded, alone] = race(ROUNDS / 2, [&mut || cycle(&busy), &mut || cycle(resting)]);
    heading("thatch at rest");
    row("Create, while 1,000 new watches poll", "ms", loaded, alone);
}

fn footprint(size: &str, world: &World, pueue: &Pueue) {
    const WINDOW: Duration = Duration::from_secs(10);
    let daemons = [world.broker_pid().unwrap(), pueue.daemon.pid()];
    // Threads that are left over from starting processes end after ten seconds.
    std::thread::sleep(WINDOW + Duration::from_secs(1));
    let before = daemons.map(context_switches);
    std::thread::sleep(WINDOW);
    let rate = |n: usize| (context_switches(daemons[n]) - before[n]) / WINDOW.as_secs_f64();
    row(&format!("Idle wake-ups, {size}"), "/s", rate(0), rate(1));
    let [ours, theirs] = daemons.map(resident_mib);
    row(&format!("Memory, {size}"), "MiB", ours, theirs);
}
