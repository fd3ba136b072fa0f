//! Plays each file of `verdicts/` as a test of that name. The simulator's README has the format.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[allow(dead_code, unused_imports, reason = "the other tests use the rest")]
#[path = "../harness/mod.rs"]
mod harness;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use libtest_mimic::{Arguments, Trial};
use serde::Deserialize;
use serde_json::Value;

use crate::harness::github::Simulator;
use crate::harness::{Printed, World, checkout};

/// A scenario mostly waits, so many more than there are cores can run at once.
const AT_ONCE: usize = 12;
const DEFAULTS: [[&str; 2]; 3] =
    [["--repo", "acme/app"], ["--poll", "200ms"], ["--timeout", "50s"]];
const CI_DEFAULTS: [[&str; 2]; 2] = [["--settle", "2s"], ["--appear", "4s"]];
const TARGETS: [&str; 5] = ["--pr", "--commit", "--branch", "--tag", "--run"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scenario {
    why: String,
    source: Option<String>,
    #[serde(default)]
    without: Vec<String>,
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

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(AT_ONCE);
    let simulator = Arc::new(OnceLock::new());
    let files = fs::read_dir(checkout().join("tests/github/verdicts")).unwrap();
    let mut trials: Vec<_> = files.map(|file| trial(&file.unwrap().path(), &simulator)).collect();
    assert!(!trials.is_empty());
    trials.sort_by(|one, other| one.name().cmp(other.name()));
    libtest_mimic::run(&arguments, trials).exit_code()
}

/// It is ignored, since it needs Node. `scripts/live` runs it.
fn trial(file: &Path, simulator: &Arc<OnceLock<Simulator>>) -> Trial {
    let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
    let (text, simulator) = (fs::read(file).unwrap(), Arc::clone(simulator));
    let trial = Trial::test(format!("github::verdicts::{name}"), move || {
        play(simulator.get_or_init(Simulator::start), &name, &serde_json::from_slice(&text)?);
        Ok(())
    });
    trial.with_ignored_flag(true)
}

impl Scenario {
    fn arguments(&self) -> Vec<&str> {
        let has = |flag: &str| self.flags.iter().chain(&self.without).any(|given| given == flag);
        let has_url = self.flags.iter().any(|flag| flag.starts_with("https://"));
        let (mut args, more_defaults) = match self.source.as_deref() {
            Some(source) => (vec!["until", source, "1"], &[][..]),
            None if has_url || TARGETS.into_iter().any(has) => {
                (vec!["until", "ci"], &CI_DEFAULTS[..])
            }
            None => (vec!["until", "ci", "--pr", "1"], &CI_DEFAULTS[..]),
        };
        args.extend(DEFAULTS.iter().chain(more_defaults).filter(|[flag, _]| !has(flag)).flatten());
        args.extend(self.flags.iter().map(String::as_str));
        args
    }
}

fn play(simulator: &Simulator, name: &str, scenario: &Scenario) {
    let Scenario { why, env, exit, says, not_before, steps, .. } = scenario;
    let github = simulator.account(name);
    github.play(steps.clone().into());
    let mut world = World::with_defaults().on_github(&github.url, name);
    env.iter().for_each(|(name, value)| world.set(name, value));
    let verdict = world.run(&scenario.arguments()).append_context("why", why.clone()).code(*exit);

    let ended = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let took = ended - github.log()["started"].as_f64().unwrap();
    let step = not_before.as_ref().map(|id| steps.iter().find(|step| step["id"] == *id).unwrap());
    assert!(
        step.is_none_or(|step| took >= step["at"].as_f64().unwrap()),
        "too early: {why}\n{}",
        verdict.err()
    );
    assert!(verdict.err().contains(says), "{why}\n{}", verdict.err());
}
