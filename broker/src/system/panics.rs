//! Limiting what a panic takes down. Left to itself, tokio would let a task die in silence, and the
//! broker would run on without it.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use thatch_core::{Code, Error, Result};

/// Turns a panic in `work` into an error, so that it fails one fetch, push or request and nothing
/// else.
pub async fn contain<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(bug()))
}

/// Runs a step, and aborts the broker if it panics half-way. The journal has the last whole step.
pub fn or_abort<T>(step: impl FnOnce() -> T) -> T {
    std::panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| std::process::abort())
}

/// Returns the error that a user sees after a panic.
pub fn bug() -> Error {
    Error::new(Code::Other, "thatch has a bug here").hint("thatch broker logs says where")
}
