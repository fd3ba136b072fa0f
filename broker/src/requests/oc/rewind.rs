//! Taking a thread back to before its latest prompt.

use thatch_core::Result;
use thatch_core::delegation::query;
use thatch_core::opencode::rewind::{Rewind, RewindAction, Rewound, files, undone};

use crate::requests::dispatch::Dispatch;

impl Dispatch<'_> {
    /// Carries out the rewind, or only describes it if it has to be confirmed first.
    pub async fn rewind(&self, rewind: Rewind) -> Result<Rewound> {
        use RewindAction::{Branch, Clear, Commit, Stage};
        let (id, action, keep_files) = (&rewind.thread, rewind.action, rewind.keep_files);
        let (service, thread) = self.addressed_thread(id).await?;
        self.hub.read(|registry| query::check_unwatched(registry, id))?;
        let staged =
            rewind.staged_to_act_on(thread.revert, service.active().await?.contains(id))?;
        let has_enough = |rows: &[_]| {
            undone(rows, staged.as_ref()).is_some_and(|undone| undone.len() < rows.len())
        };
        let mut rewound = rewind.preview(&service.rows(id, has_enough).await?, staged.as_ref())?;
        if rewind.needs_confirming(&rewound) {
            return Ok(rewound);
        }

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
        Ok(Rewound { done: true, ..rewound })
    }
}
