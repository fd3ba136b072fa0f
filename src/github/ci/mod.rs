//! Judging a commit's CI: [`tally`] says which results count, [`verdict`] what they amount to,
//! and [`tracker`] remembers since when.

pub mod check;
pub mod feed;
pub mod rules;
pub mod tally;
#[cfg(test)]
pub(crate) mod tests;
pub mod tracker;
pub mod verdict;
