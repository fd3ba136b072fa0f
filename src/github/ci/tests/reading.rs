//! What is read besides the rollup.

use super::*;
use crate::github::ci::criteria::Criteria;
use crate::github::ci::run::Run;
use crate::github::names::RunId;

fn needs_list(github: GitHubState) -> bool {
    github.commit.as_ref().unwrap().needs_list_of_runs(&Criteria::of(&github, &Rules::default()))
}

fn opened(rules: Rules, github: GitHubState) -> Vec<u64> {
    let runs = github.commit.as_ref().unwrap().runs_lacking_jobs(&Criteria::of(&github, &rules));
    runs.iter().map(|run| run.id.0).collect()
}

#[test]
fn the_list_of_runs_is_spared_only_while_something_is_plainly_live() {
    assert!(!needs_list(github().run("CI push", LIVE, &[("test", LIVE), ("up", "success")])));
    assert!(!needs_list(github().run("CI push", "success", PASSED).status("a", LIVE)));
    assert!(needs_list(github().run("CI push", "success", PASSED)));
    assert!(needs_list(github().run("CI push", "success", &[("stuck", LIVE)])));
    assert!(needs_list(github().run("CI push", LIVE, &[("deploy", "waiting")])));
}

#[test]
fn jobs_are_read_of_the_few_runs_that_matter_and_that_the_rollup_lacks() {
    let nights = (0..50).fold(github().run("CI push", "success", PASSED), |github, _| {
        github.run("Nightly schedule", "success", &[])
    });
    assert_eq!(opened(Rules::default(), nights.clone()), [0; 0]);
    assert_eq!(opened(expecting("test"), nights.clone()), [0; 0]);
    assert_eq!(opened(expecting("soak"), nights.clone()), [50]);
    assert_eq!(opened(of_workflow("Nightly"), nights), [48, 49, 50]);

    let cancelled = || github().run("CI push", "cancelled", &[("test", "cancelled")]);
    assert_eq!(opened(Rules::default(), cancelled().run("CI push", "success", PASSED)), [0; 0]);
    assert_eq!(opened(Rules::default(), cancelled().run("CI push", "skipped", SKIPPED)), [0]);
}

#[test]
fn a_run_is_asked_for_alone_if_the_list_lacks_it_or_disagrees() {
    let mut three = (0..3).fold(github(), |github, _| github.run("CI push", "success", PASSED));
    let known = three.commit().runs.clone();
    let listed = [known[0].clone(), Run { conclusion: None, ..known[1].clone() }];
    assert_eq!(three.commit().runs_unconfirmed_by_list(&listed), [RunId(1), RunId(2)]);
}

#[test]
fn earlier_attempts_are_read_only_for_a_chained_run_that_nothing_else_explains() {
    let again =
        || github().run("CI push", "success", PASSED).created(500).with_listed(|it| it.attempt = 2);
    let lacking = |mut github: GitHubState| github.commit().runs_lacking_attempts().len();
    let deploy = || again().run("Deploy workflow_run", "success", &[]);
    assert_eq!([again(), deploy().created(501), deploy()].map(lacking), [0, 0, 1]);
}

#[test]
fn a_run_that_only_the_list_says_is_live_is_asked_for_alone_unless_it_has_just_been_queued() {
    let unconfirmed = |seconds| {
        let two = github()
            .run("CI push", LIVE, &[])
            .run("CI workflow_dispatch", LIVE, &[])
            .after(seconds);
        two.commit
            .as_ref()
            .unwrap()
            .live_runs_unconfirmed(&Criteria::of(&two, &of_workflow("CI")))
            .len()
    };
    assert_eq!([10, 60].map(unconfirmed), [1, 2]);
}

#[test]
fn jobs_are_read_again_if_a_rerun_ended_after_the_rollup_showed_the_attempt_before() {
    let read_again = |in_rollup: &str, job_ended: u64| {
        let mut github = github()
            .run("CI push", in_rollup, &[("test", "failure")])
            .with_check(|job| job.ended = Some(at(job_ended)));
        let mut ended = github.commit().runs[0].clone();
        ended.conclusion = Some("success".into());
        let listed = ended.listed.as_mut().unwrap();
        (listed.attempt, listed.latest.began) = (2, Some(at(500)));
        github.commit().add_run(ended);
        !opened(Rules::default(), github).is_empty()
    };
    assert!(read_again(LIVE, 400) && read_again("failure", 400));
    assert!(!read_again(LIVE, 600) && !read_again("success", 400));
}
