//! The operating system: the clock, files, locks, processes, the socket, git, tmux and HTTP
//! clients.

pub mod activity;
pub mod blocking;
pub mod boot;
pub mod changes;
pub mod clock;
pub mod detach;
pub mod file_identity;
pub mod git;
pub mod home;
pub mod http;
pub mod listener;
pub mod lock;
pub mod log;
pub mod namespace;
pub mod pane;
pub mod panics;
pub mod process;
pub mod resolver;
pub mod worktree;
