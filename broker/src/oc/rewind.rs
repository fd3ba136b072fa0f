//! Taking a thread back to before its latest prompt.

use thatch_core::opencode::rewind::{describe, files, undone};
use thatch_core::protocol::oc::{Rewind, RewindAction, Rewound};
use thatch_core::{Code, Error, Result};

use crate::dispatch::Dispatch;

impl Dispatch<'_> {
    pub async fn rewind(&self, rewind: Rewind) -> Result<Rewound> {
        use RewindAction::{Branch, Clear, Commit, Stage};
        let Rewind { thread: id, action, keep_files, confirmed, to } = rewind;
        let refuse = |cause: &str| Error::new(Code::Refused, format!("thread {id} {cause}"));
        let (service, thread) = self.reach(&id).await?;
        self.hub.step(|registry| registry.check_unwatched(&id))?;
        if service.active().await?.contains(&id) {
            return Err(refuse("is running").hint(format!("end the run with thatch oc stop {id}")));
        }

        // Staging again would first put the run's files back, over any edits since.
        let has_moved_files = thread.revert.as_ref().is_some_and(|staged| !staged.files.is_empty());
        if has_moved_files && (action == Stage || keep_files) {
            return Err(refuse("has a rewind staged already")
                .hint("--commit makes it final, and --clear undoes it"));
        }
        // What is staged may have been staged by somebody else, and further back.
        let staged = thread.revert.filter(|_| matches!(action, Commit | Clear));
        if action == Clear && staged.is_none() {
            return Err(refuse("has no rewind staged"));
        }
        let rows = service
            .rows(&id, |rows| {
                undone(rows, staged.as_ref()).is_some_and(|run| run.len() < rows.len())
            })
            .await?;
        let undone =
            undone(&rows, staged.as_ref()).ok_or_else(|| refuse("has no prompt to go back to"))?;
        let mut rewound = describe(&id, action, undone, staged.as_ref(), keep_files);
        if to.is_some_and(|to| to != rewound.to) {
            return Err(refuse("has moved on since the question was asked"));
        }
        if !confirmed && (action == Commit || rewound.files.is_some()) {
            return Ok(rewound);
        }

        match (action, &staged) {
            (Branch, _) => rewound.branch = Some(service.fork(&id, &rewound.to).await?.id),
            (Clear, _) => service.clear_revert(&id).await?,
            (Stage | Commit, None) => {
                let revert = service.stage_revert(&id, &rewound.to, !keep_files).await?;
                rewound.files = (!keep_files).then(|| files(&revert));
            }
            (Stage | Commit, Some(_)) => {}
        }
        if action == Commit {
            service.commit_revert(&id).await?;
        }
        Ok(Rewound { done: true, ..rewound })
    }
}
