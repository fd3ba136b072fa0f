//! Talking to OpenCode 2. All who use one service share its connections and its event stream.

mod api;
mod discovery;
mod events;
mod fault;
mod http;
mod main_sessions;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use thatch_core::Result;
use thatch_core::base::environment::Environment;
use thatch_core::opencode::locator::{Locator, PASSWORD_VARIABLE};
use tokio::sync::Mutex;
use tokio::task::spawn_local;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use self::events::Events;
pub use self::fault::Fault;
pub use self::main_sessions::MainSessions;

/// Runs come in series, so the next one finds its event stream open.
const LINGER: Duration = Duration::from_secs(10);

/// A service lives only while it is used, so that an idle broker holds no connection.
#[derive(Default)]
pub struct Services {
    in_use: RefCell<HashMap<Access, Weak<Service>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    locator: Locator,
    password: Option<String>,
}

pub struct Service {
    access: Access,
    client: reqwest::Client,
    events: RefCell<Weak<Events>>,
    lingering: RefCell<Option<AbortOnDropHandle<()>>>,
    /// Held while it is being started.
    starting: Mutex<()>,
}

impl Services {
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

    pub fn reconnect(&self) {
        let services = self.in_use.borrow();
        let streams =
            services.values().filter_map(|service| service.upgrade()?.events.borrow().upgrade());
        streams.for_each(|events| events.reconnect());
    }
}

impl Service {
    /// The event stream, which stays connected for as long as anyone holds it.
    pub fn events(self: &Rc<Self>) -> Rc<Events> {
        let mut shared = self.events.borrow_mut();
        let events = shared.upgrade().unwrap_or_else(|| Rc::new(Events::open(Rc::clone(self))));
        *shared = Rc::downgrade(&events);
        let held = Rc::clone(&events);
        let linger = spawn_local(sleep(LINGER).map(|()| drop(held)));
        self.lingering.replace(Some(AbortOnDropHandle::new(linger)));
        events
    }

    fn is_streaming(&self) -> bool {
        self.events.borrow().upgrade().is_some_and(|events| events.is_connected())
    }
}
