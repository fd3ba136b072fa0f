//! A mistake gets one line that names it, and changes nothing.

use serde_json::{Value, json};

use crate::harness::{Printed, World};

#[test]
fn each_mistake_gets_its_cause_and_its_exit_code() {
    let world = World::new();
    for (command, code, cause) in [
        ("thatch wach", 2, "unrecognized subcommand 'wach'"),
        ("thatch until command", 2, "<COMMAND>"),
        (r"thatch until file x --match '\p{L}'", 2, "Unicode property not found"),
        ("thatch until command -- ''", 2, "the command is empty"),
        (
            "thatch until command --timeout soon -- true",
            2,
            "'soon' for '--timeout <DURATION>': not a duration",
        ),
        ("thatch watch create command --ttl=-1m -- false", 2, "cannot be negative"),
        ("thatch watch create command --ttl 1e30 -- false", 2, "ten years"),
        ("thatch watch create command --poll 0 -- false", 2, "more than zero"),
        ("thatch watch create command --attempt-timeout 0 -- false", 2, "more than zero"),
        ("thatch watch create command --exit-code 256 -- false", 2, "0 to 255"),
        ("thatch watch create command --fail-on 0 -- false", 2, "both success and failure"),
        (
            "thatch watch create command --note \"$(yes | head -c 5000)\" -- false",
            2,
            "over 2000 characters",
        ),
        ("thatch watch create command --cd /no/where -- false", 3, "\"/no/where\""),
        ("thatch watch create command -- /dev/null now", 3, "Permission denied"),
        ("thatch watch wait ''", 2, "\"\" is not a watch id"),
        ("thatch watch wait $'a\\nb\\e[2J'", 2, "is not a watch id"),
        ("thatch watch cancel watch_00000000", 3, "has no watch watch_00000000"),
        ("thatch watch list --session ''", 2, "not a session name"),
        ("thatch watch list --session @run.watch_1", 2, "belongs to one command"),
        ("thatch inbox --take --count", 2, "cannot be used with"),
        ("thatch oc run", 2, "<BRIEF>"),
        ("thatch oc read ../etc", 2, "not a thread id"),
        ("thatch oc read ses_1 --limit 0", 2, "1..=200"),
        ("yes | head -c 17000000 | thatch oc run -", 3, "over 16 MiB"),
        ("THATCH_SESSION=$'a\\nb' thatch watch list", 2, "THATCH_SESSION"),
        (
            "THATCH_WATCH_TTL_MINUTES=long thatch until command -- true",
            2,
            "THATCH_WATCH_TTL_MINUTES is \"long\"",
        ),
        ("OC_MAX_THREADS=0 thatch oc run hi", 2, "OC_MAX_THREADS"),
        ("OPENCODE_URL=ftp://localhost thatch oc run hi", 2, "OPENCODE_URL"),
    ] {
        let stderr = world.shell(command).code(code).stdout("").err();
        let (error, hint) = stderr.split_once('\n').unwrap();
        assert!(error.starts_with("error: ") && error.contains(cause), "{command}: {stderr}");
        assert!(
            hint.is_empty() || hint.starts_with("hint: ") && hint.lines().count() == 1,
            "{stderr}"
        );
        assert!(!stderr.contains('\u{1b}'), "{stderr:?}");
    }
    assert_eq!(world.json(&["session", "list"]), json!({"sessions": []}));
}

#[test]
fn with_json_an_error_is_json_even_if_the_command_line_did_not_parse() {
    let world = World::new();
    for (args, code) in
        [(["watch", "show", "watch_0"], "not_found"), (["watch", "wait", "--nope"], "usage")]
    {
        let stderr = world.run(&[&args[..], &["--json"]].concat()).failure().stdout("").err();
        let error = serde_json::from_str::<Value>(&stderr).unwrap()["error"].take();
        assert_eq!(error["code"], code);
        assert!(error["message"].is_string() && error["hint"].is_string());
    }
}

#[test]
fn a_caller_whose_directory_is_gone_can_still_list_and_wait() {
    let world = World::new();
    let id = world.watch(&["--ok-if-met", "--", "true"]);
    let script = format!(
        "cd gone; /bin/rmdir ../gone; thatch watch wait {id} && thatch until command -- true"
    );
    std::fs::create_dir(world.path("gone")).unwrap();
    let run = world.shell(&script).code(3);
    assert!(run.out().contains("command_success") && run.err().contains("was deleted"));
}
