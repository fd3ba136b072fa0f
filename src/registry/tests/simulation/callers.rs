//! Who calls, and in which environment.

use std::sync::LazyLock;

use super::world::World;
use crate::agent::caller::Caller;
use crate::agent::route::Route;
use crate::base::environment::Environment;
use crate::base::id::{ClientId, SessionId};
use crate::protocol::request::Request;

/// Two that collect their own wake-ups, one whose host is asked, one with an extension, and two
/// with routes of their own.
pub const SESSIONS: [&str; 6] = ["default", "script", "claude:a", "pi:b", "hook", "pipe"];

/// No two have the same `CALLER`, which is sealed, or `HOME`, which is not. They are few, so that
/// watches also share them.
static ENVIRONMENTS: LazyLock<[Environment; 8]> = LazyLock::new(|| {
    std::array::from_fn(|n| {
        let variables = [
            ("CALLER", Some(n.to_string())),
            ("HOME", Some(format!("/home/{n}"))),
            ("OPENCODE_URL", (n >= 3).then(|| format!("http://service-{}.test", n % 2))),
            ("OPENCODE_PASSWORD", (n == 2 || n >= 4).then(|| format!("password-{n}"))),
            ("OC_WATCH_TTL_S", Some(if n % 3 == 0 { "20" } else { "600" }.to_owned())),
            // In place of hours, which few histories last.
            ("THATCH_WATCH_DEATH_MINUTES", (n % 4 != 0).then(|| "2".to_owned())),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    })
});

impl World {
    pub fn caller(&mut self, session: &SessionId) -> Caller {
        let route = (session.as_str() == "claude:a")
            .then(|| Route::Claude { dir: "/c".into(), conversation: "a".parse().unwrap() });
        let env = self.random.choice(ENVIRONMENTS.iter()).unwrap().clone();
        Caller { session: session.clone(), dir: Some("/".into()), route, env, ..Caller::default() }
    }

    pub fn any_session(&mut self) -> SessionId {
        self.random.choice(SESSIONS).unwrap().parse().unwrap()
    }

    pub fn any_caller(&mut self) -> Caller {
        let session = self.any_session();
        self.caller(&session)
    }

    /// Every request but a route's own begins so.
    pub fn enter(&mut self, caller: &Caller) -> Option<ClientId> {
        self.ledger.called(caller);
        self.step(|it| {
            let client = it.connect();
            it.begin_request(client, caller, &Request::Inbox);
            client
        })
    }

    pub fn resume(&mut self) -> Option<()> {
        let caller = self.any_caller();
        self.ledger.resumed(&caller);
        self.step(|it| {
            let client = it.connect();
            it.begin_request(client, &caller, &Request::SessionResume);
            it.resume(&caller);
        })
    }
}
