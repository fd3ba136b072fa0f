//! Reads from GitHub's REST API, which has what GraphQL lacks. Repeating a request costs no quota
//! until its response changes.

use std::rc::Rc;

use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use thatch_core::base::time::Period;
use thatch_core::github::ci::check::Check;
use thatch_core::github::names::Sha;
use thatch_core::github::repo::Repo;
use thatch_core::{Code, Error, Result};

use super::Client;
use super::cache::ReadOptions;
use super::wire::Status;
use crate::now;

/// How long a repository's rules and its workflows' names are served from the cache.
const SETTINGS_MAX_AGE: Period = Period::minutes(1);
const PAGE_SIZE: usize = 100;
/// The most items that are read of one list. GitHub gives no more runs than this of a filtered
/// list.
pub(super) const MAX_LIST_ITEMS: usize = 1000;

/// The REST API of one repository, with the priority and freshness that one fetch needs.
pub struct Rest<'a> {
    pub client: &'a Client,
    pub repo: &'a Repo,
    pub options: ReadOptions,
}

/// One page of a list, which is either an array or an object that holds one.
#[derive(Deserialize)]
#[serde(untagged)]
enum List<T> {
    Bare(Vec<T>),
    Named {
        #[serde(alias = "workflow_runs", alias = "check_runs", alias = "jobs", alias = "statuses")]
        items: Vec<T>,
    },
}

impl<T> List<T> {
    fn items(&self) -> &[T] {
        let (Self::Bare(items) | Self::Named { items }) = self;
        items
    }
}

#[derive(Deserialize)]
struct GitCommit {
    parents: Vec<Parent>,
}

#[derive(Deserialize)]
struct Parent {
    sha: Sha,
}

impl Rest<'_> {
    /// Reads the latest legacy status of each name on a commit.
    pub async fn statuses(&self, sha: &Sha) -> Result<Vec<Check>> {
        self.list(&["commits", sha.as_str(), "status"], &[], Status::check, |_| false).await
    }

    /// Reads the parents of a commit.
    pub(super) async fn parents(&self, sha: &Sha) -> Result<Vec<Sha>> {
        let commit: Rc<GitCommit> = self.get(&["git", "commits", sha.as_str()]).await?;
        Ok(commit.parents.iter().map(|parent| parent.sha.clone()).collect())
    }

    /// Reads the resource at `path` below the repository.
    pub(super) async fn get<T: DeserializeOwned + 'static>(&self, path: &[&str]) -> Result<Rc<T>> {
        self.client.get(self.url(path, &[]), self.options).await
    }

    /// Returns a copy that accepts older cached responses, for data that seldom changes.
    pub(super) fn for_settings(&self) -> Self {
        Self { options: ReadOptions { since: now() - SETTINGS_MAX_AGE, ..self.options }, ..*self }
    }

    /// Returns the address of `path` below the repository.
    pub(super) fn url(&self, path: &[&str], parameters: &[(&str, String)]) -> Url {
        let path = [&["repos", self.repo.owner(), self.repo.name()], path].concat();
        self.client.access.api.rest(&path, parameters)
    }

    /// Reads the pages of a list until it ends or `is_enough` says so, and converts each item.
    /// Pages are requested by number, so that no address from a response is ever followed.
    pub(super) async fn list<T: DeserializeOwned + 'static, Item>(
        &self,
        path: &[&str],
        filter: &[(&str, String)],
        convert: impl Fn(&T) -> Item,
        is_enough: impl Fn(&[Item]) -> bool,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for page in 1..=MAX_LIST_ITEMS / PAGE_SIZE {
            let paging = [("per_page", PAGE_SIZE.to_string()), ("page", page.to_string())];
            let url = self.url(path, &[filter, &paging].concat());
            let list: Rc<List<T>> = self.client.get(url, self.options).await?;
            items.extend(list.items().iter().map(&convert));
            if list.items().len() < PAGE_SIZE || is_enough(&items) {
                return Ok(items);
            }
        }
        Err(Error::new(Code::Limit, "a list on GitHub has 1,000 items or more"))
    }
}

/// Returns whether the error means that the repository lacks a feature. A server may lack rulesets
/// or Actions, and a free plan refuses requests for rules.
pub(super) fn is_unavailable(error: &Error) -> bool {
    error.code == Code::NotFound || error.message.contains("Upgrade to")
}

/// Treats the list of a feature that the repository lacks as empty.
pub(super) fn empty_if_unavailable<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    match list {
        Err(error) if is_unavailable(&error) => Ok(Vec::new()),
        list => list,
    }
}
