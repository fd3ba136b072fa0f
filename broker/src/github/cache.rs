//! Caches REST responses, and revalidates them with conditional requests. A response that has not
//! changed costs no quota.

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

/// The latest response for each URL.
#[derive(Default)]
pub(super) struct Cache(RefCell<HashMap<Url, Entry>>);

#[derive(Clone)]
struct Entry {
    etag: Option<HeaderValue>,
    /// When the request was sent.
    asked: Time,
    /// The parsed body, which is a small part of what GitHub sent, or GitHub's refusal.
    value: Result<Rc<dyn Any>>,
}

/// The priority of a REST read, and how old a cached response may be.
#[derive(Clone, Copy)]
pub struct ReadOptions {
    pub priority: Priority,
    /// A response that was requested at this time or later is fresh enough, so watches share it.
    pub since: Time,
}

impl Client {
    /// Reads `url`, from the cache if that is fresh enough. A URL must always be read as the same
    /// type.
    pub(super) async fn get<T: DeserializeOwned + 'static>(
        &self,
        url: Url,
        options: ReadOptions,
    ) -> Result<Rc<T>> {
        let cached = || self.cache.0.borrow().get(&url).cloned();
        let is_fresh = |entry: &Entry| (options.since..=now()).contains(&entry.asked);
        let typed = |entry: Entry| Ok(entry.value?.downcast().expect("an address has one type"));
        if let Some(entry) = cached().filter(is_fresh) {
            return typed(entry);
        }
        let permit = self.permit(Resource::Rest, options.priority.max(Priority::Urgent)).await?;
        // Another watch may have read it while this one waited.
        let previous = match cached() {
            Some(entry) if is_fresh(&entry) => return typed(entry),
            previous => previous,
        };

        let mut request = self.http.get().await?.get(url.clone());
        let asked = now();
        if let Some(etag) = previous.as_ref().and_then(|previous| previous.etag.clone()) {
            request = request.header(IF_NONE_MATCH, etag);
        }
        let entry = match (permit.send(request).await, previous) {
            (Ok(response), Some(previous)) if response.status == StatusCode::NOT_MODIFIED => {
                permit.record_response(&response, 0);
                Entry { asked, ..previous }
            }
            (Ok(response), _) => {
                let value = Rc::new(permit.parse::<T>(&response)?);
                permit.record_response(&response, 1);
                Entry { etag: response.headers.get(ETAG).cloned(), asked, value: Ok(value) }
            }
            // A refusal costs quota too, and is shared like any other response.
            (Err(error), _) if matches!(error.code, Code::NotFound | Code::Unauthorized) => {
                Entry { etag: None, asked, value: Err(error) }
            }
            (Err(error), _) => return Err(error),
        };
        let mut entries = self.cache.0.borrow_mut();
        entries.retain(|_, entry| asked.since(entry.asked) < KEEP_UNUSED);
        entries.insert(url, entry.clone());
        typed(entry)
    }
}
