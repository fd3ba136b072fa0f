//! Making the worktrees and branches of a fan-out's members.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use thatch_core::base::digest::Digest;
use thatch_core::base::environment::Environment;
use thatch_core::base::id::FanId;
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::model::ModelChoice;
use thatch_core::opencode::thread::Worktree;
use thatch_core::{Code, Error, Result};
use tokio::sync::{Mutex, Semaphore};

use super::{Git, Member, TIMEOUT};
use crate::system::home::Home;
use crate::system::process;

/// Held while git's list of worktrees changes. A `git worktree add` fails if it reads an entry that
/// another is just writing.
pub(super) static WORKTREE_LIST: Mutex<()> = Mutex::const_new(());

/// The repository in which a fan-out was asked for, as it was at that moment.
pub struct Repository {
    git: Git,
    /// The directory in which the fan-out was asked for.
    origin: String,
    common_dir: String,
    head: Sha,
    /// The `post-checkout` hook, if there is one. Its lock lets it run for one worktree at a time.
    hook: Option<Mutex<PathBuf>>,
    /// Limits how many worktrees are filled at once, so that the first members start early.
    checkouts: Semaphore,
    /// Whether the checkout has uncommitted changes or untracked files.
    pub is_dirty: bool,
    /// The highest fan-out id that has a branch here. It may come from a journal that is gone.
    pub last_fan: FanId,
}

impl Repository {
    /// Reads the repository that `dir` is in, if there is one.
    pub async fn around(env: &Environment, dir: &str) -> Result<Option<Self>> {
        let Some(git) = Git::around(env, dir.as_ref()).await? else { return Ok(None) };
        let pattern = format!("refs/heads/{}", Worktree::BRANCH_PREFIX);
        let list_branches = ["for-each-ref", "--format=%(refname:lstrip=3)", &pattern];
        let (status, common_dir, hook, branches) = tokio::try_join!(
            git.status("--ignored=no"),
            git.common_dir(),
            git.git_path("hooks/post-checkout"),
            git.text(&list_branches),
        )?;
        let head = git.id(&["rev-parse", "--verify", "--quiet", "HEAD"]).await.map_err(|_| {
            Error::new(Code::Refused, "the repository has no commit to make worktrees from")
        })?;
        let hook = git.on_disk(|_| Ok(access(&hook, Access::EXEC_OK).is_ok().then_some(hook)));
        let fans = branches
            .lines()
            .filter_map(|branch| branch.split('/').next()?.to_owned().try_into().ok());
        Ok(Some(Self {
            hook: hook.await?.map(Mutex::new),
            checkouts: Semaphore::new(std::thread::available_parallelism().map_or(1, NonZero::get)),
            last_fan: fans.max().unwrap_or_default(),
            is_dirty: !status.is_empty(),
            origin: dir.to_owned(),
            git,
            common_dir,
            head,
        }))
    }

    /// Chooses a directory and a branch for each model, and makes nothing yet.
    pub fn plan(&self, home: &Home, fan: FanId, models: &[ModelChoice]) -> Result<Vec<Worktree>> {
        let name = Path::new(&self.origin).file_name().unwrap_or_default().display();
        let parent = home.worktrees().join(format!("{name}-{}", Digest::of(&self.origin)));
        let parent = parent.to_str().ok_or_else(|| {
            Error::new(
                Code::CannotRun,
                format!("cannot work in {}: its name is not UTF-8", quote::path(&parent)),
            )
        })?;
        let worktree = |(number, model): (u32, &ModelChoice)| {
            let member = format!("{number}-{}", model.slug());
            Worktree {
                dir: format!("{parent}/{fan}-{member}"),
                branch: format!("{}{fan}/{member}", Worktree::BRANCH_PREFIX),
                repository: self.common_dir.clone(),
                origin: self.origin.clone(),
                base: Some(self.head.clone()),
            }
        };
        Ok((1..).zip(models).map(worktree).collect())
    }

    /// Makes a worktree as `git worktree add` would, but in its three steps, so that the slow one
    /// can run for several worktrees at once. If it fails, nothing of the worktree is left.
    pub async fn add(&self, worktree: &Worktree) -> Result<()> {
        let Worktree { dir, branch, .. } = worktree;
        {
            let _turn = WORKTREE_LIST.lock().await;
            // Made apart, so that a failure takes back only a branch that was made here.
            self.git.run(&["branch", "--no-track", branch, self.head.as_str()]).await?;
            let added = self.git.run(&["worktree", "add", "--no-checkout", dir, branch]).await;
            if let Err(error) = added {
                let _ = self.git.run(&["branch", "--delete", "--force", branch]).await;
                return Err(error);
            }
        }
        let filled = self.fill(dir).await;
        if filled.is_err() {
            self.take_back(worktree).await;
        }
        filled
    }

    /// Removes a worktree in which no member has started.
    pub async fn take_back(&self, worktree: &Worktree) {
        let removed = async { Member::of(&self.git.env, worktree).await?.remove_by_force().await };
        if removed.await.is_err() {
            tracing::warn!(branch = worktree.branch, "could not remove an unused worktree");
        }
    }

    async fn fill(&self, dir: &str) -> Result<()> {
        let git = Git::new(&self.git.env, dir);
        let permit = self.checkouts.acquire().await;
        git.run(&["reset", "--hard", "--quiet", "--no-recurse-submodules"]).await?;
        drop(permit);
        if let Some(hook) = &self.hook {
            let hook = hook.lock().await;
            // A previous HEAD of zeros tells the hook that the worktree is new.
            let (head, none) = (self.head.as_str(), "0".repeat(self.head.as_str().len()));
            // Through a shell, since git also runs a hook that has no `#!` line.
            let words = ["-c".as_ref(), r#""$0" "$@""#.as_ref(), hook.as_os_str()];
            let words = [&words[..], &[none.as_ref(), head.as_ref(), "1".as_ref()]].concat();
            let ran =
                process::output("/bin/sh".as_ref(), &words, &git.env, &git.dir, TIMEOUT).await;
            ran.map_err(|cause| {
                Error::new(cause.code, format!("the post-checkout hook failed: {cause}"))
            })?;
        }
        Ok(())
    }
}
