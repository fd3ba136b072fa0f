//! A wake-up that only shows whether a session's route works.

use super::{Destination, Registry};
use crate::agent::caller::Caller;
use crate::base::id::SessionId;
use crate::event::WakeUp;
use crate::protocol::reply::Reach;
use crate::report::wake_up::Delivery;
use crate::source::Finding;
use crate::source::event_type::EventType;
use crate::{Code, Error, Result};

/// A test that has begun.
pub struct RouteTest {
    pub reach: Reach,
    /// What the broker has to push now. A test of an agent's own route has nothing here: it is in the
    /// inbox, since the agent is in the middle of the turn that asked for it.
    pub push: Option<(Destination, WakeUp)>,
}

impl Registry {
    /// Begins a test of the caller's route. Fails if it has none, or one that cannot wake it.
    pub fn test_route(&mut self, caller: &Caller) -> Result<RouteTest> {
        let session = &caller.session;
        let reach = match self.reach(caller) {
            Some((Reach::Blocked(obstacle), _)) => return Err(obstacle),
            Some((reach, _)) => reach,
            None => {
                let choose = session.command("session route desktop");
                return Err(Error::new(Code::Refused, format!("session {session} has no route"))
                    .hint(format!("choose one, as with {choose}")));
            }
        };
        let finding =
            Finding::news(EventType::RouteTest, "this is a test, and needs no action".to_owned());
        let event = self.store.new_event(session, "the route".to_owned(), finding, self.now);
        let Some(destination) = self.chosen_destination(session) else {
            self.inbox.add(&mut self.store, event);
            return Ok(RouteTest { reach, push: None });
        };
        let wake_up =
            self.store.wake_up(vec![event], Delivery::Pushed { was_cancelled: false }, self.now);
        Ok(RouteTest { reach, push: wake_up.map(|wake_up| (destination, wake_up)) })
    }

    /// Returns where the session's wake-ups go, if it chose a route with `session route`.
    pub fn chosen_destination(&self, session: &SessionId) -> Option<Destination> {
        let recipient = self.store.recipient(session)?;
        recipient.chosen.as_ref().map(|_| recipient.destination(&self.store))
    }
}
