//! A run's watch and the client that sends it: during the post, and when the client goes.

use super::*;
use crate::base::outcome::Outcome;
use crate::opencode::rows::{idle, user};
use crate::source::run::Activity;

#[test]
fn a_refused_send_leaves_the_earlier_watch_alone() {
    let mut sim = Sim::new();
    let (first, _) = sim.send(false);
    sim.pass("1s");
    let refused = sim.arm(false);
    sim.step(|registry, _, _| refused.refused(registry));
    assert_eq!(sim.journal.watches.keys().collect::<Vec<_>>(), [&first]);
    assert_eq!(sim.state(&first), WatchState::Active);
}

#[test]
fn a_send_that_is_refused_after_its_watch_expired_leaves_no_wake_up() {
    let mut sim = Sim::new();
    let refused = sim.arm(false);
    sim.pass("31m");
    sim.step(|registry, _, _| refused.refused(registry));
    assert_eq!(sim.inbox(), []);
}

#[test]
fn a_settle_during_the_post_is_looked_at_straight_after_it() {
    let mut sim = Sim::new();
    let armed = sim.arm(false);
    let (watch, prompt) = (armed.watch().clone(), armed.prompt.clone());
    assert_eq!(sim.journal.watches.len(), 1);
    sim.shows(Activity::Quiet, vec![user(prompt.as_str()), idle("failed")], &[]);
    sim.step(|registry, _, _| registry.fetch_now(&watch));
    assert_eq!(sim.fetches, []);
    sim.step(|registry, _, _| armed.posted(registry)).unwrap();
    sim.pass("0s");
    assert_eq!(sim.report().outcome, Outcome::Failed);
}

#[test]
fn a_private_run_is_stopped_when_its_client_goes_or_does_not_come_back() {
    let is_stop = |effect: &Effect| matches!(effect, Effect::StopWork(_));
    let mut sim = Sim::new();
    sim.send(true);
    sim.disconnect(sim.client);
    assert!(sim.saw(is_stop));

    let mut sim = Sim::new();
    sim.send(true);
    sim.restart("1s");
    sim.pass("29s");
    assert!(!sim.saw(is_stop));
    sim.pass("1s");
    assert!(sim.saw(is_stop));
}

#[test]
fn an_abandoned_run_is_interrupted_until_it_has_ended_and_then_leaves_nothing() {
    let mut sim = Sim::new();
    let stops =
        |sim: &Sim| sim.effects.iter().filter(|it| matches!(it, Effect::StopWork(_))).count();
    let (watch, prompt) = sim.send(true);
    sim.disconnect(sim.client);
    sim.restart("1s");
    sim.pass("1m");
    assert_eq!(stops(&sim), 3);

    sim.shows(Activity::Quiet, vec![prompt, idle("interrupted")], &[]);
    sim.step(|registry, _, _| registry.fetch_now(&watch));
    sim.pass("0s");
    assert_eq!((stops(&sim), sim.journal.watches.len(), sim.journal.events.len()), (3, 0, 0));
}

#[test]
fn a_run_that_was_handed_over_outlives_its_client() {
    let mut sim = Sim::new();
    let (watch, _) = sim.send(true);
    let private = SessionId::private(&watch, true);
    sim.transact(|registry, _, caller| {
        registry.hand_over(&private, &watch, caller.session.clone())
    })
    .unwrap();
    sim.disconnect(sim.client);
    assert_eq!(sim.registry.show(&sim.session(), &watch).unwrap().view.state, WatchState::Active);
}

#[test]
fn a_clock_that_is_set_back_during_the_post_does_not_cost_the_last_look() {
    let mut sim = Sim::new();
    let armed = sim.arm(false);
    let (watch, prompt) = (armed.watch().clone(), armed.prompt.clone());
    let running = sim.reading().unwrap();
    sim.source = Fake::Hangs;
    sim.pass("30m");
    sim.set_clock(sim.now - period("1s"));
    sim.step(|registry, _, _| armed.posted(registry)).unwrap();
    sim.pass("4s");
    sim.shows(Activity::Quiet, vec![user(prompt.as_str()), idle("succeeded")], &[]);
    sim.step(|registry, _, _| registry.fetched(&watch, running));
    sim.pass("10s");
    assert_eq!(sim.report().outcome, Outcome::Succeeded);
}
