//! OpenCode's data, as far as thatch reads it. Unknown fields and row types are passed over.

pub mod ask;
pub mod brief;
pub mod budget;
pub mod changes;
pub mod cleanup;
pub mod digest;
pub mod history;
pub mod json;
pub mod locator;
pub mod message;
pub mod model;
pub(crate) mod permissions;
pub mod rewind;
#[cfg(test)]
pub(crate) mod rows;
pub mod thread;
pub mod update;
pub mod usage;

pub use self::thread::Thread;
