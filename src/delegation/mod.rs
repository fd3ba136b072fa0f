//! Runs and fan-outs on OpenCode: the decisions behind the `oc` requests.
//!
//! Each run or fan-out is a watch like any other. These functions create, find and end those
//! watches through the registry's interface, and keep no state of their own.

pub mod control;
pub mod fan;
pub mod query;
pub mod run;
pub mod wait;
