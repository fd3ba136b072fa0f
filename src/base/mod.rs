//! The types that every other layer uses: ids, time, errors, outcomes, quoting, environments,
//! patterns and settings.

pub mod command_line;
pub mod digest;
pub mod encoding;
pub mod environment;
pub mod error;
pub mod header;
pub mod host;
pub mod id;
pub mod loopback;
pub mod outcome;
pub mod pattern;
pub mod prefix;
pub mod process;
pub mod quote;
pub mod scanner;
pub mod settings;
pub mod text;
pub mod time;

/// Returns whether `value` is its type's default. It is meant for serde's `skip_serializing_if`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
