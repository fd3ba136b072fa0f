//! The calls of OpenCode 2's HTTP API that thatch makes.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::{Method, RequestBuilder};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use thatch_core::id::{MessageId, ThreadId};
use thatch_core::opencode::Thread;
use thatch_core::opencode::ask::{Answer, Ask, AskKind, Form, Permission};
use thatch_core::opencode::message::Message;
use thatch_core::opencode::model::{Choice, Model};

use super::{Fault, Service};

/// Enough for a short run, or a page of `oc read`.
const FIRST_PAGE: usize = 12;
const LARGEST_PAGE: usize = 200;
/// A rejection that says nothing stops the run, and leaves no record that it has stopped.
const REJECTION: &str = "The request was declined. Go on without it, or say what you need.";

#[derive(Serialize)]
pub struct NewThread<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Choice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permissions: Option<Value>,
    pub location: Location<'a>,
}

#[derive(Serialize)]
pub struct Location<'a> {
    pub directory: &'a str,
}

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
    pub async fn models(&self, directory: &str) -> Result<Vec<Model>, Fault> {
        self.data(self.get("model")?.query(&[("location[directory]", directory)])).await
    }

    pub async fn create_thread(&self, thread: &NewThread<'_>) -> Result<Thread, Fault> {
        self.data(self.request(Method::POST, "session")?.json(thread)).await
    }

    pub async fn thread(&self, thread: &ThreadId) -> Result<Thread, Fault> {
        self.data(self.get(&format!("session/{thread}"))?).await
    }

    pub async fn prompt(&self, thread: &ThreadId, id: &MessageId, text: &str) -> Result<(), Fault> {
        self.post(&format!("session/{thread}/prompt"), json!({"id": id, "text": text})).await
    }

    pub async fn interrupt(&self, thread: &ThreadId) -> Result<(), Fault> {
        self.post(&format!("session/{thread}/interrupt"), json!({})).await
    }

    /// The threads that are running, or blocked on an ask.
    pub async fn active(&self) -> Result<BTreeSet<ThreadId>, Fault> {
        let active: BTreeMap<_, IgnoredAny> = self.data(self.get("session/active")?).await?;
        Ok(active.into_keys().collect())
    }

    /// Input that the thread has accepted and not yet seen.
    pub async fn inbox(&self, thread: &ThreadId) -> Result<Vec<MessageId>, Fault> {
        #[derive(Deserialize)]
        struct Item {
            id: MessageId,
        }
        let items: Vec<Item> = self.data(self.get(&format!("session/{thread}/inbox"))?).await?;
        Ok(items.into_iter().map(|item| item.id).collect())
    }

    /// Newest first, a page at a time, until there are `enough` or no more.
    pub async fn rows(
        &self,
        thread: &ThreadId,
        enough: impl Fn(&[Message]) -> bool,
    ) -> Result<Vec<Message>, Fault> {
        let (mut rows, mut limit, mut cursor) = (Vec::new(), FIRST_PAGE, None);
        loop {
            let request = self.get(&format!("session/{thread}/message?limit={limit}"))?;
            let page: Page<Vec<Message>> = self.json(request.query(&[("cursor", &cursor)])).await?;
            // The last page has a cursor too.
            cursor = page.cursor.next.filter(|_| page.data.len() == limit);
            rows.extend(page.data);
            if cursor.is_none() || enough(&rows) {
                return Ok(rows);
            }
            limit = LARGEST_PAGE;
        }
    }

    pub async fn last_idle(&self, thread: &ThreadId) -> Result<Option<Message>, Fault> {
        let request = self.get(&format!("session/{thread}/message?type=idle&limit=1"))?;
        Ok(self.data::<Vec<_>>(request).await?.pop())
    }

    pub async fn own_asks(&self, thread: &ThreadId) -> Result<Vec<Ask>, Fault> {
        let (permissions, forms) = tokio::try_join!(
            self.data::<Vec<Permission>>(self.get(&format!("session/{thread}/permission"))?),
            self.data::<Vec<Form>>(self.get(&format!("session/{thread}/form"))?),
        )?;
        Ok(permissions.into_iter().map(Ask::from).chain(forms.into_iter().map(Ask::from)).collect())
    }

    /// A subagent's ask holds up its parent, but is listed only on the subagent.
    pub async fn subagent_asks(
        &self,
        thread: &ThreadId,
        active: &BTreeSet<ThreadId>,
    ) -> Result<Vec<Ask>, Fault> {
        let mut others: BTreeSet<_> = active.iter().filter(|other| *other != thread).collect();
        let (mut asks, mut parents) = (Vec::new(), vec![thread.clone()]);
        while let Some(parent) = parents.pop().filter(|_| !others.is_empty()) {
            let children: Vec<Thread> =
                self.data(self.get(&format!("session?parentID={parent}"))?).await?;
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
