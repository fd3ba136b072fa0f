//! Snapshots of what thatch prints, sends and saves, so that any change to it shows in a review.
//!
//! These tests use only the binary, the socket and the journal's rows, and none of thatch's types.

mod errors;
mod journal;
mod receipts;
mod redact;
mod services;
mod sources;
mod tables;
mod wake_ups;
mod wire;

use self::redact::redact;
use crate::harness::{Printed, World};

/// Runs shell commands in turn, and returns each with its stdout, stderr and exit code, redacted.
fn transcript(world: &World, commands: &[&str]) -> String {
    let mut text = String::new();
    for command in commands {
        let finished = world.shell(command);
        text += &format!("$ {command}\n{}", finished.out());
        if !finished.err().is_empty() {
            text += &format!("--- stderr\n{}", finished.err());
        }
        text += &format!("--- exit {}\n\n", finished.get_output().status.code().unwrap());
    }
    redact(world, &text)
}
