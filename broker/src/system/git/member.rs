//! A member's worktree: what it holds, and removing it.

use std::path::Path;

use thatch_core::base::environment::{Environment, OsText};
use thatch_core::base::id::ThreadId;
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::changes::{Changes, FileChange, Inspection, Saved};
use thatch_core::opencode::cleanup::Contents;
use thatch_core::opencode::thread::Worktree;
use thatch_core::{Code, Error, Result};

use super::index::TempIndex;
use super::repository::WORKTREE_LIST;
use super::{Git, fields};

/// A member's worktree and branch, either of which the user may have removed.
pub struct Member<'a> {
    pub(super) worktree: &'a Worktree,
    /// A git in the worktree, if that is still there.
    own: Option<Git>,
    /// A git elsewhere in the repository. The fan-out's own directory is preferred, since its HEAD
    /// may be all that holds the worktree's first commit.
    origin: Git,
}

/// A member's work at one moment.
pub struct Work {
    /// The commit that the member started from.
    pub(super) base: Sha,
    /// The files in its worktree, without those that git ignores.
    pub(super) tree: Sha,
    pub(super) files: Vec<FileChange>,
}

impl<'a> Member<'a> {
    pub async fn of(env: &Environment, worktree: &'a Worktree) -> Result<Self> {
        let own = Git::new(env, &worktree.dir);
        let origin = worktree.origin.clone();
        let look = move |dir: &Path| {
            Ok((dir.exists(), dir.join(".git").exists(), Path::new(&origin).exists()))
        };
        let (exists, is_worktree, has_origin) = own.on_disk(look).await?;
        // Git would take it for a part of any repository above it.
        if exists && !is_worktree {
            let dir = quote::path(&own.dir);
            return Err(Error::new(Code::Refused, format!("{dir} is no longer a git worktree")));
        }
        let origin = if has_origin { &worktree.origin } else { &worktree.repository };
        Ok(Self { worktree, own: exists.then_some(own), origin: Git::new(env, origin) })
    }

    /// Reads what the member has changed, committed or not.
    pub async fn work(&self) -> Result<Work> {
        let own = self.own.as_ref().ok_or_else(|| {
            let dir = quote::path(self.worktree.dir.as_ref());
            Error::new(Code::NotFound, format!("the member's worktree {dir} is gone"))
        })?;
        let base = match &self.worktree.base {
            Some(base) => base.clone(),
            None => {
                let theirs = self.origin.id(&["rev-parse", "HEAD"]).await?;
                own.id(&["merge-base", "HEAD", theirs.as_str()]).await?
            }
        };
        let tree = all_files(own).await?.write_tree().await?;
        Ok(Work { files: own.changes(&base, &tree).await?, base, tree })
    }

    /// Sums up the work for a report.
    pub async fn inspect(&self, work: &Work) -> Inspection {
        let range = format!("{}..refs/heads/{}", work.base, self.worktree.branch);
        // The member may have deleted its branch.
        let commits = self.origin.text(&["rev-list", "--count", &range]).await.ok();
        Inspection {
            changes: Some(Changes::of(work.files.clone())),
            changes_error: None,
            commits: commits.and_then(|commits| commits.parse().ok()),
        }
    }

    /// Returns the work as a patch. With `binary`, that holds the contents of binary files too.
    pub async fn patch(&self, work: &Work, binary: bool) -> Result<Vec<u8>> {
        let mut arguments = vec!["diff-tree", "--patch", "--find-renames"];
        arguments.extend(binary.then_some("--binary"));
        arguments.extend([work.base.as_str(), work.tree.as_str()]);
        self.origin.run(&arguments).await
    }

    /// Finds what would be lost with the worktree and its branch.
    pub async fn contents(&self) -> Result<Contents> {
        let mut contents = Contents::default();
        if let Some(own) = &self.own {
            for entry in own.status("--ignored=traditional").await? {
                match entry.as_os_str().as_encoded_bytes().strip_prefix(b"!! ") {
                    Some(path) => contents.ignored.push(OsText::from_bytes(path)),
                    None => contents.has_changes = true,
                }
            }
            let index = all_files(own).await?;
            // `git status` passes over a file that the index says to take as unchanged.
            let head = own.id(&["rev-parse", "HEAD^{tree}"]).await?;
            contents.has_changes |= index.write_tree().await? != head;
            contents.has_repository = has_filled_repository(&index).await?;
        }
        let own = format!("--exclude={}*", Worktree::BRANCH_PREFIX);
        let pushed = format!("--exclude=*/{}*", Worktree::BRANCH_PREFIX);
        let elsewhere = ["--not", "HEAD", &own, "--branches", &pushed, "--remotes"];
        for tip in self.tips().await? {
            let arguments = [&["rev-list", "--max-count=1", tip.as_str()][..], &elsewhere].concat();
            contents.has_commits |= !self.origin.run(&arguments).await?.is_empty();
        }
        Ok(contents)
    }

