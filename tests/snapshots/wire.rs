//! The lines on the socket, as a script sees them. The snapshots are in `tests/fixtures/wire`.
//!
//! Scripts and other builds depend on these. A field may be added, but any other change needs a
//! new `protocol` number.

use serde_json::{Value, json};

use super::redact;
use super::services::{TOKEN, finish_checks, with_github, with_opencode};
use crate::harness::github::Fake;
use crate::harness::{Socket, World, server};

/// Long enough that a watch is fetched only once.
const NO_POLL: &str = "1h";

/// A connection that records its requests and their replies.
struct Recorder<'a> {
    world: &'a World,
    socket: Socket,
    caller: Value,
    text: String,
}

impl<'a> Recorder<'a> {
    fn new(world: &'a World) -> Self {
        let env = json!({"HOME": world.home(), "PATH": world.bin().with_file_name("tools")});
        let caller = json!({"session": "script", "dir": world.path(""), "env": env});
        Self { world, socket: world.socket(), caller, text: String::new() }
    }

    fn on_github(world: &'a World, github: &Fake) -> Self {
        let mut recorder = Self::new(world);
        recorder.caller["env"]["GITHUB_API_URL"] = json!(github.url);
        recorder.caller["env"]["GH_TOKEN"] = json!(TOKEN);
        recorder
    }

    /// Sends a request with the caller, which every request has and so no snapshot shows.
    fn ask(&mut self, request: Value) -> Value {
        self.text += &format!("> {}\n", redacted(&request));
        self.send(request);
        self.receive()
    }

    /// The same, for a request that only prepares the test and is not recorded.
    #[track_caller]
    fn prepare(&mut self, request: Value) -> Value {
        self.send(request);
        let reply = self.socket.receive();
        assert!(reply.get("error").is_none(), "{reply}");
        reply
    }

    fn send(&mut self, mut request: Value) {
        request["caller"] = self.caller.clone();
        self.socket.send(request);
    }

    fn receive(&mut self) -> Value {
        let line = self.socket.receive();
        self.text += &format!("< {:#}\n\n", redacted(&line));
        line
    }

    /// Records the creation of a watch, and returns its id.
    fn create(&mut self, source: Value) -> Value {
        self.ask(json!({"op": "create", "source": source, "poll": NO_POLL}))["watch"]["id"].take()
    }

    /// Creates a watch that notices changes soon, without recording that.
    fn watch(&mut self, source: Value) -> Value {
        self.prepare(json!({"op": "create", "source": source, "poll": "20ms"}))["watch"]["id"]
            .take()
    }

    #[track_caller]
    fn assert_snapshot(self, name: &str) {
        let text = redact(self.world, &self.text);
        insta::with_settings!({
            snapshot_path => "../fixtures/wire",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

fn redacted(line: &Value) -> Value {
    let mut line = line.clone();
    redact_fields(&mut line);
    line
}

/// Redacts the values that only their key gives away.
fn redact_fields(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(redact_fields),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), &mut *value) {
                    ("pid" | "id" | "duration_ms", Value::Number(_)) => *value = json!("[number]"),
                    ("version", Value::String(_)) => *value = json!("[version]"),
                    // It is null while a fetch is under way.
                    ("next_poll", _) => *value = json!("[time or null]"),
                    // Only a broker reads it.
                    ("checkpoint", Value::String(_)) => *value = json!("[opaque]"),
                    _ => {}
                }
                redact_fields(value);
            }
        }
        _ => {}
    }
}

#[test]
fn the_broker_greets_reports_and_leaves() {
    let world = World::new();
    let mut script = Recorder::new(&world);
    script.ask(json!({"op": "hello", "protocol": 1, "version": "0.0.0"}));
    script.ask(json!({"op": "status"}));
    script.ask(json!({"op": "stay"}));
    script.ask(json!({"op": "examine", "part": "journal"}));
    script.ask(json!({"op": "shutdown", "reason": "stop"}));
    script.receive();
    script.assert_snapshot("broker");
}

#[test]
fn a_watch_is_created_shown_collected_and_cancelled() {
    let world = World::new();
    let mut script = Recorder::new(&world);
    let source = json!({"type": "command", "words": ["false"]});
    let create =
        json!({"op": "create", "source": source, "note": "why", "ttl": "2d", "poll": NO_POLL});
    let live = script.ask(create)["watch"]["id"].take();
    script.ask(json!({"op": "ids", "session": "script"}));
    let ended = script.watch(json!({"type": "command", "words": ["true"], "ok_if_met": true}));
    script.ask(json!({"op": "list"}));
    script.ask(json!({"op": "show", "watch": ended}));
    script.ask(json!({"op": "inbox"}));
    let event = script.ask(json!({"op": "take"}))["wake_up"]["events"][0]["id"].take();
    script.ask(json!({"op": "ack", "events": [event]}));
    script.ask(json!({"op": "inbox"}));
    script.ask(json!({"op": "cancel", "watches": [live, ended]}));
    script.ask(json!({"op": "wait", "ids": [live]}));
    script.assert_snapshot("watch");
}

