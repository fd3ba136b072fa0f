//! The `time` source, under clocks that stop and jump.

use super::*;
use crate::source::time;

fn timer(at: Time) -> Create {
    Create::of(time::Spec { at, ok_if_past: false, utc_offset: 0 }.into())
}

#[test]
fn it_fires_to_the_millisecond_whatever_the_settings_and_after_a_reboot() {
    let mut sim = Sim::new();
    sim.set_all(&[("THATCH_WATCH_TTL_MINUTES", "1"), ("THATCH_WATCH_POLL_SECONDS", "1d")]);
    let at = START + period("9h1ms");
    let id = sim.create(timer(at));
    assert_eq!(sim.registry.detail(&id).unwrap().view.deadline, None);
    sim.pass("1h");
    sim.reboot("7h");
    assert_eq!(sim.state(&id), WatchState::Active);
    sim.pass("2h");
    assert_eq!((sim.inbox_types(), sim.inbox()[0].at), (vec![EventType::TimeReached], at));
}

#[test]
fn it_is_not_early_when_the_clock_is_set_back_and_says_when_it_is_late() {
    let mut sim = Sim::new();
    sim.create(timer(START + period("1m")));
    sim.set_clock(START - period("1h"));
    sim.pass("1h");
    assert_eq!(sim.inbox(), []);
    sim.sleep("3h1m");
    assert!(sim.inbox()[0].summary.ends_with("3h late"));
}

#[test]
fn an_explicit_ttl_still_holds() {
    let mut sim = Sim::new();
    sim.create(Create { ttl: Some(period("1m")), ..timer(START + period("1h")) });
    sim.pass("2m");
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired]);
}

#[test]
fn a_past_time_is_refused_unless_an_earlier_broker_accepted_it() {
    let mut sim = Sim::new();
    assert!(sim.try_create(timer(START - period("1s"))).unwrap_err().message.contains("past"));
    let until = Create { private: true, ..timer(START + period("1s")) };
    let checkpoint = sim.try_create(until.clone()).unwrap().checkpoint;
    sim.restart("5s");
    let again = sim.try_create(Create { checkpoint, created: Some(START), ..until }).unwrap();
    assert_eq!(again.view.state, WatchState::Ended);
}
