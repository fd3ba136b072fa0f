//! The life of a broker, and of the standby that starts another.

pub mod serve;
pub mod standby;
