//! The queue of GraphQL reads. The reads that are waiting when the quota allows a request share one
//! query, and reads of the same [`Subject`] share one part of it.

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
use super::graphql::{GraphqlError, GraphqlResponse};
use super::http::Permit;
use super::query::{self, Subject};
use crate::now;
use crate::system::panics::contain;

/// The wait before the first batch, which lets all the watches that came due together join it.
const INITIAL_DELAY: Duration = Duration::from_millis(3);

const OF_PULL: &str = "query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { ...FRAGMENT } } }";
const OF_COMMIT: &str =
    "query($owner: String!, $name: String!, $sha: GitObjectID!, $cursor: String) {
    repository(owner: $owner, name: $name) { object(oid: $sha) { ...FRAGMENT } } }";
/// The lists that can be longer than a page. Each has its JSON pointer, the query for its further
/// pages, and the fragment that replaces `FRAGMENT` in that query.
const PAGED_LISTS: [(&str, &str, &str); 4] = [
    ("/object/statusCheckRollup/contexts", OF_COMMIT, "Checks"),
    ("/pullRequest/comments", OF_PULL, "Comments"),
    ("/pullRequest/reviews", OF_PULL, "Reviews"),
    ("/pullRequest/reviewThreads", OF_PULL, "Threads"),
];

/// The reads that wait for a client's next query.
#[derive(Default)]
pub(super) struct Queue {
    /// The reads in the order in which they will be sent.
    waiting: RefCell<VecDeque<PendingRead>>,
    arrivals: Notify,
    /// Whether a task is running [`Client::serve_queue`].
    is_served: Cell<bool>,
    batching: RefCell<Batching>,
}

/// The part of a query's response that is about one subject, with all of its pages.
#[derive(Clone)]
pub(super) struct SubjectResponse {
    pub response: GraphqlResponse,
    /// When the query was sent.
    pub asked: Time,
}

struct PendingRead {
    subject: Subject,
    priority: Priority,
    readers: Vec<oneshot::Sender<Result<SubjectResponse>>>,
}

impl PendingRead {
    fn answer(self, result: &Result<SubjectResponse>) {
        for reader in self.readers {
            let _ = reader.send(result.clone());
        }
    }
}

impl Queue {
    /// Adds a reader of `subject`, to a waiting read of it if there is one. A reader above routine
    /// priority moves the read ahead of all routine ones.
    fn push(
        &self,
        subject: Subject,
        priority: Priority,
        reader: oneshot::Sender<Result<SubjectResponse>>,
    ) {
        let mut waiting = self.waiting.borrow_mut();
        let same = waiting.iter().position(|pending| pending.subject == subject);
        let mut place = same.unwrap_or(waiting.len());
        let mut pending =
            waiting.remove(place).unwrap_or(PendingRead { subject, priority, readers: Vec::new() });
        pending.priority = pending.priority.max(priority);
        pending.readers.push(reader);
        if priority > Priority::Routine {
            let first_routine =
                waiting.iter().position(|other| other.priority == Priority::Routine);
            place = place.min(first_routine.unwrap_or(place));
        }
        waiting.insert(place, pending);
        self.arrivals.notify_one();
    }

    /// Drops the reads that nobody waits for any more, and returns the highest priority of the
    /// rest.
    fn priority(&self) -> Option<Priority> {
        let mut waiting = self.waiting.borrow_mut();
        waiting.retain(|pending| pending.readers.iter().any(|reader| !reader.is_closed()));
        waiting.iter().map(|pending| pending.priority).max()
    }

    fn delay(&self, priority: Priority) -> Period {
        self.batching.borrow().delay(self.waiting.borrow().len(), priority, now())
    }

    fn take_batch(&self) -> Vec<PendingRead> {
        let mut waiting = self.waiting.borrow_mut();
        let size = self.batching.borrow_mut().start_batch(waiting.len(), now());
        waiting.drain(..size).collect()
    }
}

