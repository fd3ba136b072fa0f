//! The calls of OpenCode 2's HTTP API that thatch makes. What OpenCode calls a session is a thread
//! here.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use thatch_core::Code;
use thatch_core::base::id::{MessageId, ThreadId};
use thatch_core::base::time::Time;
use thatch_core::opencode::Thread;
use thatch_core::opencode::ask::{Answer, Ask, AskKind, Form, Permission};
use thatch_core::opencode::message::Message;
use thatch_core::opencode::model::Model;
use thatch_core::opencode::thread::{NewThread, Revert};

use super::discovery::retry_while_starting;
use super::{Fault, Service};

/// Enough for a short run, or a page of `oc read`.
const FIRST_PAGE_SIZE: usize = 12;
const MAX_PAGES: usize = 500;
const MAX_PAGE_SIZE: usize = 200;
/// The message that goes with every rejection. One without a message stops the run, and leaves no
/// record that it has stopped.
const REJECTION: &str = "The request was declined. Go on without it, or say what you need.";

#[derive(Deserialize)]
struct Page<T> {
    data: T,
    #[serde(default)]
    cursor: Cursor,
}

#[derive(Default, Deserialize)]
struct Cursor {
    next: Option<String>,
}

impl Service {
    /// Lists the models that are enabled in `directory`.
    pub async fn models(&self, directory: &str) -> Result<Vec<Model>, Fault> {
        let list = || async {
            let request = self.get("model")?.query(&[("location[directory]", directory)]);
            self.data::<Vec<Model>>(request).await
        };
        Ok(retry_while_starting(list).await?.into_iter().filter(Model::is_enabled).collect())
    }

    pub async fn create_thread(&self, thread: &NewThread) -> Result<Thread, Fault> {
        self.data(self.request(Method::POST, "session")?.json(thread)).await
    }

    pub async fn thread(&self, thread: &ThreadId) -> Result<Thread, Fault> {
        self.data(self.get(&format!("session/{thread}"))?).await
    }

    /// Sends a user's message, which starts a run.
    pub async fn prompt(&self, thread: &ThreadId, id: &MessageId, text: &str) -> Result<(), Fault> {
        self.post(&format!("session/{thread}/prompt"), json!({"id": id, "text": text})).await
    }

    /// Sends a message into the run in progress. It never starts a run: a message that comes too
    /// late stays in the thread's inbox.
    pub async fn steer(&self, thread: &ThreadId, id: &MessageId, text: &str) -> Result<(), Fault> {
        let steer = json!({"id": id, "text": text, "delivery": "steer", "resume": false});
        self.post(&format!("session/{thread}/prompt"), steer).await
    }

    /// Starts a turn that is not the user's, after any that has just begun.
    pub async fn wake(
        &self,
        thread: &ThreadId,
        id: &MessageId,
        text: &str,
        description: &str,
    ) -> Result<(), Fault> {
        let message =
            json!({"id": id, "text": text, "description": description, "delivery": "queue"});
        self.post(&format!("session/{thread}/synthetic"), message).await
    }

    /// Whether the thread has accepted the message `id`, whether or not the model has seen it.
    pub async fn has_message(&self, thread: &ThreadId, id: &MessageId) -> Result<bool, Fault> {
        // A message moves from the inbox to the rows, so in this order it cannot be missed.
        if self.inbox(thread).await?.contains(id) {
            return Ok(true);
        }
        match self.body(self.get(&format!("session/{thread}/message/{id}"))?).await {
            Err(Fault::Refused(error)) if error.code == Code::NotFound => Ok(false),
            found => found.map(|_| true),
        }
    }

    /// Takes a message that thatch sent out of the thread's inbox.
    pub async fn withdraw(&self, thread: &ThreadId, id: &MessageId) -> Result<(), Fault> {
        self.delete_at(&format!("session/{thread}/inbox/{id}")).await
    }

