//! What a branch's protection and rulesets require.

use std::rc::Rc;

use serde::Deserialize;
use thatch_core::Result;
use thatch_core::github::names::{Label, RefName};
use thatch_core::time::Period;

use super::cache::Terms;
use super::rest::{Rest, is_absence, or_none};
use crate::now;

const RULES_LAST: Period = Period::minutes(1);

#[derive(Deserialize)]
struct Rule {
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
struct Parameters {
    #[serde(default)]
    required_status_checks: Vec<Required>,
    #[serde(default)]
    required_approving_review_count: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Branch {
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    required_status_checks: Option<Contexts>,
}

#[derive(Deserialize)]
struct Contexts {
    #[serde(default)]
    contexts: Vec<Label>,
}

#[derive(Deserialize)]
struct Required {
    context: Label,
}

impl Rest<'_> {
    /// The checks that protection and rulesets require. GraphQL gives only the protection that is
    /// enforced on the viewer, which for an administrator may be none.
    pub async fn required(&self, branch: &RefName) -> Result<Vec<Label>> {
        let names = |rule: &Parameters| -> Vec<_> {
            rule.required_status_checks.iter().map(|check| check.context.clone()).collect()
        };
        let of_rulesets = self.rules(branch, names).await?.concat();
        let protected = self
            .client
            .get::<Branch>(self.url(&["branches", branch.as_str()], &[]), self.lasting().terms);
        let protected = protected
            .await
            .or_else(|error| if is_absence(&error) { Ok(Rc::default()) } else { Err(error) })?;
        let checks =
            protected.protection.iter().flat_map(|protection| &protection.required_status_checks);
        Ok(checks.flat_map(|checks| checks.contexts.clone()).chain(of_rulesets).collect())
    }

    pub async fn required_approvals(&self, branch: &RefName) -> Result<usize> {
        let counts = self.rules(branch, |rule| rule.required_approving_review_count).await?;
        Ok(counts.into_iter().max().unwrap_or(0))
    }

    async fn rules<T>(&self, branch: &RefName, read: impl Fn(&Parameters) -> T) -> Result<Vec<T>> {
        let path = ["rules", "branches", branch.as_str()];
        or_none(
            self.lasting().list(&path, &[], |rule: &Rule| read(&rule.parameters), |_| false).await,
        )
    }

    /// Rules seldom change.
    fn lasting(&self) -> Self {
        Self { terms: Terms { since: now() - RULES_LAST, ..self.terms }, ..*self }
    }
}
