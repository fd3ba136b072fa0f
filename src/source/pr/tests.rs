use super::*;
use crate::base::digest::Digest;
use crate::base::outcome::Outcome;
use crate::event::WakeUp;
use crate::github::actors::{Act, Actors, Push};
use crate::github::arrival::Arrival;
use crate::github::ci::tests::github;
use crate::github::discussion::{Author, Comment, CommentKind, Review};
use crate::github::names::{Link, NodeId};
use crate::github::pull::MergeState;

fn watching(baseline: &GitHubState, selection: Selection, state: Option<Goal>) -> Pr {
    let target = baseline.target.clone();
    let (by, ignored, rules, snapshot) = Default::default();
    let mut pr = Pr { spec: Spec { target, state, by, selection, ignored, rules }, snapshot };
    assert_eq!(fetch(&mut pr, baseline), "");
    pr
}

/// Each event's type and outcome, and a `.` if it ends the watch. The snapshot goes through JSON,
/// as it would across a restart.
fn fetch(pr: &mut Pr, github: &GitHubState) -> String {
    let line = |finding: &Finding| {
        let outcome = finding.outcome.map(|outcome| format!(":{outcome}")).unwrap_or_default();
        format!("{}{outcome}{}", finding.kind, if finding.ends_watch { "." } else { "" })
    };
    let findings = pr.advance(github, github.at);
    *pr = serde_json::from_value(serde_json::json!(pr)).unwrap();
    findings.iter().map(line).collect::<Vec<_>>().join(" ")
}

fn comment(kind: CommentKind) -> Comment {
    let author = Some(Author { login: "alice".into(), is_bot: false });
    Comment { kind, author, url: Link::default(), is_marked: false }
}

/// Alice's, of the head, with no text and no comments.
fn review(state: &str) -> Comment {
    let commit = github().pull.map(|pull| pull.head);
    comment(CommentKind::Review(Review { state: state.into(), commit, ..Review::default() }))
}

fn approved_and_green() -> GitHubState {
    github().status("a", "success").with_pull(|pull| pull.approval = Approval::Approved)
}

#[test]
fn a_result_fires_once_and_a_verdict_again_only_if_it_changes() {
    let mut pr = watching(&github().status("a", "live"), Selection::default(), None);
    let green = github().status("a", "success");
    assert_eq!(fetch(&mut pr, &green.clone().after(60)), "pr_ci");
    assert_eq!(fetch(&mut pr, &green.clone().after(63)), "ci_verdict:succeeded");
    assert_eq!(fetch(&mut pr, &green.clone().after(99)), "");
    let more = green.status("b", "success");
    assert_eq!(fetch(&mut pr, &more.clone().after(100)), "pr_ci");
    assert_eq!(fetch(&mut pr, &more.clone().after(200)), "");
    assert_eq!(
        fetch(&mut pr, &more.clone().status("c", "failure").after(201)),
        "pr_ci ci_verdict:failed"
    );
    assert_eq!(fetch(&mut pr, &more.pushed().after(300)), "pr_commit pr_ci pr_ci");
}

#[test]
fn a_quick_bot_at_the_baseline_does_not_use_up_the_verdict() {
    let bot = github().status("bot", "success");
    let mut pr = watching(&bot, Selection { once: true, ..Selection::default() }, None);
    assert_eq!(fetch(&mut pr, &bot.clone().after(40)), "");
    let all = bot.status("test", "success");
    assert_eq!(fetch(&mut pr, &all.clone().after(60)), "");
    assert_eq!(fetch(&mut pr, &all.after(63)), "ci_verdict:succeeded.");
}

#[test]
fn the_verdict_of_the_receipt_is_not_repeated_and_any_other_is_told() {
    let verdicts = || Selection { events: [CiVerdict].into(), once: false };
    let red = github().status("a", "failure");
    let mut pr = watching(&red, verdicts(), None);
    assert_eq!(fetch(&mut pr, &red.status("b", "success").after(60)), "");

    let green = github().status("a", "success");
    let mut pr = watching(&green, verdicts(), None);
    let labelled = green.clone().status("b", "skipped");
    assert_eq!(
        fetch(&mut pr, &labelled.clone().after(60)) + &fetch(&mut pr, &labelled.after(70)),
        ""
    );

    let filtered = green.clone().requiring("lib");
    let mut pr = watching(&filtered, verdicts(), None);
    assert_eq!(fetch(&mut pr, &filtered.after(600)), "ci_verdict:blocked");

    let mut pr = watching(&github(), verdicts(), None);
    for gate in ["staging", "production"] {
        assert_eq!(
            fetch(&mut pr, &green.clone().status(gate, "action_required")),
            "ci_verdict:blocked"
        );
    }
}

