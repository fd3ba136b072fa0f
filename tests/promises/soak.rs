//! Promises 1 to 3 while the broker is killed again and again, and only its standby brings
//! it back. Each watch has variables of its own, and every other call has wrong ones.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::github::Fake;
use crate::harness::opencode::{Kind, OpenCode};
use crate::harness::{Printed, World, eventually, eventually_some, parent_of, signal};

const USUAL_KILLS: usize = 40;
const SOURCES: [&str; 4] = ["command", "job", "ci", "run"];
/// One write for each hand-over: its id, its outcome and its text.
const ROUTE: &str = r#"set -f; echo $THATCH_WAKE_ID $THATCH_OUTCOME $(cat) >> "$OWNER""#;

/// One session, which makes watches of one source and hears of them in one way.
struct Client<'a> {
    world: &'a World,
    source: &'a str,
    session: String,
    is_pushed: bool,
    github: Fake,
    opencode: &'a OpenCode,
    /// How often each event was taken, or each wake-up pushed.
    deliveries: BTreeMap<String, usize>,
    promised: usize,
}

#[test]
fn nothing_is_lost_or_false_however_often_the_broker_is_killed() {
    let kills = std::env::var("THATCH_TEST_ROUNDS").map_or(USUAL_KILLS, |it| it.parse().unwrap());
    let world = World::new().with("OC_DEBOUNCE_MS", "0").with("OC_BACKSTOP_MS", "100");
    let opencode = OpenCode::start(Kind::Fake, &world);
    world.run(&["broker", "start"]).success();
    let standby = parent_of(world.lock_holder().unwrap());
    let is_over = AtomicBool::new(false);
    let clients: Vec<_> = thread::scope(|scope| {
        let (world, opencode, is_over) = (&world, &opencode, &is_over);
        let start = |(source, is_pushed)| {
            scope.spawn(move || Client::new(world, opencode, source, is_pushed).work(is_over))
        };
        let clients: Vec<_> =
            SOURCES.into_iter().flat_map(|it| [(it, false), (it, true)]).map(start).collect();
        let is_well = |_: &usize| clients.iter().all(|client| !client.is_finished());
        let killer =
            || (0..kills).take_while(is_well).for_each(|number| kill(world, standby, number));
        let killed = panic::catch_unwind(AssertUnwindSafe(killer));
        is_over.store(true, Ordering::Relaxed);
        killed.unwrap();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });

    assert!(!world.path("borrowed").exists(), "a command ran in another environment");
    println!("\n{kills} kills");
    for client in clients {
        let repeats: usize = client.deliveries.values().map(|times| times - 1).sum();
        println!("{}: {} watches, none lost, {repeats} repeated", client.session, client.promised);
        assert!(client.github.requests().iter().all(|(_, token, _)| token == "token"));
        // A waiter acknowledges to the next broker. A route cannot, so each crash may repeat one.
        assert!(repeats <= if client.is_pushed { kills } else { 0 }, "{}", client.session);
    }
}

/// Kills every fourth broker as it starts, and the others at a random moment of their lives.
fn kill(world: &World, standby: u32, number: usize) {
    let pid = world.lock_holder().unwrap();
    assert_eq!(parent_of(pid), standby, "a command brought the broker back");
    if number % 4 != 3 {
        eventually("it answers", || answers(world));
        thread::sleep(Duration::from_micros(fastrand::u64(..150_000)));
    }
    signal(pid, Signal::KILL);
    eventually("another broker starts", || world.lock_holder().is_some_and(|next| next != pid));
}

fn answers(world: &World) -> bool {
    UnixStream::connect(world.state().join("broker.sock")).is_ok_and(|mut socket| {
        socket.write_all(b"{\"op\":\"status\"}\n").is_ok()
            && BufReader::new(socket).lines().next().is_some_and(|line| line.is_ok())
    })
}

impl<'a> Client<'a> {
    fn new(world: &'a World, opencode: &'a OpenCode, source: &'a str, is_pushed: bool) -> Self {
        let session = format!("{source}-{}", if is_pushed { "pushed" } else { "waiting" });
        let (github, deliveries) = (Fake::start("token"), BTreeMap::new());
        Self { world, source, session, is_pushed, github, opencode, deliveries, promised: 0 }
    }

    fn work(mut self, is_over: &AtomicBool) -> Self {
        let session = self.session.clone();
        if self.is_pushed {
            let route = ["session", "route", "command", "--", "sh", "-c", ROUTE];
            eventually("the route is set", || self.ask_as(&session, &route).is_some());
        }
        let mut rounds = 0;
        while self.promised < 2 || !is_over.load(Ordering::Relaxed) {
            // A create that got no answer promised nothing, though it may have been carried out.
            let (watch, is_good) = eventually_some(&format!("{session} gets a watch"), || {
                let (name, is_good) = (format!("{session}.{rounds}"), fastrand::bool());
                rounds += 1;
                Some((self.create(&name, is_good)?, is_good))
            });
            self.promised += 1;
            let id = watch["id"].as_str().unwrap();
            let outcome = if self.is_pushed { self.await_push(&watch) } else { self.take(id) };
            assert_eq!(outcome, if is_good { "succeeded" } else { "failed" }, "{id} of {session}");
        }
        for round in 0..rounds {
            let runs = fs::read_to_string(self.world.path(&format!("{session}.{round}.ran")));
            assert!(runs.unwrap_or_default().len() <= 1, "a job ran twice");
        }
        self.count_pushes();
        self
    }

