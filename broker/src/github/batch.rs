//! The queue of subjects to read. All that are waiting when the quota allows share one query.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use thatch_core::base::time::{Period, Time};
use thatch_core::github::batching::Batching;
use thatch_core::github::quota::{Priority, Resource};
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
    waiting: RefCell<VecDeque<PendingRead>>,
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

struct PendingRead {
    subject: Subject,
    priority: Priority,
    readers: Vec<oneshot::Sender<Result<Part>>>,
}

impl PendingRead {
    fn answer(self, part: &Result<Part>) {
        self.readers.into_iter().for_each(|reader| drop(reader.send(part.clone())));
    }
}

impl Queue {
    /// That of the most pressing read which somebody still wants.
    fn priority(&self) -> Option<Priority> {
        let mut waiting = self.waiting.borrow_mut();
        waiting.retain(|pending| pending.readers.iter().any(|reader| !reader.is_closed()));
        waiting.iter().map(|pending| pending.priority).max()
    }

    fn gathering(&self, priority: Priority) -> Period {
        self.batching.borrow().gathering(self.waiting.borrow().len(), priority, now())
    }

    fn take_batch(&self) -> Vec<PendingRead> {
        let mut waiting = self.waiting.borrow_mut();
        let size = self.batching.borrow_mut().send(waiting.len(), now());
        waiting.drain(..size).collect()
    }
}

impl Client {
    /// What GraphQL shows of the subject, from a query sent after this call.
    pub(super) async fn read(
        self: &Rc<Self>,
        subject: Subject,
        priority: Priority,
    ) -> Result<Part> {
        let (reader, part) = oneshot::channel();
        {
            let mut waiting = self.queue.waiting.borrow_mut();
            let same = waiting.iter().position(|pending| pending.subject == subject);
            let same = same.and_then(|place| Some((place, waiting.remove(place)?)));
            let (place, mut pending) = same
                .unwrap_or((waiting.len(), PendingRead { subject, priority, readers: Vec::new() }));
            pending.priority = pending.priority.max(priority);
            pending.readers.push(reader);
            let routine = waiting.iter().position(|pending| pending.priority == Priority::Routine);
            let place = routine
                .filter(|_| priority > Priority::Routine)
                .map_or(place, |first| first.min(place));
            waiting.insert(place, pending);
        }
        self.queue.arrivals.notify_one();
        if !self.queue.is_served.replace(true) {
            spawn_local(Rc::clone(self).serve_queue());
        }
        part.await.unwrap_or_else(|_| Err(Error::new(Code::Other, "the read was abandoned")))
    }

    async fn serve_queue(self: Rc<Self>) {
        sleep(GATHERING).await;
        while let Some(priority) = self.queue.priority() {
            let pause = self.pause_before(Resource::Graphql, priority);
            match pause.map(|pause| pause.max(self.queue.gathering(priority))) {
                // A read that arrives meanwhile may be in more of a hurry.
                Ok(pause) if pause > Period::ZERO => {
                    let _ = timeout(pause.into(), self.queue.arrivals.notified()).await;
                }
                // Its readers learn that their read was abandoned.
                _ => drop(contain(self.serve_batch(priority).map(Ok)).await),
            }
        }
        self.queue.is_served.set(false);
    }

    async fn serve_batch(self: &Rc<Self>, priority: Priority) {
        let turn = self.turn(Resource::Graphql, priority).await;
        let (batch, asked) = (self.queue.take_batch(), now());
        let subjects: Vec<_> = batch.iter().map(|pending| &pending.subject).collect();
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
                self.queue.batching.borrow_mut().answered(batch.len(), failure.as_ref());
                reply
            }
            Err(hold) => Err(hold),
        };
        let mut reply = match reply {
            Ok(reply) => reply,
            Err(error) => {
                return batch.into_iter().for_each(|pending| pending.answer(&Err(error.clone())));
            }
        };
        let is_shared = batch.len() > 1;
        for (index, pending) in batch.into_iter().enumerate() {
            let alias = query::alias(index);
            let problems = reply.problems.iter().filter(|problem| problem.is_below(&alias));
            // It goes first in the next batch, which is smaller. Else the same ones would fail each time.
            if is_shared && problems.clone().any(Problem::is_too_heavy) {
                self.queue.waiting.borrow_mut().push_front(pending);
                continue;
            }
            let data = reply.data.get_mut(&alias).map(Value::take).unwrap_or_default();
            let (part, client) =
                (Reply { data, problems: problems.cloned().collect() }, Rc::clone(self));
            // One with many pages must not hold up the rest.
            spawn_local(async move {
                let reply = client.complete(&pending, part).await;
                pending.answer(&reply.map(|reply| Part { reply, asked }));
            });
        }
    }

    /// Reads the further pages of each list in `part`.
    async fn complete(&self, pending: &PendingRead, mut part: Reply) -> Result<Reply> {
        let repo = pending.subject.repo();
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
                self.read_rest(list, (&query, &pointer), variables.clone(), pending.priority)
                    .await?,
            );
        }
        Ok(part)
    }
}