    /// Interrupts the thread, and returns whether it was running. It also withdraws what thatch had
    /// sent and the run had not seen, which would otherwise stay in the inbox and join the next
    /// run.
    pub async fn stop(&self, thread: &ThreadId) -> Result<bool, Fault> {
        #[derive(Deserialize)]
        struct Interrupt {
            interrupted: bool,
        }
        let request = self.request(Method::POST, &format!("session/{thread}/interrupt"))?;
        let Interrupt { interrupted } = self.json(request.json(&json!({}))).await?;
        for parked in self.inbox(thread).await.unwrap_or_default() {
            if parked.is_own() && self.withdraw(thread, &parked).await.is_err() {
                tracing::warn!(%thread, "could not withdraw a parked message");
            }
        }
        Ok(interrupted)
    }

    pub async fn delete(&self, thread: &ThreadId) -> Result<(), Fault> {
        self.delete_at(&format!("session/{thread}")).await
    }

    /// Copies the thread's rows before the message `before` into a new thread.
    pub async fn fork(&self, thread: &ThreadId, before: &MessageId) -> Result<Thread, Fault> {
        let request = self.request(Method::POST, &format!("session/{thread}/fork"))?;
        self.data(request.json(&json!({"before": before}))).await
    }

    /// Stages a rewind to the message `to`. With `files`, it also restores the files.
    pub async fn stage_revert(
        &self,
        thread: &ThreadId,
        to: &MessageId,
        files: bool,
    ) -> Result<Revert, Fault> {
        let request = self.request(Method::POST, &format!("session/{thread}/revert/stage"))?;
        self.data(request.json(&json!({"messageID": to, "files": files}))).await
    }

    /// Makes the staged rewind final.
    pub async fn commit_revert(&self, thread: &ThreadId) -> Result<(), Fault> {
        self.post(&format!("session/{thread}/revert/commit"), json!({})).await
    }

    /// Undoes the staged rewind.
    pub async fn clear_revert(&self, thread: &ThreadId) -> Result<(), Fault> {
        self.delete_at(&format!("session/{thread}/revert")).await
    }

    /// Lists the threads of every directory that were updated at or after `since`, latest first.
    pub async fn threads(&self, since: Time) -> Result<Vec<Thread>, Fault> {
        let is_old = |thread: &Thread| thread.updated() < since;
        let mut threads =
            self.pages("session", MAX_PAGE_SIZE, |all| all.last().is_some_and(is_old)).await?;
        threads.retain(|thread| !is_old(thread));
        Ok(threads)
    }

    /// Lists the threads that are running, or blocked on an ask.
    pub async fn active(&self) -> Result<BTreeSet<ThreadId>, Fault> {
        let active: BTreeMap<_, IgnoredAny> = self.data(self.get("session/active")?).await?;
        Ok(active.into_keys().collect())
    }

    /// Lists the messages that the thread has accepted and the model has not yet seen.
    pub async fn inbox(&self, thread: &ThreadId) -> Result<Vec<MessageId>, Fault> {
        #[derive(Deserialize)]
        struct Item {
            id: MessageId,
        }
        let items: Vec<Item> = self.data(self.get(&format!("session/{thread}/inbox"))?).await?;
        Ok(items.into_iter().map(|item| item.id).collect())
    }

    /// Reads the thread's rows, newest first and a page at a time, until there are `enough` or no
    /// more.
    pub async fn rows(
        &self,
        thread: &ThreadId,
        enough: impl Fn(&[Message]) -> bool,
    ) -> Result<Vec<Message>, Fault> {
        self.pages(&format!("session/{thread}/message"), FIRST_PAGE_SIZE, enough).await
    }

    /// Reads the newest idle row, which marks the end of an execution.
    pub async fn last_idle(&self, thread: &ThreadId) -> Result<Option<Message>, Fault> {
        let request = self.get(&format!("session/{thread}/message?type=idle&limit=1"))?;
        Ok(self.data::<Vec<_>>(request).await?.pop())
    }

