//! thatch beside itself: under load, and with ten times the work.

use std::fs;
use std::io::Write;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::broker::{RESTING, create, thatch, world};
use crate::footprint::{cpu_seconds, resident_mib, written_bytes};
use crate::harness::{World, eventually};
use crate::timing::{heading_of, percentile, race, row, time};

pub fn measure() {
    heading_of(["under load", "at rest"]);
    under_load();
    among_mixed_watches();
    heading_of(["500 closed ports", "one"]);
    closed_ports();
    heading_of(["the broker writes", "the log grows"]);
    growing_log();
    heading_of(["ten times the size", "usual"]);
    many_watches();
    long_inputs();
    a_day_of_watches();
}

/// Creates a watch on each source, and returns their ids.
fn create_all(
    world: &World,
    poll: Option<&str>,
    sources: impl Iterator<Item = Value>,
) -> Vec<Value> {
    let mut socket = world.socket();
    let caller = json!({"dir": world.path(""), "env": {"THATCH_WATCH_MAX_PER_SESSION": "100000"}});
    let create = |source| {
        let mut reply =
            socket.ask(json!({"op": "create", "source": source, "poll": poll, "caller": caller}));
        assert_eq!(reply["watch"]["state"], "active", "{reply}");
        reply["watch"]["id"].take()
    };
    sources.map(create).collect()
}

fn commands(count: usize, words: &[&str]) -> impl Iterator<Item = Value> + use<> {
    std::iter::repeat_n(json!({"type": "command", "words": words}), count)
}

/// Addresses on loopback where nothing listens.
fn closed_addresses(count: usize) -> impl Iterator<Item = String> {
    let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
    (20_000..).filter(is_free).take(count).map(|port| format!("localhost:{port}"))
}

fn ports(count: usize) -> impl Iterator<Item = Value> {
    closed_addresses(count).map(|address| json!({"type": "port", "address": address}))
}

fn fill(world: &World, count: usize, poll: &str, words: &[&str]) -> Vec<Value> {
    create_all(world, Some(poll), commands(count, words))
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

/// Beside 2,400 files, 2,000 ports, 500 URLs and 100 commands, all at their own pace, and beside none.
fn among_mixed_watches() {
    let measure = |total: usize| {
        let percent = |share: usize| total * share / 100;
        let world = world();
        let file = |name: String| json!({"type": "file", "path": world.path(&name)});
        let files = (0..percent(48)).map(|number| file(format!("never-{number}")));
        let urls = closed_addresses(percent(10)).map(|url| json!({"type": "http", "url": url}));
        create_all(&world, None, files.chain(ports(percent(40))).chain(urls));
        create_all(&world, None, commands(percent(2), &["test", "-f", "ready.flag"]));

        // A command's pause is 1 s for its first 10 s.
        create_all(&world, None, commands(1, &["echo >>runs; false"]));
        let runs = || fs::metadata(world.path("runs")).unwrap().len();
        let (eight_pauses, ()) = time(|| eventually("it has run nine times", || runs() >= 9));

        let mut waiter = world.socket();
        let mut notice = |number| {
            let name = format!("flag-{number}");
            let ids = create_all(&world, None, [file(name.clone())].into_iter());
            waiter.send(json!({"op": "wait", "ids": ids}));
            sleep(Duration::from_millis(fastrand::u64(20..45)));
            let (millis, reply) = time(|| {
                world.touch(&name);
                waiter.receive()
            });
            waiter.ask(json!({"op": "ack", "events": [reply["wake_up"]["events"][0]["id"]]}));
            millis
        };
        [percentile(&mut Vec::from_iter((0..1000).map(&mut notice)), 99), eight_pauses / 8.0]
    };
    let ([file, command], [lone_file, lone_command]) = (measure(5000), measure(0));
    row("A file noticed, p99: among 5,000 mixed watches", "ms", file, lone_file);
    row("From one run of a command to the next, among the same", "ms", command, lone_command);
}

fn closed_ports() {
    let [many, one] = [500, 1].map(|count| {
        let world = world();
        create_all(&world, None, ports(count));
        let broker = world.broker_pid().unwrap();
        let before = cpu_seconds(broker);
        sleep(Duration::from_secs(20));
        (cpu_seconds(broker) - before) / 20.0 * 100.0
    });
    row("The broker's share of a core", "%", many, one);
}

/// The log grows by 20 kB a second, in 200 lines, for long enough that the search is saved once.
fn growing_log() {
    let world = world();
    let mut log = fs::File::create(world.path("log")).unwrap();
    create(&world, &["file", "log", "--match", "listening"]);
    let broker = world.broker_pid().unwrap();
    let before = written_bytes(broker);
    for _ in 0..12_000 {
        log.write_all(format!("{:<99}\n", "INFO request served in 12 ms").as_bytes()).unwrap();
        sleep(Duration::from_millis(5));
    }
    let (written, grown) = (written_bytes(broker) - before, log.metadata().unwrap().len() as f64);
    row("A minute's search of a growing log", "kB", written / 1000.0, grown / 1000.0);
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
    let compare = |title: &str, level: &str, flags: &[&str]| {
        let line = format!("2026-01-01T00:00:00Z {level} request served in 12 ms\n");
        for (name, megabytes) in [("large", 200), ("usual", 20)] {
            let half = line.repeat(megabytes * 500_000 / line.len());
            world.write(name, format!("{half}listening on IPv4\n{half}listening on 3000\n"));
        }
        let search = |name| thatch(&world, &[&["until", "file", name], flags].concat()).0;
        let [large, usual] = race(5, [&mut || search("large"), &mut || search("usual")]);
        row(title, "ms", large, usual);
    };
    compare("Searching a log: 200 MB, and 20 MB", "INFO", &["--match", r"listening on \d+"]);
    let flags = ["--text", "listening on", "--count", "2"];
    compare("The same in colour, with `--text` and `--count`", "\x1b[32mINFO\x1b[0m", &flags);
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
