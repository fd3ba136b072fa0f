//! How often watches are polled when there are many.

use super::*;
use crate::base::outcome::Outcome;
use crate::source::port;

impl Sim {
    fn with_closed_ports(count: usize) -> (Self, Vec<WatchId>) {
        let mut sim = Self::new();
        sim.set("THATCH_WATCH_MAX_PER_SESSION", "1000");
        sim.source = Fake::Closed;
        let ids = (0..count).map(|_| sim.create(port("3000"))).collect();
        (sim, ids)
    }

    fn fetches_in(&mut self, time: &str) -> usize {
        self.fetches.clear();
        self.pass(time);
        self.fetches.len()
    }

    fn first_pause(&mut self, create: Create) -> Period {
        self.try_create(create).unwrap().next_poll.unwrap().since(self.now)
    }
}

fn port(address: &str) -> Create {
    Create::of(port::Spec { address: address.parse().unwrap(), gone: false }.into())
}

#[test]
fn a_few_ports_are_probed_as_often_as_one() {
    for count in [1, 6] {
        assert_eq!(Sim::with_closed_ports(count).0.fetches_in("1s"), count * 40);
    }
}

#[test]
fn many_ports_share_the_budget_and_leave_it_to_the_last() {
    let (mut sim, ids) = Sim::with_closed_ports(500);
    sim.pass("2s");
    assert!((2350..=2550).contains(&sim.fetches_in("10s")), "{}", sim.fetches.len());
    for id in &ids[1..] {
        sim.step(|registry, _, _| registry.end_early(id, "cancelled", Outcome::Unknown));
    }
    sim.pass("2s");
    assert_eq!(sim.fetches_in("1s"), 40);
}

#[test]
fn ports_that_start_together_are_spread_out() {
    let (mut sim, _) = Sim::with_closed_ports(500);
    sim.restart("0s");
    sim.fetches_in("5s");
    let largest = sim.fetches.chunk_by(|one, next| one == next).map(<[_]>::len).max();
    assert!(largest < Some(100), "{largest:?}");
}

#[test]
fn a_crowd_slows_neither_a_fixed_interval_nor_one_that_is_slow_already() {
    let (mut sim, _) = Sim::with_closed_ports(200);
    assert_eq!(sim.first_pause(Create { poll: Some(period("30ms")), ..port("1") }), period("30ms"));
    assert_eq!(sim.first_pause(port("db:5432")), period("1s"));
}

#[test]
fn slow_probes_leave_their_share_to_a_quick_one() {
    let (mut sim, _) = Sim::with_closed_ports(0);
    (0..200).for_each(|_| drop(sim.create(port("db:5432"))));
    assert_eq!(sim.first_pause(port("3000")), period("25ms"));
}

#[test]
fn a_command_is_paced_by_how_long_it_ran_and_not_by_how_long_it_queued() {
    for (took, pause) in [("5ms", "1s"), ("300ms", "3s")] {
        let mut sim = Sim::new();
        let id = sim.create(request());
        sim.source = Fake::Hangs;
        sim.pass("5s");
        let attempt = Attempt { exit: Some(1), took: period(took), ..Attempt::default() };
        sim.step(|registry, _, _| registry.fetched(&id, Ok(Reading::Command(attempt))));
        assert_eq!(sim.registry.detail(&id).unwrap().next_poll, Some(sim.now + period(pause)));
    }
}
