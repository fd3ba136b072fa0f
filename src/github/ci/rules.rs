//! The user's options for a CI verdict, and the runs and checks that they select.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::check::Check;
use super::run::Run;
use crate::base::environment::Environment;
use crate::base::time::{Period, Time};
use crate::github::names::{Label, RunId};
use crate::{Code, Error, Result};

const DEFAULT_APPEAR: Period = Period::minutes(2);

/// The flags that shape a CI verdict. They are saved with the watch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// `--required`: only the required and expected results count, if there are any.
    pub required: bool,
    /// `--fail-fast`: the first failure decides, even while other checks run.
    pub fail_fast: bool,
    /// `--workflow`: only these workflows count, and each must have run. Each is a name or a file.
    pub workflows: Vec<Label>,
    /// Whether `workflows` is only a filter, as for a `branch` watch. Then any part of a name
    /// matches, and any one run is enough, however late it comes.
    pub loose_workflows: bool,
    /// `--expect`: the names of checks that must report.
    pub expect: Vec<Label>,
    /// `--ignore-check`: globs for the checks that do not count.
    pub ignore: Vec<Label>,
    /// `--settle`: how long green must hold before it is final.
    pub settle: Option<Period>,
    /// `--appear`: how long to wait for a result to appear.
    pub appear: Option<Period>,
    /// The time of a call with `--new`, by this machine's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_since: Option<Time>,
    #[serde(rename = "asker")]
    pub calling_job: Option<CallingJob>,
}

/// The job of GitHub Actions from which thatch was called. It cannot finish before the verdict, so
/// it does not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallingJob {
    pub run: RunId,
    /// The job's key in the workflow file, which is its name unless it was given another.
    pub job: Label,
}

impl CallingJob {
    /// Identifies the job from the variables that GitHub Actions sets.
    pub(crate) fn of(env: &Environment) -> Option<Self> {
        let run = RunId(env.text("GITHUB_RUN_ID")?.parse().ok()?);
        Some(Self { run, job: env.text("GITHUB_JOB").unwrap_or_default().into() })
    }

    /// Finds this job among the `jobs` of its run: the unfinished one of its name, or else the only
    /// one that is running.
    pub(super) fn find<'a>(
        &self,
        jobs: impl Iterator<Item = &'a Check> + Clone,
    ) -> Option<&'a Check> {
        let live = || jobs.clone().filter(|job| job.conclusion.is_none());
        let named = live().find(|job| job.name.as_str().eq_ignore_ascii_case(self.job.as_str()));
        let running: Vec<_> = live().filter(|job| job.is_running).collect();
        named.or(if let [only] = running[..] { Some(only) } else { None })
    }
}

impl Rules {
    /// Records the calling job and refuses empty names, when the watch is created.
    pub(crate) fn prepare(&mut self, env: &Environment) -> Result<()> {
        self.calling_job = CallingJob::of(env);
        // An unset shell variable would otherwise widen or empty the verdict.
        let mut names = self.workflows.iter().chain(&self.expect).chain(&self.ignore);
        if names.any(|name| name.as_str().is_empty()) {
            return Err(Error::new(Code::Usage, "the name of a workflow or a check is empty"));
        }
        Ok(())
    }

    /// Returns whether to wait for results until the watch times out, and not only for `--appear`.
    pub(super) fn waits_until_timeout(&self) -> bool {
        !self.expect.is_empty() || self.loose_workflows
    }

    /// Returns `--appear`, or its default.
    pub(crate) fn appear(&self) -> Period {
        self.appear.unwrap_or(DEFAULT_APPEAR)
    }

    /// Returns whether `--workflow` leaves this run in.
    pub(crate) fn counts(&self, run: &Run) -> bool {
        self.workflows.is_empty()
            || self.workflows.iter().any(|name| self.matches_workflow(run, name))
    }

    /// Returns whether `workflow` is the name or the file of the run's workflow.
    pub(super) fn matches_workflow(&self, run: &Run, workflow: &Label) -> bool {
        let wanted = workflow.as_str().to_lowercase();
        let name = run.name.as_str().to_lowercase();
        name == wanted
            || (self.loose_workflows && name.contains(&wanted))
            || run.is_from_file(workflow)
    }

    /// Returns whether `run` holds the calling job, and so cannot end before the verdict.
    pub(super) fn has_calling_job(&self, run: &Run) -> bool {
        self.calling_job.as_ref().is_some_and(|job| job.run == run.id)
    }

    /// Returns whether `--ignore-check` matches a check's name, or `WORKFLOW / NAME` as GitHub
    /// shows it.
    pub(super) fn ignores(&self, workflow: Option<&Label>, name: &Label) -> bool {
        self.ignore.iter().any(|glob| {
            let glob = WildMatch::new_case_insensitive(glob.as_str());
            let in_full =
                |of: &Label| glob.matches(&format!("{} / {}", of.as_str(), name.as_str()));
            glob.matches(name.as_str()) || workflow.is_some_and(in_full)
        })
    }

    /// Returns whether a verdict can come before a run has ended.
    pub(super) fn may_end_mid_run(&self) -> bool {
        self.fail_fast || self.may_pass_mid_run()
    }

    /// Returns whether green can come before a run has ended.
    pub(super) fn may_pass_mid_run(&self) -> bool {
        self.required || !self.ignore.is_empty() || self.calling_job.is_some()
    }
}
