//! Takes each request to the part of the registry, or of the outside world, that answers it.

use std::rc::Rc;

use futures_util::future::join_all;
use thatch_core::Result;
use thatch_core::agent::caller::Caller;
use thatch_core::base::id::{ClientId, WatchId};
use thatch_core::base::prefix;
use thatch_core::delegation::{query, wait};
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::registry::Registry;
use thatch_core::source::Source;
use tokio_util::task::AbortOnDropHandle;

use super::status;
use crate::hub::{Awaited, Hub};
use crate::opencode::Feed;

/// A reply, or a wait that will bring one.
pub enum Response {
    Now(Reply),
    /// A reply, after which the connection follows a thread.
    Following(Reply, Feed),
    /// A wait, and any task that is to run for as long as it lasts.
    Later(Awaited, Option<AbortOnDropHandle<()>>),
}

/// Carries out one request. `client` is the connection that sent it, and `caller` is the sender's
/// session, directory and environment. The other files in `requests/` add a method for each request
/// that does I/O.
pub struct Dispatch<'a> {
    pub hub: &'a Rc<Hub>,
    pub client: ClientId,
    pub caller: Caller,
}

impl Dispatch<'_> {
    /// Answers the request. If a change cannot be saved, `transact` undoes it and fails,
    /// `step_and_save` keeps it and fails, and `step` keeps it and succeeds.
    pub async fn respond(self, mut request: Request) -> Result<Response> {
        self.expand_ids(&mut request).await?;
        let Self { hub, client, ref caller } = self;
        let session = &caller.session;
        Ok(Response::Now(match request {
            Request::Hello { .. } => Reply::Hello(hub.hello.clone()),
            Request::Shutdown { reason, program } => {
                hub.successor.set(program);
                hub.exit(reason);
                Reply::Done {}
            }
            Request::Stay => {
                hub.step(Registry::disable_idle_exit);
                Reply::Done {}
            }
            Request::Status => Reply::Status(hub.read(|registry| registry.status())),
            Request::Examine { part } => Reply::Health(self.examine(part).await?),
            Request::Ids { session } => {
                Reply::Ids(hub.read(|registry| query::ids(registry, &session)))
            }
            Request::Create(create) => self.create(*create).await?,
            Request::JobStarted { watch } => self.job_started(&watch)?,
            Request::List { all, ended } => {
                let list = if ended { Registry::list_ended } else { Registry::list };
                Reply::Listing(hub.read(|registry| list(registry, (!all).then_some(session))))
            }
            Request::Show { watch } => {
                Reply::Watch(hub.read(|registry| registry.show(session, &watch))?.into())
            }
            Request::Cancel { watches } => {
                let cancelled = hub.transact(|registry| registry.cancel(session, &watches))?;
                self.stop_jobs(Some(&watches)).await?;
                Reply::Cancelled(cancelled)
            }
            Request::Wait(wait) => {
                let start = |registry: &mut _| Registry::wait(registry, client, caller, wait);
                // A private session with a run is that of an `oc run`. A `watch wait` must start no
                // program, since agents call it without approval.
                return if session.is_private() {
                    self.wait_for_runs(start)
                } else {
                    self.start_wait(start)
                };
            }
            Request::Take { timeout } => {
                return self.start_wait(|registry| {
                    registry.take(client, caller, timeout);
                    Ok(())
                });
            }
            Request::Ack { events } => {
                hub.step_and_save(|registry| registry.acknowledge(session, &events))?;
                Reply::Done {}
            }
            Request::Inbox => Reply::Inbox(hub.step(|registry| registry.peek(session))),
            Request::HandOver { watch, to } => {
                hub.transact(|registry| registry.hand_over(session, &watch, to))?;
                Reply::Done {}
            }
            // This waits until the overview differs from `unlike`, or for the timeout.
            Request::Overview { session, unlike, timeout } => {
                Reply::Overview(status::overview(hub, session.as_ref(), unlike, timeout).await)
            }
            Request::SessionAdopt { from } => {
                Reply::Adopted(hub.transact(|registry| registry.adopt(caller, &from))?)
            }
            Request::SessionList => Reply::Sessions(hub.read(|registry| registry.sessions())),
            Request::SessionResume => {
                Reply::Resumed(hub.step_and_save(|registry| registry.resume(caller))?)
            }
            Request::SessionEnd => {
                let cancelled = hub.transact(|registry| registry.end_session(session))?;
                self.stop_jobs(None).await?;
                Reply::Cancelled(cancelled)
            }
            Request::SessionShow => Reply::Session(hub.read(|registry| registry.session(session))),
            Request::SessionRoute { route } => Reply::Session(self.choose_route(route).await?),
            Request::SessionRouteTest => Reply::RouteTested(self.test_route().await?),
            Request::SessionState { state } => Reply::Session(hub.step(|registry| {
                registry.report_state(caller, state);
                registry.session(session)
            })),
            Request::Relay { taken } => {
                return self.start_wait(|registry| {
                    registry.relay(client, caller, taken);
                    Ok(())
                });
            }
            Request::OcOpen(open) => match self.open_thread(open).await? {
                (opened, None) => Reply::Thread(opened.into()),
                (opened, Some(feed)) => {
                    return Ok(Response::Following(Reply::Thread(opened.into()), feed));
                }
            },
            Request::OcFollow { thread } => {
                return Ok(Response::Following(Reply::Done {}, self.follow(&thread).await?));
            }
            Request::OcSend { thread, text } => {
                Reply::Thread(self.send(&thread, &text).await?.into())
            }
            Request::OcWait(request) => {
                self.watch_unwatched_threads(&request.ids).await?;
                return self
                    .wait_for_runs(|registry| wait::wait(registry, client, caller, request));
            }
            Request::OcSteer { thread, text } => Reply::Steered(self.steer(&thread, &text).await?),
            Request::OcAttach { thread, pane } => {
                Reply::Attached(self.attach(&thread, pane).await?)
            }
            Request::OcStop { id, detach } => Reply::Stopped(self.stop(&id, detach).await?),
            Request::OcRecord { thread, since } => {
                Reply::Record(self.report_since(&thread, since).await?)
            }
            Request::OcFanout(fanout) => Reply::FannedOut(self.fan_out(fanout).await?),
            Request::OcRewind(rewind) => Reply::Rewound(self.rewind(rewind).await?),
            Request::OcModels => Reply::Models(self.models().await?),
            Request::OcList => Reply::Threads(self.list_threads().await?),
            Request::OcBudget => Reply::Budget(self.budget().await?),
            Request::OcClean { force, discard } => {
                Reply::Cleaned(self.clean(force, discard).await?)
            }
            Request::OcDiff { id, binary } => Reply::Diffs(self.diff(&id, binary).await?),
            Request::OcPick { thread } => Reply::Picked(self.pick(&thread).await?),
            Request::OcRead { thread, paging } => {
                Reply::Transcript(self.read(thread, paging).await?)
            }
            Request::OcReply { thread, ask, answer } => {
                self.reply(&thread, &ask, answer).await?;
                Reply::Done {}
            }
        }))
    }

    /// Completes the ids that were typed in part.
    async fn expand_ids(&self, request: &mut Request) -> Result<()> {
        let Self { hub, caller: Caller { session, .. }, .. } = self;
        hub.read(|registry| registry.expand(session, request.watch_ids()))?;
        for typed in request.thread_ids().into_iter().filter(|id| id.may_be_partial()) {
            let session_threads = hub.read(|registry| query::ids(registry, session)).threads;
            if !session_threads.contains_key(typed) {
                let listed = self.list_threads().await?.threads;
                prefix::expand(
                    typed,
                    session_threads.keys().chain(listed.iter().map(|entry| &entry.thread.id)),
                )?;
            }
        }
        Ok(())
    }

    /// Stops the job of each ended watch in `ids`, or in the whole session if that is `None`, and
    /// waits until those jobs have exited.
    async fn stop_jobs(&self, ids: Option<&[WatchId]>) -> Result<()> {
        let jobs: Vec<_> = self.hub.read(|registry| {
            let watches: Vec<_> = match ids {
                Some(ids) => ids.iter().filter_map(|id| registry.watch(id)).collect(),
                None => registry.watches_of(&self.caller.session).collect(),
            };
            let ended = watches.into_iter().filter(|watch| watch.end.is_some());
            let jobs = ended.filter(|watch| matches!(watch.source, Source::Job(_)));
            jobs.map(|watch| watch.id.clone()).collect()
        });
        join_all(jobs.iter().map(|id| self.hub.fetchers.jobs.stop(id))).await.into_iter().collect()
    }

    /// Takes the step that starts the client's wait.
    fn start_wait(&self, start: impl FnOnce(&mut Registry) -> Result<()>) -> Result<Response> {
        let answer = self.hub.answer_for(self.client);
        self.hub.step(start).map(|()| Response::Later(answer, None))
    }

    /// Starts a wait during which OpenCode is kept running.
    fn wait_for_runs(&self, start: impl FnOnce(&mut Registry) -> Result<()>) -> Result<Response> {
        let answer = self.hub.answer_for(self.client);
        self.hub.step(start).map(|()| Response::Later(answer, self.keep_opencode_running()))
    }
}
