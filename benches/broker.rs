//! The broker and its commands, beside pueue.

use std::time::Duration;

use serde_json::json;

use crate::footprint::{context_switches, private_mib, resident_mib};
use crate::harness::{World, parent_of};
use crate::pueue::Pueue;
use crate::timing::{Contender, heading, heading_of, race, row, run, time, tool};

const ROUNDS: usize = 400;
const LARGE: usize = 1000;
const CONDITION: [&str; 3] = ["test", "-f", "ready.flag"];
/// At rest, like pueue's stashed tasks.
pub const RESTING: &[&str] = &["command", "--poll", "1h", "--", "test", "-f", "ready.flag"];
const FILE: &[&str] = &["file", "ready.flag"];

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
    differing_environments();
    // First, since thatch keeps cancelled watches for a day, and pueue does not.
    [small_pueue, large_pueue].into_iter().for_each(Pueue::stop);
    for (size, world) in [("1 entry", &small), ("1,000 entries", &large)] {
        first_command(size, world);
        let pueue = Pueue::start(world);
        commands(size, world, &pueue, false);
        pueue.stop();
    }
    large_environment();

    heading("pueue");
    let built = world();
    std::fs::remove_file(built.bin().join("thatch")).unwrap();
    std::os::unix::fs::symlink(tool("CARGO_BUILD"), built.bin().join("thatch")).unwrap();
    let pueue = Pueue::start(&built);
    fill(&built, &pueue, 1);
    commands("1 entry, above `/bin/true`", &built, &pueue, true);
    pueue.stop();
    floors();
}

fn commands(size: &str, world: &World, pueue: &Pueue, is_above_floor: bool) {
    let compare = |name: &str, ours: &dyn Fn() -> f64, theirs: &dyn Fn() -> f64| {
        let nothing = &mut || run(&mut world.command("/bin/true")).0;
        let [floor, ours, theirs] = race(ROUNDS, [nothing, &mut || ours(), &mut || theirs()]);
        let floor = if is_above_floor { floor } else { 0.0 };
        row(&format!("{name}, {size}"), "ms", ours - floor, theirs - floor);
    };
    for (name, flags) in [("List", &[][..]), ("List as JSON", &["--json"])] {
        let ours = || thatch(world, &[&["watch", "list"], flags].concat()).0;
        compare(name, &ours, &|| pueue.run(&[&["status"], flags].concat()).0);
    }
    // Each round undoes itself, so that the number of entries holds.
    let ours = |source| {
        let (created, id) = create(world, source);
        [created, thatch(world, &["watch", "cancel", &id]).0]
    };
    let theirs = || {
        let (added, id) = pueue.add(&CONDITION);
        [added, pueue.run(&["remove", &id]).0]
    };
    compare("Create a file watch", &|| ours(FILE)[0], &|| theirs()[0]);
    compare("Create a command watch", &|| ours(RESTING)[0], &|| theirs()[0]);
    compare("Cancel", &|| ours(RESTING)[1], &|| theirs()[1]);
}

/// Parts of a command that no quicker broker would remove, and then the broker's own.
fn floors() {
    heading_of(["part", "pueue"]);
    let world = world();
    let pueue = Pueue::start(&world);
    fill(&world, &pueue, 1);
    let status = &mut || pueue.run(&["status"]).0;
    let add = &mut || {
        let (added, id) = pueue.add(&CONDITION);
        pueue.run(&["remove", &id]);
        added
    };
    let compare = |name: &str, part: Contender, whole: Contender| {
        let [part, whole] = race(ROUNDS, [part, whole]);
        row(name, "ms", part, whole);
    };
    let start = || thatch(&world, &["--version"]).0;
    // By its path, or it would be started in a slower way than thatch's.
    let check =
        || time(|| world.command("/usr/bin/test").args(&CONDITION[1..]).output().unwrap()).0;
    compare("`/bin/true`, beside a list", &mut || run(&mut world.command("/bin/true")).0, status);
    compare("`thatch --version`, beside a list", &mut || start(), status);
    compare("That and the watched command, beside an add", &mut || start() + check(), add);

    let mut socket = world.socket();
    let list = &mut || time(|| socket.ask(json!({"op": "list"}))).0;
    compare("A list on an open socket, beside a list", list, status);
    let create = json!({"op": "create", "source": {"type": "file", "path": world.path("flag")}});
    let create = &mut || {
        let (created, reply) = time(|| socket.ask(create.clone()));
        socket.ask(json!({"op": "cancel", "watches": [reply["watch"]["id"].as_str().unwrap()]}));
        created
    };
    compare("A file watch saved on an open socket, beside an add", create, add);
    pueue.stop();
}

fn large_environment() {
    let world =
        (0..400).fold(world(), |world, n| world.with(&format!("MORE_{n}"), "y".repeat(140)));
    let pueue = Pueue::start(&world);
    fill(&world, &pueue, 7);
    commands("7 entries and 60 kB of variables", &world, &pueue, false);
    pueue.stop();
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
