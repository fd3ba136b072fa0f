//! Opening a thread, and starting a run on one.

use std::rc::Rc;

use thatch_core::base::id::ThreadId;
use thatch_core::delegation::control;
use thatch_core::delegation::run::{self, RunOptions};
use thatch_core::opencode::thread::{Location, Mark, Metadata, NewThread};
use thatch_core::opencode::{Thread, brief, model};
use thatch_core::protocol::oc::{Delegated, Open};
use thatch_core::{Error, Result};

use super::{Root, about};
use crate::opencode::{Fault, Feed, Service};
use crate::requests::dispatch::Dispatch;
use crate::system::pane::{self, Tmux};

impl Dispatch<'_> {
    /// Creates a thread, and sends it the brief if there is one. It comes with its feed if the caller
    /// follows it.
    pub async fn open_thread(&self, open: Open) -> Result<(Delegated, Option<Feed>)> {
        let title = open.checked_title()?;
        let Open { brief, model, variant, dir, permissions, note, pane, private, follow, .. } =
            open;
        let options = RunOptions { note, private };
        self.hub.step(|registry| run::check(registry, &self.caller, &options))?;
        let directory = Root::of(&self.caller).await?.directory(&self.caller, &dir).await?;
        let tmux = if pane { Some(Tmux::of(&self.caller.env).await?) } else { None };

        let service = self.service().await?;
        // Connects while the thread is being made.
        let _events = brief.is_some().then(|| service.events());
        self.check_budget(&service).await?;
        let model = match model {
            Some(name) => {
                Some(model::choose(&service.models(&directory).await?, &name, variant.as_deref())?)
            }
            None => None,
        };
        let metadata = Metadata {
            thatch: Mark { session: self.caller.session.clone(), worktree: None, fan: None },
        };
        let new = NewThread {
            id: None,
            title,
            model,
            permissions,
            location: Location { directory },
            metadata,
        };
        let thread = service.create_thread(&new).await?;
        let feed = match follow {
            true => Some(Feed::open(Rc::clone(&service), thread.id.clone()).await),
            false => None,
        };

        let mut opened = match brief {
            None => {
                Delegated { id: thread.id.clone(), unread_reports: 0, watch: None, warning: None }
            }
            Some(brief) => {
                self.start_run(&service, &thread, &brief, options).await.map_err(|error| Error {
                    message: format!("thread {} was opened, but has no brief: {error}", thread.id),
                    ..error
                })?
            }
        };
        opened.warning = self.show_in_pane(tmux, &thread, opened.watch.is_some()).await;
        Ok((opened, feed))
    }

    /// Starts a run on a thread that exists.
    pub async fn send(&self, thread: &ThreadId, text: &str) -> Result<Delegated> {
        brief::check(text)?;
        let (service, thread) = self.addressed_thread(thread).await?;
        let _events = service.events();
        self.check_budget(&service).await?;
        self.start_run(&service, &thread, text, RunOptions::default()).await
    }

    /// Shows the thread in a new pane, and returns a warning if that fails. The pane of a thread that
    /// nobody watches is the user's to close.
    pub(super) async fn show_in_pane(
        &self,
        tmux: Option<Tmux>,
        thread: &Thread,
        is_watched: bool,
    ) -> Option<String> {
        let pane = match tmux?.show(thread, &self.caller.env).await {
            Ok(pane) => pane,
            Err(cause) => return Some(format!("no pane was opened: {cause}")),
        };
        let session = &self.caller.session;
        if is_watched
            && !self.hub.step(|registry| control::add_pane(registry, session, &thread.id, &pane))
        {
            self.hub.finish_before_exit(pane::close(pane));
        }
        None
    }

    async fn start_run(
        &self,
        service: &Service,
        thread: &Thread,
        text: &str,
        options: RunOptions,
    ) -> Result<Delegated> {
        let Self { hub, client, caller } = self;
        let armed =
            hub.transact(|registry| run::arm(registry, *client, caller, thread, options))?;
        tracing::info!(watch = %armed.watch(), thread = %thread.id, "run armed");
        match service.prompt(&thread.id, &armed.prompt, text).await {
            Ok(()) => {
                self.fetch_last_time(hub.read(|registry| armed.last_fetches(registry, caller)))
                    .await;
                hub.step(|registry| armed.posted(registry))
            }
            Err(Fault::InDoubt(_)) => hub.step(|registry| armed.maybe_posted(registry)),
            Err(fault) => {
                hub.step(|registry| armed.refused(registry));
                Err(about(&thread.id)(fault))
            }
        }
    }
}
