//! Running git for delegated work: making the worktrees of a fan-out's members, reading and
//! applying what they changed, and saving work before it is removed.
//!
//! Nothing here changes a checkout's own index or HEAD, except to make or remove a worktree.

mod index;
mod member;
mod pick;
mod repository;
mod save;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use thatch_core::base::environment::{Environment, OsText};
use thatch_core::base::quote;
use thatch_core::github::names::Sha;
use thatch_core::opencode::changes::FileChange;
use thatch_core::{Code, Error, Result};

pub use self::member::Member;
pub use self::pick::Pick;
pub use self::repository::Repository;
use super::blocking::run_on_path;
use super::process;
use super::worktree::checkout_of;

/// Long enough to check out a very large repository.
const TIMEOUT: Duration = Duration::from_secs(600);
/// Git sets these in a hook, where they would point every command at the hook's index and checkout.
const HOOK_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// A monitor would be started for each worktree, and a split index would leave files behind. A
/// file with mixed line endings must not keep work from being read or saved.
const SETTINGS: [&str; 4] =
    ["core.fsmonitor=", "core.splitIndex=false", "core.safecrlf=false", "core.quotePath=false"];
/// How many paths go on one command line.
const PATHS_PER_CALL: usize = 200;

/// Runs git in one directory, with a caller's environment.
#[derive(Clone)]
pub struct Git {
    env: Environment,
    dir: PathBuf,
}

impl Git {
    fn new(env: &Environment, dir: impl Into<PathBuf>) -> Self {
        Self { env: env.without(|name| HOOK_VARIABLES.contains(&name)), dir: dir.into() }
    }

    /// Returns a git for the root of the checkout that `dir` is in, if it is in one.
    pub async fn around(env: &Environment, dir: &Path) -> Result<Option<Self>> {
        let here = Self::new(env, dir);
        let root = here.on_disk(|dir| Ok(checkout_of(dir).map(Path::to_owned))).await?;
        Ok(root.map(|dir| Self { dir, ..here }))
    }

    /// Runs git, and returns its exit code and output. An exit code above `max_exit` is an error.
    async fn capture(
        &self,
        arguments: impl IntoIterator<Item = &OsStr>,
        max_exit: u8,
    ) -> Result<(u8, Vec<u8>)> {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]).map(OsStr::new);
        let arguments: Vec<_> = settings.chain(arguments).collect();
        process::capture("git".as_ref(), &arguments, &self.env, &self.dir, TIMEOUT, max_exit)
            .await?
    }

    async fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        Ok(self.capture(arguments.iter().map(OsStr::new), 0).await?.1)
    }

    /// Runs git on these exact paths, as many times as their number needs. With none, it is not run.
    async fn run_on(&self, arguments: &[&str], paths: &[OsText]) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        for paths in paths.chunks(PATHS_PER_CALL) {
            let words = ["--literal-pathspecs"].iter().chain(arguments).chain(&["--"]);
            let words = words.map(OsStr::new).chain(paths.iter().map(OsText::as_os_str));
            output.extend(self.capture(words, 0).await?.1);
        }
        Ok(output)
    }

    /// Runs git, and returns its output without the final newline.
    async fn text(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run(arguments).await?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
    }

    /// Runs a command that prints the id of an object.
    async fn id(&self, arguments: &[&str]) -> Result<Sha> {
        self.text(arguments).await?.parse().map_err(|_| nonsense())
    }

    /// Returns where git keeps a file of its own, such as `index`.
    async fn git_path(&self, name: &str) -> Result<PathBuf> {
        let line = self.run(&["rev-parse", "--path-format=absolute", "--git-path", name]).await?;
        Ok(OsText::from_bytes(line.trim_ascii_end()).as_path().to_owned())
    }

    /// Returns the directory that all worktrees of the repository share.
    async fn common_dir(&self) -> Result<String> {
        self.text(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await
    }

    /// Lists the files that differ between two trees or commits.
    async fn changes(&self, from: &Sha, to: &Sha) -> Result<Vec<FileChange>> {
        let options = ["diff-tree", "-r", "-z", "--find-renames", "--raw", "--numstat"];
        let output = self.run(&[&options[..], &[from.as_str(), to.as_str()]].concat()).await?;
        FileChange::parse_all(&output).ok_or_else(nonsense)
    }

    /// Makes a commit that is on no branch. It needs no identity or key of the user's.
    async fn commit(&self, tree: &Sha, parents: &[Sha], message: &str) -> Result<Sha> {
        let identity =
            ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        let env = identity.iter().fold(self.env.clone(), |env, name| env.with(name, "thatch"));
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", message, tree.as_str()];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        Self { env, dir: self.dir.clone() }.id(&arguments).await
    }

    /// Reads the checkout's status, without writing its index.
    async fn status(&self, ignored: &str) -> Result<Vec<OsText>> {
        let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"];
        let arguments = [&status[..], &["--untracked-files=normal", ignored]].concat();
        Ok(fields(&self.run(&arguments).await?))
    }

    /// Finds what is on disk in the place of each path: the path itself, or a file where one of its
    /// directories would be. Writing the paths would overwrite those.
    async fn occupants(&self, paths: Vec<OsText>) -> Result<Vec<OsText>> {
        self.on_disk(move |root| {
            let occupant = |path: &OsText| {
                let mut place = PathBuf::new();
                for name in path.as_path() {
                    place.push(name);
                    if !root.join(&place).symlink_metadata().ok()?.is_dir() {
                        break;
                    }
                }
                Some(OsText::from(place))
            };
            Ok(paths.iter().filter_map(occupant).collect())
        })
        .await
    }

    /// Does `work` on the directory, off the broker's thread.
    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> std::io::Result<T> + Send + 'static,
    ) -> Result<T> {
        run_on_path(&self.dir, work).await.flatten().map_err(|cause| {
            Error::new(Code::CannotRun, format!("cannot use {}: {cause}", quote::path(&self.dir)))
        })
    }
}

/// Splits the output of a command that was given `-z`.
fn fields(output: &[u8]) -> Vec<OsText> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
        .map(OsText::from_bytes)
        .collect()
}

fn nonsense() -> Error {
    Error::new(Code::CannotRun, "git's answer makes no sense")
}
