use super::*;
use crate::base::outcome::Outcome;

fn fired(sim: &mut Sim) -> WatchId {
    sim.source = Fake::Exits(1);
    let id = sim.create(request());
    sim.source = Fake::Exits(0);
    sim.pass("1s");
    id
}

fn cancel(sim: &mut Sim, ids: &[&WatchId]) -> Result<()> {
    let ids: Vec<_> = ids.iter().copied().cloned().collect();
    sim.transact(|registry, _, caller| registry.cancel(&caller.session, &ids)).map(drop)
}

#[test]
fn every_waiter_on_an_id_gets_the_outcome_for_a_day() {
    let mut sim = Sim::new();
    let id = sim.create(request());
    let (first, second) = (sim.wait(&[&id], false), sim.wait(&[&id], false));
    assert_eq!(sim.answer(first), None);
    sim.source = Fake::Exits(0);
    sim.pass("1s");
    let wake_up = sim.collect(first);
    assert_eq!(sim.collect(second), wake_up);
    assert_eq!(sim.inbox(), []);

    sim.pass("23h 59m");
    let late = sim.wait(&[&id], false);
    assert_eq!(sim.collect(late).id, wake_up.id);
    sim.pass("1m");
    assert_eq!(sim.registry.show(&sim.session(), &id).unwrap_err().code, Code::NotFound);
    assert_eq!(sim.journal.watches.len(), 0);
}

#[test]
fn an_event_goes_to_one_taker_and_to_the_next_if_that_one_dies() {
    let mut sim = Sim::named("agent");
    fired(&mut sim);
    let (dies, lives) = (sim.wait(&[], false), sim.wait(&[], false));
    let offered = sim.answer(dies).unwrap();
    assert_eq!(sim.answer(lives), None);
    sim.disconnect(dies);
    assert_eq!(sim.collect(lives), offered);

    let too_late = sim.wait(&[], false);
    assert_eq!(sim.answers[&too_late].as_ref().unwrap_err().code, Code::NothingToWaitFor);
}

#[test]
fn the_default_session_needs_ids() {
    let mut sim = Sim::new();
    fired(&mut sim);
    let wait = Wait { ids: vec![], all: false, timeout: None };
    let refusal = sim.step(|registry, client, caller| registry.wait(client, caller, wait));
    assert_eq!(refusal.unwrap_err().code, Code::Usage);
}

#[test]
fn a_waiter_takes_only_its_own_watches_events() {
    let mut sim = Sim::new();
    let (mine, theirs) = (fired(&mut sim), fired(&mut sim));
    let waiter = sim.wait(&[&mine], false);
    assert_eq!(sim.collect(waiter).events.len(), 1);
    assert_eq!(sim.inbox()[0].watch, Some(theirs));
}

#[test]
fn all_waits_for_each_end() {
    let mut sim = Sim::new();
    let quick = sim.create(request());
    let slow = sim.create(Create { poll: Some(period("1m")), ..request() });
    let waiter = sim.wait(&[&quick, &slow], true);
    sim.source = Fake::Exits(0);
    sim.pass("59s");
    assert_eq!(sim.answer(waiter), None);
    sim.pass("1s");
    let wake_up = sim.collect(waiter);
    assert_eq!((wake_up.events.len(), wake_up.outcome), (2, Some(Outcome::Succeeded)));
}

#[test]
fn all_stops_at_the_first_bad_end() {
    let mut sim = Sim::new();
    let good = fired(&mut sim);
    sim.source = Fake::Exits(1);
    let (bad, open) = (sim.create(request_for("5s")), sim.create(request()));
    let waiter = sim.wait(&[&good, &bad, &open], true);
    sim.pass("5s");
    assert_eq!(sim.collect(waiter).outcome, Some(Outcome::Unknown));
    assert_eq!(sim.state(&open), WatchState::Active);
}

#[test]
fn a_timeout_keeps_the_watch() {
    let mut sim = Sim::new();
    let id = sim.create(request());
    let wait = Wait { ids: vec![id.clone()], all: false, timeout: Some(period("1m")) };
    sim.step(|registry, client, caller| registry.wait(client, caller, wait)).unwrap();
    sim.pass("1m");
    assert_eq!(sim.answers[&sim.client].as_ref().unwrap_err().code, Code::Timeout);
    assert_eq!(sim.state(&id), WatchState::Active);
}

#[test]
fn a_cancel_tells_waiters_and_leaves_no_event() {
    let mut sim = Sim::named("agent");
    let (first, last) = (sim.create(request()), sim.create(request()));
    let (by_id, by_session) = (sim.wait(&[&first], false), sim.wait(&[], false));
    cancel(&mut sim, &[&first]).unwrap();
    assert_eq!(sim.answer(by_id).unwrap().outcome, Some(Outcome::Unknown));
    assert_eq!(sim.answer(by_session), None);
    cancel(&mut sim, &[&last]).unwrap();
    assert_eq!(sim.answer(by_session).unwrap().outcome, Some(Outcome::Unknown));
    sim.pass("1h");
    assert_eq!((sim.inbox(), sim.fetches), (vec![], vec![]));
}

#[test]
fn a_session_cannot_touch_what_is_anothers() {
    let mut sim = Sim::named("theirs");
    let theirs = fired(&mut sim);
    let event = sim.inbox()[0].id;
    sim.source = Fake::Exits(1);
    sim.caller.session = "mine".parse().unwrap();
    let mine = sim.create(request());

    assert_eq!(cancel(&mut sim, &[&mine, &theirs]).unwrap_err().code, Code::NotFound);
    sim.step(|registry, _, caller| registry.acknowledge(&caller.session, &[event]));
    assert_eq!((sim.state(&mine), sim.journal.events.len()), (WatchState::Active, 1));
}

#[test]
fn a_private_watch_is_never_saved_and_ends_with_its_client() {
    let mut sim = Sim::new();
    sim.create(Create { private: true, ..request() });
    sim.create(Create { private: true, ..request_for("1s") });
    sim.pass("1s");
    sim.disconnect(sim.client);
    assert_eq!(
        (sim.journal.commits, sim.registry.sessions().len(), sim.registry.store.watches().count()),
        (0, 0, 0)
    );
}
