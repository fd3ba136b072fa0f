//! Finding the watches that a closed conversation has left in a project, as after `/clear`.
//!
//! Only a conversation that is known to be closed counts. One that is open is tending its watches.

use super::{Destination, Recipient, Registry};
use crate::agent::caller::Caller;
use crate::base::id::SessionId;
use crate::base::time::Period;
use crate::protocol::request::Request;
use crate::report::status::LeftBehind;

/// How long the relays of open conversations get to find a broker that has just started.
const RECONNECT_GRACE: Period = Period::seconds(1);

impl Registry {
    /// Whether the caller is to hear of what was left behind: in a conversation's first call, and
    /// whenever it lists its watches. Ask before [`Self::begin_request`].
    pub fn should_hear_of_left_behind(&self, caller: &Caller, request: &Request) -> bool {
        let is_first_call =
            caller.route.is_some() && self.store.recipient(&caller.session).is_none();
        match request {
            Request::List { all, .. } => caller.session.is_agent() && !all,
            Request::SessionAdopt { .. } => false,
            _ => is_first_call,
        }
    }

    /// Lists the other conversations of the caller's project that hold something and may be closed.
    /// One that comes with a host is closed only if that host says so.
    pub fn unattended(&self, caller: &Caller) -> Vec<(LeftBehind, Option<Destination>)> {
        let project = caller.project.as_ref().or(caller.dir.as_ref());
        let others = self.store.recipients().filter(|other| {
            other.session != caller.session
                && project.is_some()
                && other.project.as_ref() == project
        });
        let left = |other: &Recipient| {
            let host = other.route().can_be_checked().then(|| other.destination(&self.store));
            Some((self.left_by(&other.session)?, host))
        };
        others.filter(|other| self.may_be_closed(other)).filter_map(left).collect()
    }

    /// Returns how much longer a conversation that has no relay may just be reconnecting.
    pub fn reconnect_grace(&self) -> Period {
        (self.started + RECONNECT_GRACE).since(self.now).min(RECONNECT_GRACE)
    }

    /// Whether nothing shows that the conversation is open, though something would if it were.
    fn may_be_closed(&self, recipient: &Recipient) -> bool {
        let session = &recipient.session;
        session.is_agent()
            && recipient.chosen.is_none()
            && recipient.is_wakeable()
            && !self.is_relayed(recipient)
            && !self.waiters.has_any_in(session)
    }

    fn left_by(&self, session: &SessionId) -> Option<LeftBehind> {
        let overview = self.overview(Some(session));
        (!overview.is_empty()).then(|| LeftBehind { session: session.clone(), overview })
    }
}
