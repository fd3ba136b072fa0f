//! Judges a commit's CI. The steps follow `docs/github.md`:
//!
//! 1. [`counting`] decides which workflow runs are about the commit.
//! 2. `jobs` turns each of those runs into results, and `cancelled` and `standing` drop the results
//!    that another run overrules.
//! 3. [`tally`] adds other apps' results, and finds which [`wanted`] ones are missing.
//! 4. [`usual`] works out from the earlier commits which results are still to be expected.
//! 5. [`verdict`] decides the verdict, and [`tracker`] keeps the state from one fetch to the next.
//!
//! | Word | Meaning |
//! |---|---|
//! | result | A job of a workflow run, another app's check run, or a legacy commit status |
//! | live | Not finished: queued, waiting or running |
//! | rollup | GraphQL's `statusCheckRollup`, which lists a commit's checks but omits some runs |
//! | list of runs | The REST API's list of a commit's workflow runs, which can lag behind |
//! | chained run | A run for the `workflow_run` event, which the end of another run starts |
//! | calling job | The job of GitHub Actions from which thatch was called, if any |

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
