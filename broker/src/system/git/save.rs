//! Saving work under a ref before it is removed. A thread's refs are `refs/thatch/THREAD/1`, `/2`
//! and so on, and thatch never changes or deletes one.

use thatch_core::base::environment::OsText;
use thatch_core::base::id::ThreadId;
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::changes::Saved;
use thatch_core::report::changes;
use thatch_core::{Code, Error, Result};

use super::index::TempIndex;
use super::{Git, fields};

/// A ref that holds saved work.
struct SavedRef {
    number: u32,
    /// The subject of its commit.
    reason: String,
}

impl Git {
    /// Lists the files that would be lost if `paths` were overwritten or deleted. Fails if one of
    /// them cannot go under a ref.
    pub async fn files_at_risk(&self, paths: &[String]) -> Result<Vec<OsText>> {
        let occupants = self.occupants(paths.iter().map(OsText::from).collect()).await?;
        let list = async |kinds: &[&str]| {
            let arguments = [&["ls-files", "-z", "--exclude-standard"], kinds].concat();
            self.run_on(&arguments, &occupants).await.map(|output| fields(&output))
        };
        let refusal = |file: &OsText, cause: &str| {
            let file = changes::path(file);
            Error::new(Code::Refused, format!("this would lose {file}, which {cause}"))
                .hint("move it out of the way, and run the command again")
        };
        if let Some(file) = list(&["--others", "--ignored"]).await?.first() {
            return Err(refusal(file, "cannot be saved because git ignores it"));
        }
        let files = list(&["--cached", "--others"]).await?;
        match files.iter().find(|file| file.as_os_str().as_encoded_bytes().ends_with(b"/")) {
            Some(dir) => Err(refusal(dir, "cannot be saved because it is another repository")),
            None => Ok(files),
        }
    }

    /// Saves just these files, so that restoring them touches no other. Even with none a ref is made,
    /// by which [`Self::last_save`] knows that nothing was lost.
    pub async fn save_files(
        &self,
        thread: &ThreadId,
        files: &[OsText],
        reason: &str,
    ) -> Result<Option<Saved>> {
        let index = TempIndex::empty(self).await?;
        index.run_on(&["update-index", "--add", "--remove", "--replace"], files).await?;
        let commit = self.commit(&index.write_tree().await?, &[], reason).await?;
        self.saved_files(self.add_saved_ref(thread, &commit).await?).await
    }

    /// Returns the thread's latest saved files, if there were any. Fails with `otherwise` if the
    /// latest save was not made for this reason.
    pub async fn last_save(
        &self,
        thread: &ThreadId,
        reason: &str,
        otherwise: Error,
    ) -> Result<Option<Saved>> {
        let last = self.last_saved_ref(thread).await?.filter(|last| last.reason == reason);
        self.saved_files(ref_name(thread, last.ok_or(otherwise)?.number)).await
    }

    /// Puts the commit under the thread's next ref, and returns the ref's name.
    pub(super) async fn add_saved_ref(&self, thread: &ThreadId, commit: &Sha) -> Result<String> {
        let last = self.last_saved_ref(thread).await?.map_or(0, |last| last.number);
        let name = ref_name(thread, last.saturating_add(1));
        // The empty old value makes git refuse a ref that exists.
        self.run(&["update-ref", &name, commit.as_str(), ""]).await?;
        Ok(name)
    }

    /// Writes a git command that works from any directory.
    pub(super) fn command(&self, arguments: &str) -> String {
        format!("git -C {} {arguments}", quote::shell_path(&self.dir))
    }

    async fn saved_files(&self, name: String) -> Result<Option<Saved>> {
        let has_files = !self.run(&["ls-tree", &name]).await?.is_empty();
        let restore = self.command(&format!("restore --overlay --source={name} -- ."));
        Ok(has_files.then_some(Saved { name, restore }))
    }

    async fn last_saved_ref(&self, thread: &ThreadId) -> Result<Option<SavedRef>> {
        let format = "--format=%(refname:lstrip=3) %(subject)";
        let refs = self.text(&["for-each-ref", format, &ref_name(thread, "")]).await?;
        let parse = |line: &str| {
            let (number, reason) = line.split_once(' ')?;
            Some(SavedRef { number: number.parse().ok()?, reason: reason.to_owned() })
        };
        Ok(refs.lines().filter_map(parse).max_by_key(|saved| saved.number))
    }
}

fn ref_name(thread: &ThreadId, number: impl std::fmt::Display) -> String {
    format!("refs/thatch/{thread}/{number}")
}
