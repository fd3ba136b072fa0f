//! Groups of command watches, whose members end when the test says.

use super::gate::{IDLE, agent};
use super::*;
use crate::base::outcome::Outcome;
use crate::opencode::rows::{idle, said};
use crate::source::event_type::EventType::{
    CommandSuccess, GroupFailure, GroupSuccess, WatchExpired,
};
use crate::source::run::Activity;
use crate::source::{Detail, Finding, all};

fn all(members: &[&WatchId]) -> Create {
    Create::of(all::Spec { members: members.iter().copied().cloned().collect() }.into())
}

impl Sim {
    fn members<const N: usize>(&mut self) -> [WatchId; N] {
        std::array::from_fn(|number| {
            let words = [format!("check{number}")].into_iter().collect();
            let command = command::Spec { words, fail_on: [2].into(), ..command::Spec::default() };
            let note = Some(format!("note {number}"));
            self.create(Create { source: command.into(), note, ..request_for("30d") })
        })
    }

    /// The member's command exits with this code, in one step.
    fn exit(&mut self, id: &WatchId, code: u8) {
        self.source = Fake::Exits(code);
        self.step(|registry, _, _| registry.fetch_now(id));
        self.source = Fake::Exits(1);
    }

    fn cancel_all(&mut self, ids: &[&WatchId]) {
        let ids: Vec<_> = ids.iter().copied().cloned().collect();
        self.transact(|registry, _, caller| registry.cancel(&caller.session, &ids)).unwrap();
    }

    /// The kinds of event in each turn that the agent gets in the next minute.
    fn turns(&mut self) -> Vec<Vec<EventType>> {
        let mut turns = Vec::new();
        while let Some(wake_up) = self.host("1m", IDLE).pop() {
            turns.push(wake_up.events.iter().map(|event| event.kind).collect());
            self.step(|registry, _, _| registry.pushed(&wake_up.session, Ok(())));
        }
        turns
    }

    /// Starts an `until all`, and returns its client.
    fn until_all(&mut self, members: &[&WatchId]) -> ClientId {
        let main = self.client;
        self.client = self.registry.connect();
        let view = self.try_create(Create { private: true, ..all(members) }).unwrap().view;
        let caller = Caller { session: view.session, ..Caller::default() };
        let wait = Wait { ids: vec![view.id], all: false, timeout: None };
        self.step(|registry, client, _| registry.wait(client, &caller, wait)).unwrap();
        std::mem::replace(&mut self.client, main)
    }
}

const NO_TURN: [[EventType; 0]; 0] = [];

#[test]
fn it_takes_one_turn_also_with_an_early_member_and_across_a_crash() {
    let mut sim = agent();
    let [early, a, b] = sim.members();
    sim.exit(&early, 0);
    sim.create(all(&[&early, &a, &b, &a]));
    sim.exit(&a, 0);
    assert_eq!(sim.turns(), NO_TURN);
    sim.restart("1s");
    assert_eq!(sim.turns(), NO_TURN);
    sim.exit(&b, 0);
    assert_eq!(sim.inbox()[0].detail.members().len(), 3);
    assert_eq!(sim.turns(), [[GroupSuccess]]);
    assert!(sim.journal.events.is_empty());
}

#[test]
fn it_ends_with_the_first_failure_and_the_others_go_on() {
    let mut sim = agent();
    let [a, b] = sim.members();
    let group = sim.create(all(&[&a, &b]));
    let waiter = sim.wait(&[&group], false);
    sim.exit(&b, 2);
    let wake_up = sim.collect(waiter);
    assert_eq!(wake_up.outcome, Some(Outcome::Failed));
    assert!(wake_up.text.contains("note 1") && wake_up.text.contains(a.as_str()));
    assert_eq!(sim.turns(), NO_TURN);
    sim.exit(&a, 0);
    assert_eq!(sim.turns(), [[CommandSuccess]]);
}