#[test]
fn a_baseline_from_a_journal_of_format_1_still_holds() {
    let green = github().status("a", "success").status("b", "skipped");
    let mut pr = watching(&green, Selection::default(), None);
    let mut saved = serde_json::json!(pr);
    let tally = &pr.snapshot.ci.tracker.as_ref().unwrap().tally;
    saved["snapshot"]["ci"]["baseline"] = serde_json::json!(Digest::of(tally));
    pr = serde_json::from_value(saved).unwrap();
    assert_eq!(fetch(&mut pr, &green.after(60)), "");
}

#[test]
fn once_delivers_the_whole_look_and_ends_on_its_gravest_event() {
    let mut pr = watching(&github(), Selection { once: true, ..Selection::default() }, None);
    let comments =
        vec![review("changes_requested"), review("commented"), comment(CommentKind::Reply)];
    assert_eq!(
        fetch(&mut pr, &GitHubState { comments, ..github() }),
        "pr_review_reply pr_review:blocked."
    );
}

#[test]
fn a_merge_is_no_success_for_a_watch_that_was_waiting_for_ci() {
    let live = github().status("a", "live");
    let merged = live.clone().with_pull(|pull| pull.state = PullState::Merged);
    assert_eq!(
        fetch(&mut watching(&live, Selection::default(), None), &merged),
        "pr_status:succeeded."
    );
    let of_ci = Selection { events: [CiVerdict].into(), once: true };
    assert_eq!(
        fetch(&mut watching(&live, of_ci, None), &merged),
        "pr_status:succeeded ci_verdict:unknown."
    );
}

#[test]
fn a_read_that_misses_a_post_or_a_thread_makes_neither_new() {
    let ids = || [NodeId("1".into())];
    let discussion =
        Discussion { posts: ids().into(), resolved_threads: ids().into(), ..Discussion::default() };
    let whole = GitHubState { discussion: discussion.clone(), ..github() };
    let mut pr = watching(&whole, Selection::default(), None);
    assert_eq!(fetch(&mut pr, &github()) + &fetch(&mut pr, &whole), "");
    assert_eq!(discussion.posts_since(&pr.snapshot.discussion), []);
}

#[test]
fn ready_waits_for_each_of_its_parts() {
    let ready = approved_and_green();
    let mut pr = watching(&ready, Selection::default(), Some(Goal::Ready));
    let spoilers: [fn(&mut Pull); 5] = [
        |pull| pull.merge_state = MergeState::Unknown,
        |pull| pull.merge_state = MergeState::Blocked,
        |pull| pull.is_draft = true,
        |pull| pull.approval = Approval::Pending,
        |pull| pull.has_conflict = None,
    ];
    for spoil in spoilers {
        assert_eq!(fetch(&mut pr, &ready.clone().with_pull(spoil).after(60)), "");
    }
    assert_eq!(fetch(&mut pr, &ready.after(90)), "pr_status:succeeded.");
}

#[test]
fn ready_is_blocked_by_a_rule_of_the_base_that_it_breaks() {
    let ready = || watching(&approved_and_green(), Selection::default(), Some(Goal::Ready));
    let behind = approved_and_green().with_pull(|pull| pull.merge_state = MergeState::Behind);
    assert_eq!(fetch(&mut ready(), &behind), "pr_status:blocked.");

    let discussion =
        Discussion { open_threads: [NodeId("1".into())].into(), ..Discussion::default() };
    let open_thread = GitHubState { discussion, ..approved_and_green().after(60) };
    assert_eq!(fetch(&mut ready(), &open_thread), "pr_status:succeeded.");
    let forbidden = open_thread.with_pull(|pull| pull.must_resolve_threads = true);
    assert_eq!(fetch(&mut ready(), &forbidden), "pr_status:blocked.");
}

#[test]
fn ready_is_blocked_by_an_unknown_rule_only_once_all_else_has_held_for_a_while() {
    let blocked = approved_and_green().with_pull(|pull| pull.merge_state = MergeState::Blocked);
    let unapproved = blocked.clone().with_pull(|pull| pull.approval = Approval::Pending);
    let mut pr = watching(&blocked, Selection::default(), Some(Goal::Ready));
    for (github, seconds) in [(&blocked, 60), (&unapproved, 80), (&blocked, 100), (&blocked, 129)] {
        assert_eq!(fetch(&mut pr, &github.clone().after(seconds)), "");
    }
    assert_eq!(fetch(&mut pr, &blocked.after(130)), "pr_status:blocked.");
}

#[test]
fn requested_changes_block_a_wait_only_if_they_are_about_the_head() {
    let objected = github().with_pull(|pull| pull.approval = Approval::ChangesRequested);
    let fixed = objected.clone().with_pull(|pull| pull.is_change_request_outdated = true);
    for goal in [Goal::Approved, Goal::Ready] {
        let mut pr = watching(&fixed, Selection::default(), Some(goal));
        assert_eq!(fetch(&mut pr, &objected), "pr_review:blocked.");
    }
}

