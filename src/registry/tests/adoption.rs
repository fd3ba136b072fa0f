//! One conversation takes over from another, at each stage of a delivery.

use super::gate::{IDLE, agent};
use super::*;
use crate::agent::route::gone;
use crate::protocol::reply::Adopted;

impl Sim {
    /// The conversation `new` begins, and adopts `from`.
    pub(super) fn adopt_as(&mut self, new: &str, from: &SessionId) -> Result<Adopted> {
        self.become_agent(new);
        self.transact(|registry, _, caller| registry.adopt(caller, from))
    }
}

/// An agent whose wake-up is being pushed, its session, and that wake-up.
fn in_mid_push() -> (Sim, SessionId, WakeUp) {
    let mut sim = agent();
    sim.fire("deploy");
    let (pushed, old) = (sim.host("1s", IDLE).remove(0), sim.session());
    (sim, old, pushed)
}

#[test]
fn a_push_that_arrives_is_not_repeated_even_after_two_adoptions() {
    let (mut sim, old, _) = in_mid_push();
    sim.sleep("25h");
    sim.adopt_as("b", &old).unwrap();
    sim.adopt_as("c", &sim.session()).unwrap();
    assert_eq!(sim.host("1m", IDLE), []);
    sim.step(|registry, _, _| registry.pushed(&old, Ok(())));
    assert_eq!((sim.host("1m", IDLE), sim.inbox()), (vec![], vec![]));
}

#[test]
fn a_push_that_fails_goes_to_the_adopter_under_another_id() {
    let (mut sim, old, first) = in_mid_push();
    sim.adopt_as("b", &old).unwrap();
    sim.host("1s", IDLE);
    sim.step(|registry, _, _| registry.pushed(&old, Err(gone("closed"))));
    let [second] = &sim.host("1m", IDLE)[..] else { panic!("not one push") };
    assert_eq!((&second.session, second.events[0].id), (&sim.session(), first.events[0].id));
    assert_ne!(second.id, first.id);
}

#[test]
fn a_push_that_a_crash_cut_short_goes_to_the_adopter() {
    let (mut sim, old, _) = in_mid_push();
    sim.adopt_as("b", &old).unwrap();
    sim.restart("1s");
    let [pushed] = &sim.host("1m", IDLE)[..] else { panic!("not one push") };
    assert_eq!(pushed.session, sim.session());
}

#[test]
fn what_a_waiter_holds_goes_to_the_adopter_only_if_it_is_not_acknowledged() {
    for is_acknowledged in [true, false] {
        let mut sim = agent();
        let (watch, old) = (sim.fire("deploy"), sim.session());
        let waiter = sim.wait(&[&watch], false);
        sim.adopt_as("b", &old).unwrap();
        assert_eq!(sim.host("1m", IDLE), []);
        if is_acknowledged {
            sim.collect(waiter);
        } else {
            sim.disconnect(waiter);
        }
        assert_eq!(sim.host("1m", IDLE).len(), usize::from(!is_acknowledged));
    }
}

#[test]
fn an_adoption_that_cannot_be_saved_moves_nothing() {
    let mut sim = agent();
    sim.fire("deploy");
    sim.create(request());
    let old = sim.session();
    let before = sim.registry.overview(Some(&old));
    sim.journal.is_full = true;
    assert_eq!(sim.adopt_as("b", &old).unwrap_err().code, Code::Journal);
    assert_eq!(sim.registry.overview(Some(&old)), before);
    assert!(sim.registry.overview(Some(&sim.session())).is_empty());
}

#[test]
fn a_watch_that_is_being_stopped_cannot_move_until_that_is_over() {
    let mut sim = agent();
    let (watch, old) = (sim.create(request()), sim.session());
    sim.step(|registry, _, _| registry.suspend_polling(&watch));
    assert_eq!(sim.adopt_as("b", &old).unwrap_err().code, Code::Refused);
    sim.step(|registry, _, _| registry.resume_polling(&watch));
    assert_eq!(sim.adopt_as("b", &old).unwrap().watches[0].id, watch);
}

#[test]
fn quiet_events_alone_are_neither_held_nor_left_behind() {
    let mut sim = agent();
    sim.add_event(true);
    assert!(sim.registry.overview(None).is_empty());
    sim.become_agent("b");
    assert!(sim.registry.unattended(&sim.caller).is_empty());
    sim.add_event(false);
    sim.become_agent("c");
    assert_eq!(sim.registry.unattended(&sim.caller).len(), 1);
}

#[test]
fn a_host_that_is_opened_again_gets_time_to_start_its_relay() {
    for has_extension in [true, false] {
        let mut sim = agent();
        let relay = sim.registry.connect();
        sim.step(|registry, _, caller| registry.relay(relay, caller, None));
        sim.disconnect(relay);
        sim.fire("deploy");
        sim.host("1s", Err(gone("closed")));
        assert_eq!(sim.host("10s", IDLE), []);
        if has_extension {
            sim.step(|registry, client, caller| registry.relay(client, caller, None));
            sim.pass("1s");
            assert!(sim.saw(|effect| matches!(effect, Effect::Relay(..))));
        } else {
            assert_eq!(sim.host("10s", IDLE).len(), 1);
        }
    }
}

#[test]
fn a_host_never_lets_an_adoption_out_of_its_sandbox_unasked() {
    assert!(!crate::agent::allowed::covers(&["session", "adopt", "pi:p1"].map(str::to_owned)));
}