#[test]
fn each_local_source_is_created() {
    let world = World::new();
    let (_reserved, address) = server::reserve("127.0.0.1:0").unwrap();
    let process = world.sleeper();
    let mut script = Recorder::new(&world);
    for source in [
        json!({"type": "command", "words": ["false"], "exit_codes": [0, 3], "fail_on": [2], "attempt_timeout": "1m"}),
        json!({"type": "job", "words": ["sleep", "600"]}),
        json!({"type": "pid", "process": {"id": process.pid()}}),
        json!({"type": "file", "path": world.path("ready")}),
        json!({"type": "file", "path": world.path("log"), "goal": {"match": {"pattern": "up", "new": true}}}),
        json!({"type": "port", "address": address}),
        json!({"type": "http", "url": format!("http://{address}/up"), "statuses": [204], "pattern": "ok"}),
    ] {
        script.create(source);
    }
    script.prepare(json!({"op": "session_end"}));
    script.assert_snapshot("create_local");
}

#[test]
fn each_github_source_is_created() {
    let (world, github) = with_github();
    let mut script = Recorder::on_github(&world, &github);
    let pull = json!({"repo": "acme/app", "pr": 7});
    for source in [
        json!({"type": "ci", "target": pull, "pinned": true, "rules": {"expect": ["build"], "ignore": ["docs"], "settle": "5s"}}),
        json!({"type": "pr", "target": pull, "selection": {"events": ["pr_comment"], "once": true}, "ignored": {"authors": ["bob"], "bots": true}}),
        json!({"type": "pr", "target": pull, "state": "reviewed", "by": ["alice"]}),
        json!({"type": "branch", "target": {"repo": "acme/app", "branch": "main"}}),
    ] {
        script.create(source);
    }
    script.assert_snapshot("create_github");
}

#[test]
fn a_private_watch_tells_of_its_progress() {
    let (world, github) = with_github();
    let mut script = Recorder::on_github(&world, &github);
    let source = json!({"type": "ci", "target": {"repo": "acme/app", "pr": 7}});
    let create = json!({"op": "create", "source": source, "private": true, "poll": NO_POLL});
    script.caller["session"] = script.ask(create)["watch"]["session"].take();
    script.ask(json!({"op": "wait"}));
    script.assert_snapshot("progress");
}

#[test]
fn a_session_is_routed_shown_and_ended() {
    let world = World::new();
    let mut script = Recorder::new(&world);
    script.ask(json!({"op": "session_route", "route": {"type": "command", "words": ["cat"]}}));
    script.create(json!({"type": "file", "path": world.path("ready")}));
    script.receive();
    script.ask(json!({"op": "session_state", "state": "busy"}));
    for op in ["session_show", "session_list", "session_resume", "session_end"] {
        script.ask(json!({"op": op}));
    }
    script.assert_snapshot("session");
}

#[test]
fn the_end_of_a_job_has_its_report() {
    let world = World::new();
    let mut script = Recorder::new(&world);
    let id = script.watch(json!({"type": "job", "words": ["exit 3"]}));
    script.ask(json!({"op": "wait", "ids": [id]}));
    script.assert_snapshot("event_job");
}

#[test]
fn a_result_and_a_verdict_of_ci_have_their_checks() {
    let (world, github) = with_github();
    let mut script = Recorder::on_github(&world, &github);
    script.watch(json!({"type": "pr", "target": {"repo": "acme/app", "pr": 7}}));
    finish_checks(&github, "FAILURE");
    world.await_status("pending", 3);
    script.ask(json!({"op": "take"}));
    script.assert_snapshot("event_ci");
}

#[test]
fn a_watch_that_is_refused_says_why() {
    let (world, github) = with_github();
    let mut script = Recorder::on_github(&world, &github);
    script.watch(json!({"type": "pr", "target": {"repo": "acme/app", "pr": 7}}));
    github.accept_only("another");
    script.ask(json!({"op": "take"}));
    script.assert_snapshot("event_refusal");
}

