//! What the `pr`, `branch` and `ci` sources share: turning what GitHub shows into events.

pub mod ci_report;
pub mod feed;
pub mod selection;
pub mod workflows;
