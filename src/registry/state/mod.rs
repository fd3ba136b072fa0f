//! The parts of the registry. None of them sees the registry: each is lent what else it needs.
//!
//! `store` has what the journal saves, and the others have what is lost with the broker.

pub mod budgets;
mod environments;
pub mod gate;
mod held;
pub mod inbox;
pub mod poller;
pub mod recipient;
pub mod saved;
pub mod store;
pub mod timers;
pub mod waiters;
pub mod watch;
