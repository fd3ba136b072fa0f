//! What every other layer is written in: ids, time, errors, outcomes, quoting, environments, patterns
//! and settings.

pub mod command_line;
pub mod digest;
pub mod environment;
pub mod error;
pub mod host;
pub mod id;
pub mod loopback;
pub mod outcome;
pub mod pattern;
pub mod prefix;
pub mod process;
pub mod quote;
pub mod settings;
pub mod text;
pub mod time;

/// For leaving a field out of what is saved and sent, while it says nothing.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
