//! thatch beside its peers. Run it with `scripts/bench`; `docs/performance.md` has the method.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

mod broker;
mod commands;
mod fanout;
mod footprint;
mod github;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/harness/mod.rs"]
mod harness;
mod local;
mod opencode;
mod pueue;
mod restart;
mod review;
mod scale;
mod timing;
mod wake;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, measure) in [
        ("broker", broker::measure as fn()),
        ("commands", commands::measure),
        ("local", local::measure),
        ("memory", local::measure_memory),
        ("restart", restart::measure),
        ("scale", scale::measure),
        ("opencode", opencode::measure),
        ("fanout", fanout::measure),
        ("wake", wake::measure),
        ("review", review::measure),
        ("github", github::measure),
    ] {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            measure();
        }
    }
}
