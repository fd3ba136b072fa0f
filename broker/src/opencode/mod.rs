//! Talking to OpenCode 2. All who use one service share its connections and its event stream.

mod api;
mod discovery;
mod events;
mod fault;
mod feed;
mod http;
mod main_sessions;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

use thatch_core::Result;
use thatch_core::base::environment::Environment;
use thatch_core::opencode::locator::{Locator, PASSWORD_VARIABLE};
use tokio::sync::Mutex;
use tokio::task::spawn_local;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use self::events::Events;
pub use self::fault::Fault;
pub use self::feed::Feed;
pub use self::main_sessions::MainSessions;

/// How long an event stream stays open after it was last asked for. Runs come in series, so the
/// next one finds it open.
const LINGER: Duration = Duration::from_secs(10);

/// The services that are in use. Each is dropped with its last user, so that an idle broker holds
/// no connection.
#[derive(Default)]
pub struct Services {
    in_use: RefCell<HashMap<Access, Weak<Service>>>,
}

/// What callers must have in common to share a [`Service`].
#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    locator: Locator,
    password: Option<String>,
}

/// A client of one OpenCode service.
pub struct Service {
    access: Access,
    client: reqwest::Client,
    events: RefCell<Weak<Events>>,
    /// The task that holds the event stream open for [`LINGER`].
    lingering: RefCell<Option<AbortOnDropHandle<()>>>,
    /// Held while the service is being started, so that only one caller starts it.
    starting: Mutex<()>,
}

impl Services {
    /// Returns the shared client for a caller's service. It does not connect yet.
    pub fn get(&self, locator: &Locator, env: &Environment) -> Result<Rc<Service>> {
        let password = env.get(PASSWORD_VARIABLE).filter(|_| locator.password_from_caller);
        let password = password.map(|password| password.to_string_lossy().into_owned());
        let access = Access { locator: locator.clone(), password };

        let mut in_use = self.in_use.borrow_mut();
        if let Some(service) = in_use.get(&access).and_then(Weak::upgrade) {
            return Ok(service);
        }
        in_use.retain(|_, service| service.strong_count() > 0);
        let service = Rc::new(Service {
            access: access.clone(),
            client: http::client(locator)?,
            events: RefCell::default(),
            lingering: RefCell::default(),
            starting: Mutex::default(),
        });
        in_use.insert(access, Rc::downgrade(&service));
        Ok(service)
    }

    /// Makes every open event stream connect again.
    pub fn reconnect(&self) {
        for service in self.in_use.borrow().values().filter_map(Weak::upgrade) {
            if let Some(events) = service.events.borrow().upgrade() {
                events.reconnect();
            }
        }
    }
}

impl Service {
    /// Returns the event stream, which stays connected for as long as anyone holds it.
    pub fn events(self: &Rc<Self>) -> Rc<Events> {
        let mut shared = self.events.borrow_mut();
        let events = shared.upgrade().unwrap_or_else(|| Rc::new(Events::open(Rc::clone(self))));
        *shared = Rc::downgrade(&events);
        let held = Rc::clone(&events);
        let linger = spawn_local(async move {
            sleep(LINGER).await;
            drop(held);
        });
        self.lingering.replace(Some(AbortOnDropHandle::new(linger)));
        events
    }

    fn is_streaming(&self) -> bool {
        self.events.borrow().upgrade().is_some_and(|events| events.is_connected())
    }
}
