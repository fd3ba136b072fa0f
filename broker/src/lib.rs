//! Everything that thatch does: the socket, the journal, and the looking at sources.
//!
//! The broker is one thread around one registry. It decides nothing itself.

mod connection;
mod detach;
mod dispatch;
mod fetch;
mod git;
mod github;
mod home;
mod http;
mod hub;
mod journal;
mod listener;
mod log;
mod oc;
mod opencode;
mod pane;
mod process;
mod serve;

pub use self::detach::Startup;
pub use self::home::Home;
pub use self::hub::now;
pub use self::listener::is_same_user;
pub use self::process::umask;
pub use self::serve::{Options, serve};
