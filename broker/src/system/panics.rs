//! What a bug may take down. tokio would let a task die in silence, and the broker limp on.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use thatch_core::{Code, Error, Result};

/// A panic in one look, push or request fails that, and nothing else.
pub async fn contain<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(bug()))
}

/// A panic half-way through a step ends the broker. The journal has the last whole step.
pub fn or_abort<T>(step: impl FnOnce() -> T) -> T {
    std::panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| std::process::abort())
}

pub fn bug() -> Error {
    Error::new(Code::Other, "thatch has a bug here").hint("thatch broker logs says where")
}
