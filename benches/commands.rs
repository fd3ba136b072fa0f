//! How long each short command takes, in text and in JSON, beside the nearest command of pueue.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::broker::{CONDITION, LARGE, RESTING, create, fill, thatch, world};
use crate::harness::{World, eventually};
use crate::pueue::Pueue;
use crate::timing::{race, time, tool};

const ROUNDS: usize = 200;

/// Times one command, with these further flags.
type Ours<'a> = &'a dyn Fn(&[&str]) -> f64;
type Theirs<'a> = Option<&'a dyn Fn() -> f64>;

/// One broker and one pueue, which hold the same number of entries.
struct Bench<'a> {
    world: &'a World,
    pueue: Pueue<'a>,
    size: &'a str,
    /// How long the journal takes to commit a watch.
    commit: f64,
}

pub fn measure() {
    println!("\n| | thatch | with `--json` | pueue | pueue ÷ thatch | thatch ÷ floor |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (size, entries, lines) in [("small", 1, 10), ("large", LARGE, 500_000)] {
        let world = world();
        let bench = Bench::start(&world, size, entries);
        // First, since thatch keeps a cancelled watch for a day, and pueue does not.
        bench.lists(entries);
        bench.adoption(entries);
        bench.changes();
        bench.logs(lines);
        bench.pueue.stop();
    }
    let padded = (0..400).fold(world(), |it, n| it.with(&format!("MORE_{n}"), "y".repeat(140)));
    let installed = world();
    std::fs::remove_file(installed.bin().join("thatch")).unwrap();
    std::os::unix::fs::symlink(tool("CARGO_BUILD"), installed.bin().join("thatch")).unwrap();
    for (size, world) in [("60 kB of variables", &padded), ("from `cargo install`", &installed)] {
        let bench = Bench::start(world, size, 1);
        bench.list("`watch list`", &["watch", "list"]);
        bench.creation("`watch create file`", &["file", "ready.flag"]);
        bench.pueue.stop();
    }
}

impl<'a> Bench<'a> {
    fn start(world: &'a World, size: &'a str, entries: usize) -> Self {
        let pueue = Pueue::start(world);
        fill(world, &pueue, entries);
        Self { world, pueue, size, commit: commit_time() }
    }

    /// Prints a row. Its floor is `thatch --version`, and a commit if the command `saves` anything.
    fn row(&self, name: &str, rounds: usize, saves: bool, ours: Ours, theirs: Theirs) {
        let [start, text, json, peer] = race(
            rounds,
            [
                &mut || thatch(self.world, &["--version"]).0,
                &mut || ours(&[]),
                &mut || ours(&["--json"]),
                &mut || theirs.map_or(0.0, |theirs| theirs()),
            ],
        );
        let floor = start + if saves { self.commit } else { 0.0 };
        let peer =
            theirs.map_or("– | –".to_owned(), |_| format!("{peer:.2} ms | {:.2}", peer / text));
        let size = self.size;
        println!("| {name}, {size} | {text:.2} ms | {json:.2} ms | {peer} | {:.2} |", text / floor);
    }

    fn run(&self, flags: &[&str], words: &[&str]) -> (f64, String) {
        thatch(self.world, &[flags, words].concat())
    }

    fn list(&self, name: &str, words: &[&str]) {
        let theirs = || self.pueue.run(&["status"]).0;
        self.row(name, ROUNDS, false, &|flags| self.run(flags, words).0, Some(&theirs));
    }

    fn lists(&self, entries: usize) {
        self.list("`watch list`", &["watch", "list"]);
        self.list("`status`", &["status"]);
        for _ in 0..entries {
            self.run(&[], &["watch", "cancel", &create(self.world, &["file", "ended.flag"]).1]);
        }
        self.list("`watch list --ended`", &["watch", "list", "--ended"]);
    }

    fn adoption(&self, entries: usize) {
        for number in 0..entries {
            create(self.world, &["--session=one", "file", &format!("{number}.flag")]);
        }
        let there_and_back = |flags: &[&str]| {
            self.run(&[], &["--session=two", "session", "adopt", "one"]);
            self.run(flags, &["--session=one", "session", "adopt", "two"]).0
        };
        self.row("`session adopt`", ROUNDS / 10, true, &there_and_back, None);
        self.run(&[], &["--session=one", "session", "end"]);
    }

