//! thatch beside itself: under load, and with ten times the work.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::broker::{RESTING, create, thatch, world};
use crate::footprint::resident_mib;
use crate::harness::World;
use crate::timing::{heading_of, percentile, race, row};

pub fn measure() {
    heading_of(["under load", "at rest"]);
    under_load();
    heading_of(["ten times the size", "usual"]);
    many_watches();
    long_inputs();
    a_day_of_watches();
}

fn fill(world: &World, count: usize, poll: &str, words: &[&str]) -> Vec<serde_json::Value> {
    let mut socket = world.socket();
    let caller = json!({"dir": world.path(""), "env": {"THATCH_WATCH_MAX_PER_SESSION": "100000"}});
    let source = json!({"type": "command", "words": words});
    let create = json!({"op": "create", "source": source, "poll": poll, "caller": caller});
    (0..count).map(|_| socket.ask(&create)["watch"]["id"].take()).collect()
}

fn create_and_cancel(world: &World) -> f64 {
    let (created, id) = create(world, RESTING);
    thatch(world, &["watch", "cancel", &id]);
    created
}

/// In turn and not interleaved, since the load would fall on both.
fn under_load() {
    let measure = |poll: &str| {
        let world = world();
        fill(&world, 950, poll, &["test", "-f", "ready.flag"]);
        fill(&world, 50, poll, &["test -f hang && exec sleep 600"]);
        world.touch("hang");
        sleep(Duration::from_secs(2));
        let mut lists: Vec<_> = (0..1000).map(|_| thatch(&world, &["watch", "list"]).0).collect();
        [percentile(&mut lists, 99), race(100, [&mut || create_and_cancel(&world)])[0]]
    };
    let ([list, create], [resting_list, resting_create]) = (measure("1s"), measure("1h"));
    row("List, p99: 1,000 commands due each second, of which 50 hang", "ms", list, resting_list);
    row("Create, under the same load", "ms", create, resting_create);
}

fn many_watches() {
    let worlds = [10_000, 1000, 0].map(|count| {
        let world = world();
        fill(&world, count, "1h", &["test", "-f", "ready.flag"]);
        world
    });
    let [large, usual, _] =
        worlds.each_ref().map(|world| resident_mib(world.broker_pid().unwrap()));
    row("Memory: 10,000 watches, and 1,000", "MiB", large, usual);
    let [large, usual, empty] = &worlds;
    let list = |world| thatch(world, &["watch", "list"]).0;
    let [listed_large, listed] = race(40, [&mut || list(large), &mut || list(usual)]);
    row("List: 10,000 watches, and 1,000", "ms", listed_large, listed);
    let [last, first] =
        race(200, [&mut || create_and_cancel(large), &mut || create_and_cancel(empty)]);
    row("Create: beside 10,000 watches, and none", "ms", last, first);

    let beside_waiters = |count: usize| {
        let world = world();
        let wait = |id| {
            let mut waiter = world.socket();
            waiter.send(json!({"op": "wait", "ids": [id]}));
            waiter
        };
        let _waiters: Vec<_> =
            fill(&world, count, "1h", &["false"]).into_iter().map(wait).collect();
        race(100, [&mut || create_and_cancel(&world)])[0]
    };
    row("Create: beside 900 waiters, and 90", "ms", beside_waiters(900), beside_waiters(90));
}

fn long_inputs() {
    let world = world();
    for (name, megabytes) in [("large", 200), ("usual", 20)] {
        let line = "2026-01-01T00:00:00Z INFO request served in 12 ms\n";
        world.write(name, line.repeat(megabytes * 1_000_000 / line.len()) + "listening on 3000\n");
    }
    let search = |name| thatch(&world, &["until", "file", name, "--match", r"listening on \d+"]).0;
    let [large, usual] = race(5, [&mut || search("large"), &mut || search("usual")]);
    row("Searching a log: 200 MB, and 20 MB", "ms", large, usual);
}

/// All are still kept at the end, as those of the last 24 hours would be.
fn a_day_of_watches() {
    let [large, usual] = [20_000, 2000].map(|count| {
        let world = world();
        let mut socket = world.socket();
        for _ in 0..count {
            let source = json!({"type": "file", "path": world.path("")});
            let id = socket.ask(json!({"op": "create", "source": source}))["watch"]["id"].take();
            let event =
                socket.ask(json!({"op": "wait", "ids": [id]}))["wake_up"]["events"][0]["id"].take();
            socket.ask(json!({"op": "ack", "events": [event]}));
        }
        let files = fs::read_dir(world.state()).unwrap().flatten();
        let bytes: u64 = files.map(|file| file.metadata().unwrap().len()).sum();
        [resident_mib(world.broker_pid().unwrap()), bytes as f64 / f64::from(1 << 20)]
    });
    row("Memory after a day's watches: 20,000, and 2,000", "MiB", large[0], usual[0]);
    row("Journal and logs after the same", "MiB", large[1], usual[1]);
}