#[test]
fn reviewed_takes_a_real_review_of_the_head_by_each_account_that_is_named() {
    let by = |logins: &[&str], fetches: Vec<GitHubState>| {
        let mut pr = watching(&github(), Selection::default(), Some(Goal::Reviewed));
        pr.spec.by = logins.iter().map(ToString::to_string).collect();
        fetches.iter().map(|github| fetch(&mut pr, github)).collect::<String>()
            == "pr_review:succeeded."
    };
    let with = |comment| GitHubState { comments: vec![comment], ..github() };
    let of_bot = || {
        let author = Some(Author { login: "copilot".into(), is_bot: true });
        with(Comment { author, ..review("approved") })
    };
    assert!(by(&[], vec![with(review("changes_requested"))]));
    assert!(!by(&[], vec![with(review("commented"))]), "a reply in a thread is no review");
    assert!(!by(&[], vec![with(review("approved")).pushed()]));
    assert!(by(&["@Alice", "copilot[bot]"], vec![of_bot(), github(), with(review("approved"))]));
    assert!(!by(&["alice", "copilot"], vec![of_bot()]));
    assert!(!by(&["alice[bot]"], vec![with(review("approved"))]));
}

#[test]
fn activity_of_the_last_two_seconds_is_read_again() {
    let updated = github().at;
    let commented = github().with_pull(|pull| pull.updated = Some(updated));
    let mut pr = watching(&commented.clone().after(1), Selection::default(), None);
    assert!(pr.snapshot.read_up_to < Some(updated));
    fetch(&mut pr, &commented.after(2));
    assert_eq!(pr.snapshot.read_up_to, Some(updated));
}

#[test]
fn green_does_not_stand_for_a_wake_up_that_also_tells_of_a_later_push() {
    let outcome = |kinds: [&str; 2]| {
        let event = |(id, kind)| {
            let outcome = (kind == "ci_verdict").then_some("succeeded");
            serde_json::from_value(serde_json::json!({
                "id": format!("evt_{id}"), "session": "s", "watch": "w", "type": kind, "target": "",
                "summary": "", "url": "", "outcome": outcome, "at": github().at, "ends_watch": false,
            }))
        };
        let events = kinds.into_iter().enumerate().map(event).collect::<Result<_, _>>().unwrap();
        WakeUp::of(events, github().at).unwrap().outcome
    };
    assert_eq!(outcome(["pr_commit", "ci_verdict"]), Some(Outcome::Succeeded));
    assert_eq!(outcome(["ci_verdict", "pr_commit"]), None);
}

#[test]
fn an_objection_that_is_seen_with_the_merge_blocks_nothing() {
    let mut pr = watching(&github(), Selection::default(), None);
    let comments = vec![review("changes_requested")];
    let merged =
        GitHubState { comments, ..github().with_pull(|pull| pull.state = PullState::Merged) };
    assert_eq!(fetch(&mut pr, &merged), "pr_review pr_status:succeeded.");
}

