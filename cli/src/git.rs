//! Reading the caller's checkout and gh's settings, for what a GitHub source's arguments leave out.
//! Any of it may be missing, and so may git.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use thatch_core::Result;
use thatch_core::base::environment::Environment;
use thatch_core::base::time::Time;
use thatch_core::github::checkout::{Checkout, Hosts, Position, split_ssh_address};
use thatch_core::github::names::Sha;
use thatch_core::github::repo::{Host, Repo};

use crate::jj::Workspace;
use crate::programs;

static JJ: LazyLock<Option<Workspace>> = LazyLock::new(Workspace::find);

/// Reads the GitHub hosts that the caller knows, from its environment and gh's `hosts.yml`.
pub fn hosts(env: &Environment) -> Result<Hosts> {
    let below = |name, path| env.get(name).map(|dir| PathBuf::from(dir).join(path));
    let dir = below("GH_CONFIG_DIR", "")
        .or(below("XDG_CONFIG_HOME", "gh"))
        .or(below("HOME", ".config/gh"));
    let logins = dir.and_then(|dir| std::fs::read(dir.join("hosts.yml")).ok()).unwrap_or_default();
    Hosts::of(env, &String::from_utf8_lossy(&logins))
}

/// Reads the current checkout's remotes on GitHub, its configuration and its branch.
pub fn checkout(hosts: &Hosts) -> Checkout {
    // Unlike the configuration, this list has `insteadOf` applied.
    let listing = git(&["remote", "--verbose"]).unwrap_or_default();
    let mut remotes = BTreeMap::new();
    for (name, rest) in listing.lines().filter_map(|line| line.split_once('\t')) {
        let address = rest.split(' ').next().filter(|address| address.contains(':'));
        if !remotes.contains_key(name)
            && let Some(repo) = address.and_then(|address| on_github(address, hosts))
        {
            remotes.insert(name.to_owned(), repo);
        }
    }
    let config = git(&["config", "--list", "--null"]).unwrap_or_default();
    let config = config.split('\0').filter_map(|entry| entry.split_once('\n'));
    Checkout {
        remotes,
        config: config.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
        branch: git(&["branch", "--show-current"]).and_then(|name| name.parse().ok()),
    }
}

/// Returns the commit and branch of git's HEAD or, in a jj workspace, of what stands for it.
pub fn position(checkout: &Checkout) -> Result<Position> {
    let of_git = Position { commit: resolve("HEAD"), branch: checkout.branch.clone() };
    match &*JJ {
        Some(workspace) => workspace.position(of_git),
        None => Ok(of_git),
    }
}

/// Resolves `revision` to a commit with git. In a jj workspace, jj resolves `@` and `@-`.
pub fn resolve(revision: &str) -> Option<Sha> {
    if let Some(workspace) = JJ.as_ref().filter(|_| revision.trim_end_matches('-') == "@") {
        return workspace.resolve(revision);
    }
    let commit = format!("{revision}^{{commit}}");
    git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?.parse().ok()
}

/// Whether a branch of one of the checkout's remotes on GitHub has the commit.
pub fn is_on_a_remote(commit: &Sha, checkout: &Checkout) -> bool {
    let remotes: Vec<_> = checkout.remotes.keys().map(|name| format!("--remotes={name}")).collect();
    let mut arguments = vec!["rev-list", "--max-count=1", commit.as_str(), "--not"];
    arguments.extend(remotes.iter().map(String::as_str));
    git(&arguments).is_none_or(|unpushed| unpushed.is_empty())
}

/// Returns when anything was last pushed from this checkout, as its reflogs tell.
pub fn last_push() -> Option<Time> {
    let reflogs = ["log", "--walk-reflogs", "--remotes", "--grep-reflog=^update by push"];
    let entry =
        git(
            &[&reflogs[..], &["-1", "--no-show-signature", "--date=unix", "--format=%gd"]].concat()
        )?;
    let seconds: u64 = entry.trim().strip_suffix('}')?.rsplit_once("@{")?.1.parse().ok()?;
    Some(Time::from_unix_millis(seconds.checked_mul(1000)?))
}

fn on_github(address: &str, hosts: &Hosts) -> Option<Repo> {
    let is_known = |repo: &Repo| hosts.knows(&repo.host);
    let as_written = Repo::parse(address, &hosts.default).ok().filter(is_known);
    as_written.or_else(|| behind_ssh_alias(address).filter(is_known))
}

fn behind_ssh_alias(address: &str) -> Option<Repo> {
    let (alias, path) = split_ssh_address(address)?;
    // This prints ssh's settings, and connects to nothing.
    let settings = output(programs::command("ssh").args(["-G", alias]))?;
    let host = Host::parse(settings.lines().find_map(|line| line.strip_prefix("hostname "))?)?;
    Repo::parse(&format!("https://{host}/{path}"), &host).ok()
}

fn git(arguments: &[&str]) -> Option<String> {
    static HIDDEN_DIR: LazyLock<Option<String>> = LazyLock::new(|| JJ.as_ref()?.hidden_git_dir());
    let mut git = programs::command("git");
    // An agent may have written the repository's configuration, which names programs to run: a
    // monitor when the index is read, and a transport when an object is missing.
    git.args(["-c", "core.fsmonitor="]).env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    if let Some(dir) = &*HIDDEN_DIR {
        git.args(["--git-dir", dir]);
    }
    output(git.args(arguments))
}

fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
