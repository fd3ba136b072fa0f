//! Everything that thatch does: the socket, the journal, looking at sources and waking sessions.
//!
//! The broker is one thread around one registry. It decides nothing itself.

mod census;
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
mod route;
mod serve;
mod worktree;

pub use self::census::ancestors;
pub use self::detach::Startup;
pub use self::home::Home;
pub use self::hub::now;
pub use self::listener::is_same_user;
pub use self::process::umask;
pub use self::serve::{Options, serve};
pub use self::worktree::project_of;
