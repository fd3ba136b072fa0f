//! Taking a thread back to before its latest prompt.

use thatch_core::delegation::query;
use thatch_core::opencode::Thread;
use thatch_core::opencode::locator::Locator;
use thatch_core::opencode::rewind::{Rewind, RewindAction, Rewound, files, undone};
use thatch_core::{Code, Error, Result};

use crate::requests::dispatch::Dispatch;
use crate::system::git::Git;

impl Dispatch<'_> {
    /// Carries out the rewind, or only describes it if it has to be confirmed first.
    pub async fn rewind(&self, rewind: Rewind) -> Result<Rewound> {
        use RewindAction::{Branch, Clear, Commit, Stage};
        let (id, action, keep_files) = (&rewind.thread, rewind.action, rewind.keep_files);
        let (service, thread) = self.addressed_thread(id).await?;
        self.hub.read(|registry| query::check_unwatched(registry, id))?;
        let staged =
            rewind.staged_to_act_on(thread.revert.clone(), service.active().await?.contains(id))?;
        let has_enough = |rows: &[_]| {
            undone(rows, staged.as_ref()).is_some_and(|undone| undone.len() < rows.len())
        };
        let mut rewound = rewind.preview(&service.rows(id, has_enough).await?, staged.as_ref())?;
        let is_confirmed = !rewind.needs_confirming(&rewound);
        if let Some(files) = rewound.files.as_ref().filter(|files| !files.is_empty()) {
            let git = self.checkout_of(&thread).await?;
            let reason = rewound.reason_for_saving();
            if action == Commit && staged.is_some() {
                // The files went back when it was staged.
                rewound.saved = git.last_save(id, &reason, rewind.not_saved()).await?;
            } else {
                let at_risk = git.files_at_risk(files).await?;
                if is_confirmed {
                    rewound.saved = git.save_files(id, &at_risk, &reason).await?;
                }
            }
        }
        if !is_confirmed {
            return Ok(rewound);
        }

        let carry_out = async {
            match (action, &staged) {
                (Branch, _) => rewound.branch = Some(service.fork(id, &rewound.to).await?.id),
                (Clear, _) => service.clear_revert(id).await?,
                (Stage | Commit, None) => {
                    let revert = service.stage_revert(id, &rewound.to, !keep_files).await?;
                    rewound.files = (!keep_files).then(|| files(&revert));
                }
                (Stage | Commit, Some(_)) => {}
            }
            if action == Commit {
                service.commit_revert(id).await?;
            }
            Result::<()>::Ok(())
        };
        match (carry_out.await, &rewound.saved) {
            (Ok(()), _) => Ok(Rewound { done: true, ..rewound }),
            (Err(error), None) => Err(error),
            (Err(error), Some(saved)) => {
                Err(error
                    .hint(format!("if files have changed, this restores them: {}", saved.restore)))
            }
        }
    }

    /// Finds the checkout in which the thread's files can be saved.
    async fn checkout_of(&self, thread: &Thread) -> Result<Git> {
        let env = &self.caller.env;
        let git = match Locator::of(env)?.is_local() {
            true => Git::around(env, thread.location.directory.as_ref()).await?,
            false => None,
        };
        git.ok_or_else(|| {
            let cause =
                "the files cannot be saved first: they are in no git repository on this machine";
            Error::new(Code::Refused, cause).hint("--keep-files rewinds only the conversation")
        })
    }
}
