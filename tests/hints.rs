//! A mistaken command line gets the command that was meant, and help shows only what applies.

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Printed, World};

#[test]
fn a_mistake_is_answered_with_the_command_that_was_meant() {
    let world = World::new();
    for (typed, meant) in [
        ("wait", "watch wait"),
        ("wait 3000", "until 3000"),
        ("wait watch_a --all", "watch wait watch_a --all"),
        ("ls", "watch list"),
        ("doctr", "doctor"),
        ("watch pr 42", "watch create pr 42"),
        ("watch pr 42 --timeout 5m", "watch create pr 42 --ttl 5m"),
        ("watch create port 1 --timeout=5m", "watch create port 1 '--ttl=5m'"),
        ("until port 1 --ttl 5m", "until port 1 --timeout 5m"),
        ("until ci 1", "until ci --pr 1"),
        ("until ci 20000000001", "until ci --run 20000000001"),
        ("until ci main", "until ci --branch main"),
        ("until ci v1.2.0", "until ci --tag v1.2.0"),
        ("until pr --state mergd", "until pr --state merged"),
        ("until '#9'", "until pr '#9'"),
        ("until prot 3000", "until port 3000"),
        ("until prot 3000 --gone", "until port 3000 --gone"),
        ("until 3000 --gone", "until port 3000 --gone"),
        ("until port 5432 6379", "until 5432 6379"),
        ("until app.log", "until ./app.log"),
        ("until 14:30", "until time 14:30"),
        ("until -- make test", "until job -- make test"),
        ("until job ls -la", "until job -- ls -la"),
        ("until 3000 --interval 1s", "until 3000 --poll 1s"),
        ("until job make --quiet", "until job -- make --quiet"),
        ("until http://a/up -H 'Key: s3cret'", "until http http://a/up -H HEADER"),
        ("until http http://me:s3cret@a --statu 200", "until http URL --status 200"),
    ] {
        let refusal = world.shell(&format!("thatch {typed}")).code(2).err();
        assert!(refusal.ends_with(&format!("\nhint: did you mean: thatch {meant}\n")), "{refusal}");
        assert!(!refusal.contains("s3cret"));
    }
    world.run(&["until", "file"]).code(2).stderr(contains("hint: thatch until file --help"));
    assert_eq!(world.broker_pid(), None);
}

#[test]
fn the_help_of_a_source_has_only_the_flags_that_apply_there() {
    let world = World::new();
    for (flag, with, without) in [
        ("--ignore-bots", "watch create pr", "until pr"),
        ("--events", "watch create pr", "watch create job"),
        ("--follow ", "until job", "watch create job"),
        ("--poll", "until port", "until job"),
    ] {
        let help = |command| world.shell(&format!("thatch {command} --help")).success();
        help(with).stdout(contains(format!("  {flag}")));
        help(without).stdout(contains(format!("  {flag}")).not());
    }
}
