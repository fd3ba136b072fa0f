//! The verdict, from what a look saw.

use super::check::{Check, Listed, Origin, Run};
use super::rules::{Asker, Rules};
use super::tracker::Tracker;
use super::verdict::{Judgement, Verdict};
use crate::github::names::{CheckId, Link, RunId, Word, WorkflowId};
use crate::github::sight::{Approval, Commit, Hidden, Pull, PullState, Sight};
use crate::github::target::Target;
use crate::time::{Period, Time};

pub const START: Time = Time::from_unix_millis(1_800_000_000_000);
const LIVE: &str = "live";

fn conclusion(state: &str) -> Option<Word> {
    (state != LIVE).then(|| state.into())
}

/// A pull request with no checks yet.
pub fn sight() -> Sight {
    let sha = || "a".repeat(40).parse().unwrap();
    let pull = Pull {
        number: serde_json::from_str("1").unwrap(),
        url: Link::default(),
        state: PullState::Open,
        is_draft: false,
        head: sha(),
        base: "main".parse().unwrap(),
        merge_commit: None,
        has_conflict: Some(false),
        approval: Approval::Pending,
        approvals: None,
        description: Default::default(),
        is_queued: false,
        ejection: None,
    };
    let repo = "acme/app".to_owned().try_into().unwrap();
    Sight {
        at: START,
        target: Target { pr: Some(pull.number), ..Target::in_repo(repo) },
        pull: Some(pull),
        commit: Some(Commit { sha: sha(), checks: vec![], runs: vec![], hidden: None }),
        required: Default::default(),
        talk: Default::default(),
        remarks: vec![],
        branch_runs: vec![],
    }
}

impl Sight {
    fn commit(&mut self) -> &mut Commit {
        self.commit.as_mut().unwrap()
    }

    pub fn with_pull(mut self, change: impl FnOnce(&mut Pull)) -> Self {
        change(self.pull.as_mut().unwrap());
        self
    }

    pub fn pushed(mut self) -> Self {
        self.commit().sha = "b".repeat(40).parse().unwrap();
        self.with_pull(|pull| pull.head = "b".repeat(40).parse().unwrap())
    }

    pub fn after(self, seconds: u64) -> Self {
        Self { at: START + Period::seconds(seconds), ..self }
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
            ended: (state != LIVE).then_some(START),
        });
        self
    }

    /// `workflow` is a name and an event.
    fn run(mut self, workflow: &str, state: &str, jobs: &[(&str, &str)]) -> Self {
        let (name, event) = workflow.split_once(' ').unwrap();
        let id = RunId(self.commit().runs.len() as u64);
        let listed = Listed {
            path: String::new(),
            git_ref: None,
            is_from_fork: false,
            attempt: 1,
            began: Some(START),
        };
        let run = Run {
            id,
            workflow: WorkflowId(name.bytes().map(u64::from).sum()),
            name: name.into(),
            event: event.into(),
            status: "".into(),
            conclusion: conclusion(state),
            url: Link::default(),
            sha: self.commit().sha.clone(),
            listed: Some(listed),
        };
        self.commit().runs.push(run);
        for (job, state) in jobs {
            self = self.status(job, state);
            let check = CheckId(self.commit().checks.len() as u64);
            let job = self.commit().checks.last_mut().unwrap();
            (job.origin, job.workflow) = (Origin::Job(id, check), Some(name.into()));
        }
        self
    }

    fn requiring(self, name: &str) -> Self {
        Self { required: [name.into()].into(), ..self }
    }
}

fn track(rules: &Rules, sights: impl IntoIterator<Item = Sight>) -> Tracker {
    let advance = |last, sight: Sight| {
        Some(Tracker::advance(last, &sight, sight.commit.as_ref().unwrap(), rules, sight.at))
    };
    sights.into_iter().fold(None, advance).unwrap()
}

/// Once nothing has changed for an hour.
fn in_the_end(rules: Rules, sight: Sight) -> Option<Verdict> {
    track(&rules, [sight.clone(), sight.after(3600)]).verdict()
}

fn plainly(sight: Sight) -> Option<Verdict> {
    in_the_end(Rules::default(), sight)
}

