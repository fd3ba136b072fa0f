//! GitHub's REST API, which has what GraphQL lacks, and is free to ask again until an answer changes.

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
use super::cache::Terms;
use super::wire::Status;
use crate::now;

/// For so long, a repository's rules and its workflows' names are not asked for again.
const SETTINGS_LAST: Period = Period::minutes(1);
const PAGE: usize = 100;
/// GitHub gives no more than this many runs of a filtered list.
pub(super) const MOST_ITEMS: usize = 1000;

/// One repository's lists, on one look's terms.
pub struct Rest<'a> {
    pub client: &'a Client,
    pub repo: &'a Repo,
    pub terms: Terms,
}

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
    pub async fn statuses(&self, sha: &Sha) -> Result<Vec<Check>> {
        self.list(&["commits", sha.as_str(), "status"], &[], Status::check, |_| false).await
    }

    pub(super) async fn parents(&self, sha: &Sha) -> Result<Vec<Sha>> {
        let commit: Rc<GitCommit> = self.get(&["git", "commits", sha.as_str()]).await?;
        Ok(commit.parents.iter().map(|parent| parent.sha.clone()).collect())
    }

    pub(super) async fn get<T: DeserializeOwned + 'static>(&self, path: &[&str]) -> Result<Rc<T>> {
        self.client.get(self.url(path, &[]), self.terms).await
    }

    /// The same, for what seldom changes.
    pub(super) fn lasting(&self) -> Self {
        Self { terms: Terms { since: now() - SETTINGS_LAST, ..self.terms }, ..*self }
    }

    fn url(&self, path: &[&str], parameters: &[(&str, String)]) -> Url {
        let path = [&["repos", self.repo.owner(), self.repo.name()], path].concat();
        self.client.access.api.rest(&path, parameters)
    }

    /// Pages are counted here, so that no address from an answer is ever followed.
    pub(super) async fn list<T: DeserializeOwned + 'static, Item>(
        &self,
        path: &[&str],
        filter: &[(&str, String)],
        convert: impl Fn(&T) -> Item,
        is_enough: impl Fn(&[Item]) -> bool,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for page in 1..=MOST_ITEMS / PAGE {
            let paging = [("per_page", PAGE.to_string()), ("page", page.to_string())];
            let url = self.url(path, &[filter, &paging].concat());
            let list: Rc<List<T>> = self.client.get(url, self.terms).await?;
            items.extend(list.items().iter().map(&convert));
            if list.items().len() < PAGE || is_enough(&items) {
                return Ok(items);
            }
        }
        Err(Error::new(Code::Limit, "a list on GitHub has 1,000 items or more"))
    }
}

/// A server may lack rulesets or Actions, and a free plan refuses to speak of rules.
pub(super) fn is_absence(error: &Error) -> bool {
    error.code == Code::NotFound || error.message.contains("Upgrade to")
}

pub(super) fn or_none<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    list.or_else(|error| if is_absence(&error) { Ok(Vec::new()) } else { Err(error) })
}
