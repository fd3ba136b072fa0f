//! End-to-end tests: the real binary, each test in a sealed world with a broker of its own.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod agents;
mod bad_input;
mod broker_life;
mod doctor;
mod github;
mod harness;
mod help;
mod hints;
mod layers;
mod local;
mod manual;
mod opencode;
mod promises;
mod protocol;
mod restarts;
mod sessions;
mod snapshots;
mod terminal;
mod watches;
