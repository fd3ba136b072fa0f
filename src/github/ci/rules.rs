//! What the user asks of a CI verdict.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::check::Check;
use super::run::Run;
use crate::base::environment::Environment;
use crate::base::time::{Period, Time};
use crate::github::names::{Label, RunId};
use crate::{Code, Error, Result};

const APPEAR: Period = Period::minutes(2);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Judge only the wanted names, if there are any.
    pub required: bool,
    pub fail_fast: bool,
    /// Only these count, and each must have run. A name, or a file.
    pub workflows: Vec<Label>,
    /// `workflows` is only a filter: any part of a name will do, and any one run, however late.
    pub loose_workflows: bool,
    pub expect: Vec<Label>,
    /// Globs.
    pub ignore: Vec<Label>,
    pub settle: Option<Period>,
    pub appear: Option<Period>,
    /// The time of a call with `--new`, by this machine's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_since: Option<Time>,
    pub asker: Option<Asker>,
}

/// The job of GitHub Actions that is asking, and so cannot finish first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asker {
    pub run: RunId,
    /// Its key in the workflow, which is its name unless it was given another.
    pub job: Label,
}

impl Asker {
    pub(crate) fn of(env: &Environment) -> Option<Self> {
        let run = RunId(env.text("GITHUB_RUN_ID")?.parse().ok()?);
        Some(Self { run, job: env.text("GITHUB_JOB").unwrap_or_default().into() })
    }

    /// Among the jobs of its run: the one of its name, or else the only one that is running.
    pub(super) fn find<'a>(
        &self,
        jobs: impl Iterator<Item = &'a Check> + Clone,
    ) -> Option<&'a Check> {
        let live = || jobs.clone().filter(|job| job.conclusion.is_none());
        let named = live().find(|job| job.name.as_str().eq_ignore_ascii_case(self.job.as_str()));
        let mut running = live().filter(|job| job.is_running);
        named.or(running.next().filter(|_| running.next().is_none()))
    }
}

impl Rules {
    pub(crate) fn prepare(&mut self, env: &Environment) -> Result<()> {
        self.asker = Asker::of(env);
        // An unset shell variable would otherwise widen or empty the verdict.
        if self.workflows.iter().chain(&self.expect).chain(&self.ignore).any(|n| *n == "".into()) {
            return Err(Error::new(Code::Usage, "the name of a workflow or a check is empty"));
        }
        Ok(())
    }

    pub(super) fn waits_however_long(&self) -> bool {
        !self.expect.is_empty() || self.loose_workflows
    }

    pub(crate) fn appear(&self) -> Period {
        self.appear.unwrap_or(APPEAR)
    }

    pub(crate) fn counts(&self, run: &Run) -> bool {
        self.workflows.is_empty() || self.workflows.iter().any(|name| self.is_of(run, name))
    }

    pub(super) fn is_of(&self, run: &Run, workflow: &Label) -> bool {
        let wanted = workflow.as_str().to_lowercase();
        let name = run.name.as_str().to_lowercase();
        name == wanted
            || (self.loose_workflows && name.contains(&wanted))
            || run.is_from_file(workflow)
    }

    /// Whether the job that asks is in this run, which then cannot end before the verdict.
    pub(super) fn is_asked_from(&self, run: &Run) -> bool {
        self.asker.as_ref().is_some_and(|asker| asker.run == run.id)
    }

    /// A glob may match a check's name, or `WORKFLOW / NAME` as GitHub shows it.
    pub(super) fn ignores(&self, workflow: Option<&Label>, name: &Label) -> bool {
        self.ignore.iter().any(|glob| {
            let glob = WildMatch::new_case_insensitive(glob.as_str());
            let in_full =
                |of: &Label| glob.matches(&format!("{} / {}", of.as_str(), name.as_str()));
            glob.matches(name.as_str()) || workflow.is_some_and(in_full)
        })
    }

    /// Whether a verdict can come in the middle of a run.
    pub(super) fn turns_on_single_jobs(&self) -> bool {
        self.fail_fast || self.may_pass_mid_run()
    }

    /// Whether green can come in the middle of a run.
    pub(super) fn may_pass_mid_run(&self) -> bool {
        self.required || !self.ignore.is_empty() || self.asker.is_some()
    }
}
