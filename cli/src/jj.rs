//! Asking jj about the caller's workspace. It is run only in one, and changes nothing there.

use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::github::checkout::Position;
use thatch_core::github::jj::{self, REVISIONS, TEMPLATE};
use thatch_core::github::names::Sha;

use crate::programs;

/// Without these flags jj would snapshot the working copy, and merge concurrent operations.
const READ_ONLY: [&str; 2] = ["--ignore-working-copy", "--at-operation=@"];
/// An agent may have written the workspace's configuration, where an alias can make any template
/// check a signature, with a program that it names.
const NO_PROGRAMS: [&str; 3] = [
    "--config=signing.backends.gpg.program=/dev/null",
    "--config=signing.backends.gpgsm.program=/dev/null",
    "--config=signing.backends.ssh.program=/dev/null",
];

/// The jj workspace that the current directory is in.
pub struct Workspace {
    /// Whether git sees it as a checkout too.
    is_colocated: bool,
}

impl Workspace {
    /// Finds the workspace around the current directory, unless a plain git checkout is nearer.
    pub fn find() -> Option<Self> {
        for dir in std::env::current_dir().ok()?.ancestors() {
            let has_git = dir.join(".git").exists();
            if dir.join(".jj").is_dir() {
                return Some(Self { is_colocated: has_git });
            }
            if has_git {
                break;
            }
        }
        None
    }

    /// Returns the commit and branch that stand for git's HEAD. `of_git` is what git says here. It
    /// is ignored without colocation, since it is then about some outer checkout.
    pub fn position(&self, of_git: Position) -> Result<Position> {
        let of_git = if self.is_colocated { of_git } else { Position::default() };
        jj::position(&log(REVISIONS, TEMPLATE)?, of_git)
    }

    pub fn resolve(&self, revision: &str) -> Option<Sha> {
        log(revision, "commit_id").ok()?.trim().parse().ok()
    }

    /// Returns where the git repository is, if git cannot find it alone.
    pub fn hidden_git_dir(&self) -> Option<String> {
        if self.is_colocated {
            return None;
        }
        Some(output(&["git", "root"]).ok()?.trim_end_matches('\n').to_owned())
    }
}

fn log(revisions: &str, template: &str) -> Result<String> {
    output(&["log", "--no-graph", "-r", revisions, "-T", template])
}

fn output(arguments: &[&str]) -> Result<String> {
    let mut command = programs::command("jj");
    command.args(arguments).args(READ_ONLY).args(NO_PROGRAMS).args(["--color=never", "--no-pager"]);
    let output = command.output();
    let output = output.map_err(|cause| jj::unknown(&format!("jj cannot be run: {cause}")))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(jj::unknown(&format!("jj failed: {}", quote::capped_name(stderr.trim(), 200))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
