use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use predicates::str::contains;

use crate::harness::{Printed, World};

fn files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let below = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => files(&path).into_iter().chain([(path, Vec::new())]).collect(),
    };
    paths.flat_map(below).collect()
}

#[test]
fn setting_up_twice_and_removing_leaves_everything_as_it_was() {
    let agents = [
        ("opencode", ".config/opencode"),
        ("pi", ".pi/agent"),
        ("claude", ".claude"),
        ("codex", ".codex"),
    ];
    for (agent, dir) in agents {
        let world = World::new();
        let dir = world.home().join(dir);
        world.write(dir.join("settings.json"), b"\xef\xbb\xbf{ // mine\r\n}");
        world.write(dir.join("skills/other/SKILL.md"), "mine");
        let before = files(&world.home());

        world.run(&["setup", agent, "--dry-run"]).success().stdout(contains("Write a note"));
        assert_eq!(files(&world.home()), before);
        let listed = world.run(&["setup", agent]).success().out();
        let after = files(&world.home());
        let new = after.iter().filter(|(path, _)| path.is_file() && !before.contains_key(*path));
        assert!(new.clone().all(|(path, _)| listed.contains(path.to_str().unwrap())));
        assert_eq!(new.count(), listed.lines().count());

        world.run(&["setup", agent]).success().stderr(contains("already set up"));
        assert_eq!(files(&world.home()), after);
        world.run(&["setup", agent, "--remove"]).success();
        assert_eq!(files(&world.home()), before, "{agent}");
    }
}

#[test]
fn an_older_file_of_its_own_is_updated_and_a_strangers_is_never_touched() {
    let world = World::new().with("CODEX_HOME", "~/elsewhere");
    let rules =
        PathBuf::from(world.json(&["setup", "codex"])["files"][1]["path"].as_str().unwrap());
    assert_eq!(rules, world.home().join("elsewhere/rules/thatch.rules"));
    world.write(&rules, "# Written by thatch setup. Old.");
    assert_eq!(world.json(&["setup", "codex"])["files"][1]["action"], "update");

    world.write(&rules, "mine");
    world.run(&["setup", "codex"]).code(3).stderr(contains("is not thatch's own"));
    world.run(&["setup", "codex", "--remove"]).success();
    assert_eq!(fs::read_to_string(rules).unwrap(), "mine");
}
