//! Everything that thatch does: the socket, the journal, looking at sources and waking sessions.
//!
//! The broker is one thread around one registry. Its modules are layers, which
//! `docs/architecture.md` shows.

mod daemon;
mod fetch;
mod github;
mod hub;
mod job;
mod journal;
mod opencode;
mod requests;
mod route;
mod system;

pub use self::daemon::serve::{Options, serve};
pub use self::daemon::standby::{Standby, stand_by};
pub use self::job::{JobFiles, Keeper, keep_job, keep_log};
pub use self::route::codex_workspace;
use self::system::blocking::{run_blocking, run_on_path};
pub use self::system::clock::now;
pub use self::system::detach::Startup;
pub use self::system::home::Home;
pub use self::system::listener::{is_same_user, peer_pid};
pub use self::system::lock::Holder;
pub use self::system::namespace::{anchor_of, own_namespaces, shares_namespaces_with};
pub use self::system::process::list::{ancestors, lineage, listeners_on};
pub use self::system::process::other::identify;
pub use self::system::process::{find as find_program, umask};
pub use self::system::worktree::{checkout_of, project_of};