    /// Creates a watch and cancels it, so that the number of entries holds. Returns both times.
    fn create_and_cancel(&self, flags: [&[&str]; 2], source: &[&str]) -> [f64; 2] {
        let (created, printed) = self.run(flags[0], &[&["watch", "create"], source].concat());
        let id = &printed[printed.find("watch_").unwrap()..][.."watch_k3x9q2ab".len()];
        [created, self.run(flags[1], &["watch", "cancel", id]).0]
    }

    fn add_and_remove(&self) -> [f64; 2] {
        let (added, id) = self.pueue.add(&CONDITION);
        [added, self.pueue.run(&["remove", &id]).0]
    }

    fn creation(&self, name: &str, source: &[&str]) {
        let ours = |flags: &[&str]| self.create_and_cancel([flags, &[]], source)[0];
        self.row(name, ROUNDS, true, &ours, Some(&|| self.add_and_remove()[0]));
    }

    fn changes(&self) {
        self.creation("`watch create file`", &["file", "ready.flag"]);
        self.creation("`watch create time`", &["time", "20m"]);
        self.creation("`watch create` of two paths", &["./one.flag", "./two.flag"]);
        self.creation("`watch create command`", RESTING);
        self.creation("`watch create job`", &["job", "--", "sleep", "60"]);
        let ours = |flags: &[&str]| self.create_and_cancel([&[], flags], RESTING)[1];
        self.row("`watch cancel`", ROUNDS, true, &ours, Some(&|| self.add_and_remove()[1]));
    }

    /// A build's output, with colours, of so many lines.
    fn logs(&self, lines: usize) {
        let line =
            |n| format!("\u{1b}[32m   Compiling\u{1b}[0m crate-{n} v0.{}.1 (/src/{n})\n", n % 97);
        self.world.write("output", (0..lines).map(line).collect::<String>());
        let job = create(self.world, &["job", "--", "cat", "output"]).1;
        self.run(&[], &["watch", "wait", &job]);
        let task = self.pueue.run(&["add", "--print-task-id", "--", "cat", "output"]).1;
        eventually("pueue has run it", || {
            self.pueue.run(&["log", &task, "--json"]).1.contains("Success")
        });

        let rounds = if lines > LARGE { ROUNDS / 20 } else { ROUNDS };
        let ours = |words: &[&str], flags: &[&str]| {
            discarding(self.world.command(self.world.bin().join("thatch")).args(flags).args(words))
        };
        let theirs = |flag| discarding(self.pueue.command().args(["log", &task, flag]));
        let (all, tail) = (["watch", "logs", &job], ["watch", "logs", &job, "--tail=20"]);
        self.row(
            "`watch logs`",
            rounds,
            false,
            &|flags| ours(&all, flags),
            Some(&|| theirs("--full")),
        );
        self.row(
            "`watch logs --tail`",
            ROUNDS,
            false,
            &|flags| ours(&tail, flags),
            Some(&|| theirs("--lines=20")),
        );
        let follow = ["until", "job", "--follow", "--", "cat", "output"];
        self.row("`until job --follow`", rounds, true, &|flags| ours(&follow, flags), None);
    }
}

/// Times a command whose output nobody reads.
fn discarding(command: &mut Command) -> f64 {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let (millis, status) = time(|| command.status().unwrap());
    assert!(status.success(), "{:?}", command.get_args());
    millis
}

/// Returns how much longer a create takes than a list, on a socket that is already open.
fn commit_time() -> f64 {
    let world = world();
    let (mut lists, mut creates) = (world.socket(), world.socket());
    let create = json!({"op": "create", "source": {"type": "file", "path": world.path("flag")}});
    let [list, create] = race(
        ROUNDS,
        [&mut || time(|| lists.ask(json!({"op": "list"}))).0, &mut || {
            let (created, reply) = time(|| creates.ask(create.clone()));
            creates
                .ask(json!({"op": "cancel", "watches": [reply["watch"]["id"].as_str().unwrap()]}));
            created
        }],
    );
    create - list
}
