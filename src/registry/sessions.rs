//! A session's comings and goings: dormancy, re-arming, cancelling and ending.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::timers::Timer;
use super::{Effect, Registry, Watch};
use crate::event::{EventType, Outcome};
use crate::id::{ClientId, SessionId, WatchId};
use crate::protocol::caller::Caller;
use crate::protocol::reply::{Cancelled, Resumed, WatchView};
use crate::protocol::request::Request;
use crate::report::count;
use crate::source::Finding;
use crate::time::Period;
use crate::{Code, Error, Result};

/// How long the client of a private session has to reconnect after a restart.
const ORPHAN_GRACE: Period = Period::seconds(30);

impl Registry {
    /// Precedes every request. Any call shows that a named session is back; `default` is shared,
    /// so one script's call must not lend its environment to another's watches.
    pub fn enter(&mut self, client: ClientId, caller: &Caller, request: &Request) -> Resumed {
        if caller.session.is_private() {
            self.owners.insert(caller.session.clone(), client);
            self.timers.set(Timer::Orphan(caller.session.clone()), None);
        }
        self.greet(caller, request);
        if caller.session.is_default() || matches!(request, Request::SessionResume) {
            return Resumed::default();
        }
        let resumed = self.resume(caller);
        // An extension made this call, so the agent hears of it with its next wake-up.
        if matches!(request, Request::Relay { .. } | Request::SessionState { .. }) {
            let targets = resumed.rearmed.iter().map(|watch| watch.target.clone());
            self.gate(&caller.session).circumstances.rearmed.extend(targets);
        }
        resumed
    }

    pub fn resume(&mut self, caller: &Caller) -> Resumed {
        let away = self.away.get(&caller.session).cloned();
        away.map(|watches| self.rearm(caller, &watches)).unwrap_or_default()
    }

    /// All of them or none. Can be undone.
    pub fn cancel(&mut self, session: &SessionId, ids: &[WatchId]) -> Result<Cancelled> {
        ids.iter().try_for_each(|id| self.owned(session, id).map(drop))?;
        let ids: BTreeSet<_> = ids.iter().cloned().collect();
        let (cancelled, already_ended): (Vec<_>, _) =
            ids.into_iter().partition(|id| self.store.live_watch(id).is_some());
        cancelled.iter().for_each(|id| self.retire(id, "cancelled", Outcome::Unknown));
        Ok(Cancelled {
            cancelled,
            already_ended,
            pending: self.store.holdings(session).inbox.len(),
        })
    }

    /// Cancels its watches. Its inbox stays until it is read. Can be undone.
    pub fn end_session(&mut self, session: &SessionId) -> Result<Cancelled> {
        let live: Vec<_> = self.store.holdings(session).live.iter().cloned().collect();
        self.cancel(session, &live)
    }

    /// Can be undone.
    pub fn hand_over(&mut self, from: &SessionId, id: &WatchId, to: SessionId) -> Result<()> {
        let mut watch = self.owned(from, id)?.clone();
        if !from.is_private() || !from.is_journalled() || to.is_private() {
            return Err(Error::new(Code::Usage, "only a private run can be handed to a session"));
        }
        for mut event in self.store.unread(id).cloned().collect::<Vec<_>>() {
            event.session = to.clone();
            self.store.put_event(event);
        }
        watch.end.iter_mut().for_each(|end| end.session = to.clone());
        self.store.put_watch(Watch { session: to, ..watch });
        Ok(())
    }

    /// A session sees only its own watches.
    pub(super) fn owned(&self, session: &SessionId, id: &WatchId) -> Result<&Watch> {
        self.store.watch(id).filter(|watch| watch.session == *session).ok_or_else(|| {
            Error::new(Code::NotFound, format!("session {session} has no watch {id}"))
                .hint(super::WHERE_TO_LOOK)
        })
    }