    /// Saves the member's files and commits under a ref, but no file that git ignores.
    pub async fn save(&self, thread: &ThreadId) -> Result<Saved> {
        let tree = match &self.own {
            Some(own) => all_files(own).await?.write_tree().await?,
            None => {
                let tree = format!("refs/heads/{}^{{tree}}", self.worktree.branch);
                self.origin.id(&["rev-parse", &tree]).await?
            }
        };
        let mut parents = self.tips().await?;
        parents.extend(self.staged_apart_from(&tree).await?);
        let message = format!("The discarded work of {}", self.worktree.branch);
        let commit = self.origin.commit(&tree, &parents, &message).await?;
        let name = self.origin.add_saved_ref(thread, &commit).await?;
        let dir = quote::shell_path(self.worktree.dir.as_ref());
        Ok(Saved {
            restore: self.origin.command(&format!("worktree add --detach {dir} {name}")),
            name,
        })
    }

    /// Commits what is staged, if neither HEAD nor `files` has it.
    async fn staged_apart_from(&self, files: &Sha) -> Result<Option<Sha>> {
        let Some(own) = &self.own else { return Ok(None) };
        // An index in the middle of a merge makes no tree, and both sides are in commits.
        let Ok(staged) = TempIndex::copy(own).await?.write_tree().await else { return Ok(None) };
        if staged == *files || staged == own.id(&["rev-parse", "HEAD^{tree}"]).await? {
            return Ok(None);
        }
        own.commit(&staged, &[], "What was staged").await.map(Some)
    }

    /// Removes the worktree and its branch. Git refuses if a file has changed that is not committed.
    pub async fn remove(&self) -> Result<()> {
        self.remove_with(&[]).await
    }

    /// Removes the worktree and its branch, whatever they hold.
    pub async fn remove_by_force(&self) -> Result<()> {
        self.remove_with(&["--force"]).await
    }

    async fn remove_with(&self, flags: &[&str]) -> Result<()> {
        let Worktree { dir, branch, .. } = self.worktree;
        let _turn = WORKTREE_LIST.lock().await;
        let removed =
            self.origin.run(&[&["worktree", "remove"], flags, &["--", dir]].concat()).await;
        // Git does not know one that the user has removed.
        if self.own.is_some() {
            removed?;
        }
        if self.branch_tip().await?.is_some() {
            self.origin.run(&["branch", "--delete", "--force", branch]).await?;
        }
        if let Some(parent) = Path::new(dir).parent() {
            // This fails while other worktrees are in it.
            let _ = std::fs::remove_dir(parent);
        }
        Ok(())
    }

    /// Lists the worktree's HEAD and the tip of its branch, which are usually one commit.
    async fn tips(&self) -> Result<Vec<Sha>> {
        let mut tips = Vec::new();
        if let Some(own) = &self.own {
            tips.push(own.id(&["rev-parse", "HEAD"]).await?);
        }
        tips.extend(self.branch_tip().await?);
        tips.dedup();
        Ok(tips)
    }

    /// Returns the tip of the branch, or `None` if that is gone or is not one of thatch's.
    async fn branch_tip(&self) -> Result<Option<Sha>> {
        let branch = &self.worktree.branch;
        let name = format!("refs/heads/{branch}");
        let tip = self.origin.text(&["for-each-ref", "--format=%(objectname)", &name]).await?;
        Ok(tip.parse().ok().filter(|_| branch.starts_with(Worktree::BRANCH_PREFIX)))
    }
}

/// Makes an index of every file in the checkout that git does not ignore.
async fn all_files(git: &Git) -> Result<TempIndex> {
    let index = TempIndex::copy(git).await?;
    index.refresh().await?;
    index.run(&["add", "--all", "--sparse"]).await?;
    Ok(index)
}

/// Whether a submodule or another repository in the checkout holds files. `git status` does not
/// look into a submodule that was never initialised.
async fn has_filled_repository(index: &TempIndex) -> Result<bool> {
    let entries = fields(&index.run(&["ls-files", "--stage", "-z"]).await?);
    let repository = |entry: &OsText| {
        let rest = entry.as_os_str().as_encoded_bytes().strip_prefix(b"160000 ")?;
        rest.splitn(2, |&byte| byte == b'\t').nth(1).map(OsText::from_bytes)
    };
    let repositories: Vec<_> = entries.iter().filter_map(repository).collect();
    let is_filled = |dir: &Path| dir.read_dir().is_ok_and(|mut files| files.next().is_some());
    let look =
        move |root: &Path| Ok(repositories.iter().any(|it| is_filled(&root.join(it.as_path()))));
    index.on_disk(look).await
}
