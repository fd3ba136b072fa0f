//! Making and removing the git worktrees and branches of a fan-out's members. Nothing that holds
//! unmerged work is removed.

use std::path::Path;
use std::time::Duration;

use thatch_core::base::digest::Digest;
use thatch_core::base::environment::Environment;
use thatch_core::base::id::FanId;
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::model::ModelChoice;
use thatch_core::opencode::thread::Worktree;
use thatch_core::{Code, Error, Result};

use super::home::Home;
use super::process;

const BRANCH_PREFIX: &str = "thatch/";
/// Long enough to check out a very large repository.
const TIMEOUT: Duration = Duration::from_secs(600);
/// Git sets these in a hook, where they would point every command at the hook's index and checkout.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// Runs git in a caller's environment.
pub struct Git(Environment);

/// The repository in which a fan-out was asked for, as it was at that moment.
pub struct Repository {
    git: Git,
    /// The directory in which the fan-out was asked for.
    origin: String,
    common_dir: String,
    head: Sha,
    /// Whether the checkout has uncommitted changes or untracked files.
    pub is_dirty: bool,
    /// The highest fan-out id that has a branch here. It may come from a journal that is gone.
    pub last_fan: FanId,
}

impl Git {
    pub fn new(env: &Environment) -> Self {
        Self(env.without(|name| HOOK_VARIABLES.contains(&name)))
    }

