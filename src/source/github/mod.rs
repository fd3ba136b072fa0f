//! What the `pr`, `branch` and `ci` sources share: asking GitHub, and turning its answer into events.

pub mod absence;
pub mod ci_events;
pub mod ci_report;
pub mod selection;
pub mod workflows;

use self::ci_report::CheckProgress;
use super::Finding;
use crate::Result;
use crate::base::time::{Period, Time};
use crate::github::state::{GitHubQuery, GitHubReading, GitHubState};
use crate::github::target::Target;

/// A source that is on GitHub.
pub trait OnGitHub {
    /// Says what the next fetch has to read.
    fn query(&self) -> GitHubQuery<'_>;

    /// Returns the target, which fetches fill in.
    fn target_mut(&mut self) -> &mut Target;

    /// Lists the results of CI so far, for the live view of `until`.
    fn checks(&self) -> Vec<CheckProgress> {
        let GitHubQuery { target, ci, .. } = self.query();
        let results = ci.iter().flat_map(|tracker| &tracker.tally.results);
        results.map(|check| CheckProgress::of(&target.repo, check)).collect()
    }

    /// Returns the time of the next poll. It falls on a multiple of the interval, so that watches
    /// come due together and share a query, unless a verdict is due sooner.
    fn next_poll(&self, now: Time, interval: Period) -> Time {
        let regular = now.next_multiple_of(interval);
        self.query().due().filter(|&due| due > now).map_or(regular, |due| due.min(regular))
    }
}

/// Refuses a new watch whose commit or branch GitHub does not have.
pub(super) fn check_target_exists(source: &impl OnGitHub, reading: &GitHubReading) -> Result<()> {
    match reading {
        GitHubReading::Seen(github) if github.commit.is_none() && source.query().ci.is_none() => {
            Err(github.target.absent())
        }
        GitHubReading::Seen(_) | GitHubReading::Unchanged | GitHubReading::Absent(_) => Ok(()),
    }
}

/// Runs `diff` if the fetch read anything new. Each finding gets the target's name before its
/// summary, since one wake-up may hold many targets.
pub(super) fn diff_named<Source: OnGitHub>(
    source: &mut Source,
    reading: GitHubReading,
    now: Time,
    diff: fn(&mut Source, &GitHubState, Time) -> Vec<Finding>,
) -> Vec<Finding> {
    let github = match reading {
        GitHubReading::Seen(github) => github,
        GitHubReading::Unchanged => return Vec::new(),
        GitHubReading::Absent(ended_pulls) => {
            return Vec::from_iter(absence::advance(source.target_mut(), ended_pulls, now));
        }
    };
    let mut findings = diff(source, &github, now);
    for finding in &mut findings {
        finding.summary = format!("{}: {}", github.target, finding.summary);
    }
    findings
}
