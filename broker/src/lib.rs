//! Everything that thatch does: the socket, the journal, looking at sources and waking sessions.
//!
//! The broker is one thread around one registry. It decides nothing itself.

mod blocking;
mod changes;
mod connection;
mod detach;
mod dispatch;
mod examine;
mod fetch;
mod git;
mod github;
mod home;
mod http;
mod hub;
mod job;
mod journal;
mod landmark;
mod listener;
mod lock;
mod log;
mod oc;
mod opencode;
mod pane;
mod panics;
mod process;
mod resolver;
mod route;
mod serve;
mod worktree;

use self::blocking::{off_thread, on_disk};
pub use self::detach::Startup;
pub use self::home::Home;
pub use self::hub::now;
pub use self::job::keep;
pub use self::listener::is_same_user;
pub use self::process::census::ancestors;
pub use self::process::other::identify;
pub use self::process::{find as find_program, umask};
pub use self::serve::{Options, serve};
pub use self::worktree::project_of;