    /// Reads the repository that `dir` is in, if there is one.
    pub async fn repository(self, dir: &str) -> Result<Option<Repository>> {
        if crate::system::worktree::checkout_of(Path::new(dir)).is_none() {
            return Ok(None);
        }
        let with_hint =
            |error: Error| error.hint("pass --in-place, and the members share the directory");
        let is_dirty = self.is_dirty(dir).await.map_err(with_hint)?;
        let head = self
            .run(dir, &["rev-parse", "--verify", "--quiet", "HEAD"])
            .await
            .and_then(|head| head.parse());
        let head = head.map_err(|_| {
            with_hint(Error::new(
                Code::Refused,
                "the repository has no commit to make worktrees from",
            ))
        })?;
        let common_dir =
            self.run(dir, &["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?;
        let pattern = format!("refs/heads/{BRANCH_PREFIX}");
        let branches =
            self.run(dir, &["for-each-ref", "--format=%(refname:lstrip=3)", &pattern]).await?;
        let fans = branches
            .lines()
            .filter_map(|branch| branch.split('/').next()?.to_owned().try_into().ok());
        Ok(Some(Repository {
            last_fan: fans.max().unwrap_or_default(),
            git: self,
            origin: dir.to_owned(),
            common_dir: common_dir.trim_end_matches('\n').to_owned(),
            head,
            is_dirty,
        }))
    }

    /// Fails if removing the worktree would lose changes, or commits that only thatch's branches
    /// hold.
    pub async fn check_merged(&self, worktree: &Worktree) -> Result<()> {
        let unmerged =
            |what: &str| Err(Error::new(Code::Refused, format!("its worktree holds {what}")));
        let mut tips = Vec::from_iter(self.tip(worktree).await?);
        if Path::new(&worktree.dir).exists() {
            if self.is_dirty(&worktree.dir).await? {
                return unmerged("uncommitted changes");
            }
            if self.has_filled_submodule(&worktree.dir).await? {
                return unmerged("files in a submodule");
            }
            tips.push(self.run(&worktree.dir, &["rev-parse", "HEAD"]).await?.parse()?);
        }
        let own = format!("--exclude={BRANCH_PREFIX}*");
        let pushed = format!("--exclude=*/{BRANCH_PREFIX}*");
        let elsewhere = ["--not", "HEAD", &own, "--branches", &pushed, "--remotes"];
        for tip in tips {
            let arguments = [&["rev-list", "--max-count=1", tip.as_str()][..], &elsewhere].concat();
            if !self.run(query_dir(worktree), &arguments).await?.is_empty() {
                return unmerged("commits that are not merged");
            }
        }
        Ok(())
    }

    /// Removes the worktree and its branch, unless they hold unmerged work.
    pub async fn remove(&self, worktree: &Worktree) -> Result<()> {
        self.check_merged(worktree).await?;
        let Worktree { dir, branch, .. } = worktree;
        let origin = query_dir(worktree);
        let removed = self.run(origin, &["worktree", "remove", "--", dir]).await;
        // The user may have removed it already.
        if Path::new(dir).exists() {
            removed?;
        }
        if self.tip(worktree).await?.is_some() {
            self.run(origin, &["branch", "--delete", "--force", branch]).await?;
        }
        if let Some(parent) = Path::new(dir).parent() {
            // This fails while other worktrees are in it.
            let _ = std::fs::remove_dir(parent);
        }
        Ok(())
    }

    /// Returns the tip of the worktree's branch, or `None` if that is gone or is not one of
    /// thatch's.
    async fn tip(&self, worktree: &Worktree) -> Result<Option<Sha>> {
        let branch = &worktree.branch;
        let origin = query_dir(worktree);
        let name = format!("refs/heads/{branch}");
        let tip = self.run(origin, &["for-each-ref", "--format=%(objectname)", &name]).await?;
        Ok(tip.parse().ok().filter(|_| branch.starts_with(BRANCH_PREFIX)))
    }

    /// Whether any submodule's directory holds files. `git status` does not look into a submodule
    /// that was never initialised.
    async fn has_filled_submodule(&self, dir: &str) -> Result<bool> {
        let index = self.run(dir, &["ls-files", "--stage", "-z"]).await?;
        let mut submodules =
            index.split('\0').filter_map(|entry| entry.strip_prefix("160000 ")?.split_once('\t'));
        let is_filled = |path| {
            Path::new(dir).join(path).read_dir().is_ok_and(|mut files| files.next().is_some())
        };
        Ok(submodules.any(|(_, path)| is_filled(path)))
    }

    async fn is_dirty(&self, dir: &str) -> Result<bool> {
        let status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal"];
        Ok(!self.run(dir, &status).await?.is_empty())
    }

    async fn run(&self, dir: &str, arguments: &[&str]) -> Result<String> {
        process::output("git".as_ref(), arguments, &self.0, Path::new(dir), TIMEOUT).await
    }
}

/// Returns the directory in which to run git about a worktree. The origin is preferred, since its
/// HEAD may be all that holds the worktree's first commit.
fn query_dir(Worktree { origin, repository, .. }: &Worktree) -> &str {
    if Path::new(origin).exists() { origin } else { repository }
}

impl Repository {
    /// Adds a worktree on a new branch for each model. If one fails, all are removed again.
    pub async fn add_worktrees(
        &self,
        home: &Home,
        fan: FanId,
        models: &[ModelChoice],
    ) -> Result<Vec<Worktree>> {
        let name = Path::new(&self.origin).file_name().unwrap_or_default().display();
        let parent = home.worktrees().join(format!("{name}-{}", Digest::of(&self.origin)));
        let parent = parent.to_str().ok_or_else(|| {
            Error::new(
                Code::CannotRun,
                format!("cannot work in {}: its name is not UTF-8", quote::path(&parent)),
            )
        })?;

        let mut added: Vec<Worktree> = Vec::new();
        for (number, model) in (1..).zip(models) {
            let member = format!("{number}-{}", model.slug());
            let worktree = Worktree {
                dir: format!("{parent}/{fan}-{member}"),
                branch: format!("{BRANCH_PREFIX}{fan}/{member}"),
                repository: self.common_dir.clone(),
                origin: self.origin.clone(),
            };
            let add = [
                "worktree",
                "add",
                "--quiet",
                "-b",
                &worktree.branch,
                &worktree.dir,
                self.head.as_str(),
            ];
            let outcome = self.git.run(&self.origin, &add).await;
            added.push(worktree);
            if let Err(error) = outcome {
                for worktree in &added {
                    let _ = self.git.remove(worktree).await;
                }
                return Err(error);
            }
        }
        Ok(added)
    }
}
