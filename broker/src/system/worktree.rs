//! Finding the git worktree around a directory, and where to run once it is deleted, as agents do
//! while a watch still runs in it.
//!
//! Git's own two pointer files are read, which spares every `watch create` a process.

use std::fs;
use std::path::{Path, PathBuf};

use thatch_core::base::environment::OsText;
use thatch_core::source::command::Worktree;

/// Returns the linked worktree that `dir` is in, if any.
pub fn around(dir: &Path) -> Option<Worktree> {
    let root = checkout_of(dir)?;
    let pointer = fs::read_to_string(root.join(".git")).ok()?;
    let own = root.join(pointer.strip_prefix("gitdir:")?.trim());
    let common =
        own.join(fs::read_to_string(own.join("commondir")).ok()?.trim()).canonicalize().ok()?;
    let main_checkout = common.parent().filter(|_| common.ends_with(".git"))?;
    Some(Worktree { root: root.into(), main_checkout: main_checkout.into() })
}

/// Returns the directory to run in if `dir` was deleted with its worktree: the same place in the
/// main checkout, or else that checkout's root.
pub fn fallback_dir(worktree: &Worktree, dir: &Path) -> Option<PathBuf> {
    let root = worktree.root.as_path();
    let main_checkout = worktree.main_checkout.as_path();
    if dir.exists() || root.join(".git").exists() {
        return None;
    }
    let same_place = dir.strip_prefix(root).ok().map(|inner| main_checkout.join(inner));
    Some(same_place.filter(|place| place.is_dir()).unwrap_or_else(|| main_checkout.to_owned()))
}

/// Returns the main checkout of the repository that `dir` is in, which is the same for all its
/// worktrees.
pub fn project_of(dir: &Path) -> Option<OsText> {
    around(dir).map(|worktree| worktree.main_checkout).or_else(|| Some(checkout_of(dir)?.into()))
}

/// Returns the root of the checkout that `dir` is in, whether main or linked.
pub fn checkout_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|ancestor| ancestor.join(".git").exists())
}