#[test]
fn an_old_event_becomes_a_count() {
    let world = World::new();
    world.watch(&["--session=script", "--ok-if-met", "--", "true"]);
    world.run(&["broker", "stop"]).success();
    let journal = rusqlite::Connection::open(world.state().join("journal.db")).unwrap();
    let body: String = journal.query_row("SELECT body FROM events", [], |row| row.get(0)).unwrap();
    let mut event: Value = serde_json::from_str(&body).unwrap();
    event["at"] = json!("2020-01-01T00:00:00Z");
    journal.execute("UPDATE events SET body = ?", [event.to_string()]).unwrap();
    drop(journal);
    let mut script = Recorder::new(&world);
    script.ask(json!({"op": "take"}));
    script.assert_snapshot("event_dropped");
}

#[test]
fn a_run_is_opened_reported_and_listed() {
    let (world, opencode) = with_opencode();
    let mut script = Recorder::new(&world);
    let open = json!({"op": "oc_open", "title": "Greet", "model": "one", "brief": "@hold Done."});
    let thread = script.ask(open)["thread"]["id"].take();
    opencode.release();
    script.ask(json!({"op": "oc_wait", "ids": [thread]}));
    for op in ["oc_list", "oc_budget", "oc_models"] {
        script.ask(json!({"op": op}));
    }
    script.assert_snapshot("run");
}

#[test]
fn a_blocked_run_has_its_ask_and_takes_an_answer() {
    let (world, _opencode) = with_opencode();
    let mut script = Recorder::new(&world);
    let open = json!({
        "op": "oc_open", "title": "Build", "brief": r#"@tool shell {"command": "make"}"#,
        "permissions": [{"action": "shell", "resource": "*", "effect": "ask"}],
    });
    let thread = script.prepare(open)["thread"]["id"].take();
    script.ask(json!({"op": "oc_wait", "ids": [thread]}));
    script.ask(json!({"op": "oc_reply", "thread": thread, "ask": "per_1", "answer": "once"}));
    script.assert_snapshot("run_blocked");
}

#[test]
fn a_fan_out_is_started_and_reported() {
    let (world, _opencode) = with_opencode();
    let mut script = Recorder::new(&world);
    let brief = "Compare\n@only two fail\n@say Fine.";
    script.ask(
        json!({"op": "oc_fanout", "brief": brief, "models": ["one", "two"], "in_place": true}),
    );
    script.ask(json!({"op": "oc_wait", "ids": ["fan_1"]}));
    script.assert_snapshot("fan_out");
}

#[test]
fn a_followed_run_sends_its_updates() {
    let (world, _opencode) = with_opencode();
    let mut script = Recorder::new(&world);
    let open = json!({"op": "oc_open", "brief": "@run true\n@say Done.", "follow": true});
    let thread = script.prepare(open)["thread"]["id"].take();
    script.ask(json!({"op": "oc_wait", "ids": [thread]}));
    script.receive();
    script.assert_snapshot("follow");
}

#[test]
fn a_members_work_is_shown_picked_and_discarded() {
    let (world, _opencode) = with_opencode();
    world.check_out("main", &[]);
    let mut script = Recorder::new(&world);
    let brief = "@run echo out > .gitignore; touch out";
    let fan = script.prepare(json!({"op": "oc_fanout", "brief": brief, "models": ["one"]}));
    let thread = &fan["fanned_out"]["members"][0]["thread"];
    world.run(&["oc", "wait", "fan_1", "--session", "script"]).success();
    script.ask(json!({"op": "oc_diff", "id": thread}));
    script.ask(json!({"op": "oc_pick", "thread": thread}));
    script.ask(json!({"op": "oc_clean", "discard": "fan_1", "force": true}));
    script.assert_snapshot("pick");
}

#[test]
fn each_error_has_its_code() {
    let world = World::new();
    let mut script = Recorder::new(&world);
    script.ask(json!({"op": "show"}));
    script.ask(json!({"op": "inbox", "since": "1h"}));
    script.ask(json!({"op": "show", "watch": "watch_none"}));
    script.ask(json!({"op": "wait"}));
    for words in [json!([]), json!(["true"]), json!(["no-such-program"])] {
        script.create(json!({"type": "command", "words": words}));
    }
    script.create(json!({"type": "command", "words": ["true"], "dir": world.path("absent")}));
    script.ask(json!({"op": "oc_list"}));
    script.watch(json!({"type": "file", "path": world.path("never")}));
    script.ask(json!({"op": "wait", "timeout": "1ms"}));
    script.caller["env"]["THATCH_WATCH_MAX_PER_SESSION"] = json!("1");
    script.create(json!({"type": "file", "path": world.path("another")}));
    script.assert_snapshot("errors");
}
