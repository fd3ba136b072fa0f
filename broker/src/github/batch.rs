//! The queue of subjects to read. All that are waiting when the quota allows share one query.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use thatch_core::base::time::{Period, Time};
use thatch_core::github::batching::Batching;
use thatch_core::github::quota::{Haste, Resource};
use thatch_core::{Code, Error, Result};
use tokio::sync::{Notify, oneshot};
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

use super::Client;
use super::graphql::{Problem, Reply};
use super::query::{self, Subject};
use crate::now;
use crate::system::panics::contain;

/// Lets the watches that came due together all join.
const GATHERING: Duration = Duration::from_millis(3);

const OF_PULL: &str = "query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { ...FRAGMENT } } }";
const OF_COMMIT: &str =
    "query($owner: String!, $name: String!, $sha: GitObjectID!, $cursor: String) {
    repository(owner: $owner, name: $name) { object(oid: $sha) { ...FRAGMENT } } }";
/// The lists that can be longer than a page: where each is, and the query that reads on.
const LISTS: [(&str, &str, &str); 4] = [
    ("/object/statusCheckRollup/contexts", OF_COMMIT, "Checks"),
    ("/pullRequest/comments", OF_PULL, "Comments"),
    ("/pullRequest/reviews", OF_PULL, "Reviews"),
    ("/pullRequest/reviewThreads", OF_PULL, "Threads"),
];

#[derive(Default)]
pub(super) struct Queue {
    waiting: RefCell<VecDeque<Order>>,
    arrivals: Notify,
    is_served: Cell<bool>,
    batching: RefCell<Batching>,
}

/// GraphQL's answer about one subject, fully paged.
#[derive(Clone)]
pub(super) struct Part {
    pub reply: Reply,
    pub asked: Time,
}

struct Order {
    subject: Subject,
    haste: Haste,
    readers: Vec<oneshot::Sender<Result<Part>>>,
}

impl Order {
    fn answer(self, part: &Result<Part>) {
        self.readers.into_iter().for_each(|reader| drop(reader.send(part.clone())));
    }
}

impl Queue {
    /// That of the most pressing order which somebody still wants.
    fn haste(&self) -> Option<Haste> {
        let mut waiting = self.waiting.borrow_mut();
        waiting.retain(|order| order.readers.iter().any(|reader| !reader.is_closed()));
        waiting.iter().map(|order| order.haste).max()
    }

    fn gathering(&self, haste: Haste) -> Period {
        self.batching.borrow().gathering(self.waiting.borrow().len(), haste, now())
    }

    fn take_batch(&self) -> Vec<Order> {
        let mut waiting = self.waiting.borrow_mut();
        let size = self.batching.borrow_mut().send(waiting.len(), now());
        waiting.drain(..size).collect()
    }
}

impl Client {
    /// What GraphQL shows of the subject, from a query sent after this call.
    pub(super) async fn read(self: &Rc<Self>, subject: Subject, haste: Haste) -> Result<Part> {
        let (reader, part) = oneshot::channel();
        {
            let mut waiting = self.queue.waiting.borrow_mut();
            let same = waiting.iter().position(|order| order.subject == subject);
            let same = same.and_then(|place| Some((place, waiting.remove(place)?)));
            let (place, mut order) =
                same.unwrap_or((waiting.len(), Order { subject, haste, readers: Vec::new() }));
            order.haste = order.haste.max(haste);
            order.readers.push(reader);
            let routine = waiting.iter().position(|order| order.haste == Haste::Routine);
            let place =
                routine.filter(|_| haste > Haste::Routine).map_or(place, |first| first.min(place));
            waiting.insert(place, order);
        }
        self.queue.arrivals.notify_one();
        if !self.queue.is_served.replace(true) {
            spawn_local(Rc::clone(self).serve_queue());
        }
        part.await.unwrap_or_else(|_| Err(Error::new(Code::Other, "the read was abandoned")))
    }

    async fn serve_queue(self: Rc<Self>) {
        sleep(GATHERING).await;
        while let Some(haste) = self.queue.haste() {
            let pause = self.pause_before(Resource::Graphql, haste);
            match pause.map(|pause| pause.max(self.queue.gathering(haste))) {
                // An order that arrives meanwhile may be in more of a hurry.
                Ok(pause) if pause > Period::ZERO => {
                    let _ = timeout(pause.into(), self.queue.arrivals.notified()).await;
                }
                // Its readers learn that their read was abandoned.
                _ => drop(contain(self.serve_batch(haste).map(Ok)).await),
            }
        }
        self.queue.is_served.set(false);
    }

    async fn serve_batch(self: &Rc<Self>, haste: Haste) {
        let turn = self.turn(Resource::Graphql, haste).await;
        let (orders, asked) = (self.queue.take_batch(), now());
        let subjects: Vec<_> = orders.iter().map(|order| &order.subject).collect();
        let (query, variables) = query::shared(&subjects);
        let reply = match turn {
            Ok(turn) => {
                let reply = self.query_in(turn, &query, variables).await;
                let failure = match &reply {
                    Ok(reply) => {
                        reply.problems.iter().find(|it| it.is_too_heavy()).map(Problem::error)
                    }
                    Err(error) => Some(error.clone()),
                };
                self.queue.batching.borrow_mut().answered(orders.len(), failure.as_ref());
                reply
            }
            Err(hold) => Err(hold),
        };
        let mut reply = match reply {
            Ok(reply) => reply,
            Err(error) => {
                return orders.into_iter().for_each(|order| order.answer(&Err(error.clone())));
            }
        };
        let is_shared = orders.len() > 1;
        for (index, order) in orders.into_iter().enumerate() {
            let alias = query::alias(index);
            let problems = reply.problems.iter().filter(|problem| problem.is_below(&alias));
            // It goes first in the next batch, which is smaller. Else the same ones would fail each time.
            if is_shared && problems.clone().any(Problem::is_too_heavy) {
                self.queue.waiting.borrow_mut().push_front(order);
                continue;
            }
            let data = reply.data.get_mut(&alias).map(Value::take).unwrap_or_default();
            let (part, client) =
                (Reply { data, problems: problems.cloned().collect() }, Rc::clone(self));
            // One with many pages must not hold up the rest.
            spawn_local(async move {
                let reply = client.complete(&order, part).await;
                order.answer(&reply.map(|reply| Part { reply, asked }));
            });
        }
    }

    /// Reads the further pages of each list in `part`.
    async fn complete(&self, order: &Order, mut part: Reply) -> Result<Reply> {
        let repo = order.subject.repo();
        let variables = json!({
            "owner": repo.owner(),
            "name": repo.name(),
            "number": part.data["pullRequest"]["number"],
            "sha": part.data["object"]["oid"],
        });
        for (place, query, fragment) in LISTS {
            let Some(list) = part.data.pointer_mut(place) else { continue };
            let (query, pointer) =
                (query.replace("FRAGMENT", fragment), format!("/repository{place}"));
            part.problems.extend(
                self.read_rest(list, (&query, &pointer), variables.clone(), order.haste).await?,
            );
        }
        Ok(part)
    }
}