/// The types of the events that would start a turn.
fn loud(pr: &mut Pr, github: &GitHubState) -> String {
    let findings = pr.advance(github, github.at);
    let loud = findings.iter().filter(|finding| !finding.is_quiet);
    loud.map(|finding| finding.kind.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_a_check_that_did_not_fail_is_quiet_and_only_if_it_was_not_asked_for() {
    let after = |events: &[EventType], state| {
        let selection = Selection { events: events.iter().copied().collect(), once: false };
        let live = github().status("slow", "live");
        loud(&mut watching(&live, selection, None), &live.status("a", state))
    };
    assert_eq!(after(&[], "success") + &after(&[], "skipped"), "");
    for state in ["failure", "cancelled", "action_required", "unheard_of"] {
        assert_eq!(after(&[], state), "pr_ci");
    }
    assert_eq!(after(&[PrCi], "success"), "pr_ci");
}

#[test]
fn a_move_of_the_head_is_quiet_only_if_every_push_in_it_is_known_to_be_the_owners() {
    let after = |pushes: &[(&str, &str, bool)]| {
        let sha = |digit: &str| digit.repeat(40).parse().unwrap();
        let push =
            |&(before, after, is_own)| Push { before: sha(before), after: sha(after), is_own };
        let actors = Actors { pushes: pushes.iter().map(push).collect(), ..Actors::default() };
        let mut pr = watching(&github(), Selection::default(), None);
        loud(&mut pr, &GitHubState { actors, ..github().pushed() })
    };
    assert_eq!(after(&[("b", "d", false), ("c", "b", true), ("a", "c", true)]), "");
    assert_eq!(after(&[("c", "b", true), ("a", "c", false)]), "pr_commit");
    assert_eq!(after(&[("c", "b", true), ("a", "d", true)]), "pr_commit");
    assert_eq!(after(&[("c", "b", true)]), "pr_commit");
    assert_eq!(after(&[]), "pr_commit");
}

#[test]
fn an_edit_is_quiet_only_if_all_since_the_last_read_are_the_owners() {
    let start = github().at;
    let after = |edits: &[(u64, bool)]| {
        let act = |&(seconds, is_own)| Act { at: start + Period::seconds(seconds), is_own };
        let actors = Actors { edits: edits.iter().map(act).collect(), ..Actors::default() };
        let before = github().with_pull(|pull| pull.updated = Some(start)).after(10);
        let edited = before.clone().with_pull(|pull| pull.description = Digest::of(&"new"));
        loud(&mut watching(&before, Selection::default(), None), &GitHubState { actors, ..edited })
    };
    assert_eq!(after(&[(0, false), (12, true)]), "");
    assert_eq!(after(&[(11, false), (12, true)]), "pr_description");
    assert_eq!(after(&[(0, true)]), "pr_description");
}

#[test]
fn the_present_state_says_what_needs_action_until_the_pull_request_ends() {
    let state = |github: GitHubState| {
        let mut pr = watching(&github, Selection::default(), None);
        fetch(&mut pr, &github.after(60));
        pr.present_state().map(|state| (state.summary, state.needs_action, state.read.is_some()))
    };
    assert_eq!(state(approved_and_green()), Some(("CI passed, approved".into(), false, false)));
    let objected = approved_and_green().with_pull(|it| it.approval = Approval::ChangesRequested);
    assert_eq!(state(objected), Some(("CI passed, changes requested".into(), true, false)));

    let discussion =
        Discussion { open_threads: [NodeId("1".into())].into(), ..Discussion::default() };
    let red = github().status("a", "failure").with_pull(|pull| pull.has_conflict = Some(true));
    let summary = "CI failed, not approved, 1 open thread, conflicts with the base";
    assert_eq!(state(GitHubState { discussion, ..red }), Some((summary.into(), true, true)));

    let mut pr = watching(&github(), Selection::default(), None);
    fetch(&mut pr, &github().with_pull(|pull| pull.state = PullState::Closed));
    assert_eq!(pr.present_state(), None);
}

#[test]
fn a_pull_request_that_is_late_is_reported_once_and_its_first_read_is_all_news() {
    let mut pr = watching(&github(), Selection::default(), None);
    (pr.snapshot, pr.spec.target.arrival) = (Snapshot::default(), Some(Arrival::default()));
    let mut absent = |minutes| {
        let now = github().at + Period::minutes(minutes);
        let findings = pr.diff(GitHubReading::Absent(Vec::new()), now);
        pr = serde_json::from_value(serde_json::json!(pr)).unwrap();
        Vec::from_iter(findings.iter().map(|it| (it.kind, it.is_quiet, it.ends_watch)))
    };
    assert_eq!([absent(0), absent(9)], [[], []]);
    assert_eq!(absent(10), [(TargetMissing, false, false)]);
    assert_eq!(absent(600), []);

    assert_eq!(fetch(&mut pr.clone(), &github()), "");
    let red = github().status("a", "failure").with_pull(|pull| pull.has_conflict = Some(true));
    assert_eq!(
        fetch(&mut pr, &GitHubState { comments: vec![review("approved")], ..red }),
        "pr_conflict:blocked pr_review pr_ci ci_verdict:failed"
    );
}

#[test]
fn only_a_standing_watch_lasts_a_week() {
    let ttl = |once, state| {
        watching(&github(), Selection { once, ..Selection::default() }, state).default_ttl()
    };
    assert_eq!(ttl(false, None), Period::hours(168));
    assert_eq!([ttl(true, None), ttl(false, Some(Goal::Merged))], [Period::hours(8); 2]);
}

#[test]
fn green_is_told_again_once_ci_has_run_again_on_the_same_commit() {
    let mut pr = watching(&github(), Selection::default(), None);
    let green = github().status("a", "success");
    assert_eq!(loud(&mut pr, &green.clone().after(60)), "");
    assert_eq!(loud(&mut pr, &green.clone().after(70)), "ci_verdict");
    assert_eq!(loud(&mut pr, &green.clone().status("b", "live").after(100)), "");
    let again = green.status("b", "success");
    assert_eq!(loud(&mut pr, &again.clone().after(200)), "");
    assert_eq!(loud(&mut pr, &again.clone().after(210)), "ci_verdict");
    assert_eq!(loud(&mut pr, &again.after(300)), "");
}
