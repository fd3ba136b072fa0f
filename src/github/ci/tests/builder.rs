//! Making up what a fetch saw.

use crate::base::time::{Period, Time};
use crate::github::ci::check::{Check, CheckDetails, Origin};
use crate::github::ci::commit::Commit;
use crate::github::ci::counting::OWN_EVENTS;
use crate::github::ci::run::{Attempt, RestFields, Run};
use crate::github::ci::wanted::Wanted;
use crate::github::clock::Clock;
use crate::github::names::{CheckId, Link, RunId, Word, WorkflowId};
use crate::github::pull::{Approval, MergeState, Pull, PullState};
use crate::github::state::{EarlierCommits, GitHubState};
use crate::github::target::Target;

pub const START: Time = Time::from_unix_millis(1_800_000_000_000);
pub const LIVE: &str = "live";
/// The branch that the commit is on.
const BRANCH: &str = "topic";

pub fn at(seconds: u64) -> Time {
    START + Period::seconds(seconds)
}

fn conclusion(state: &str) -> Option<Word> {
    (![LIVE, "waiting"].contains(&state)).then(|| state.into())
}

/// A pull request with no checks yet.
pub fn github() -> GitHubState {
    let sha = || "a".repeat(40).parse().unwrap();
    let pull = Pull {
        number: serde_json::from_str("1").unwrap(),
        url: Link::default(),
        state: PullState::Open,
        is_draft: false,
        head: sha(),
        head_branch: Some(BRANCH.to_owned()),
        base: "main".parse().unwrap(),
        opened: None,
        updated: None,
        merge_commit: None,
        has_conflict: Some(false),
        approval: Approval::Pending,
        approvals: None,
        is_change_request_outdated: false,
        merge_state: MergeState::Clean,
        must_resolve_threads: false,
        description: Default::default(),
        is_queued: false,
        ejection: None,
    };
    let repo = "acme/app".to_owned().try_into().unwrap();
    let target = Target { pr: Some(pull.number), ..Target::in_repo(repo) };
    let blank = GitHubState::empty(target, START, Clock::default());
    GitHubState { pull: Some(pull), commit: Some(Commit::new(sha())), ..blank }
}

impl GitHubState {
    pub(super) fn commit(&mut self) -> &mut Commit {
        self.commit.as_mut().unwrap()
    }

    pub fn with_pull(mut self, change: impl FnOnce(&mut Pull)) -> Self {
        change(self.pull.as_mut().unwrap());
        self
    }

    /// The same commit as the tip of its branch, with no pull request.
    pub(super) fn on_branch(mut self) -> Self {
        (self.pull, self.target.pr, self.target.branch) = (None, None, BRANCH.parse().ok());
        self
    }

    pub fn pushed(mut self) -> Self {
        self.commit().sha = "b".repeat(40).parse().unwrap();
        self.with_pull(|pull| pull.head = "b".repeat(40).parse().unwrap())
    }

    pub fn after(self, seconds: u64) -> Self {
        Self { at: at(seconds), ..self }
    }

    pub fn status(mut self, name: &str, state: &str) -> Self {
        self.commit().checks.push(Check {
            workflow: None,
            name: name.into(),
            origin: Origin::Status,
            conclusion: conclusion(state),
            is_running: state == LIVE,
            url: Link::default(),
            began: Some(START),
            ended: conclusion(state).map(|_| START),
            details: CheckDetails { is_waiting: state == "waiting", ..CheckDetails::default() },
        });
        self
    }

    /// Changes the latest job or status.
    pub(super) fn with_check(mut self, change: impl FnOnce(&mut Check)) -> Self {
        change(self.commit().checks.last_mut().unwrap());
        self
    }

    /// `workflow` is a name and an event. Ids count from 0.
    pub(super) fn run(mut self, workflow: &str, state: &str, jobs: &[(&str, &str)]) -> Self {
        let (name, event) = workflow.rsplit_once(' ').unwrap();
        let id = RunId(self.commit().runs.len() as u64);
        let ended = conclusion(state).map(|_| START);
        let listed = RestFields {
            path: format!(".github/workflows/{}.yml", name.to_lowercase()),
            git_ref: Some(BRANCH.to_owned()),
            created: Some(START),
            actor: Some("dev".into()),
            attempt: 1,
            latest: Attempt { began: Some(START), ended, actor: Some("dev".into()) },
            ..RestFields::default()
        };
        let run = Run {
            id,
            workflow: WorkflowId(name.bytes().map(u64::from).sum()),
            name: name.into(),
            event: event.into(),
            status: state.into(),
            conclusion: conclusion(state),
            url: Link::default(),
            sha: self.commit().sha.clone(),
            is_in_rollup: !jobs.is_empty() && (OWN_EVENTS.contains(&event) || event == "dynamic"),
            awaits_reviewer: false,
            listed: Some(listed),
        };
        self.commit().runs.push(run);
        for (job, state) in jobs {
            let check = CheckId(self.commit().checks.len() as u64);
            self = self.status(job, state).with_check(|job| {
                (job.origin, job.workflow) = (Origin::Job(id, check), Some(name.into()));
            });
        }
        self
    }

    /// Changes the latest run.
    pub(super) fn with_run(mut self, change: impl FnOnce(&mut Run)) -> Self {
        change(self.commit().runs.last_mut().unwrap());
        self
    }

    pub(super) fn with_listed(self, change: impl FnOnce(&mut RestFields)) -> Self {
        self.with_run(|run| change(run.listed.as_mut().unwrap()))
    }

    /// The latest run was created, and if it is over has ended, so many seconds after the start.
    pub(super) fn created(self, seconds: u64) -> Self {
        self.with_listed(|run| {
            (run.created, run.latest.began) = (Some(at(seconds)), Some(at(seconds)));
            run.latest.ended = run.latest.ended.and(run.created);
        })
    }

    /// The latest run was for this branch or tag.
    pub(super) fn for_ref(self, name: &str) -> Self {
        self.with_listed(|run| run.git_ref = Some(name.to_owned()))
    }

    pub fn requiring(mut self, name: &str) -> Self {
        self.required.insert(Wanted::Check(name.into(), None));
        self
    }

    /// Latest first.
    pub(super) fn preceded_by<const N: usize>(self, earlier: [Self; N]) -> Self {
        Self {
            past: EarlierCommits::Read(earlier.map(|github| github.commit.unwrap()).into()),
            ..self
        }
    }
}
