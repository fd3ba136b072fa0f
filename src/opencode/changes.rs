//! What git sees of a member's work: the files that differ from the commit that it started from,
//! committed or not.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::base::environment::OsText;

/// How many files a [`Changes`] lists at most. It is saved and sent with the fan-out's report.
const MAX_LISTED: usize = 200;
/// The mode of a tree's entry that stands for another repository.
const GITLINK_MODE: &[u8] = b"160000";

/// A summary of the differences between two trees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// How many files differ.
    pub count: usize,
    /// How many lines were added to them all.
    pub added: usize,
    pub removed: usize,
    /// The first of the files, by name.
    pub files: Vec<FileChange>,
}

/// One file that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the root of the checkout.
    pub path: OsText,
    pub status: Status,
    /// The path that a renamed file had.
    pub from: Option<OsText>,
    /// How many lines were added, unless the file is binary.
    pub added: Option<usize>,
    pub removed: Option<usize>,
    /// Whether it is, or was, a submodule or another repository inside the checkout.
    pub repository: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// The state of a member's worktree, as a report gives it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspection {
    /// What the member changed, if git could tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// Why git could not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes_error: Option<String>,
    /// How many commits the member made on its branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits: Option<usize>,
}

impl Changes {
    pub fn of(mut files: Vec<FileChange>) -> Self {
        let added = files.iter().filter_map(|file| file.added).sum();
        let removed = files.iter().filter_map(|file| file.removed).sum();
        let count = files.len();
        files.truncate(MAX_LISTED);
        Self { count, added, removed, files }
    }
}

impl FileChange {
    /// Parses the output of `git diff-tree -r -z --raw --numstat`, which lists every file twice:
    /// first with its status, and then with its line counts.
    pub fn parse_all(output: &[u8]) -> Option<Vec<Self>> {
        let mut fields = output.split(|&byte| byte == 0).peekable();
        let mut files = Vec::new();
        while let Some(head) = fields.next_if(|field| field.starts_with(b":")) {
            let words: Vec<_> = head[1..].split(|&byte| byte == b' ').collect();
            let status = match words.last()?.first()? {
                b'A' => Status::Added,
                b'D' => Status::Deleted,
                b'R' => Status::Renamed,
                _ => Status::Modified,
            };
            let mut next_path = || fields.next().map(OsText::from_bytes);
            let from = if status == Status::Renamed { next_path() } else { None };
            let (path, repository) = (next_path()?, words.contains(&GITLINK_MODE));
            files.push(Self { path, status, from, added: None, removed: None, repository });
        }
        for file in &mut files {
            let counts = String::from_utf8_lossy(fields.next()?);
            let mut counts = counts.split('\t').map(str::parse);
            (file.added, file.removed) = (counts.next()?.ok(), counts.next()?.ok());
            if file.status == Status::Renamed {
                // Its two names follow as fields of their own.
                fields.nth(1)?;
            }
        }
        Some(files)
    }

    /// Lists the paths that the change touches, which are two for a rename.
    pub fn paths(&self) -> impl Iterator<Item = &OsText> {
        self.from.iter().chain([&self.path])
    }
}

impl Inspection {
    /// Records that git could not read the worktree.
    pub fn failed(error: &Error) -> Self {
        Self { changes_error: Some(error.message.clone()), ..Self::default() }
    }

    /// Whether the member is known to have changed anything.
    pub fn has_changes(&self) -> bool {
        self.changes.as_ref().is_some_and(|changes| changes.count > 0)
    }
}

/// Work that was put under a git ref before it was removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    #[serde(rename = "ref")]
    pub name: String,
    /// The shell command that brings the work back.
    pub restore: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_read_whole_and_a_binary_file_has_no_lines() {
        let output = b":000000 100644 0 a A\0:a\tb\n\0:100644 100755 a b R090\0old\0caf\xe9\0\
            :160000 000000 a 0 D\0lib\0-\t-\t:a\tb\n\x002\t1\t\0old\0caf\xe9\x000\t1\tlib\0";
        let Changes { count, added, removed, files } =
            Changes::of(FileChange::parse_all(output).unwrap());
        assert_eq!((count, added, removed), (3, 2, 2));
        assert_eq!((&files[0].path, files[0].added), (&":a\tb\n".into(), None));
        assert_eq!(
            Vec::from_iter(files[1].paths()),
            [&"old".into(), &OsText::from_bytes(b"caf\xe9")]
        );
        assert_eq!(Vec::from_iter(files.iter().map(|file| file.repository)), [false, false, true]);
    }

    #[test]
    fn output_that_is_cut_short_is_not_taken_for_fewer_changes() {
        assert_eq!(FileChange::parse_all(b""), Some(Vec::new()));
        assert_eq!(FileChange::parse_all(b":000000 100644 0 a A\0new\0"), None);
    }
}