    /// Lists the thread's open asks, without those of its subagents.
    pub async fn own_asks(&self, thread: &ThreadId) -> Result<Vec<Ask>, Fault> {
        let (permissions, forms) = tokio::try_join!(
            self.data::<Vec<Permission>>(self.get(&format!("session/{thread}/permission"))?),
            self.data::<Vec<Form>>(self.get(&format!("session/{thread}/form"))?),
        )?;
        Ok(permissions.into_iter().map(Ask::from).chain(forms.into_iter().map(Ask::from)).collect())
    }

    /// Lists the open asks of the thread and of its `active` subagents.
    pub async fn asks(
        &self,
        thread: &ThreadId,
        active: &BTreeSet<ThreadId>,
    ) -> Result<Vec<Ask>, Fault> {
        Ok([self.own_asks(thread).await?, self.subagent_asks(thread, active).await?].concat())
    }

    /// Lists the open asks of the `active` subagents below the thread. Such an ask holds up the
    /// parent, but OpenCode lists it only on the subagent.
    pub async fn subagent_asks(
        &self,
        thread: &ThreadId,
        active: &BTreeSet<ThreadId>,
    ) -> Result<Vec<Ask>, Fault> {
        let mut others: BTreeSet<_> = active.iter().filter(|other| *other != thread).collect();
        let mut asks = Vec::new();
        let mut parents = vec![thread.clone()];
        while !others.is_empty()
            && let Some(parent) = parents.pop()
        {
            let path = format!("session?parentID={parent}");
            let children: Vec<Thread> = self.pages(&path, MAX_PAGE_SIZE, |_| false).await?;
            for child in children.into_iter().filter(|child| others.remove(&child.id)) {
                asks.extend(self.own_asks(&child.id).await?);
                parents.push(child.id);
            }
        }
        Ok(asks)
    }

    pub async fn answer(&self, ask: &Ask, answer: &Answer) -> Result<(), Fault> {
        let path = format!("session/{}/{}/{}", ask.thread, ask.kind, ask.id);
        let reply = match (ask.kind, answer) {
            (AskKind::Form, Answer::Reject) => {
                let dismissal =
                    self.request(Method::DELETE, &path)?.query(&[("message", REJECTION)]);
                return self.body(dismissal).await.map(drop);
            }
            (_, Answer::Reject) => json!({"decision": answer, "message": REJECTION}),
            (_, Answer::Form(fields)) => json!({"answer": fields}),
            (_, Answer::Once | Answer::Always) => json!({"decision": answer}),
        };
        self.post(&format!("{path}/reply"), reply).await
    }

    /// Reads a list until there are `enough` items or no more. `limit` is the size of the first
    /// page.
    async fn pages<T: DeserializeOwned>(
        &self,
        path: &str,
        mut limit: usize,
        enough: impl Fn(&[T]) -> bool,
    ) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        let mut cursor = None;
        for _ in 0..MAX_PAGES {
            let request = self.get(path)?.query(&[("limit", limit)]);
            let page: Page<Vec<T>> = self.json(request.query(&[("cursor", &cursor)])).await?;
            // The last page has a cursor too.
            cursor = page.cursor.next.filter(|_| page.data.len() == limit);
            items.extend(page.data);
            if cursor.is_none() || enough(&items) {
                return Ok(items);
            }
            limit = MAX_PAGE_SIZE;
        }
        Err(Fault::InDoubt(format!("a list on OpenCode has over {MAX_PAGES} pages")))
    }

    async fn delete_at(&self, path: &str) -> Result<(), Fault> {
        self.body(self.request(Method::DELETE, path)?).await.map(drop)
    }

    fn get(&self, path: &str) -> Result<RequestBuilder, Fault> {
        self.request(Method::GET, path)
    }

    async fn post(&self, path: &str, body: Value) -> Result<(), Fault> {
        self.body(self.request(Method::POST, path)?.json(&body)).await.map(drop)
    }

    async fn data<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Fault> {
        Ok(self.json::<Page<T>>(request).await?.data)
    }
}
