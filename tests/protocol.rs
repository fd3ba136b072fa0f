//! The socket, as `docs/protocol.md` describes it.

use std::io::Write;
use std::net::Shutdown;

use serde_json::json;

use crate::harness::World;

#[test]
fn a_script_can_create_wait_and_acknowledge() {
    let world = World::new();
    let mut socket = world.socket();
    let mut hello =
        socket.ask(json!({"op": "hello", "protocol": 1, "version": "0.0.0", "later": true}));
    assert!(hello["hello"].as_object_mut().unwrap().remove("built").unwrap().is_string());
    assert_eq!(
        hello,
        json!({"hello": {"protocol": 1, "version": env!("CARGO_PKG_VERSION"), "pid": world.broker_pid()}})
    );

    let source = json!({"type": "command", "words": ["test", "-f", "x"], "dir": world.path("")});
    let id =
        socket.ask(json!({"op": "create", "source": source, "poll": "20ms"}))["watch"]["id"].take();
    socket.send(json!({"op": "wait", "ids": [id]}));
    world.touch("x");
    let event = socket.receive()["wake_up"]["events"][0].take();
    assert_eq!(event["outcome"], "succeeded");
    assert_eq!(socket.ask(json!({"op": "ack", "events": [event["id"]]})), json!({"done": {}}));
    assert_eq!(socket.ask(json!({"op": "inbox"})), json!({"inbox": null}));
}

#[test]
fn a_client_that_leaves_before_acknowledging_loses_nothing() {
    let world = World::new();
    world.watch(&["--ok-if-met", "--", "true"]);
    let offered = world.socket().ask(json!({"op": "take"}))["wake_up"].take();
    assert_eq!(world.socket().ask(json!({"op": "take"}))["wake_up"]["events"], offered["events"]);
}

#[test]
fn a_line_that_makes_no_sense_gets_an_error_and_the_connection_goes_on() {
    let world = World::new();
    let mut socket = world.socket();
    for (line, code, cause) in [
        ("hello?", "bad_request", "expected value"),
        ("[]", "bad_request", "expected a"),
        (r#"{"op": "dance"}"#, "bad_request", "unknown variant `dance`"),
        (r#"{"op": "show"}"#, "bad_request", "missing field `watch`"),
        (r#"{"op": "take", "timeout": "soon"}"#, "bad_request", "not a duration"),
        (
            r#"{"op": "create", "source": {"type": "command", "wrods": []}}"#,
            "bad_request",
            "`wrods`",
        ),
        (r#"{"op": "create", "source": {"type": "command"}}"#, "usage", "the command is empty"),
        (
            r#"{"op": "create", "source": {"type": "command", "words": ["a"]}}"#,
            "cannot_run",
            "directory",
        ),
        (r#"{"op": "inbox", "since": "1h"}"#, "bad_request", "the field \"since\""),
        (r#"{"op": "list", "caller": {"sesion": "a"}}"#, "bad_request", "the field \"sesion\""),
        (r#"{"op": "show", "watch": "watch_none"}"#, "not_found", "watch_none"),
    ] {
        let error = socket.ask(line)["error"].take();
        assert_eq!(error["code"], code, "{line}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(socket.ask("\r\n{\"op\": \"list\"}\r")["listing"]["watches"], json!([]));
}

#[test]
fn a_line_that_is_too_long_or_not_text_gets_an_error() {
    let world = World::new();
    for (bytes, cause) in
        [(vec![b'x'; (16 << 20) + 1], "over 16 MiB"), (b"\xff\n".to_vec(), "UTF8")]
    {
        let mut socket = world.socket();
        socket.0.get_mut().write_all(&bytes).unwrap();
        let error = socket.receive()["error"].take();
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn a_client_that_has_finished_sending_still_gets_its_replies() {
    let world = World::new();
    let mut socket = world.socket();
    socket.send(json!({"op": "list"}));
    socket.send(
        json!({"op": "create", "source": {"type": "command", "words": ["false"], "dir": "/"}}),
    );
    socket.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(socket.receive()["listing"]["pending"], 0);
    assert_eq!(socket.receive()["watch"]["state"], "active");
    assert_eq!(socket.receive(), json!(null));
}

#[test]
fn a_client_that_wants_another_broker_has_nothing_carried_out() {
    let world = World::new();
    let source = json!({"type": "command", "words": ["false"], "dir": world.path("")});
    let (past, later) = ("2000-01-01T00:00:00Z", "2999-01-01T00:00:00Z");
    for (protocol, version, built) in
        [(1, "99.0.0", past), (99, "0.0.1", past), (1, env!("CARGO_PKG_VERSION"), later)]
    {
        let mut socket = world.socket();
        socket
            .send(json!({"op": "hello", "protocol": protocol, "version": version, "built": built}));
        socket.send(json!({"op": "create", "source": source}));
        assert_eq!(socket.receive()["hello"]["protocol"], 1);
        assert_eq!(socket.receive()["error"]["code"], "incompatible");
        assert_eq!(socket.ask(json!({"op": "status"}))["status"]["active"], 0);
    }
}

#[test]
fn a_private_watch_ends_with_a_client_that_had_closed_its_sending_half() {
    let world = World::new();
    let mut socket = world.socket();
    let source = json!({"type": "command", "words": ["false"], "dir": world.path("")});
    let watch =
        socket.ask(json!({"op": "create", "source": source, "private": true}))["watch"].take();
    socket.send(json!({"op": "wait", "caller": {"session": watch["session"]}}));
    socket.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(socket.receive()["progress"]["status"], "last exit 1");
    drop(socket);
    world.await_status("active", 0);
}
