//! Everything that thatch decides.
//!
//! This crate does no I/O and reads no clock. The [`registry::Registry`] is told the time and
//! what happened, and answers with changes to save and effects to carry out.

pub mod agent;
pub mod command_line;
pub mod digest;
pub mod environment;
pub mod event;
#[cfg(test)]
mod fuzz;
pub mod github;
pub mod id;
pub mod loopback;
pub mod namespace;
pub mod opencode;
pub mod pattern;
pub mod prefix;
pub mod process;
pub mod protocol;
#[cfg(test)]
mod random_test;
pub mod registry;
pub mod report;
pub mod route;
pub mod settings;
pub mod source;
pub mod time;

pub use protocol::error::{Code, Error, Result};

/// For leaving a field out of what is saved and sent, while it says nothing.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
