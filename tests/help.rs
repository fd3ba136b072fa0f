//! Help, and all that is generated from it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Printed, World, checkout, eventually};

fn files(dir: &Path) -> BTreeMap<String, String> {
    let entries = fs::read_dir(dir).unwrap().map(Result::unwrap);
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    entries.map(file).collect()
}

#[test]
fn the_generated_files_are_current() {
    let world = World::new();
    world.run(&["generate", "."]).success();
    let reference = |root: &Path| fs::read_to_string(root.join("docs/commands.md")).unwrap();
    let all =
        |root: &Path| (files(&root.join("completions")), files(&root.join("man")), reference(root));
    assert!(all(&world.path("")) == all(&checkout()), "run: rm -r man; cargo run -- generate .");
}

#[test]
fn every_help_leads_with_its_purpose_and_ends_with_examples() {
    let (world, mut commands, mut seen) = (World::new(), vec![String::new()], 0);
    while let Some(command) = commands.pop() {
        let words: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        let help = world.run(&words).success().out();
        let parts: Vec<_> = help.split("\n\n").collect();
        assert!(parts[1].starts_with("Usage:"), "{help}");
        assert!(parts[parts.len() - 1].starts_with("Example"), "{help}");
        let lists =
            parts.iter().filter(|it| it.starts_with("Commands:") || it.starts_with("Sources:"));
        let names = lists
            .flat_map(|list| list.lines())
            .filter_map(|it| it.strip_prefix("  ")?.split(' ').next());
        commands.extend(
            names
                .filter(|name| !["", "help"].contains(name))
                .map(|name| format!("{command} {name}")),
        );
        seen += 1;
    }
    assert!(seen > 50);
    world.run(&["--help"]).stdout(contains("keep-job").or(contains("generate")).not());
}

fn complete(world: &World, line: &str) -> String {
    let script = format!(
        "eval \"$(thatch completions bash)\"; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _clap_complete_thatch thatch \"${{COMP_WORDS[COMP_CWORD]}}\"; echo \"${{COMPREPLY[@]}}\""
    );
    world.shell(&script).success().line()
}

#[test]
fn completions_offer_flags_and_live_ids_and_start_no_broker() {
    let world = World::new();
    assert_eq!(complete(&world, "thatch watch create command --fail"), "--fail-on");
    assert_eq!(complete(&world, "thatch watch cancel w"), "");
    assert_eq!(world.broker_pid(), None);
    let (own, other) = (world.watch_file("a"), world.create(&["file", "b", "--session", "ci"]));
    // A completion gives up on a broker that is slow.
    eventually("its own is offered", || complete(&world, "thatch watch cancel w") == own);
    let line = "thatch --session ci watch wait w";
    eventually("the named session's is offered", || complete(&world, line) == other);
}