#[test]
fn a_cancel_lets_go_of_what_it_held_and_a_cancelled_member_is_no_success() {
    let mut sim = agent();
    let [a, b, c] = sim.members();
    let group = sim.create(all(&[&a, &b]));
    sim.exit(&a, 0);
    sim.cancel_all(&[&group]);
    assert_eq!(sim.turns(), [[CommandSuccess]]);

    sim.create(all(&[&a, &b]));
    sim.cancel_all(&[&b]);
    assert_eq!(sim.inbox()[0].outcome, Some(Outcome::Unknown));
    assert_eq!(sim.turns(), [[GroupFailure]]);

    let inner = sim.create(all(&[&c]));
    let outer = sim.create(all(&[&inner]));
    sim.cancel_all(&[&c, &inner, &outer]);
    assert_eq!(sim.turns(), NO_TURN);
}

#[test]
fn its_expiry_names_the_late_and_repeats_the_rest() {
    let mut sim = agent();
    let [a, b] = sim.members();
    sim.create(Create { ttl: Some(period("1m")), ..all(&[&a, &b]) });
    sim.exit(&a, 0);
    sim.pass("1m");
    let expiry = &sim.inbox()[0];
    assert!(expiry.summary.contains("waiting for cmd: check1 (last exit 1)"), "{expiry:?}");
    assert_eq!(expiry.detail.members()[0].watch, a);
    assert_eq!(sim.turns(), [[WatchExpired]]);
}

#[test]
fn a_member_can_be_in_two_groups_and_they_in_a_third() {
    let mut sim = agent();
    let [a, b, c] = sim.members();
    let (left, right) = (sim.create(all(&[&a, &b])), sim.create(all(&[&a, &c])));
    sim.create(all(&[&left, &right]));
    sim.exit(&a, 0);
    sim.exit(&b, 0);
    assert_eq!(sim.turns(), NO_TURN);
    sim.exit(&c, 2);
    let end = &sim.inbox()[0];
    assert_eq!((&*end.summary, end.detail.members().len()), ("cmd: check2 did not succeed", 5));
    assert_eq!(sim.turns(), [[GroupFailure]]);
}

#[test]
fn only_a_waiter_that_names_a_member_gets_its_end_and_the_group_outlasts_its_record() {
    let mut sim = Sim::named("script");
    let [a, b] = sim.members();
    sim.create(all(&[&a, &b]));
    let (for_any, for_a) = (sim.wait(&[], false), sim.wait(&[&a], false));
    sim.exit(&a, 0);
    assert_eq!(sim.collect(for_a).events[0].kind, CommandSuccess);
    assert_eq!(sim.answer(for_any), None);
    sim.pass("25h");
    assert!(!sim.registry.knows(&a));
    sim.exit(&b, 0);
    assert_eq!(sim.collect(for_any).events[0].kind, GroupSuccess);
}

#[test]
fn an_until_takes_its_members_ends_only_when_it_acknowledges_its_own() {
    let mut sim = agent();
    let [a, b] = sim.members();
    let killed = sim.until_all(&[&a]);
    sim.exit(&a, 0);
    assert_eq!(sim.turns(), NO_TURN);
    sim.disconnect(killed);
    assert_eq!(sim.turns(), [[CommandSuccess]]);

    let until = sim.until_all(&[&a, &b]);
    sim.exit(&b, 0);
    assert_eq!(sim.collect(until).outcome, Some(Outcome::Succeeded));
    assert_eq!(sim.turns(), NO_TURN);
}

