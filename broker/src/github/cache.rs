//! Conditional REST requests. An answer that has not changed costs no quota.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use reqwest::header::{ETAG, HeaderValue, IF_NONE_MATCH};
use reqwest::{StatusCode, Url};
use serde::de::DeserializeOwned;
use thatch_core::base::time::{Period, Time};
use thatch_core::github::quota::{Priority, Resource};
use thatch_core::{Code, Result};

use super::Client;
use crate::now;

const KEEP_UNUSED: Period = Period::minutes(5);

#[derive(Default)]
pub(super) struct Cache(RefCell<HashMap<Url, Entry>>);

#[derive(Clone)]
struct Entry {
    tag: Option<HeaderValue>,
    asked: Time,
    /// Parsed, which is a small part of what GitHub sent.
    value: Result<Rc<dyn Any>>,
}

/// How a read may be served.
#[derive(Clone, Copy)]
pub struct Terms {
    pub priority: Priority,
    /// What was asked for at this time or later is fresh enough, so watches share it.
    pub since: Time,
}

impl Client {
    pub(super) async fn get<T: DeserializeOwned + 'static>(
        &self,
        url: Url,
        terms: Terms,
    ) -> Result<Rc<T>> {
        let known = || self.cache.0.borrow().get(&url).cloned();
        let is_fresh = |entry: &Entry| (terms.since..=now()).contains(&entry.asked);
        let typed = |entry: Entry| Ok(entry.value?.downcast().expect("an address has one type"));
        if let Some(entry) = known().filter(is_fresh) {
            return typed(entry);
        }
        let turn = self.turn(Resource::Rest, terms.priority.max(Priority::Urgent)).await?;
        let last = match known() {
            Some(entry) if is_fresh(&entry) => return typed(entry),
            last => last,
        };

        let (mut request, asked) = (self.http.get().await?.get(url.clone()), now());
        if let Some(tag) = last.as_ref().and_then(|last| last.tag.clone()) {
            request = request.header(IF_NONE_MATCH, tag);
        }
        let entry = match (turn.send(request).await, last) {
            (Ok(answer), Some(last)) if answer.status == StatusCode::NOT_MODIFIED => {
                turn.answered(&answer, 0);
                Entry { asked, ..last }
            }
            (Ok(answer), _) => {
                let value = Rc::new(turn.parse::<T>(&answer)?);
                turn.answered(&answer, 1);
                Entry { tag: answer.headers.get(ETAG).cloned(), asked, value: Ok(value) }
            }
            // A refusal costs quota too, and is shared like any answer.
            (Err(error), _) if matches!(error.code, Code::NotFound | Code::Unauthorized) => {
                Entry { tag: None, asked, value: Err(error) }
            }
            (Err(error), _) => return Err(error),
        };
        let mut entries = self.cache.0.borrow_mut();
        entries.retain(|_, entry| asked.since(entry.asked) < KEEP_UNUSED);
        entries.insert(url, entry.clone());
        typed(entry)
    }
}
