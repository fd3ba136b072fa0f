//! Running a random test on many seeds.

use std::panic::{self, RefUnwindSafe};
use std::thread;

/// The one that `THATCH_TEST_SEED` asks for.
pub fn only_seed() -> Option<u64> {
    std::env::var("THATCH_TEST_SEED").ok().map(|seed| seed.parse().unwrap())
}

/// `THATCH_TEST_ROUNDS` is a count in place of `usual`.
pub fn for_each_seed(usual: u64, test: impl Fn(u64) + Sync + RefUnwindSafe) {
    let rounds = std::env::var("THATCH_TEST_ROUNDS").map_or(usual, |it| it.parse().unwrap());
    let seeds = only_seed().map_or(0..rounds, |seed| seed..seed + 1);
    let cores = thread::available_parallelism().unwrap().get();
    thread::scope(|scope| {
        for core in 0..cores {
            let (share, test) = (seeds.clone().skip(core).step_by(cores), &test);
            scope.spawn(move || {
                for seed in share {
                    let passed = panic::catch_unwind(|| test(seed)).is_ok();
                    assert!(passed, "to see it again: THATCH_TEST_SEED={seed}");
                }
            });
        }
    });
}
