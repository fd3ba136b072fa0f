//! Random histories of the registry, each checked against the promises.
//!
//! `world` plays the broker, `actions` chooses what everyone else does, and `ledger` keeps what was
//! promised and what really happened. A history is its seed, so a failure names the one to run
//! again.

mod actions;
mod callers;
mod checks;
mod ending;
mod hosts;
mod jobs;
mod ledger;
mod runs;
mod threads;
mod waiters;
mod watches;
mod world;

use self::world::World;
use crate::tests::random::for_each_seed;

const ACTIONS: usize = 150;

#[test]
fn no_history_breaks_a_promise() {
    for_each_seed(300, |seed| {
        let mut world = World::new(seed);
        (0..ACTIONS).for_each(|_| world.act());
        world.settle();
        world.ledger.check_everything_was_told();
        world.check_nothing_is_left();
    });
}
