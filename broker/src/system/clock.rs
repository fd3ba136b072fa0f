//! The wall clock, which the core never reads.

use std::time::SystemTime;

use thatch_core::base::time::Time;

pub fn now() -> Time {
    SystemTime::now().into()
}
