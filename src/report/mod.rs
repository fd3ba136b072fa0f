//! The texts that people and agents read. Outside text enters them only through `base::quote`.

pub mod changes;
pub mod ci;
pub mod fan;
pub mod group;
pub mod notification;
pub mod run;
pub mod status;
pub mod transcript;
pub mod wake_up;
