//! Everything that thatch decides.
//!
//! This crate does no I/O and reads no clock. The [`registry::Registry`] is told the time and
//! what happened, and answers with changes to save and effects to carry out.
//!
//! Its modules are layers, which `docs/architecture.md` shows.

pub mod agent;
pub mod base;
pub mod delegation;
pub mod event;
pub mod github;
pub mod opencode;
pub mod protocol;
pub mod registry;
pub mod report;
pub mod source;
#[cfg(test)]
mod tests;

pub use base::error::{Code, Error, Result};