    /// None if thatch could not do it.
    fn ask(&self, args: &[&str]) -> Option<Value> {
        self.ask_with(args, ["a stranger", "wrong", "wrong"])
    }

    /// The same, with the true secrets, and with `owner` in a variable.
    fn ask_as(&self, owner: &str, args: &[&str]) -> Option<Value> {
        self.ask_with(args, [owner, "token", &self.opencode.password])
    }

    fn ask_with(&self, args: &[&str], values: [&str; 3]) -> Option<Value> {
        let mut command =
            self.world.thatch(&[&["--json", "--session", &self.session], args].concat());
        command.env("GITHUB_API_URL", &self.github.url).env("OPENCODE_URL", &self.opencode.url);
        let run = command
            .envs(["OWNER", "GH_TOKEN", "OPENCODE_PASSWORD"].into_iter().zip(values))
            .assert();
        assert!(run.get_output().status.code().is_some(), "{} hangs in {args:?}", self.session);
        run.json_lines().pop()
    }

    /// Returns a watch that will end so.
    fn create(&self, name: &str, is_good: bool) -> Option<Value> {
        let exit = if is_good { 0 } else { 2 };
        let own = format!("test \"$OWNER\" = {name} || touch borrowed");
        let check = format!("{own}; test -e {name} || exit 1; exit {exit}");
        let job =
            format!("{own}; echo >> {name}.ran; sleep 0.0{}; exit {exit}", fastrand::u8(..10));
        let watch = |args: &[&str]| self.ask_as(name, &[&["watch", "create"], args].concat());
        self.github.set_status("PENDING");
        let created = match self.source {
            "command" => watch(&["command", "--fail-on", "2", "--", &check]),
            "job" => watch(&["job", "--", &job]),
            "ci" => watch(&["ci", "--pr", "acme/app#7", "--settle", "0"]),
            _ => self
                .ask_as(name, &["oc", "open", if is_good { "hello" } else { "@fail" }])
                .map(|it| it["watch"].clone()),
        };
        self.world.touch(name);
        self.github.set_status(if is_good { "SUCCESS" } else { "FAILURE" });
        // What may have been made unanswered would report the next round's CI, or nothing.
        if created.is_none() {
            eventually("the session is cleared", || self.ask(&["session", "end"]).is_some());
        }
        created
    }

    /// From the inbox, so that only what was never acknowledged can come.
    fn take(&mut self, id: &str) -> String {
        eventually_some(&format!("{id} of {} is delivered", self.session), || {
            let wake_up = self.ask(&["watch", "wait"])?;
            let events = wake_up["events"].as_array().unwrap();
            events
                .iter()
                .for_each(|it| *self.deliveries.entry(it["id"].to_string()).or_default() += 1);
            assert!(events.iter().all(|event| event["ends_watch"] == true), "{wake_up}");
            let own = events.iter().find(|event| event["watch"] == id)?;
            Some(own["outcome"].as_str().unwrap().to_owned())
        })
    }

    /// thatch is not called until the wake-up has arrived.
    fn await_push(&self, watch: &Value) -> String {
        let id = watch["id"].as_str().unwrap();
        let thread = watch["target"].as_str().unwrap().split(' ').find(|it| it.starts_with("ses_"));
        eventually(&format!("{id} of {} is pushed", self.session), || {
            self.pushes().iter().any(|push| push.contains(thread.unwrap_or(id)))
        });
        let shown = eventually_some("it is shown", || self.ask(&["watch", "show", id]));
        shown["outcome"].as_str().unwrap().to_owned()
    }

    /// A hand-over that the crash cut short is none.
    fn pushes(&self) -> Vec<String> {
        let lines = fs::read_to_string(self.world.path(&self.session)).unwrap_or_default();
        lines.lines().filter(|line| line.contains("[thatch wake_")).map(Into::into).collect()
    }

    /// A repeat has the id of the first, so that its receiver can tell.
    fn count_pushes(&mut self) {
        let mut first_ids = BTreeMap::new();
        for push in self.pushes() {
            assert!(!push.contains("dormant") && !push.contains("watch_blind"), "{push}");
            let id = push.split(' ').next().unwrap().to_owned();
            for watch in push.split("watch show ").skip(1).map(|rest| rest[..14].to_owned()) {
                assert_eq!(*first_ids.entry(watch).or_insert(id.clone()), id, "{push}");
            }
            *self.deliveries.entry(id).or_default() += 1;
        }
    }
}
