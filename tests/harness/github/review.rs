//! One pull request from before its first push to its merge, and what it costs to be told of it.
//!
//! Each step waits until the one before has been noticed and, if it is worth a turn, delivered. So
//! no two steps share a wake-up, which is the most that they can cost.

use regex::Regex;
use serde_json::{Value, json};

use super::Account;
use crate::harness::{Printed, World, eventually};

/// The command that the skill gives.
pub const WATCH: &str = r#"thatch watch create pr --note "see it through review""#;
const JOBS: [&str; 4] = ["lint", "test", "build", "docs"];

/// The play, on a branch that is not pushed yet.
pub struct Review<'a> {
    world: &'a World,
    github: &'a Account,
    /// Returns the texts of the wake-ups that have been delivered.
    wake_ups: &'a dyn Fn() -> Vec<String>,
    /// How many events the steps so far should have caused.
    events: usize,
}

/// What the whole play cost.
pub struct Cost {
    pub turns: usize,
    pub characters: usize,
}

impl<'a> Review<'a> {
    /// Makes the project a checkout of the branch `fix`, which GitHub does not have.
    pub fn prepare(world: &mut World, github: &Account) {
        world.set("GITHUB_API_URL", &github.url);
        world.set("GH_TOKEN", &github.token);
        world.set("THATCH_WATCH_POLL_SECONDS", "0.5");
        world.check_out("fix", &[("origin", "git@github.com:acme/app.git")]);
        github.play(json!([{"do": "repo"}]));
    }

    /// Plays it to a session that has run [`WATCH`]. It fails if an event is neither shown nor
    /// counted.
    pub fn play(
        world: &'a World,
        github: &'a Account,
        wake_ups: &'a dyn Fn() -> Vec<String>,
    ) -> Cost {
        let mut play = Self { world, github, wake_ups, events: 0 };
        let head = world.shell("git rev-parse HEAD").success().line();
        play.step(0, json!({"do": "push", "branch": "fix", "commit": head}));
        play.step(0, json!({"do": "pr", "branch": "fix"}));
        play.run_ci("first", Some("test"));

        play.step(1, json!({"do": "push"}));
        play.run_ci("second", None);
        let bot = "copilot-pull-request-reviewer[bot]";
        play.step(0, json!({"do": "review", "name": "bot", "author": bot, "state": "pending"}));
        play.step(0, json!({"do": "inline", "review": "bot"}));
        play.step(2, json!({"do": "review", "name": "bot", "state": "commented"}));

        play.step(1, json!({"do": "push"}));
        play.step(1, json!({"do": "resolve"}));
        play.run_ci("third", None);
        // The conflict, and some seconds later the verdict that it holds up CI.
        play.step(2, json!({"do": "conflict"}));

        github.play(json!([{"do": "conflict", "value": null}]));
        play.step(1, json!({"do": "push"}));
        play.step(0, json!({"do": "conflict", "value": false}));
        play.run_ci("fourth", None);
        play.step(1, json!({"do": "review", "author": "alice", "state": "approved"}));
        play.step(1, json!({"do": "merge"}));

        assert_eq!(play.delivered(), play.events);
        github.log();
        let texts = wake_ups();
        Cost { turns: texts.len(), characters: texts.iter().map(|text| text.chars().count()).sum() }
    }

    /// Runs the jobs on the head, and ends them one by one.
    fn run_ci(&mut self, name: &str, failing: Option<&str>) {
        let jobs: Value = JOBS.into_iter().map(|job| (job, "in_progress")).collect();
        self.step(0, json!({"do": "run", "name": name, "jobs": jobs}));
        let state = |has_failed| if has_failed { "failure" } else { "success" };
        for job in JOBS {
            self.step(1, json!({"do": "job", "name": job, "state": state(failing == Some(job))}));
        }
        self.step(1, json!({"do": "run", "name": name, "state": state(failing.is_some())}));
    }

    /// Applies a step that causes so many events, and waits until each is delivered or is held as quiet.
    fn step(&mut self, events: usize, step: Value) {
        self.github.play(json!([step]));
        self.events += events;
        eventually(&format!("{step} has caused {events} events"), || {
            // In this order, an event that is delivered meanwhile is not counted twice.
            let delivered = self.delivered();
            let pending = self.world.json(&["broker", "status"])["pending"].as_u64().unwrap();
            let listing = || self.world.run(&["watch", "list", "--all"]).out();
            delivered + pending as usize == self.events
                && (pending == 0 || listing().contains("needing no action"))
        });
    }

    /// How many events the wake-ups have shown or counted.
    fn delivered(&self) -> usize {
        let entry = Regex::new(r"(?m)^- (?:(\d+) (?:other|more) event|\w+: )").unwrap();
        let text = (self.wake_ups)().join("\n");
        let entries = entry.captures_iter(&text);
        entries.map(|entry| entry.get(1).map_or(1, |count| count.as_str().parse().unwrap())).sum()
    }
}
