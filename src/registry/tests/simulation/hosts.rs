//! The hosts and routes that wake-ups are pushed to.

use std::collections::BTreeSet;

use super::callers::SESSIONS;
use super::world::{World, fault, pick};
use crate::agent::route::{HostReply, HostState, Route, gone};
use crate::base::id::{ClientId, EventId, SessionId, WakeId};
use crate::event::WakeUp;
use crate::registry::Destination;

#[derive(Default)]
pub struct Host {
    state: HostState,
    /// It was stopped, and has had no turn since.
    is_stopped: bool,
    /// It can be asked what it is doing, and what it has.
    can_be_checked: bool,
    is_closed: bool,
    /// The route that its session chose.
    pub route: Option<Route>,
    pub relay: Option<ClientId>,
    wake_ups: BTreeSet<WakeId>,
    pub events: BTreeSet<EventId>,
}

pub struct Push {
    pub wake_up: WakeUp,
    /// By a command that has lost its environment, or by the desktop of a Mac.
    is_provisional: bool,
}

impl World {
    pub fn introduce_hosts(&mut self) {
        for &name in &SESSIONS[2..] {
            let route = match name {
                "hook" => Some(Route::Desktop),
                "pipe" => {
                    Some(Route::Command { words: ["x"].into_iter().collect(), dir: "".into() })
                }
                _ => None,
            };
            let session: SessionId = name.parse().unwrap();
            let host = Host { can_be_checked: name == "claude:a", route, ..Host::default() };
            self.hosts.insert(session.clone(), host);
            self.choose_route(&session);
        }
        // Its extension is not there until it relays, and goes with each broker.
        self.ledger.missing.insert("pi:b".parse().unwrap());
    }

    /// The same route, in what may be another environment.
    pub fn choose_route_again(&mut self) -> Option<()> {
        let session = pick(&mut self.random, &self.hosts)?;
        self.choose_route(&session)
    }

    fn choose_route(&mut self, session: &SessionId) -> Option<()> {
        let (route, caller) = (self.hosts[session].route.clone()?, self.caller(session));
        let kept = self.ledger.routes.entry(session.clone()).or_default();
        let before = kept.clone();
        kept.set(caller.env.clone());
        if self.transact(|it| it.choose_route(&caller, Some(route)))?.is_err() {
            self.ledger.routes.insert(session.clone(), before);
        }
        Some(())
    }

    pub fn change_a_host(&mut self) -> Option<()> {
        use HostState::{Aborted, Busy, Compacting, Idle};
        let session = pick(&mut self.random, &self.hosts)?;
        let state = self.random.choice([Idle, Idle, Idle, Busy, Compacting, Aborted])?;
        self.set_host(&session, state)
    }

    pub fn set_host(&mut self, session: &SessionId, state: HostState) -> Option<()> {
        use HostState::{Aborted, Busy};
        let host = self.hosts.get_mut(session)?;
        (host.state, host.is_closed) = (state, false);
        host.is_stopped =
            session.is_agent() && (state == Aborted || (host.is_stopped && state != Busy));
        if host.can_be_checked {
            return self.step(|it| it.host_changed(session));
        }
        // It says so again until a broker has taken it.
        let caller = self.caller(session);
        self.calmly(|world| world.step(|it| it.report_state(&caller, state)))
    }

    /// The host that can be asked is closed, for long enough that it may be taken for dead.
    pub fn stay_closed(&mut self) -> Option<()> {
        self.hosts.values_mut().for_each(|host| host.is_closed = host.can_be_checked);
        for _ in 0..7 {
            self.pass("30s")?;
            self.answer_check();
        }
        Some(())
    }

    /// Promise 5, and that a route runs in the environment of its choice.
    pub fn hand_over(&mut self, destination: Option<Destination>, wake_up: WakeUp) {
        let (session, host) = (wake_up.session.clone(), &self.hosts[&wake_up.session]);
        let is_open = match host.can_be_checked {
            true => self.flight.just_idle.as_ref() == Some(&session),
            false => host.state == HostState::Idle && !host.is_stopped,
        };
        assert!(is_open, "pushed to {session} through a closed gate");
        let own = self.ledger.routes.get(&session).cloned().unwrap_or_default();
        assert!(destination.is_none_or(|to| own.is(&to.env)), "pushed in another environment");
        let is_provisional = match host.route {
            Some(Route::Command { .. }) => own.is_lost(),
            Some(Route::Desktop) => cfg!(target_os = "macos"),
            _ => false,
        };
        self.ledger.pushed(&wake_up);
        let earlier = self.flight.pushes.insert(session, Push { wake_up, is_provisional });
        assert!(earlier.is_none(), "two pushes at once");
    }

    pub fn receive(&mut self, wake_up: &WakeUp) {
        let host = self.hosts.get_mut(&wake_up.session).unwrap();
        host.wake_ups.insert(wake_up.id.clone());
        let is_new =
            wake_up.events.iter().filter(|event| !host.events.insert(event.id)).count() == 0;
        assert!(is_new || !host.can_be_checked, "twice to a host that could have been asked");
    }

    pub fn answer_check(&mut self) -> Option<()> {
        let (session, doubt) = self.flight.checks.pop()?;
        let (is_failing, host) = (self.one_in(8), &self.hosts[&session]);
        let sensed = match doubt {
            _ if host.is_closed => {
                self.ledger.missing.insert(session.clone());
                Err(gone("closed"))
            }
            _ if is_failing => Err(fault()),
            Some(id) if host.wake_ups.contains(&id) => Ok(HostReply::Received),
            _ => Ok(HostReply::State(host.state)),
        };
        if sensed == Ok(HostReply::Received) {
            let unread =
                self.registry.store.inbox(&session).filter(|it| host.events.contains(&it.id));
            WakeUp::of(unread.cloned().collect(), self.now)
                .inspect(|it| self.ledger.acknowledged(it));
        }
        self.flight.just_idle =
            (sensed == Ok(HostReply::State(HostState::Idle))).then(|| session.clone());
        self.step(|it| it.host_checked(&session, sensed))
    }

    /// It arrives or not, and the route may not learn that it did.
    pub fn finish_push(&mut self) -> Option<()> {
        let session = pick(&mut self.random, &self.flight.pushes)?;
        let Push { wake_up, is_provisional } = self.flight.pushes.remove(&session)?;
        let arrives = !self.one_in(5);
        let is_confirmed = arrives && !self.one_in(5);
        if arrives {
            self.receive(&wake_up);
        }
        match is_confirmed {
            true if is_provisional => self.ledger.taken_provisionally(&wake_up),
            true => self.ledger.acknowledged(&wake_up),
            false => {}
        }
        if let Some(relay) = self.hosts[&session].relay {
            let (caller, taken) = (self.caller(&session), is_confirmed.then_some(wake_up.id));
            return self.step(|it| it.relay(relay, &caller, taken));
        }
        let unread = self.registry.store.session_index(&session).inbox.clone();
        self.step(|it| it.pushed(&session, is_confirmed.then_some(()).ok_or_else(fault)))?;
        let is_kept = self.registry.store.session_index(&session).inbox == unread;
        assert!(is_kept || !is_provisional, "a provisional push took events out of the inbox");
        Some(())
    }

    pub fn relay(&mut self) -> Option<()> {
        let caller = self.caller(&"pi:b".parse().ok()?);
        self.hosts[&caller.session].relay.is_none().then_some(())?;
        let client = self.enter(&caller)?;
        self.hosts.get_mut(&caller.session)?.relay = Some(client);
        self.step(|it| it.relay(client, &caller, None))
    }
}
