//! Plays each file of `verdicts/`. The simulator's README has the format.

use std::collections::BTreeMap;
use std::time::SystemTime;
use std::{fs, thread};

use serde::Deserialize;
use serde_json::Value;

use crate::harness::github::Simulator;
use crate::harness::{Printed, World, checkout};

const DEFAULTS: [[&str; 2]; 5] = [
    ["--repo", "acme/app"],
    ["--poll", "200ms"],
    ["--settle", "2s"],
    ["--appear", "4s"],
    ["--timeout", "50s"],
];
const TARGETS: [&str; 4] = ["--pr", "--commit", "--branch", "--tag"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scenario {
    why: String,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    exit: i32,
    #[serde(default)]
    says: String,
    not_before: Option<String>,
    steps: Vec<Value>,
}

#[test]
#[ignore = "needs the GitHub simulator: run scripts/live"]
fn live_every_scenario_gets_its_verdict() {
    let dir = checkout().join("tests/github/verdicts");
    let files: Vec<_> = fs::read_dir(dir).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    let simulator = Simulator::start();
    for some in files.chunks(15) {
        thread::scope(|scope| {
            for file in some {
                let name = file.file_stem().unwrap().to_str().unwrap();
                let play = || {
                    play(
                        &simulator,
                        name,
                        serde_json::from_slice(&fs::read(&*file).unwrap()).unwrap(),
                    )
                };
                thread::Builder::new().name(name.to_owned()).spawn_scoped(scope, play).unwrap();
            }
        });
    }
}

fn play(simulator: &Simulator, name: &str, scenario: Scenario) {
    let Scenario { why, flags, env, exit, says, not_before, steps } = scenario;
    let github = simulator.account(name);
    github.play(steps.clone().into());
    let mut world = World::with_defaults().on_github(&github.url, name);
    env.iter().for_each(|(name, value)| world.set(name, value));

    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let mut args = vec!["until", "ci"];
    args.extend(DEFAULTS.iter().filter(|[flag, _]| !has(flag)).flatten());
    args.extend(["--pr", "1"].iter().filter(|_| !TARGETS.into_iter().any(has)));
    args.extend(flags.iter().map(String::as_str));
    let verdict = world.run(&args).append_context("why", why.clone()).code(exit);

    let ended = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let took = ended - github.log()["started"].as_f64().unwrap();
    let step = not_before.map(|id| steps.iter().find(|step| step["id"] == id).unwrap());
    assert!(step.is_none_or(|step| took >= step["at"].as_f64().unwrap()), "too early: {why}");
    assert!(verdict.err().contains(&says), "{why}\n{}", verdict.err());
}
