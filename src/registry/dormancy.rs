//! Dormant watches: those that need a secret which was lost with the journal's key, as in a reboot.
//!
//! Any later call of their session may bring a token or a password. A command would be another
//! command in another environment, so only `session resume` gives it one.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::environment::Environment;
use crate::base::id::{SessionId, WatchId};
use crate::base::outcome::Outcome;
use crate::base::text::count;
use crate::event::Event;
use crate::protocol::reply::{Resumed, WatchView};
use crate::source::Finding;
use crate::source::event_type::EventType;
use crate::source::needs::{Secret, lendable};

impl Registry {
    /// Re-arms the session's dormant watches in the caller's environment.
    pub fn resume(&mut self, caller: &Caller) -> Resumed {
        let mut resumed = Resumed::default();
        for watch in self.dormant_watches(&caller.session).cloned().collect::<Vec<_>>() {
            // The caller may have no proxy now, or a token in gh. Nothing stands in for the others.
            let is_irreplaceable =
                |secret: &Secret| ![Secret::GithubToken, Secret::Proxy].contains(secret);
            let variable =
                watch.source.needs().missing_variable(&caller.env).map(|name| format!("${name}"));
            let secret = missing_secrets(&watch, &caller.env).find(is_irreplaceable);
            match variable.or(secret.map(|secret| secret.to_string())) {
                Some(missing) => {
                    let status = format!("needs {missing}");
                    resumed.left_dormant.push(WatchView { status, ..self.view(&watch) });
                }
                None => {
                    self.rearm(watch.clone(), &caller.env);
                    resumed.rearmed.push(self.view(&watch));
                }
            }
        }
        self.update_dormancy_notice(&caller.session);
        let expiries = self.store.inbox(&caller.session);
        let expiries = expiries.filter(|event| event.kind == EventType::WatchExpired);
        let expired = expiries.filter_map(|event| self.store.watch(event.watch.as_ref()?));
        resumed.expired_unchecked =
            expired.filter(|watch| watch.is_dormant).map(|watch| self.view(watch)).collect();
        resumed
    }

    /// Re-arms the session's dormant watches whose secrets the caller has.
    pub(super) fn lend_secrets(&mut self, caller: &Caller) {
        let is_served = |watch: &&Watch| {
            !caller.env.is_empty()
                && !watch.source.needs().runs_program()
                && missing_secrets(watch, &caller.env).next().is_none()
        };
        let served = self.dormant_watches(&caller.session).filter(is_served);
        let served: Vec<_> = served.cloned().collect();
        if served.is_empty() {
            return;
        }
        for watch in served {
            self.rearm(watch, &caller.env);
        }
        self.update_dormancy_notice(&caller.session);
    }

    /// Puts one notice in the inbox of each session that has not heard of all its dormant watches.
    pub(super) fn report_dormancy(&mut self) {
        let mut untold = BTreeSet::new();
        for id in self.dormant.clone() {
            if let Some(watch) = self.store.watch(&id).filter(|watch| !watch.is_dormant).cloned() {
                untold.insert(watch.session.clone());
                self.store.put_watch(Watch { is_dormant: true, ..watch });
            }
        }
        for session in untold.iter().filter(|session| !session.is_private()) {
            self.replace_dormancy_notices(session, None);
            if let Some(summary) = self.dormancy_summary(session) {
                let finding = Finding::news(EventType::WatchesDormant, summary);
                let notice =
                    self.store.new_event(session, "this session".to_owned(), finding, self.now);
                self.inbox.add(&mut self.store, notice);
            }
        }
    }

    /// Keeps an unread notice true, and takes it back once none of the session's watches is dormant.
    pub(super) fn update_dormancy_notice(&mut self, session: &SessionId) {
        self.replace_dormancy_notices(session, self.dormancy_summary(session));
    }

