use super::*;
use crate::base::outcome::Outcome;

#[test]
fn an_hour_of_polls_slows_down_and_writes_nothing() {
    let mut sim = Sim::new();
    sim.create(request());
    sim.pass("1h");
    let gaps: Vec<_> = sim.fetches.windows(2).map(|pair| pair[1].since(pair[0])).collect();
    assert_eq!((gaps[0], gaps[gaps.len() - 1]), (period("1s"), period("1m")));
    assert!(gaps.is_sorted());
    assert_eq!(sim.journal.commits, 1);
}

#[test]
fn the_flag_outranks_the_variable() {
    let mut sim = Sim::new();
    sim.set("THATCH_WATCH_POLL_SECONDS", "10");
    sim.create(request());
    sim.create(Create { poll: Some(period("20m")), ..request() });
    sim.pass("1h");
    assert_eq!(sim.fetches.len(), 360 + 3);
}

#[test]
fn looks_never_overlap() {
    let mut sim = Sim::new();
    let id = sim.create(request());
    sim.source = Fake::Hangs;
    sim.pass("10m");
    sim.step(|registry, _, _| registry.fetch_now(&id));
    assert_eq!(sim.fetches.len(), 1);
}

#[test]
fn an_empty_registry_has_no_timer() {
    let mut sim = Sim::new();
    sim.pass("1h");
    assert_eq!(sim.registry.next_timer(), None);
}

#[test]
fn a_broker_leaves_after_ten_minutes_with_no_client_and_no_active_watch() {
    let mut sim = Sim::new();
    sim.create(request_for("1h"));
    sim.disconnect(sim.client);
    sim.pass("1h 9m 59s");
    assert!(!sim.saw(|effect| matches!(effect, Effect::Exit)));
    sim.pass("1s");
    assert!(sim.saw(|effect| matches!(effect, Effect::Exit)));
}

#[test]
fn expiry_names_the_target_and_the_lifetime() {
    let mut sim = Sim::new();
    sim.create(request());
    sim.pass("7h 59m 59s");
    assert_eq!(sim.inbox(), []);
    sim.pass("1s");
    let [expiry] = &sim.inbox()[..] else { panic!("{:?}", sim.inbox()) };
    assert_eq!(expiry.summary, "the watch on cmd: ./ready expired after 8h (last exit 1)");
    assert_eq!(expiry.outcome, Some(Outcome::Unknown));
}

#[test]
fn a_last_look_precedes_expiry() {
    let mut sim = Sim::new();
    sim.create(Create { poll: Some(period("1h")), ..request_for("1m") });
    sim.source = Fake::Exits(0);
    sim.pass("1m");
    assert_eq!(sim.inbox_types(), [EventType::CommandSuccess]);
}

#[test]
fn a_look_that_began_before_the_deadline_is_not_the_last() {
    let mut sim = Sim::new();
    let id = sim.create(request_for("2s"));
    sim.source = Fake::Hangs;
    sim.pass("3s");
    sim.source = Fake::Exits(0);
    let stale = Reading::Command(Attempt { exit: Some(1), ..Attempt::default() });
    sim.step(|registry, _, _| registry.fetched(&id, Ok(stale)));
    sim.pass("0s");
    assert_eq!(sim.inbox_types(), [EventType::CommandSuccess]);
}

#[test]
fn a_last_look_gets_five_seconds() {
    let mut sim = Sim::new();
    sim.create(request_for("1m"));
    sim.source = Fake::Hangs;
    sim.pass("1m 4s 999ms");
    assert_eq!(sim.inbox(), []);
    sim.pass("1ms");
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired]);
    assert!(sim.saw(|effect| matches!(effect, Effect::StopFetching(_))));
}

#[test]
fn after_a_sleep_the_network_gets_two_minutes() {
    let mut sim = Sim::new();
    sim.create(request_for("1h"));
    sim.source = Fake::Fails;
    sim.pass("1s");
    sim.sleep("9h");
    assert!(sim.saw(|effect| matches!(effect, Effect::Reconnect)));
    sim.pass("1m 59s");
    assert_eq!(sim.inbox(), []);
    sim.source = Fake::Exits(0);
    sim.pass("1s");
    assert_eq!(sim.inbox_types(), [EventType::CommandSuccess]);
}

#[test]
fn a_distant_poll_does_not_hide_a_sleep() {
    let mut sim = Sim::new();
    sim.create(Create { poll: Some(period("6h")), ..request() });
    assert_eq!(sim.registry.next_timer(), Some(START + period("1m")));
}

#[test]
fn a_clock_that_is_set_back_does_not_stall_polls() {
    let mut sim = Sim::new();
    sim.create(request());
    sim.source = Fake::Exits(0);
    sim.set_clock(START - period("1h"));
    assert_eq!(sim.inbox_types(), [EventType::CommandSuccess]);
}

#[test]
fn a_clock_that_is_set_back_does_not_put_off_word_of_blindness() {
    let mut sim = Sim::new();
    sim.create(request());
    sim.source = Fake::Fails;
    sim.pass("1m");
    sim.set_clock(START - period("1h"));
    sim.pass("6m");
    assert_eq!(sim.inbox_types(), [EventType::WatchBlind]);
}

#[test]
fn a_timeout_is_as_long_as_was_asked_however_the_clock_jumps() {
    for jumped in [START + period("1h"), START - period("1h")] {
        let mut sim = Sim::new();
        let awaited = sim.create(request());
        let until = sim.create(Create { private: true, ..request_for("10m") });
        let waiter = sim.registry.connect();
        let wait = Wait { ids: vec![awaited], all: false, timeout: Some(period("10m")) };
        sim.step(|registry, _, caller| registry.wait(waiter, caller, wait)).unwrap();
        sim.set_clock(jumped);
        sim.pass("9m 59s");
        assert_eq!((sim.state(&until), sim.answers.len()), (WatchState::Active, 0));
        sim.pass("1s");
        assert_eq!(sim.state(&until), WatchState::Ended);
        assert_eq!(sim.answers[&waiter].as_ref().unwrap_err().code, Code::Timeout);
    }
}

#[test]
fn a_timeout_also_moves_with_a_clock_that_jumps_during_the_baseline() {
    for jumped in [START + period("1h"), START - period("1h")] {
        let mut sim = Sim::new();
        let create = Create { private: true, ..request_for("10m") };
        let draft = sim.step(|registry, _, caller| registry.admit(caller.clone(), create)).unwrap();
        sim.set_clock(jumped);
        let baseline = sim.reading().unwrap();
        let until =
            sim.transact(|it, client, _| it.create(client, draft, baseline)).unwrap().view.id;
        sim.pass("9m 59s");
        assert_eq!(sim.state(&until), WatchState::Active);
        sim.pass("1s");
        assert_eq!(sim.state(&until), WatchState::Ended);
    }
}

#[test]
fn a_watch_that_cannot_see_says_so_once_and_carries_on() {
    let mut sim = Sim::new();
    let id = sim.create(request());
    sim.source = Fake::Fails;
    sim.pass("5m");
    assert_eq!((sim.state(&id), sim.inbox()), (WatchState::Failing, vec![]));
    sim.pass("1h");
    assert_eq!(sim.inbox_types(), [EventType::WatchBlind]);

    sim.source = Fake::Exits(0);
    sim.pass("1m");
    let waiter = sim.wait(&[&id], false);
    let wake_up = sim.collect(waiter);
    assert_eq!((wake_up.events.len(), wake_up.outcome), (2, Some(Outcome::Succeeded)));
}