impl Client {
    /// Queues a read of `subject`, and returns its result. That comes from a query that is sent
    /// after this call.
    pub(super) async fn read(
        self: &Rc<Self>,
        subject: Subject,
        priority: Priority,
    ) -> Result<SubjectResponse> {
        let (reader, result) = oneshot::channel();
        self.queue.push(subject, priority, reader);
        if !self.queue.is_served.replace(true) {
            spawn_local(Rc::clone(self).serve_queue());
        }
        result.await.unwrap_or_else(|_| Err(Error::new(Code::Other, "the read was abandoned")))
    }

    /// Sends batches until the queue is empty.
    async fn serve_queue(self: Rc<Self>) {
        sleep(INITIAL_DELAY).await;
        while let Some(priority) = self.queue.priority() {
            let pause = self.pause_before(Resource::Graphql, priority);
            match pause.map(|pause| pause.max(self.queue.delay(priority))) {
                // A read that arrives meanwhile may be in more of a hurry.
                Ok(pause) if pause > Period::ZERO => {
                    let _ = timeout(pause.into(), self.queue.arrivals.notified()).await;
                }
                // After a panic, the batch's readers learn that their read was abandoned.
                _ => drop(contain(self.serve_batch(priority).map(Ok)).await),
            }
        }
        self.queue.is_served.set(false);
    }

    /// Sends one query, and gives each read its part of the response.
    async fn serve_batch(self: &Rc<Self>, priority: Priority) {
        let permit = self.permit(Resource::Graphql, priority).await;
        let batch = self.queue.take_batch();
        let asked = now();
        let mut response = match self.send_batch(permit, &batch).await {
            Ok(response) => response,
            Err(error) => {
                for pending in batch {
                    pending.answer(&Err(error.clone()));
                }
                return;
            }
        };
        let is_shared = batch.len() > 1;
        for (index, pending) in batch.into_iter().enumerate() {
            let alias = query::alias(index);
            let errors: Vec<_> =
                response.errors.iter().filter(|error| error.is_under(&alias)).cloned().collect();
            // The read goes first in the next batch, which is smaller. Otherwise the same reads
            // would fail each time.
            if is_shared && errors.iter().any(GraphqlError::is_too_heavy) {
                self.queue.waiting.borrow_mut().push_front(pending);
                continue;
            }
            let data = response.data.get_mut(&alias).map(Value::take).unwrap_or_default();
            let client = Rc::clone(self);
            // A read with many pages must not hold up the others.
            spawn_local(async move {
                let result =
                    client.read_all_pages(&pending, GraphqlResponse { data, errors }).await;
                pending.answer(&result.map(|response| SubjectResponse { response, asked }));
            });
        }
    }

    /// Sends the query for `batch` if there is a permit, and adjusts the batch size to the result.
    async fn send_batch(
        &self,
        permit: Result<Permit<'_>>,
        batch: &[PendingRead],
    ) -> Result<GraphqlResponse> {
        let subjects: Vec<_> = batch.iter().map(|pending| &pending.subject).collect();
        let (query, variables) = query::shared(&subjects);
        let result = self.query_with_permit(permit?, &query, variables).await;
        let failure = match &result {
            Ok(response) => response
                .errors
                .iter()
                .find(|error| error.is_too_heavy())
                .map(GraphqlError::to_error),
            Err(error) => Some(error.clone()),
        };
        self.queue.batching.borrow_mut().record_result(batch.len(), failure.as_ref());
        result
    }

    /// Reads the further pages of each list in `response`.
    async fn read_all_pages(
        &self,
        pending: &PendingRead,
        mut response: GraphqlResponse,
    ) -> Result<GraphqlResponse> {
        let repo = pending.subject.repo();
        let variables = json!({
            "owner": repo.owner(),
            "name": repo.name(),
            "number": response.data["pullRequest"]["number"],
            "sha": response.data["object"]["oid"],
        });
        for (place, query, fragment) in PAGED_LISTS {
            let Some(list) = response.data.pointer_mut(place) else { continue };
            let query = query.replace("FRAGMENT", fragment);
            let pointer = format!("/repository{place}");
            let errors = self
                .read_remaining_pages(list, &query, &pointer, variables.clone(), pending.priority)
                .await?;
            response.errors.extend(errors);
        }
        Ok(response)
    }
}