#[test]
fn a_blocked_or_dormant_member_ends_a_wait_and_not_the_group() {
    let mut sim = Sim::named("script");
    let [a] = sim.members();
    let group = sim.create(all(&[&a]));
    let waiters = [sim.wait(&[&group], false), sim.wait(&[&group], true), sim.until_all(&[&group])];
    sim.step(|registry, _, _| {
        let news = Finding::news(EventType::PrConflict, "a conflict".into());
        let block = Finding { outcome: Some(Outcome::Blocked), ..news };
        registry.record(registry.watch(&a).unwrap().clone(), vec![block]);
    });
    for waiter in waiters {
        assert_eq!(sim.collect(waiter).outcome, Some(Outcome::Blocked));
    }

    sim.step(|it, _, caller| {
        let unread: Vec<_> = it.store.events().map(|event| event.id).collect();
        it.acknowledge(&caller.session, &unread);
    });
    sim.reboot("1m");
    for ids in [&[&group][..], &[]] {
        let waiter = sim.wait(ids, false);
        assert_eq!(sim.collect(waiter).outcome, Some(Outcome::Unknown));
    }
    assert_eq!(sim.state(&group), WatchState::Active);
}

#[test]
fn a_runs_report_comes_with_the_end_of_its_group() {
    let mut sim = agent();
    let [other] = sim.members();
    let (run, prompt) = sim.send(false);
    let group = sim.create(all(&[&run, &other]));
    sim.shows(Activity::Quiet, vec![prompt, said("the answer"), idle("succeeded")], &[]);
    sim.step(|registry, _, _| registry.fetch_now(&run));
    sim.source = Fake::Exits(1);
    assert_eq!(sim.turns(), NO_TURN);
    let waiter = sim.wait(&[&group], false);
    sim.exit(&other, 0);
    assert!(sim.collect(waiter).text.contains("the answer"));
    assert_eq!(sim.turns(), NO_TURN);
}

#[test]
fn the_failed_checks_of_a_member_are_shown_also_after_a_crash() {
    let mut sim = Sim::new();
    let [ci] = sim.members();
    sim.create(all(&[&ci]));
    let check =
        serde_json::json!({"name": "lint", "conclusion": "failure", "url": "", "log": "gh log"});
    let detail = Detail::ci(None, vec![serde_json::from_value(check).unwrap()]);
    let red = Finding::end(EventType::CiVerdict, "red".into(), Outcome::Failed).with_detail(detail);
    sim.step(|registry, _, _| registry.record(registry.watch(&ci).unwrap().clone(), vec![red]));
    sim.restart("1s");
    let text = sim.registry.peek(&sim.session()).unwrap().text;
    assert!(text.contains("lint") && text.contains("log: gh log"), "{text}");
}

#[test]
fn a_group_that_cannot_be_saved_takes_nothing_from_the_inbox() {
    let mut sim = Sim::new();
    let [a] = sim.members();
    sim.exit(&a, 0);
    sim.journal.is_full = true;
    assert!(sim.try_create(all(&[&a])).is_err());
    assert_eq!(sim.inbox_types(), [CommandSuccess]);
}

#[test]
fn what_it_cannot_wait_for_is_refused() {
    let mut sim = Sim::new();
    let [mut last] = sim.members();
    for _ in 0..100 {
        last = sim.create(all(&[&last]));
    }
    assert_eq!(sim.try_create(all(&[&last])).unwrap_err().code, Code::Limit);
    assert_eq!(sim.try_create(all(&[])).unwrap_err().code, Code::Usage);
    let [own] = sim.members();
    sim.caller.session = "other".parse().unwrap();
    assert_eq!(sim.try_create(all(&[&own])).unwrap_err().code, Code::NotFound);
}

#[test]
fn an_adopted_group_keeps_the_ends_that_it_holds_and_takes_one_turn() {
    let mut sim = agent();
    let [unit, e2e] = sim.members();
    sim.create(all(&[&unit, &e2e]));
    sim.exit(&unit, 0);
    sim.adopt_as("b", &sim.session()).unwrap();
    let overview = sim.step(|registry, _, caller| registry.overview(Some(&caller.session)));
    assert_eq!((overview.active, overview.pending), (2, 0));
    assert!(sim.turns().is_empty());
    sim.exit(&e2e, 0);
    assert_eq!(sim.turns(), [[GroupSuccess]]);
}
