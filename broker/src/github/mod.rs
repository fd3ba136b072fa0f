//! Talking to GitHub. All watches of one host and token share a [`Client`]: its queue, its quota
//! and what it has read.

mod access;
mod actions;
mod batch;
mod cache;
mod comments;
mod graphql;
mod http;
mod lookup;
mod past;
mod probes;
mod query;
mod rest;
mod rules;
mod snapshot;
mod token;
mod wire;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use thatch_core::Result;
use thatch_core::base::environment::Environment;
use thatch_core::base::time::{Period, Time};
use thatch_core::github::clock::Clock;
use thatch_core::github::endpoint::Api;
use thatch_core::github::quota::Quota;
use thatch_core::github::repo::Host;
use tokio::sync::Mutex;

use self::batch::Queue;
use self::cache::Cache;
pub use self::cache::Terms;
use self::probes::Probes;
pub use self::query::{Detail, Snapshot};
pub use self::rest::Rest;
pub use self::token::Freshness;
use self::token::{Token, Tokens};
use crate::now;
use crate::system::http::{LazyClient, Network};

/// What a token has spent matters for this long after its last watch.
const KEEP_UNUSED: Period = Period::hours(1);

#[derive(Default)]
pub struct Clients {
    tokens: Tokens,
    known: RefCell<HashMap<Access, Rc<Client>>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    api: Api,
    token: Token,
    network: Network,
}

pub struct Client {
    access: Access,
    http: LazyClient,
    quota: RefCell<Quota>,
    /// GitHub asks for one request at a time.
    turn: Mutex<()>,
    queue: Queue,
    cache: Cache,
    probes: Probes,
    clock: Cell<Clock>,
    last_used: Cell<Time>,
}

impl Clients {
    pub async fn get(
        &self,
        api: Api,
        host: &Host,
        env: &Environment,
        freshness: Freshness,
    ) -> Result<Rc<Client>> {
        let token = self.tokens.find(&api.token_search(host, env), env, freshness).await?;
        let access = Access { network: Network::to(&api.graphql(), env), api, token };

        let (mut known, now) = (self.known.borrow_mut(), now());
        known.retain(|_, client| now.since(client.last_used.get()) < KEEP_UNUSED);
        if let Some(client) = known.get(&access) {
            client.last_used.set(now);
            return Ok(Rc::clone(client));
        }
        let client = Rc::new(Client {
            http: LazyClient::new(access.network.clone(), http::builder),
            access: access.clone(),
            quota: RefCell::default(),
            turn: Mutex::default(),
            queue: Queue::default(),
            cache: Cache::default(),
            probes: Probes::default(),
            clock: Cell::default(),
            last_used: Cell::new(now),
        });
        known.insert(access, Rc::clone(&client));
        Ok(client)
    }
}
