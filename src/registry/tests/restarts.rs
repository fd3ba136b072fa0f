use super::*;

#[test]
fn an_event_is_offered_again_until_it_is_acknowledged() {
    let mut sim = Sim::new();
    let id = sim.create(request_for("1s"));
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
fn a_watch_goes_on_in_its_creators_environment_and_nobody_is_told() {
    let mut sim = Sim::named("script");
    sim.set("TARGET", "prod");
    let id = sim.create(request());
    sim.restart("1s");
    assert_eq!((sim.fetches.len(), sim.inbox()), (1, vec![]));

    sim.set("TARGET", "staging");
    sim.call();
    sim.wait(&[&id], false);
    sim.step(|registry, _, caller| registry.resume(caller));
    assert_eq!(sim.variable_of(&id, "TARGET").unwrap(), "prod");
}

#[test]
fn a_private_watch_that_is_sent_again_keeps_its_deadline_and_baseline() {
    let mut sim = Sim::new();
    let create = Create { private: true, ..request_for("1m") };
    let first = sim.try_create(create.clone()).unwrap();
    sim.restart("30s");
    sim.source = Fake::Exits(127);
    let again = sim.try_create(Create {
        checkpoint: first.checkpoint,
        created: Some(first.view.created),
        ..create
    });
    assert_eq!(again.unwrap().view.deadline, first.view.deadline);
}

#[test]
fn a_request_that_cannot_be_saved_never_happened() {
    let mut sim = Sim::new();
    let kept = sim.create(request());
    let waiter = sim.wait(&[&kept], false);
    sim.journal.is_full = true;
    assert_eq!(sim.try_create(request()).unwrap_err().code, Code::Journal);
    let ending = sim.transact(|registry, _, caller| registry.end_session(&caller.session));
    assert_eq!(ending.unwrap_err().code, Code::Journal);

    sim.pass("1s");
    assert_eq!((sim.registry.status().active, sim.fetches.len()), (1, 1));
    assert_eq!(sim.answer(waiter), None);
    assert!(sim.registry.unsaved().is_empty());
}

#[test]
fn an_event_that_cannot_be_saved_is_told_once_it_is() {
    let mut sim = Sim::new();
    let id = sim.create(request());
    let waiter = sim.wait(&[&id], false);
    (sim.journal.is_full, sim.source) = (true, Fake::Exits(0));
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
    let saved = sim.create(request_for("1s"));
    sim.create(request_for("1m"));
    sim.pass("2s");
    sim.journal.is_full = true;
    sim.pass("2m");

    assert_eq!(sim.inbox().len(), 1);
    let waiter = sim.wait(&[&saved], false);
    assert!(sim.answer(waiter).is_some());
    assert!(sim.try_create(Create { private: true, ..request() }).is_ok());
}

#[test]
fn equal_environments_are_kept_once_and_only_while_they_are_used() {
    let mut sim = Sim::new();
    sim.set("TOKEN", "hunter2");
    let (first, second) = (sim.create(request()), sim.create(request()));
    let env = |id| sim.registry.task(id).unwrap().env;
    assert!(std::sync::Arc::ptr_eq(&env(&first), &env(&second)));
    assert!(!serde_json::json!(sim.journal.watches).to_string().contains("hunter2"));
    assert_eq!(sim.journal.environments.len(), 1);

    let shared = std::sync::Arc::downgrade(&env(&first));
    sim.pass("8h");
    assert_eq!((shared.strong_count(), sim.journal.environments.len()), (0, 0));
}

#[test]
fn an_environment_is_saved_and_taken_back_with_its_watch() {
    let mut sim = Sim::new();
    sim.set("TARGET", "prod");
    let id = sim.create(request());
    sim.journal.is_full = true;
    sim.transact(|registry, _, caller| registry.end_session(&caller.session)).unwrap_err();
    sim.set("TARGET", "staging");
    sim.try_create(request()).unwrap_err();
    sim.journal.is_full = false;
    sim.create(Create { private: true, ..request() });
    sim.restart("1s");
    assert_eq!(sim.journal.environments.len(), 1);
    assert_eq!(sim.variable_of(&id, "TARGET").unwrap(), "prod");
}
