//! The rules of the verdict, played on a made-up clock. Each file is about one step.

mod builder;
mod counting;
mod jobs;
mod properties;
mod reading;
mod standing;
mod usual;
mod verdict;
mod wanted;

pub use self::builder::github;
use self::builder::{LIVE, START, at};
use super::rules::Rules;
use super::tracker::Tracker;
use super::verdict::Judgement;
use super::verdict::Verdict::{
    self, Conflict, Green, NeedsAction, NeverReported, NothingAppeared, Red,
};
use crate::base::time::Period;
use crate::github::state::GitHubState;
use crate::report;
use crate::source::github::ci_report;

const PASSED: &[(&str, &str)] = &[("test", "success")];
const FAILED: &[(&str, &str)] = &[("test", "failure")];
const SKIPPED: &[(&str, &str)] = &[("test", "skipped")];

/// The tracker goes through JSON between two fetches, as it would across a restart.
fn track(rules: &Rules, fetches: impl IntoIterator<Item = GitHubState>) -> Tracker {
    let advance = |last, github: GitHubState| {
        let next =
            Tracker::advance(last, &github, github.commit.as_ref().unwrap(), rules, github.at);
        serde_json::from_value(serde_json::json!(next)).unwrap()
    };
    fetches.into_iter().fold(None, advance).unwrap()
}

/// Once nothing has changed for an hour.
fn after_an_hour(rules: &Rules, github: GitHubState) -> Tracker {
    track(rules, [github.clone(), github.clone().after(3600), github.after(7200)])
}

fn in_the_end(rules: Rules, github: GitHubState) -> Option<Verdict> {
    after_an_hour(&rules, github).verdict()
}

fn plainly(github: GitHubState) -> Option<Verdict> {
    in_the_end(Rules::default(), github)
}

/// The summary of the verdict in the end, without the commit.
fn said(rules: Rules, github: GitHubState) -> String {
    let tracker = after_an_hour(&rules, github.clone());
    let finding = ci_report::verdict(&github.target, &tracker, tracker.verdict().unwrap());
    finding.summary.replace(" on aaaaaaa", "")
}

fn settling(seconds: u64) -> Judgement {
    Judgement::Settling(at(seconds))
}

fn required() -> Rules {
    Rules { required: true, ..Rules::default() }
}

fn fail_fast() -> Rules {
    Rules { fail_fast: true, ..Rules::default() }
}

fn ignoring(glob: &str) -> Rules {
    Rules { ignore: vec![glob.into()], ..Rules::default() }
}

fn expecting(name: &str) -> Rules {
    Rules { expect: vec![name.into()], ..Rules::default() }
}

fn of_workflow(name: &str) -> Rules {
    Rules { workflows: vec![name.into()], ..Rules::default() }
}
