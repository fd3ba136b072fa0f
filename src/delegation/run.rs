//! Starting the watch of one run. A run can settle in milliseconds, so its watch is armed, and
//! saved, before its prompt is posted.

use std::sync::Arc;

use super::query::{check_room, is_watching, latest_on, run_of, watches_on};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::id::{ClientId, MessageId, ThreadId, WatchId};
use crate::base::settings::Settings;
use crate::base::time::Time;
use crate::opencode::Thread;
use crate::protocol::oc::Delegated;
use crate::registry::{FetchTask, FirstFetch, NewWatch, Registry, Unstarted, Watch, checked_note};
use crate::source::run::Run;

/// What a caller wants of a run's watch.
#[derive(Debug, Default)]
pub struct RunOptions {
    pub note: Option<String>,
    pub private: bool,
}

/// A run whose watch is saved and whose prompt is yet to be posted. The watch is not fetched until
/// one of the methods that consume this says how the post went.
#[must_use = "the watch is not polled until the post is reported"]
pub struct ArmedRun {
    /// The id to post the prompt with.
    pub prompt: MessageId,
    thread: ThreadId,
    watch: Unstarted,
}

/// Refuses early what [`arm`] would refuse, before a thread is made for it.
pub fn check(registry: &Registry, caller: &Caller, options: &RunOptions) -> Result<()> {
    checked_note(options.note.clone())?;
    check_room(registry, caller, None, 1)
}

/// Registers the watch of a run that the caller is about to start on the thread.
pub fn arm(
    registry: &mut Registry,
    client: ClientId,
    caller: &Caller,
    thread: &Thread,
    options: RunOptions,
) -> Result<ArmedRun> {
    let prompt = MessageId::random(registry.random());
    let now = registry.now();
    let watch = register(registry, client, caller, thread, options, Some(prompt.clone()), now)?;
    Ok(ArmedRun { prompt, thread: thread.id.clone(), watch })
}

/// Watches the run after `floor` on a thread that the caller's session did not prompt.
pub fn attach(
    registry: &mut Registry,
    client: ClientId,
    caller: &Caller,
    thread: &Thread,
    floor: Time,
) -> Result<()> {
    // Another request may have come to do the same.
    if !is_watching(registry, &caller.session, &thread.id) {
        let watch = register(registry, client, caller, thread, RunOptions::default(), None, floor)?;
        registry.start(watch, FirstFetch::Now);
    }
    Ok(())
}

impl ArmedRun {
    pub fn watch(&self) -> &WatchId {
        self.watch.id()
    }

    /// Lists a last fetch for each watch that this one is about to replace, since its run may have
    /// ended unseen.
    pub fn last_fetches(&self, registry: &Registry, caller: &Caller) -> Vec<FetchTask> {
        last_fetches(registry, &self.earlier_watches(registry), caller)
    }

    /// Starts the watch, now that OpenCode has the prompt. It replaces the session's earlier watches
    /// on the thread, and gets their waiters.
    pub fn posted(self, registry: &mut Registry) -> Result<Delegated> {
        for old in self.earlier_watches(registry) {
            registry.replace(&old, self.watch(), "replaced by a new send");
        }
        self.maybe_posted(registry)
    }

    /// Starts the watch of a prompt that may have arrived. Posting it again could overwrite a
    /// failure with an empty success, so the watch finds out instead.
    pub fn maybe_posted(self, registry: &mut Registry) -> Result<Delegated> {
        let (id, target) = (self.watch().clone(), (&self.thread).into());
        registry.start(self.watch, FirstFetch::AtNextPoll);
        let watch = registry.detail(&id)?;
        let earlier = watches_on(registry, &watch.view.session, &target).filter(|old| old.id != id);
        let unread_reports = earlier.flat_map(|old| registry.unread(&old.id)).count();
        Ok(Delegated { id: self.thread, unread_reports, watch: Some(watch), warning: None })
    }

    /// Removes the watch, since OpenCode refused the prompt.
    pub fn refused(self, registry: &mut Registry) {
        registry.discard(self.watch);
    }

    /// Lists the session's older live watches on the thread. Two sends can cross, and must not
    /// replace each other.
    fn earlier_watches(&self, registry: &Registry) -> Vec<WatchId> {
        let Some(new) = registry.watch(self.watch()) else { return Vec::new() };
        let is_earlier =
            |old: &&Watch| old.is_live() && old.created < new.created && run_of(old).is_some();
        let target = (&self.thread).into();
        watches_on(registry, &new.session, &target)
            .filter(is_earlier)
            .map(|old| old.id.clone())
            .collect()
    }
}

/// Lists a fetch of each of these watches. They may be dormant, so the caller's environment is used.
pub(super) fn last_fetches(
    registry: &Registry,
    ids: &[WatchId],
    caller: &Caller,
) -> Vec<FetchTask> {
    let watches = ids.iter().filter_map(|id| registry.watch(id));
    watches.map(|watch| watch.task(Arc::new(caller.env.clone()))).collect()
}

/// Registers a run's watch. It keeps the note of the thread's last watch, and the panes of one that
/// it replaces.
fn register(
    registry: &mut Registry,
    client: ClientId,
    caller: &Caller,
    thread: &Thread,
    options: RunOptions,
    prompt: Option<MessageId>,
    floor: Time,
) -> Result<Unstarted> {
    check_room(registry, caller, Some(&thread.id), 1)?;
    let mut run = Run::new(caller, thread.id.clone(), thread.title.clone(), prompt, floor)?;
    let latest = latest_on(registry, &caller.session, &(&thread.id).into());
    if let Some(replaced) = latest.filter(|watch| watch.is_live()).and_then(run_of) {
        run.panes.clone_from(&replaced.panes);
    }
    let note = checked_note(options.note)?.or_else(|| latest?.note.clone());

    let settings = Settings::read(&caller.env)?;
    let new = NewWatch::new(run.into(), note, settings.run_ttl, options.private);
    let draft = registry.draft(caller.clone(), &settings, new);
    registry.register(client, draft)
}
