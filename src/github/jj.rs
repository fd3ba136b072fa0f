//! Works out which commit a workspace of jj (Jujutsu) stands for.
//!
//! jj's working copy, `@`, is a commit that can be pushed, and git's HEAD is its parent. So HEAD is
//! the wrong commit to judge whenever the work is in `@` itself.

use std::collections::BTreeSet;

use super::checkout::Position;
use super::names::{RefName, Sha};
use crate::{Code, Error, Result};

/// The revisions that `jj log` is asked for: the working copy and its parents.
pub const REVISIONS: &str = "@ | @-";
/// The template for `jj log`, which ends each commit with `~` and separates its fields with `:`.
/// Git allows neither in a name. White space means nothing, since jj may wrap lines.
pub const TEMPLATE: &str = r#"commit_id ++ " : " ++ if(description, "described") ++ " : "
    ++ parents.map(|c| c.commit_id()).join(" ") ++ " : "
    ++ bookmarks.map(|b| b.name()).join(" ") ++ " ~ ""#;

struct Commit {
    sha: Sha,
    is_described: bool,
    parents: Vec<Sha>,
    /// The names of its local and remote bookmarks, which are jj's branches.
    bookmarks: BTreeSet<String>,
}

impl Commit {
    fn parse(record: &str) -> Option<Self> {
        let fields: Vec<_> = record.split(':').map(str::trim).collect();
        let [sha, description, parents, bookmarks] = fields[..] else { return None };
        Some(Self {
            sha: sha.parse().ok()?,
            is_described: !description.is_empty(),
            parents: parents.split_whitespace().filter_map(|sha| sha.parse().ok()).collect(),
            bookmarks: bookmarks
                .split_whitespace()
                .map(|name| name.trim_matches('"').into())
                .collect(),
        })
    }

    /// Returns whether the commit has no description and no bookmark. Such a working copy is the
    /// equivalent of git's uncommitted changes.
    fn is_scratch(&self) -> bool {
        !self.is_described && self.bookmarks.is_empty()
    }

    /// Returns the position at this commit. It has a branch only if the commit has exactly one
    /// bookmark, since jj has no current one.
    fn position(&self) -> Position {
        let only = self.bookmarks.first().filter(|_| self.bookmarks.len() == 1);
        let branch: Option<RefName> = only.and_then(|name| name.parse().ok());
        let is_root = self.parents.is_empty();
        Position { commit: (!is_root).then(|| self.sha.clone()), branch }
    }
}

/// Reads the caller's position from the output of `jj log`, which lists children first. `of_git` is
/// the position of the git repository in the same directory, if there is one.
pub fn position(log: &str, of_git: Position) -> Result<Position> {
    let records = log.split('~').filter(|record| !record.trim().is_empty());
    let commits: Vec<_> = records.map(Commit::parse).collect::<Option<_>>().unwrap_or_default();
    let Some((working_copy, parents)) = commits.split_first() else {
        return Err(unknown("its log makes no sense"));
    };
    // Git has moved HEAD since jj last ran, and jj will follow it.
    if of_git.commit.as_ref().is_some_and(|head| working_copy.parents.first() != Some(head)) {
        return Ok(of_git);
    }
    match parents {
        _ if !working_copy.is_scratch() => Ok(working_copy.position()),
        [_] if of_git.branch.is_some() => Ok(of_git),
        [parent] => Ok(parent.position()),
        _ => Err(unknown("@ is a merge with no description or bookmark")),
    }
}

/// Returns the error for a workspace whose position cannot be worked out.
pub fn unknown(cause: &str) -> Error {
    let message = format!("cannot tell which commit is meant in this jj workspace: {cause}");
    Error::new(Code::Refused, message).hint("name the pull request, or for ci --commit or --branch")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each capital letter stands for a commit.
    fn position_in(log: &str, head: &str, branch: &str) -> Result<String> {
        let expand = |text: &str| -> String {
            let id = |c: char| c.to_ascii_lowercase().to_string().repeat(40);
            text.chars().map(|c| if c.is_uppercase() { id(c) } else { c.into() }).collect()
        };
        let of_git = Position { commit: expand(head).parse().ok(), branch: branch.parse().ok() };
        let Position { commit, branch } = position(&expand(log), of_git)?;
        let letter = commit.map(|sha| sha.as_str()[..1].to_uppercase()).unwrap_or_default();
        Ok(format!("{letter} {}", branch.as_ref().map_or("-", RefName::as_str)))
    }

    #[test]
    fn the_working_copy_is_meant_unless_it_is_scratch() {
        for (working_copy, meant) in [
            ("C : described : B : fix fix", "C fix"),
            ("C :\n: B :\n\"fix#1\"", "C fix#1"),
            ("C : described : B : ", "C -"),
            ("C : described : B : one two", "C -"),
            ("C : : B : ", "B main"),
        ] {
            let log = format!("{working_copy} ~ B : described : A : main ~ ");
            for (head, branch) in [("B", ""), ("B", "main"), ("", "")] {
                assert_eq!(position_in(&log, head, branch).unwrap(), meant, "{working_copy}");
            }
        }
    }

    #[test]
    fn git_decides_if_it_moved_last() {
        let log = "C : described : B : fix ~ B : described : A : main ~";
        assert_eq!(position_in(log, "D", "other").unwrap(), "D other");
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(position_in("B : : A : ~ A : : : ~", "", "").unwrap(), " -");
        for log in ["", "hello", "D : : B C : ~ C : : A : one ~ B : : A : two ~"] {
            assert!(position_in(log, "B", "").is_err(), "{log}");
        }
    }
}