#[test]
fn only_success_neutral_and_skipped_pass() {
    for (state, verdict) in [
        ("success", Verdict::Green),
        ("neutral", Verdict::Green),
        ("skipped", Verdict::Green),
        ("action_required", Verdict::NeedsAction),
        ("cancelled", Verdict::Red),
        ("unheard_of", Verdict::Red),
    ] {
        assert_eq!(plainly(sight().status("a", state)), Some(verdict), "{state}");
        assert_eq!(
            plainly(sight().status("a", "success").run("CI push", state, &[])),
            Some(verdict)
        );
        assert_eq!(plainly(sight().status("a", state).status("b", LIVE)), None);
    }
}

#[test]
fn the_first_rule_that_applies_decides() {
    let conflict = |sight: Sight| sight.with_pull(|pull| pull.has_conflict = Some(true));
    let closed = |sight: Sight| sight.with_pull(|pull| pull.state = PullState::Closed);
    assert_eq!(plainly(conflict(sight().status("a", "failure"))), Some(Verdict::Red));
    assert_eq!(plainly(conflict(sight().status("a", LIVE))), Some(Verdict::Conflict));
    assert_eq!(plainly(conflict(sight())), Some(Verdict::Conflict));
    assert_eq!(plainly(closed(sight().status("a", LIVE))), Some(Verdict::PullEnded));
    assert_eq!(plainly(closed(sight().status("a", "success"))), Some(Verdict::Green));
    assert_eq!(plainly(sight()), Some(Verdict::NothingAppeared));
    assert_eq!(in_the_end(Rules { expect: vec!["a".into()], ..Rules::default() }, sight()), None);
}

#[test]
fn green_must_hold_for_three_seconds_and_until_thirty_after_the_first_check() {
    let green = || sight().status("bot", "success");
    let judged = |rules, sights: Vec<Sight>| track(&rules, sights).judgement;
    let settling = |seconds| Judgement::Settling(START + Period::seconds(seconds));
    assert_eq!(judged(Rules::default(), vec![green().after(1), green().after(29)]), settling(30));
    assert_eq!(judged(Rules::default(), vec![green().after(100)]), settling(103));
    let more = green().status("late", "success").after(102);
    assert_eq!(judged(Rules::default(), vec![green().after(100), more]), settling(105));
    assert_eq!(
        judged(Rules::default(), vec![green().after(100), green().pushed().after(104)]),
        settling(107)
    );
    let explicit = Rules { settle: Some(Period::seconds(1)), ..Rules::default() };
    assert_eq!(judged(explicit, vec![green(), green().after(1)]), Judgement::Final(Verdict::Green));
}

#[test]
fn only_the_newest_run_of_each_workflow_and_event_counts() {
    let failed = || sight().run("CI push", "failure", &[("test", "failure")]);
    let passed = [("test", "success")];
    assert_eq!(plainly(failed().run("CI push", "success", &passed)), Some(Verdict::Green));
    assert_eq!(plainly(failed().run("CI push", LIVE, &[])), None);
    assert_eq!(plainly(failed().run("CI pull_request", "success", &passed)), Some(Verdict::Red));
    assert_eq!(plainly(sight().run("CI push", LIVE, &passed)), None);
}

#[test]
fn fail_fast_spares_a_failure_that_is_being_run_again() {
    let rules = || Rules { fail_fast: true, ..Rules::default() };
    let mut running = sight().run("CI push", LIVE, &[("lint", "failure"), ("test", LIVE)]);
    assert_eq!(in_the_end(rules(), running.clone()), Some(Verdict::Red));
    running.commit().runs[0].listed.as_mut().unwrap().began = Some(START + Period::seconds(5));
    assert_eq!(in_the_end(rules(), running), None);
}

#[test]
fn a_required_name_is_waited_for_and_may_be_all_that_counts() {
    let rules = || Rules { required: true, ..Rules::default() };
    let optional = || sight().status("optional", "failure");
    assert_eq!(plainly(sight().status("a", "success").requiring("e2e")), None);
    assert_eq!(plainly(sight().run("e2e push", "success", &[]).requiring("e2e")), None);
    assert_eq!(in_the_end(rules(), optional()), Some(Verdict::Red));
    assert_eq!(in_the_end(rules(), optional().requiring("e2e")), None);
    let passed = optional().requiring("e2e").status("e2e", "success");
    assert_eq!(in_the_end(rules(), passed.clone()), Some(Verdict::Green));
    assert_eq!(
        in_the_end(rules(), passed.run("CI push", "failure", &[("e2e", "failure")])),
        Some(Verdict::Red)
    );
}

