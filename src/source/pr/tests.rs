use super::*;
use crate::event::{Outcome, WakeUp};
use crate::github::ci::tests::sight;
use crate::github::names::{Link, NodeId};
use crate::github::talk::{Author, Remark, RemarkKind};

fn watching(baseline: &Sight, selection: Selection, state: Option<Goal>) -> Pr {
    let target = baseline.target.clone();
    let (ignored, rules, snapshot) = Default::default();
    let mut pr = Pr { target, state, selection, ignored, rules, snapshot };
    assert_eq!(look(&mut pr, baseline), "");
    pr
}

/// Each event's type and outcome, and a `.` if it ends the watch. The snapshot goes through JSON,
/// as it would across a restart.
fn look(pr: &mut Pr, sight: &Sight) -> String {
    let line = |finding: &Finding| {
        let outcome = finding.outcome.map(|outcome| format!(":{outcome}")).unwrap_or_default();
        format!("{}{outcome}{}", finding.kind, if finding.ends_watch { "." } else { "" })
    };
    let findings = pr.diff(sight, sight.at);
    *pr = serde_json::from_value(serde_json::json!(pr)).unwrap();
    findings.iter().map(line).collect::<Vec<_>>().join(" ")
}

fn remark(kind: RemarkKind) -> Remark {
    let author = Some(Author { login: "alice".into(), is_bot: false });
    Remark { kind, author, url: Link::default(), is_marked: false }
}

#[test]
fn a_result_fires_once_and_a_verdict_again_only_if_it_changes() {
    let mut pr = watching(&sight().status("a", "live"), Selection::default(), None);
    let green = sight().status("a", "success");
    assert_eq!(look(&mut pr, &green.clone().after(60)), "pr_ci");
    assert_eq!(look(&mut pr, &green.clone().after(63)), "ci_verdict:succeeded");
    assert_eq!(look(&mut pr, &green.clone().after(99)), "");
    let more = green.status("b", "success");
    assert_eq!(look(&mut pr, &more.clone().after(100)), "pr_ci");
    assert_eq!(look(&mut pr, &more.clone().after(200)), "");
    assert_eq!(
        look(&mut pr, &more.clone().status("c", "failure").after(201)),
        "pr_ci ci_verdict:failed"
    );
    assert_eq!(look(&mut pr, &more.pushed().after(300)), "pr_commit pr_ci pr_ci");
}

#[test]
fn a_quick_bot_at_the_baseline_does_not_use_up_the_verdict() {
    let bot = sight().status("bot", "success");
    let mut pr = watching(&bot, Selection { once: true, ..Selection::default() }, None);
    assert_eq!(look(&mut pr, &bot.clone().after(40)), "");
    let all = bot.status("test", "success");
    assert_eq!(look(&mut pr, &all.clone().after(60)), "");
    assert_eq!(look(&mut pr, &all.after(63)), "ci_verdict:succeeded.");
}

#[test]
fn once_delivers_the_whole_look_and_ends_on_its_gravest_event() {
    let mut pr = watching(&sight(), Selection { once: true, ..Selection::default() }, None);
    let review = |state: &str| remark(RemarkKind::Review { state: state.into(), has_body: false });
    let remarks = vec![review("changes_requested"), review("commented"), remark(RemarkKind::Reply)];
    assert_eq!(look(&mut pr, &Sight { remarks, ..sight() }), "pr_review_reply pr_review:blocked.");
}

#[test]
fn a_merge_is_no_success_for_a_watch_that_was_waiting_for_ci() {
    let live = sight().status("a", "live");
    let merged = live.clone().with_pull(|pull| pull.state = PullState::Merged);
    assert_eq!(
        look(&mut watching(&live, Selection::default(), None), &merged),
        "pr_status:succeeded."
    );
    let of_ci = Selection { events: [CiVerdict].into(), once: true };
    assert_eq!(
        look(&mut watching(&live, of_ci, None), &merged),
        "pr_status:succeeded ci_verdict:unknown."
    );
}

#[test]
fn a_read_that_misses_a_post_or_a_thread_makes_neither_new() {
    let ids = || [NodeId("1".into())];
    let talk = Talk { posts: ids().into(), resolved_threads: ids().into(), ..Talk::default() };
    let whole = Sight { talk: talk.clone(), ..sight() };
    let mut pr = watching(&whole, Selection::default(), None);
    assert_eq!(look(&mut pr, &sight()) + &look(&mut pr, &whole), "");
    assert_eq!(talk.posts_since(&pr.snapshot.talk), []);
}

#[test]
fn ready_waits_for_each_of_its_parts() {
    let ready = sight().status("a", "success").with_pull(|pull| pull.approval = Approval::Approved);
    let mut pr = watching(&ready, Selection::default(), Some(Goal::Ready));
    let spoilers: [fn(&mut Pull); 3] = [
        |pull| pull.is_draft = true,
        |pull| pull.approval = Approval::Pending,
        |pull| pull.has_conflict = None,
    ];
    for spoil in spoilers {
        assert_eq!(look(&mut pr, &ready.clone().with_pull(spoil).after(60)), "");
    }
    assert_eq!(look(&mut pr, &ready.after(90)), "pr_status:succeeded.");
}

#[test]
fn green_does_not_stand_for_a_wake_up_that_also_tells_of_a_later_push() {
    let outcome = |kinds: [&str; 2]| {
        let event = |(id, kind)| {
            let outcome = (kind == "ci_verdict").then_some("succeeded");
            serde_json::from_value(serde_json::json!({
                "id": format!("evt_{id}"), "session": "s", "watch": "w", "type": kind, "target": "",
                "summary": "", "url": "", "outcome": outcome, "at": sight().at, "ends_watch": false,
            }))
        };
        let events = kinds.into_iter().enumerate().map(event).collect::<Result<_, _>>().unwrap();
        WakeUp::of(events, sight().at).unwrap().outcome
    };
    assert_eq!(outcome(["pr_commit", "ci_verdict"]), Some(Outcome::Succeeded));
    assert_eq!(outcome(["ci_verdict", "pr_commit"]), None);
}

#[test]
fn an_objection_that_is_seen_with_the_merge_blocks_nothing() {
    let mut pr = watching(&sight(), Selection::default(), None);
    let remarks =
        vec![remark(RemarkKind::Review { state: "changes_requested".into(), has_body: true })];
    let merged = Sight { remarks, ..sight().with_pull(|pull| pull.state = PullState::Merged) };
    assert_eq!(look(&mut pr, &merged), "pr_review pr_status:succeeded.");
}
