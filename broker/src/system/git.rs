//! The worktrees and branches of a fan-out's members.

use std::path::Path;
use std::time::Duration;

use thatch_core::base::digest::Digest;
use thatch_core::base::environment::Environment;
use thatch_core::base::id::FanId;
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::model::Choice;
use thatch_core::opencode::thread::Worktree;
use thatch_core::{Code, Error, Result};

use super::home::Home;
use super::process;

const BRANCHES: &str = "thatch/";
/// A checkout of a very large repository.
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// In a git hook, these would turn every command to the hook's own index and checkout.
const REDIRECTIONS: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

pub struct Git(Environment);

pub struct Repository {
    git: Git,
    origin: String,
    common_dir: String,
    head: Sha,
    pub is_dirty: bool,
    /// The highest that has a branch here. It may be of a journal that is gone.
    pub last_fan: FanId,
}

impl Git {
    pub fn new(env: &Environment) -> Self {
        Self(env.without(|name| REDIRECTIONS.contains(&name)))
    }

    /// The one that `dir` is in, if any.
    pub async fn repository(self, dir: &str) -> Result<Option<Repository>> {
        if crate::system::worktree::checkout_of(Path::new(dir)).is_none() {
            return Ok(None);
        }
        let in_place =
            |error: Error| error.hint("pass --in-place, and the members share the directory");
        let is_dirty = self.is_dirty(dir).await.map_err(in_place)?;
        let head = self
            .run(dir, &["rev-parse", "--verify", "--quiet", "HEAD"])
            .await
            .and_then(|head| head.parse());
        let head = head.map_err(|_| {
            in_place(Error::new(
                Code::Refused,
                "the repository has no commit to make worktrees from",
            ))
        })?;
        let common_dir =
            self.run(dir, &["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?;
        let pattern = format!("refs/heads/{BRANCHES}");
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

    /// Fails if removing it would lose changes, or commits that only thatch's branches hold.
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
        let (own, pushed) = (format!("--exclude={BRANCHES}*"), format!("--exclude=*/{BRANCHES}*"));
        let elsewhere = ["--not", "HEAD", &own, "--branches", &pushed, "--remotes"];
        for tip in tips {
            let arguments = [&["rev-list", "--max-count=1", tip.as_str()][..], &elsewhere].concat();
            if !self.run(vantage(worktree), &arguments).await?.is_empty() {
                return unmerged("commits that are not merged");
            }
        }
        Ok(())
    }

    /// With its branch, unless it holds unmerged work.
    pub async fn remove(&self, worktree: &Worktree) -> Result<()> {
        self.check_merged(worktree).await?;
        let (Worktree { dir, branch, .. }, origin) = (worktree, vantage(worktree));
        let removed = self.run(origin, &["worktree", "remove", "--", dir]).await;
        // The user may have removed it already.
        if Path::new(dir).exists() {
            removed?;
        }
        if self.tip(worktree).await?.is_some() {
            self.run(origin, &["branch", "--delete", "--force", branch]).await?;
        }
        let _ = Path::new(dir).parent().map(std::fs::remove_dir);
        Ok(())
    }

    /// None if its branch is gone, or is not one of thatch's.
    async fn tip(&self, worktree: &Worktree) -> Result<Option<Sha>> {
        let (branch, origin) = (&worktree.branch, vantage(worktree));
        let name = format!("refs/heads/{branch}");
        let tip = self.run(origin, &["for-each-ref", "--format=%(objectname)", &name]).await?;
        Ok(tip.parse().ok().filter(|_| branch.starts_with(BRANCHES)))
    }

    /// `git status` does not look into one that was never initialised.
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
        process::output("git".as_ref(), arguments, &self.0, Path::new(dir), TIME_LIMIT).await
    }
}

/// Where git is asked about a worktree. The origin's HEAD may be all that holds its first commit.
fn vantage(Worktree { origin, repository, .. }: &Worktree) -> &str {
    if Path::new(origin).exists() { origin } else { repository }
}

impl Repository {
    /// One for each model, or none at all.
    pub async fn add_worktrees(
        &self,
        home: &Home,
        fan: FanId,
        models: &[Choice],
    ) -> Result<Vec<Worktree>> {
        let name = Path::new(&self.origin).file_name().unwrap_or_default().display();
        let place = home.worktrees().join(format!("{name}-{}", Digest::of(&self.origin)));
        let place = place.to_str().ok_or_else(|| {
            Error::new(
                Code::CannotRun,
                format!("cannot work in {}: its name is not UTF-8", quote::path(&place)),
            )
        })?;

        let mut added: Vec<Worktree> = Vec::new();
        for (number, model) in (1..).zip(models) {
            let member = format!("{number}-{}", model.slug());
            let worktree = Worktree {
                dir: format!("{place}/{fan}-{member}"),
                branch: format!("{BRANCHES}{fan}/{member}"),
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