#[test]
fn ignoring_everything_is_not_green() {
    let rules = Rules { ignore: vec!["*".into()], ..Rules::default() };
    let all = sight().status("a", "success").run("CI push", "success", &[("test", "success")]);
    assert_eq!(in_the_end(rules, all), Some(Verdict::NothingAppeared));
}

#[test]
fn the_asking_job_does_not_count_and_its_neighbours_do() {
    let asker = Some(Asker { run: RunId(0), job: "gate".into() });
    let beside = |jobs| {
        in_the_end(
            Rules { asker: asker.clone(), ..Rules::default() },
            sight().run("CI push", LIVE, jobs),
        )
    };
    assert_eq!(beside(&[("gate", LIVE), ("test", "success")]), Some(Verdict::Green));
    assert_eq!(beside(&[("Renamed", LIVE), ("test", "failure")]), Some(Verdict::Red));
    assert_eq!(beside(&[("Renamed", LIVE), ("test", LIVE), ("lint", "success")]), None);
    assert_eq!(beside(&[("gate", LIVE)]), Some(Verdict::NothingAppeared));
}

#[test]
fn required_waits_for_a_job_that_a_live_run_may_still_bring() {
    let required = || Rules { required: true, ..Rules::default() };
    let passed = [("test", "success")];
    let twice = || sight().requiring("test").run("CI push", "success", &passed);
    assert_eq!(
        in_the_end(required(), twice().run("CI pull_request", LIVE, &[("build", LIVE)])),
        None
    );
    assert_eq!(
        in_the_end(required(), twice().run("CI pull_request", LIVE, &passed)),
        Some(Verdict::Green)
    );
    assert_eq!(in_the_end(required(), twice().run("Docs push", LIVE, &[])), Some(Verdict::Green));

    let of_ci = || Rules { workflows: vec!["CI".into()], ..required() };
    let both = || Sight { required: ["test".into(), "e2e".into()].into(), ..sight() };
    assert_eq!(in_the_end(of_ci(), both().run("CI push", LIVE, &passed)), None);
    assert_eq!(
        in_the_end(of_ci(), both().run("CI push", "success", &passed)),
        Some(Verdict::Green)
    );
    let fork = both().status("e2e", "success").run("CI push", "action_required", &[]);
    assert_eq!(in_the_end(required(), fork), Some(Verdict::NeedsAction));
}

#[test]
fn an_ignored_job_hides_neither_its_workflow_nor_a_cancel() {
    let ignoring =
        |sight| in_the_end(Rules { ignore: vec!["lint".into()], ..Rules::default() }, sight);
    assert_eq!(ignoring(sight().run("Lint push", LIVE, &[("setup", "success")])), None);
    let ended = |how| sight().run("CI push", how, &[("setup", "success"), ("lint", how)]);
    assert_eq!(ignoring(ended("failure")), Some(Verdict::Green));
    assert_eq!(ignoring(ended("cancelled")), Some(Verdict::Red));
}

#[test]
fn a_wanted_check_that_the_token_cannot_read_is_no_verdict_and_no_hang() {
    let hidden = |overall: &str| {
        let mut sight = sight().requiring("scanner").status("cla", "success");
        sight.commit().hidden = Some(Hidden { overall: overall.into(), bad: 0 });
        in_the_end(
            Rules { required: true, ignore: vec!["other".into()], ..Rules::default() },
            sight,
        )
    };
    assert_eq!(
        ["success", "pending", "failure"].map(hidden),
        [Some(Verdict::NothingAppeared), None, Some(Verdict::Red)]
    );
}

#[test]
fn green_on_a_draft_has_to_settle_again_once_it_is_ready() {
    let skipped = || sight().status("test", "skipped");
    let draft = skipped().with_pull(|pull| pull.is_draft = true);
    let sights = [draft.clone(), draft.after(100), skipped().after(200), skipped().after(210)];
    assert_eq!(
        track(&Rules::default(), sights).judgement,
        Judgement::Settling(START + Period::seconds(230))
    );
}

#[test]
fn a_re_run_of_the_asker_alone_does_not_wait_for_itself() {
    let mut again = sight().run("CI push", LIVE, &[("gate", LIVE), ("test", "success")]);
    again.commit().runs[0].listed.as_mut().unwrap().attempt = 2;
    let asker = Some(Asker { run: RunId(0), job: "gate".into() });
    assert_eq!(in_the_end(Rules { asker, ..Rules::default() }, again), Some(Verdict::Green));
}
