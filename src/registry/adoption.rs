//! Moving one session's watches and inbox to another.
//!
//! An event that a push or a waiter holds moves too, but stays with its holder. The former session
//! can still acknowledge it, and the new one is offered it only if that does not happen.

use std::collections::BTreeSet;

use super::{Registry, Watch};
use crate::agent::caller::Caller;
use crate::base::id::SessionId;
use crate::base::quote;
use crate::base::text::capped;
use crate::event::Event;
use crate::protocol::reply::Adopted;
use crate::{Code, Error, Result};

const MAX_SESSIONS_IN_HINT: usize = 5;

impl Registry {
    /// Gives the caller every watch and unread event of the session whose name begins with `typed`.
    pub fn adopt(&mut self, caller: &Caller, typed: &SessionId) -> Result<Adopted> {
        let to = &caller.session;
        let from = self.session_to_adopt(typed, to)?;
        let watches: Vec<_> = self.watches_of(&from).cloned().collect();
        // The request that suspended it would not find it again, and so never let it go on.
        let is_suspended =
            |watch: &&Watch| self.pollers.get(&watch.id).is_some_and(|it| it.is_suspended());
        if let Some(watch) = watches.iter().find(is_suspended) {
            let message = format!("session {from} is starting or stopping {}", watch.id);
            return Err(Error::new(Code::Refused, message).hint("try again in a moment"));
        }

        let events: Vec<_> = self.store.inbox(&from).cloned().collect();
        let pending = events.len();
        for mut event in events {
            event.former_sessions.push(from.clone());
            self.store.put_event(Event { session: to.clone(), ..event });
        }
        let mut live = Vec::new();
        for mut watch in watches {
            watch.session = to.clone();
            if let Some(end) = &mut watch.end {
                end.session = to.clone();
            } else {
                live.push(self.view(&watch));
            }
            self.store.put_watch(watch);
        }
        self.update_dormancy_notice(to);
        live.sort_by_key(|watch| watch.created);
        Ok(Adopted { from, watches: live, pending })
    }

    /// Finds the session that `typed` names or begins. An agent's may be named without its host.
    fn session_to_adopt(&self, typed: &SessionId, adopter: &SessionId) -> Result<SessionId> {
        if let Some(private) = [typed, adopter].into_iter().find(|session| session.is_private()) {
            return Err(Error::new(
                Code::Usage,
                format!("session {private} belongs to one command"),
            )
            .hint("its watch ends with that command"));
        }
        let known: BTreeSet<_> = (self.store.watches().map(|watch| &watch.session))
            .chain(self.store.sessions().map(|(session, _)| session))
            .chain(self.store.recipients().map(|recipient| &recipient.session))
            .chain([adopter])
            .filter(|session| !session.is_private())
            .collect();
        let is_whole = known.contains(typed);
        let (own, others): (Vec<_>, Vec<_>) = (known.into_iter())
            .filter(|session| if is_whole { *session == typed } else { begins(typed, session) })
            .partition(|session| *session == adopter);
        match others[..] {
            [only] => Ok(only.clone()),
            [] if own.is_empty() => {
                let message = format!("there is no session {}", quote::name(typed.as_str()));
                Err(Error::new(Code::NotFound, message).hint("thatch session list shows them"))
            }
            [] => Err(Error::new(Code::Usage, format!("session {adopter} cannot adopt itself"))
                .hint("thatch session list shows the others")),
            _ => {
                let some = capped(&others, MAX_SESSIONS_IN_HINT).join(", ");
                Err(Error::new(Code::Usage, format!("{typed} begins {} sessions", others.len()))
                    .hint(format!("type more of it, to tell apart {some}")))
            }
        }
    }
}

/// Whether `typed` begins the session's name, or the id of its agent's conversation.
fn begins(typed: &SessionId, session: &SessionId) -> bool {
    let conversation = session.as_str().split_once(':').filter(|_| session.is_agent());
    session.as_str().starts_with(typed.as_str())
        || conversation.is_some_and(|(_, id)| id.starts_with(typed.as_str()))
}