    /// Makes the event that a waiter gets in place of waiting in vain, if the watch is dormant. It
    /// enters no inbox.
    pub(super) fn dormancy_event(&mut self, id: &WatchId) -> Option<Event> {
        let watch = self.store.live_watch(id).filter(|_| self.dormant.contains(id))?.clone();
        let summary = format!(
            "the watch on {} is dormant since a reboot or an upgrade, and {}; nothing is checked \
             until you {}",
            watch.source.target(),
            dormant_status(&watch),
            remedy(&watch.session, &[&watch]),
        );
        let finding = watch.source.cut_short(EventType::WatchesDormant, summary, Outcome::Unknown);
        // A fan-out would have the outcome of its worst member so far, as if it had settled.
        let outcome = Some(Outcome::Unknown);
        Some(self.event_of(&watch, Finding { ends_watch: false, outcome, ..finding }))
    }

    fn dormant_watches(&self, session: &SessionId) -> impl Iterator<Item = &Watch> {
        let watches = self.dormant.iter().filter_map(|id| self.store.live_watch(id));
        watches.filter(move |watch| watch.session == *session)
    }

    /// Polls the watch again from its saved snapshot, with the secrets of the environment
    /// `callers`.
    pub(super) fn rearm(&mut self, mut watch: Watch, callers: &Environment) {
        let mut env = match self.store.environment(watch.environment) {
            _ if watch.source.needs().runs_program() => callers.clone(),
            Some(own) => own.env.or(&lendable(callers)),
            None => lendable(callers),
        };
        env.login = watch.source.take_login().map(Box::new);
        let id = watch.id.clone();
        self.put_active(Watch { is_dormant: false, ..watch }, Arc::new(env));
        self.fetch_now(&id);
        self.dormant.remove(&id);
    }

    /// Says how many of the session's watches are dormant, if any are.
    fn dormancy_summary(&self, session: &SessionId) -> Option<String> {
        let watches: Vec<_> = self.dormant_watches(session).collect();
        let (dormant, remedy) = (count(watches.len(), "watch"), remedy(session, &watches));
        (!watches.is_empty()).then(|| {
            format!("a reboot or an upgrade left {dormant} dormant; nothing is checked until you {remedy}")
        })
    }

    /// Gives the unread notices this summary, or removes them if there is none.
    fn replace_dormancy_notices(&mut self, session: &SessionId, summary: Option<String>) {
        let notices =
            self.store.inbox(session).filter(|event| event.kind == EventType::WatchesDormant);
        for notice in notices.cloned().collect::<Vec<_>>() {
            match summary.clone() {
                Some(summary) if summary == notice.summary => {}
                Some(summary) => self.store.put_event(Event { summary, ..notice }),
                None => self.store.remove_event(notice.id),
            }
        }
    }
}

/// Says what a dormant watch is waiting for.
pub(super) fn dormant_status(watch: &Watch) -> String {
    match needed_secrets(watch).next() {
        Some(secret) => format!("needs {secret}"),
        None => "needs a call from its session".to_owned(),
    }
}

/// Lists the secrets that the watch needs. One that was saved with no environment has no record of
/// them, but its source knows some.
fn needed_secrets(watch: &Watch) -> impl Iterator<Item = Secret> {
    watch.source.needs().essential_secret().into_iter().chain(watch.secrets.iter().copied())
}

fn missing_secrets(watch: &Watch, env: &Environment) -> impl Iterator<Item = Secret> {
    let offered = watch.source.needs().secrets_in(env);
    needed_secrets(watch).filter(move |secret| !offered.contains(secret))
}

/// Says what the session has to do about these watches.
fn remedy(session: &SessionId, watches: &[&Watch]) -> String {
    let needs = |secret, watch: &Watch| needed_secrets(watch).any(|needed| needed == secret);
    if watches.iter().all(|watch| needs(Secret::UrlLogin, watch) || needs(Secret::Headers, watch)) {
        return "watch the URL again, with its password or headers".to_owned();
    }
    // An agent's sandbox may allow no other call.
    let is_any_call_enough =
        session.is_agent() && !watches.iter().any(|watch| needs(Secret::Environment, watch));
    let call = if is_any_call_enough { "watch list" } else { "session resume" };
    format!("run: {}", session.command(call))
}
