//! Delegation, beside OpenCode's own command and beside plain HTTP, which is the floor.

use std::thread;
use std::time::SystemTime;

use serde_json::json;

use crate::harness::World;
use crate::harness::opencode::{Kind, OpenCode};
use crate::timing::{heading, race, row, run, time};

const ROUNDS: usize = 200;
/// OpenCode does more for each run in a repository, so the floor is higher there.
const REPOSITORY: &str = "repository";
const PLAIN: &str = "plain";
const AT_ONCE: usize = 32;

struct Stage {
    world: World,
    opencode: OpenCode,
}

pub fn measure() {
    let mut world = World::with_defaults();
    let opencode = OpenCode::start(Kind::Real, &world);
    let commit = "git commit -q --allow-empty -m first";
    world.shell(&format!("git init -q {REPOSITORY} && cd {REPOSITORY} && {commit}")).success();
    world.touch(&format!("{PLAIN}/file"));
    opencode.install_in(&mut world);
    let stage = Stage { world, opencode };

    let line = "\n@say hello\n".to_owned();
    let patch = line.clone() + &"\n+ a line of a patch".repeat(5000);
    let cases = [
        ("A run whose brief is a line", REPOSITORY, &line),
        ("A run whose brief is 100 kB", REPOSITORY, &patch),
        ("A run outside a repository", PLAIN, &line),
    ];
    heading("plain HTTP");
    for (name, dir, brief) in cases {
        let [ours, floor] = race(
            ROUNDS,
            [&mut || stage.run("thatch", dir, brief), &mut || stage.over_http(dir, brief)],
        );
        row(name, "ms", ours, floor);
    }
    let [ours, floor, same_work] = race(
        30,
        [
            &mut || at_once(|| stage.run("thatch", REPOSITORY, &line)),
            &mut || at_once(|| stage.over_http(REPOSITORY, &line)),
            &mut || at_once(|| stage.over_http_with_a_process_and_asks(&line)),
        ],
    );
    row(&format!("{AT_ONCE} runs at once"), "ms", ours, floor);
    row("The same, if HTTP too starts a process and reads open asks", "ms", ours, same_work);
    stage.settle_to_waiter();

    // In races of their own, since a start of `opencode` leaves the machine busy for a while.
    heading("opencode");
    for (name, dir, brief) in cases {
        let [ours, theirs] = race(
            ROUNDS / 8,
            [&mut || stage.run("thatch", dir, brief), &mut || stage.run("opencode", dir, brief)],
        );
        row(name, "ms", ours, theirs);
    }
    stage.read_pages();
}

fn at_once(run: impl Fn() -> f64 + Sync) -> f64 {
    time(|| thread::scope(|scope| (0..AT_ONCE).for_each(|_| drop(scope.spawn(&run))))).0
}

impl Stage {
    fn cli(&self, dir: &str, program: &str, args: &[&str]) -> (f64, String) {
        let mut command = self.world.command(self.world.bin().join(program));
        run(command.current_dir(self.world.path(dir)).args(args))
    }

    fn run(&self, program: &str, dir: &str, brief: &str) -> f64 {
        let args = ["oc", "run", "--title", "t", brief];
        let (millis, answer) = self.cli(dir, program, &args[usize::from(program != "thatch")..]);
        assert_eq!(answer, "hello");
        millis
    }

    fn new_thread(&self, dir: &str) -> String {
        let location = json!({"directory": self.world.path(dir)});
        let thread = self.opencode.post("session", json!({"title": "t", "location": location}));
        thread["id"].as_str().unwrap().to_owned()
    }

    fn prompt_and_read(&self, thread: &str, brief: &str) {
        self.opencode.post(&format!("session/{thread}/prompt"), json!({"text": brief}));
        self.opencode.post(&format!("experimental/session/{thread}/wait"), json!({}));
        let rows = self.opencode.get(&format!("session/{thread}/message"));
        assert_eq!(rows[1]["content"][0]["text"], "hello");
    }

    fn over_http(&self, dir: &str, brief: &str) -> f64 {
        time(|| self.prompt_and_read(&self.new_thread(dir), brief)).0
    }

    /// What any command would have to do for a whole report.
    fn over_http_with_a_process_and_asks(&self, brief: &str) -> f64 {
        let work = || {
            run(&mut self.world.command("/bin/true"));
            let thread = self.new_thread(REPOSITORY);
            self.prompt_and_read(&thread, brief);
            ["permission", "form"]
                .map(|asks| self.opencode.get(&format!("session/{thread}/{asks}")))
        };
        time(work).0
    }

    /// From the time on the idle row, which is that of the event, to having the answer.
    fn settle_to_waiter(&self) {
        let brief = "@tool shell {\"command\": \"sleep 0.1\"}\n@say hello";
        let delay = |collect: &dyn Fn(&str)| {
            let thread = self.new_thread(REPOSITORY);
            collect(&thread);
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() * 1000.0;
            now - self.opencode.get(&format!("session/{thread}"))["time"]["idle"].as_f64().unwrap()
        };
        let with_thatch = |thread: &str| {
            self.cli(REPOSITORY, "thatch", &["oc", "send", thread, brief]);
            self.cli(REPOSITORY, "thatch", &["oc", "wait", thread]);
        };
        let over_http = |thread: &str| self.prompt_and_read(thread, brief);
        let [ours, floor] =
            race(ROUNDS / 4, [&mut || delay(&with_thatch), &mut || delay(&over_http)]);
        row("From a settle to its waiter's exit", "ms", ours, floor);
    }

    fn read_pages(&self) {
        for (rows, name) in [(20, "20"), (2000, "2,000")] {
            let thread = self.new_thread(REPOSITORY);
            for n in 0..rows - 3 {
                let parked = json!({"text": format!("note {n}"), "resume": false});
                self.opencode.post(&format!("session/{thread}/prompt"), parked);
            }
            self.prompt_and_read(&thread, "\n@say hello");
            let page = format!("/api/session/{thread}/message?limit=6");
            let [ours, theirs] = race(
                ROUNDS / 8,
                [&mut || self.cli(REPOSITORY, "thatch", &["oc", "read", &thread]).0, &mut || {
                    self.cli(REPOSITORY, "opencode", &["api", "GET", &page]).0
                }],
            );
            row(&format!("Reading a page of a thread of {name} rows"), "ms", ours, theirs);
        }
    }
}
