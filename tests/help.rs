//! Help, and all that is generated from it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use predicates::prelude::*;
use predicates::str::contains;

use crate::harness::{Printed, World, checkout};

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
        "source <(thatch completions bash); COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _clap_complete_thatch thatch \"${{COMP_WORDS[-1]}}\"; echo \"${{COMPREPLY[@]}}\""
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
    assert_eq!(complete(&world, "thatch watch cancel w"), own);
    assert_eq!(complete(&world, "thatch --session ci watch wait w"), other);
}

#[test]
fn a_unique_prefix_of_one_of_the_sessions_ids_is_enough() {
    let world = World::new();
    // Of 37, two begin alike.
    let mut ids: Vec<_> = (0..37).map(|_| world.create(&["file", "x"])).collect();
    ids.sort();
    let shared = ids.windows(2).find(|pair| pair[0][..7] == pair[1][..7]).unwrap();
    world.run(&["watch", "cancel", &shared[0][..7]]).code(2).stderr(contains(&shared[1]));
    assert_eq!(world.json(&["watch", "show", &ids[0][..13]])["id"], ids[0]);
    world.run(&["watch", "cancel", &ids[0][..13], "--session", "other"]).code(3);
    world.run(&["watch", "cancel", &ids[0][6..13]]).success().stderr(contains(&ids[0]));
    world.await_status("active", 36);
}