    pub(super) fn pick_up_restored(&mut self) {
        for watch in self.store.watches().cloned().collect::<Vec<_>>() {
            if watch.session.is_private() {
                self.timers
                    .set(Timer::Orphan(watch.session.clone()), Some(self.now + ORPHAN_GRACE));
            }
            if watch.is_live() && watch.source.needs_caller() {
                self.away.entry(watch.session).or_default().insert(watch.id);
            } else if watch.is_live() {
                self.activate(&watch.id, Arc::default());
                self.nudge(&watch.id);
            } else {
                // The last broker may have died between ending it and doing this.
                self.stop_bound_work(&watch.id);
            }
        }
        self.away
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|away| self.tell_of_dormancy(away));
    }

    fn tell_of_dormancy(&mut self, session: &SessionId) {
        let recipient = self.store.recipient(session);
        if recipient.is_none_or(|it| !it.is_wakeable() || it.was_told_of_dormancy) {
            return;
        }
        let summary = format!(
            "the broker restarted, which left {} dormant; nothing is checked until you run: {}",
            count(self.away.get(session).map_or(0, BTreeSet::len), "watch"),
            // Any call of an agent's will do, and its sandbox may allow only this one.
            session.command(if session.is_agent() { "watch list" } else { "session resume" }),
        );
        let finding = Finding::news(EventType::WatchesDormant, summary);
        let notice = self.event_for(session, "this session".to_owned(), finding);
        self.store.put_event(notice);
        self.change_recipient(session, |recipient| recipient.was_told_of_dormancy = true);
    }

    fn withdraw_dormancy_notice(&mut self, session: &SessionId) {
        let notices = self.store.inbox(session).filter(|it| it.kind == EventType::WatchesDormant);
        let notices: Vec<_> = notices.map(|notice| notice.id).collect();
        notices.into_iter().for_each(|notice| self.store.remove_event(notice));
        self.change_recipient(session, |recipient| recipient.was_told_of_dormancy = false);
    }

    /// Of `watches`, starts the dormant ones again from their saved snapshots.
    pub(super) fn rearm(&mut self, caller: &Caller, watches: &BTreeSet<WatchId>) -> Resumed {
        let mut resumed = Resumed::default();
        let Some(mut away) = self.away.remove(&caller.session) else { return resumed };
        let env = Arc::new(caller.env.clone());
        for id in watches {
            let Some(watch) = self.store.watch(id).filter(|_| away.contains(id)).cloned() else {
                away.remove(id);
                continue;
            };
            if let Some(variable) = watch.source.lacks(&env).filter(|_| watch.is_live()) {
                let status = format!("needs ${variable}");
                resumed.left_dormant.push(WatchView { status, ..self.view(&watch) });
                continue;
            }
            away.remove(id);
            match watch.end.as_ref().map(|end| end.kind) {
                None => {
                    self.activate(id, Arc::clone(&env));
                    self.nudge(id);
                    resumed.rearmed.push(self.view(&watch));
                }
                Some(EventType::WatchExpired) => resumed.expired_unchecked.push(self.view(&watch)),
                Some(_) => {}
            }
        }
        if away.is_empty() {
            self.withdraw_dormancy_notice(&caller.session);
        } else {
            self.away.insert(caller.session.clone(), away);
        }
        resumed
    }

    pub(super) fn end_private_sessions_of(&mut self, client: ClientId) {
        let owned: Vec<_> = self.owners.extract_if(.., |_, owner| *owner == client).collect();
        owned.into_iter().for_each(|(session, _)| self.end_private_session(&session));
    }

    /// Nobody can ever read its events, so it leaves nothing behind.
    pub(super) fn end_private_session(&mut self, session: &SessionId) {
        let Some(id) = session.private_watch().filter(|id| self.owned(session, id).is_ok()) else {
            return;
        };
        let events: Vec<_> = self.store.inbox(session).map(|event| event.id).collect();
        events.into_iter().for_each(|event| self.store.remove_event(event));
        // Its end stays on record, so that a crash just now does not leave it running.
        if self.store.watch(&id).is_some_and(|watch| watch.source.is_bound_to_watch()) {
            return self.retire(&id, "abandoned", Outcome::Unknown);
        }
        let work = self.errand(&id).filter(|errand| errand.source.owns_work());
        self.effects.extend(work.map(Effect::StopWork));
        self.store.remove_watch(&id);
        self.away.remove(session);
    }
}
