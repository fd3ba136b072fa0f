//! The client of GitHub's GraphQL and REST APIs. All watches with the same host and token share one
//! [`Client`], and so its queue, its quota and its cache.

mod access;
mod actions;
mod actors;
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
pub use self::cache::ReadOptions;
pub use self::lookup::Located;
use self::probes::Probes;
pub use self::query::{ReviewDetail, TargetRead};
pub use self::rest::Rest;
pub use self::token::Freshness;
use self::token::{Token, Tokens};
use crate::now;
use crate::system::http::{LazyClient, Network};

/// How long a client is kept after its last use. What its token has spent matters for that long.
const KEEP_UNUSED: Period = Period::hours(1);

/// All of the broker's clients, and the tokens that were found for them.
#[derive(Default)]
pub struct Clients {
    tokens: Tokens,
    clients: RefCell<HashMap<Access, Rc<Client>>>,
}

/// The settings that two watches must have in common to share a client.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    api: Api,
    token: Token,
    network: Network,
}

/// The connection to one API with one token.
pub struct Client {
    access: Access,
    http: LazyClient,
    quota: RefCell<Quota>,
    /// Held during each request, since GitHub asks for one at a time.
    request_lock: Mutex<()>,
    queue: Queue,
    cache: Cache,
    probes: Probes,
    clock: Cell<Clock>,
    last_used: Cell<Time>,
}

impl Clients {
    /// Finds the caller's token for `api`, and returns the client for it, which is made if there is
    /// none. `host` is the repository's host.
    pub async fn get(
        &self,
        api: Api,
        host: &Host,
        env: &Environment,
        freshness: Freshness,
    ) -> Result<Rc<Client>> {
        let token = self.tokens.find(&api.token_search(host, env), env, freshness).await?;
        let access = Access { network: Network::to(&api.graphql(), env), api, token };

        let now = now();
        let mut clients = self.clients.borrow_mut();
        clients.retain(|_, client| now.since(client.last_used.get()) < KEEP_UNUSED);
        if let Some(client) = clients.get(&access) {
            client.last_used.set(now);
            return Ok(Rc::clone(client));
        }
        let client = Rc::new(Client {
            http: LazyClient::new(access.network.clone(), http::builder),
            access: access.clone(),
            quota: RefCell::default(),
            request_lock: Mutex::default(),
            queue: Queue::default(),
            cache: Cache::default(),
            probes: Probes::default(),
            clock: Cell::default(),
            last_used: Cell::new(now),
        });
        clients.insert(access, Rc::clone(&client));
        Ok(client)
    }
}
