//! The tree that a caller's threads must be in. It limits which threads can be addressed, not what
//! a thread can touch.

use std::path::{Component, Path, PathBuf};

use thatch_core::agent::caller::Caller;
use thatch_core::base::environment::OsText;
use thatch_core::base::id::FanId;
use thatch_core::base::quote;
use thatch_core::opencode::Thread;
use thatch_core::opencode::locator::Locator;
use thatch_core::opencode::thread::of_fan;
use thatch_core::{Code, Error, Result};

use crate::run_on_path;
use crate::system::worktree::checkout_of;

const VARIABLE: &str = "OC_ROOT";

/// The directory that `OC_ROOT` names, or else the caller's checkout.
pub struct Root {
    path: PathBuf,
    /// The service is on this machine. One elsewhere has other files, so its paths can only be
    /// taken as they are written.
    is_local: bool,
}

impl Root {
    pub async fn of(caller: &Caller) -> Result<Self> {
        let is_local = Locator::of(&caller.env)?.is_local();
        let path = match caller.env.get(VARIABLE) {
            Some(named) => {
                real(caller.resolve(&named.into())?.as_path(), is_local).await.map_err(|cause| {
                    Error::new(
                        Code::Usage,
                        format!("{VARIABLE} is {}: {cause}", quote::path(named.as_ref())),
                    )
                })?
            }
            None => {
                let here = caller.resolve(&OsText::default())?;
                let checkout = run_on_path(here.as_path(), |here| {
                    let here = here.canonicalize().unwrap_or_else(|_| here.to_owned());
                    checkout_of(&here).unwrap_or(&here).to_owned()
                });
                checkout.await.unwrap_or_else(|_| here.as_path().to_owned())
            }
        };
        Ok(Self { path, is_local })
    }

    /// Resolves and checks the directory for a new thread. OpenCode would make the thread, and only
    /// then refuse its prompt.
    pub async fn directory(&self, caller: &Caller, dir: &OsText) -> Result<String> {
        let dir = caller.resolve(dir)?;
        let unusable = |cause: String| {
            Error::new(
                Code::CannotRun,
                format!("cannot work in {}: {cause}", quote::path(dir.as_path())),
            )
        };
        let real = real(dir.as_path(), self.is_local)
            .await
            .map_err(|cause| unusable(cause.to_string()))?;
        if !real.starts_with(&self.path) {
            return Err(self.outside(quote::path(&real)));
        }
        real.into_os_string()
            .into_string()
            .map_err(|_| unusable("its name is not UTF-8".to_owned()))
    }

    /// Whether the thread works under this root.
    async fn holds(&self, thread: &Thread) -> bool {
        let home = PathBuf::from(thread.project_dir());
        // Its directory may have been deleted since, or be on a dead mount.
        let real = real(&home, self.is_local).await.or_else(|_| as_written(&home));
        real.is_ok_and(|real| real.starts_with(&self.path))
    }

    /// Keeps the threads that work under this root.
    pub async fn select<'a>(
        &self,
        threads: impl IntoIterator<Item = &'a Thread>,
    ) -> Vec<&'a Thread> {
        let mut held = Vec::new();
        for thread in threads {
            if self.holds(thread).await {
                held.push(thread);
            }
        }
        held
    }

    /// Picks the threads of a fan-out under this root. Fails if there are none.
    pub async fn fan<'a>(&self, all: &'a [Thread], fan: FanId) -> Result<Vec<&'a Thread>> {
        let threads = self.select(of_fan(all, fan)).await;
        if threads.is_empty() {
            let root = quote::path(&self.path);
            return Err(Error::new(Code::NotFound, format!("there is no fan-out {fan} in {root}"))
                .hint("run the command where the fan-out was started; thatch oc list shows its threads"));
        }
        Ok(threads)
    }

    /// Refuses a thread that works outside this root.
    pub async fn admit(&self, thread: &Thread) -> Result<()> {
        let place =
            || format!("thread {}, in {},", thread.id, quote::path(thread.project_dir().as_ref()));
        self.holds(thread).await.then_some(()).ok_or_else(|| self.outside(place()))
    }

    fn outside(&self, what: String) -> Error {
        Error::new(Code::Refused, format!("{what} is outside the root {}", quote::path(&self.path)))
            .hint(format!(
                "run the command from there, or set {VARIABLE} to a directory that holds it"
            ))
    }
}

async fn real(dir: &Path, is_local: bool) -> std::io::Result<PathBuf> {
    if is_local {
        run_on_path(dir, |dir| dir.join(".").canonicalize()).await?
    } else {
        as_written(dir)
    }
}

fn as_written(dir: &Path) -> std::io::Result<PathBuf> {
    match dir.components().any(|part| part == Component::ParentDir) {
        true => Err(std::io::Error::other("it has .. in it, which cannot be resolved from here")),
        false => Ok(dir.components().collect()),
    }
}
