//! Everything that thatch does: the socket, the journal, looking at sources and waking sessions.
//!
//! The broker is one thread around one registry. It decides nothing itself.

mod blocking;
mod changes;
mod connection;
mod create;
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
mod namespace;
mod oc;
mod opencode;
mod pane;
mod panics;
mod process;
mod resolver;
mod route;
mod serve;
mod standby;
mod worktree;

use self::blocking::{off_thread, on_disk};
pub use self::detach::Startup;
pub use self::home::Home;
pub use self::hub::now;
pub use self::job::{JobFiles, Keeper, keep_job, keep_log};
pub use self::listener::is_same_user;
pub use self::lock::Holder;
pub use self::namespace::{anchor_of, own_namespaces, shares_namespaces_with};
pub use self::process::census::ancestors;
pub use self::process::other::identify;
pub use self::process::{find as find_program, umask};
pub use self::serve::{Options, serve};
pub use self::standby::{Standby, stand_by};
pub use self::worktree::project_of;
