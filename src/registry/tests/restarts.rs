use super::*;
use crate::protocol::reply::Resumed;
use crate::protocol::request::Request;

fn any_call(sim: &mut Sim) -> Resumed {
    sim.step(|registry, client, caller| registry.enter(client, caller, &Request::Inbox))
}

#[test]
fn an_event_is_offered_again_until_it_is_acknowledged() {
    let mut sim = Sim::new();
    let id = sim.create(order_for("1s"));
    sim.pass("1s");
    let waiter = sim.wait(&[&id], false);
    let offered = sim.answer(waiter).unwrap();
    sim.restart("0s");
    assert_eq!(sim.inbox(), offered.events);

    let waiter = sim.wait(&[&id], false);
    assert_eq!(sim.collect(waiter).id, offered.id);
    sim.restart("0s");
    assert_eq!(sim.inbox(), []);
}

#[test]
fn any_call_from_a_named_session_rearms_it_and_tells_it_once() {
    let mut sim = Sim::named("agent");
    let (short, long) = (sim.create(order_for("1m")), sim.create(order()));
    sim.restart("2m");
    sim.source = Behaviour::Exits(0);
    sim.pass("1h");
    assert_eq!((sim.state(&long), sim.looks.len()), (WatchState::Dormant, 0));

    let resumed = any_call(&mut sim);
    assert_eq!((&resumed.rearmed[0].id, &resumed.expired_unchecked[0].id), (&long, &short));
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired, EventType::CommandSuccess]);
    assert!(sim.inbox()[0].summary.contains("expired unchecked after 1 minute"));
    assert!(any_call(&mut sim).is_empty());
}

#[test]
fn in_the_default_session_only_a_wait_or_a_resume_rearms() {
    let mut sim = Sim::new();
    let (awaited, other) = (sim.create(order()), sim.create(order()));
    sim.restart("1s");
    any_call(&mut sim);
    sim.wait(&[&awaited], false);
    assert_eq!([sim.state(&awaited), sim.state(&other)], [WatchState::Active, WatchState::Dormant]);

    let resumed = sim.step(|registry, _, caller| registry.resume(caller));
    assert_eq!((resumed.rearmed.len(), sim.state(&other)), (1, WatchState::Active));
}

#[test]
fn a_private_watch_that_is_sent_again_keeps_its_deadline_and_baseline() {
    let mut sim = Sim::new();
    let create = Create { private: true, ..order_for("1m") };
    let first = sim.try_create(create.clone()).unwrap();
    sim.restart("30s");
    sim.source = Behaviour::Exits(127);
    let again =
        sim.try_create(Create { source: first.spec, created: Some(first.view.created), ..create });
    assert_eq!(again.unwrap().view.deadline, first.view.deadline);
}

#[test]
fn a_request_that_cannot_be_saved_never_happened() {
    let mut sim = Sim::new();
    let kept = sim.create(order());
    let waiter = sim.wait(&[&kept], false);
    sim.journal.is_full = true;
    assert_eq!(sim.try_create(order()).unwrap_err().code, Code::Journal);
    let ending = sim.transact(|registry, _, caller| registry.end_session(&caller.session));
    assert_eq!(ending.unwrap_err().code, Code::Journal);

    sim.pass("1s");
    assert_eq!((sim.registry.status().active, sim.looks.len()), (1, 1));
    assert_eq!(sim.answer(waiter), None);
    assert!(sim.registry.unsaved().is_empty());
}

#[test]
fn an_event_that_cannot_be_saved_is_told_once_it_is() {
    let mut sim = Sim::new();
    let id = sim.create(order());
    let waiter = sim.wait(&[&id], false);
    (sim.journal.is_full, sim.source) = (true, Behaviour::Exits(0));
    sim.pass("1h");
    assert_eq!(sim.answer(waiter), None);

    sim.journal.is_full = false;
    sim.pass("1s");
    assert_eq!(
        sim.answer(waiter).unwrap().events,
        sim.journal.events.into_values().collect::<Vec<_>>()
    );
}

#[test]
fn what_cannot_be_saved_holds_up_nothing_else() {
    let mut sim = Sim::new();
    let saved = sim.create(order_for("1s"));
    sim.create(order_for("1m"));
    sim.pass("2s");
    sim.journal.is_full = true;
    sim.pass("2m");

    assert_eq!(sim.inbox().len(), 1);
    let waiter = sim.wait(&[&saved], false);
    assert!(sim.answer(waiter).is_some());
    assert!(sim.try_create(Create { private: true, ..order() }).is_ok());
}

#[test]
fn equal_environments_are_stored_once_and_never_saved() {
    let mut sim = Sim::new();
    sim.set("TOKEN", "hunter2");
    let (first, second) = (sim.create(order()), sim.create(order()));
    let env = |id| sim.registry.errand(id).unwrap().env;
    assert!(std::sync::Arc::ptr_eq(&env(&first), &env(&second)));
    assert!(!serde_json::json!(sim.journal.watches).to_string().contains("hunter2"));

    let shared = std::sync::Arc::downgrade(&env(&first));
    sim.pass("8h");
    assert_eq!(shared.strong_count(), 0);
}
