//! Judging a commit's CI. The steps follow `docs/github.md`:
//!
//! 1. `counting` says which runs are about the commit.
//! 2. `jobs` says what each of those runs reports, and `cancelled` and `standing` which of that
//!    another run overrules.
//! 3. [`tally`] adds other apps' results, and finds which [`wanted`] ones are missing.
//! 4. `usual` says what the commit's predecessors lead one to expect.
//! 5. [`verdict`] says what all that amounts to, and [`tracker`] remembers since when.

mod cancelled;
pub mod check;
pub mod commit;
pub mod counting;
pub mod criteria;
mod hidden;
mod jobs;
pub mod probe;
pub mod reading;
pub mod rules;
pub mod run;
mod standing;
pub mod tally;
#[cfg(test)]
pub(crate) mod tests;
pub mod tracker;
pub mod usual;
pub mod verdict;
pub mod wanted;
