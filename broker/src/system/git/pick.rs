//! Applying a member's work to the caller's checkout, all or nothing.
//!
//! The checkout's files and the member's are merged as trees, with the member's first commit as the
//! base. Only a merge with no conflict is written to disk.

use std::fs;
use std::path::Path;

use rustix::fs::{Access, access};
use thatch_core::base::environment::OsText;
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::changes::{FileChange, Status};
use thatch_core::report::changes;
use thatch_core::{Code, Error, Result};

use super::index::TempIndex;
use super::{Git, Member, fields, nonsense};

/// What came of a pick.
pub enum Pick {
    /// These files of the checkout have changed.
    Applied(Vec<FileChange>),
    /// Nothing has changed, since these files conflict.
    Conflicts(Vec<OsText>),
}

impl Git {
    /// Applies the member's work to this checkout's files, and leaves its index and HEAD alone.
    pub async fn pick(&self, member: &Member<'_>) -> Result<Pick> {
        let work = member.work().await?;
        self.check_can_take(member, &work.files).await?;
        let index = self.present_files(paths(&work.files)).await?;
        let ours = index.write_tree().await?;

        let parents = [work.base];
        let our_commit = self.commit(&ours, &parents, "The checkout before a pick").await?;
        let their_commit = self.commit(&work.tree, &parents, "A member's work").await?;
        let merge = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let merge = merge.into_iter().chain([our_commit.as_str(), their_commit.as_str()]);
        let (exit, output) = self
            .capture(merge.map(AsRef::as_ref), 1)
            .await
            .map_err(|error| error.hint("oc pick needs git 2.38 or later"))?;
        let output = fields(&output);
        let (merged, conflicts) = output.split_first().ok_or_else(nonsense)?;
        match (exit, conflicts) {
            (0, _) => {}
            // A conflict between renamed directories may belong to no one file.
            (_, []) => return Ok(Pick::Conflicts(paths(&work.files))),
            (_, conflicts) => {
                let names =
                    conflicts.iter().map(|name| real_name(name, [&our_commit, &their_commit]));
                return Ok(Pick::Conflicts(names.collect()));
            }
        }

        let merged = merged.to_string().parse()?;
        let files = self.changes(&ours, &merged).await?;
        self.check_writable(paths(&files)).await?;
        index.switch(&our_commit, &merged, &files).await?;
        Ok(Pick::Applied(files))
    }

    async fn check_can_take(&self, member: &Member<'_>, files: &[FileChange]) -> Result<()> {
        let (here, worktree) = (quote::path(&self.dir), member.worktree);
        let cause = if self.common_dir().await? != worktree.repository {
            format!("{here} is in another repository than the fan-out")
        } else if let Some(file) = files.iter().find(|file| file.repository) {
            let path = changes::path(&file.path);
            format!("the member changed {path}, which is a submodule or another repository")
        } else {
            return Ok(());
        };
        Err(Error::new(Code::Refused, cause)
            .hint(format!("the member's work is in {}", quote::path(worktree.dir.as_ref()))))
    }

    /// Makes an index of the tracked files as they are on disk. Of the other files it holds only
    /// those in the way of `paths`, even if git ignores them, so that the merge sees the collision.
    async fn present_files(&self, paths: Vec<OsText>) -> Result<TempIndex> {
        let index = TempIndex::copy(self).await?;
        index.refresh().await?;
        index.run(&["add", "--update", "--sparse"]).await?;
        let occupants = self.occupants(paths).await?;
        let untracked = fields(&index.run_on(&["ls-files", "-z", "--others"], &occupants).await?);
        index.run_on(&["update-index", "--add", "--replace"], &untracked).await?;
        Ok(index)
    }

    /// Fails if a file's directory is read-only. Git would go on with the others, and only warn of a
    /// file that it could not delete.
    async fn check_writable(&self, paths: Vec<OsText>) -> Result<()> {
        let find = move |root: &Path| {
            let parent = |path: &OsText| {
                root.join(path.as_path())
                    .ancestors()
                    .skip(1)
                    .find(|dir| dir.is_dir())
                    .map(Path::to_owned)
            };
            Ok(paths.iter().filter_map(parent).find(|dir| access(dir, Access::WRITE_OK).is_err()))
        };
        match self.on_disk(find).await? {
            Some(dir) => {
                Err(Error::new(Code::Refused, format!("{} is read-only", quote::path(&dir))))
            }
            None => Ok(()),
        }
    }
}

impl TempIndex {
    /// Changes the checkout's `files` from one tree to the other. If that fails half-way, as on a
    /// full disk, they are put back.
    async fn switch(&self, from: &Sha, to: &Sha, files: &[FileChange]) -> Result<()> {
        let switch = ["read-tree", "-m", "-u", "--no-sparse-checkout", "--no-recurse-submodules"];
        let trees = [from.as_str(), to.as_str()];
        // A file that is edited just now is found here, while there is nothing to put back.
        self.run(&[&switch[..], &["--dry-run"], &trees].concat()).await?;
        let Err(error) = self.run(&[&switch[..], &trees].concat()).await else { return Ok(()) };
        Err(match self.put_back(from, files).await {
            Ok(()) => Error::new(error.code, format!("nothing was changed, since {error}")),
            Err(_) => {
                Error::new(error.code, format!("only some files were changed, since {error}")).hint(
                    format!(
                        "once that is put right, this restores them: {}",
                        self.command(&format!("restore --overlay --source={from} -- ."))
                    ),
                )
            }
        })
    }

    async fn put_back(&self, tree: &Sha, files: &[FileChange]) -> Result<()> {
        let (mut new, mut old) = (Vec::new(), Vec::new());
        for file in files {
            let is_new = matches!(file.status, Status::Added | Status::Renamed);
            if is_new { &mut new } else { &mut old }.push(file.path.clone());
            old.extend(file.from.clone());
        }
        self.on_disk(move |root| {
            // Some were never written.
            new.iter().for_each(|path| drop(fs::remove_file(root.join(path.as_path()))));
            Ok(())
        })
        .await?;
        self.run(&["read-tree", tree.as_str()]).await?;
        self.run_on(&["checkout-index", "--force"], &old).await.map(drop)
    }
}

fn paths(files: &[FileChange]) -> Vec<OsText> {
    files.iter().flat_map(FileChange::paths).cloned().collect()
}

/// Takes off the `~COMMIT` that git adds to the name of a file which collides with a directory.
fn real_name(name: &OsText, commits: [&Sha; 2]) -> OsText {
    let bytes = name.as_os_str().as_encoded_bytes();
    let bare =
        commits.iter().find_map(|commit| bytes.strip_suffix(format!("~{commit}").as_bytes()));
    OsText::from_bytes(bare.unwrap_or(bytes))
}
