//! Reading and following a thread, and attaching to a run that this session did not send.

use thatch_core::base::id::{DelegationId, ThreadId};
use thatch_core::base::time::Time;
use thatch_core::delegation::{query, run, wait};
use thatch_core::event::WakeUp;
use thatch_core::opencode::thread::ThreadView;
use thatch_core::opencode::{Thread, history};
use thatch_core::protocol::oc::Attached;
use thatch_core::report::transcript::{Paging, Transcript};
use thatch_core::source::Behaviour;
use thatch_core::source::run::Run;
use thatch_core::{Code, Error, Result};

use super::{Root, about};
use crate::opencode::{Fault, Feed, Service};
use crate::requests::dispatch::Dispatch;
use crate::system::pane::Tmux;

impl Dispatch<'_> {
    /// Reads a page of the thread.
    pub async fn read(&self, id: ThreadId, paging: Paging) -> Result<Transcript> {
        let (root, service) = (Root::of(&self.caller).await?, self.service().await?);
        let rows = service.rows(&id, |rows| paging.is_filled_by(rows));
        let (thread, rows) = tokio::try_join!(service.thread(&id), rows).map_err(about(&id))?;
        root.admit(&thread).await.map(|()| Transcript::of(id, &rows, paging))
    }

    /// Watches the thread's run, if one is in flight.
    pub async fn attach(&self, id: &ThreadId, pane: bool) -> Result<Attached> {
        let Self { hub, client, caller } = self;
        let tmux = if pane { Some(Tmux::of(&caller.env).await?) } else { None };
        let (service, thread) = self.addressed_thread(id).await?;
        let active = service.active().await?;
        if active.contains(id) {
            let floor = floor(&service, &thread, true).await?.unwrap_or_default();
            hub.transact(|registry| run::attach(registry, *client, caller, &thread, floor))?;
        }
        let watched = hub.read(|registry| query::is_watching(registry, &caller.session, id));
        Ok(Attached {
            thread: ThreadView::of(&thread, &active),
            watched,
            open_asks: service.asks(id, &active).await.ok().map(|asks| asks.len()),
            warning: self.show_in_pane(tmux, &thread, watched).await,
        })
    }

    /// Watches the latest run of each thread that the session is not watching, so that a wait is
    /// about that run even if another session prompted it.
    pub async fn watch_unwatched_threads(&self, targets: &[DelegationId]) -> Result<()> {
        let Self { hub, client, caller } = self;
        let mut runs = Vec::new();
        for (id, collected) in
            hub.read(|registry| wait::unwatched(registry, &caller.session, targets))
        {
            let (root, service) = (Root::of(caller).await?, self.service().await?);
            let thread = match service.thread(&id).await {
                // Its last report still stands.
                Err(Fault::ThreadGone) if collected.is_some() => continue,
                thread => thread.map_err(about(&id))?,
            };
            let is_active = service.active().await?.contains(&id);
            if collected.is_some_and(|report| !thread.has_run_since(report, is_active)) {
                continue;
            }
            root.admit(&thread).await?;
            let floor = floor(&service, &thread, is_active).await?;
            let never_ran = || {
                Error::new(Code::NothingToWaitFor, format!("thread {id} has never run"))
                    .hint(caller.session.command(format!("oc send {id} TEXT")))
            };
            runs.push((thread, floor.ok_or_else(never_ran)?));
        }
        hub.transact(|registry| {
            runs.iter().try_for_each(|(thread, floor)| {
                run::attach(registry, *client, caller, thread, *floor)
            })
        })
    }

    /// Starts to follow what the thread does.
    pub async fn follow(&self, id: &ThreadId) -> Result<Feed> {
        let (service, thread) = self.addressed_thread(id).await?;
        Ok(Feed::open(service, thread.id).await)
    }

    /// Reports what has settled since a time. There is no report yet while the first such run is in
    /// flight.
    pub async fn report_since(&self, id: &ThreadId, since: Time) -> Result<Option<WakeUp>> {
        let (service, thread) = self.addressed_thread(id).await?;
        // Asked first, so that a run cannot end unseen between the two reads.
        let is_active = service.active().await?.contains(id);
        let run = Run::new(&self.caller, thread.id, thread.title, None, since)?;
        let rows = service.rows(id, |rows| run.starts_within(rows)).await?;
        match run.record(&rows, is_active, service.own_asks(id).await.ok()) {
            Some(report) => Ok(self
                .hub
                .step(|registry| registry.wake_up_for(&self.caller.session, run.target(), report))),
            None if is_active => Ok(None),
            None => Err(Error::new(
                Code::NothingToWaitFor,
                format!("thread {id} is idle, and has not settled since {since}"),
            )),
        }
    }
}

/// Finds a time just before the thread's latest run. One that is in flight may have no rows yet.
async fn floor(service: &Service, thread: &Thread, is_active: bool) -> Result<Option<Time>> {
    let rows = service.rows(&thread.id, history::holds_latest_run).await?;
    Ok(history::floor(&rows).max(is_active.then(|| thread.last_idle())))
}
