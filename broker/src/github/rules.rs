//! Reads what a branch's protection and rulesets require, from the REST API.

use std::rc::Rc;

use serde::Deserialize;
use thatch_core::Result;
use thatch_core::github::ci::wanted::Wanted;
use thatch_core::github::names::{AppId, Label, RefName};
use thatch_core::github::pull::ReviewRules;

use super::rest::{Rest, empty_if_unavailable, is_unavailable};

#[derive(Deserialize)]
struct Rule {
    #[serde(default)]
    parameters: Parameters,
}

/// The parameters of every kind of rule that matters here. Those that a rule lacks stay empty.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    required_status_checks: Vec<RequiredCheck>,
    workflows: Vec<RequiredWorkflow>,
    required_approving_review_count: usize,
    required_review_thread_resolution: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Branch {
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    required_status_checks: Option<RequiredChecks>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequiredChecks {
    contexts: Vec<Label>,
    checks: Vec<RequiredCheck>,
}

#[derive(Deserialize)]
struct RequiredCheck {
    context: Label,
    /// The app that must report the check. -1 stands for any app.
    #[serde(alias = "integration_id")]
    app_id: Option<i64>,
}

#[derive(Deserialize)]
struct RequiredWorkflow {
    path: Label,
}

impl Rest<'_> {
    /// Reads the results that the branch's protection and rulesets require. GraphQL gives only the
    /// protection that is enforced on the viewer, which for an administrator may be none.
    pub async fn required(&self, branch: &RefName) -> Result<Vec<Wanted>> {
        let of_rulesets = self.rules(branch, Parameters::wanted).await?.concat();
        let protected =
            match self.for_settings().get::<Branch>(&["branches", branch.as_str()]).await {
                Err(error) if is_unavailable(&error) => Rc::default(),
                protected => protected?,
            };
        let checks =
            protected.protection.iter().flat_map(|protection| &protection.required_status_checks);
        Ok(checks.flat_map(RequiredChecks::wanted).chain(of_rulesets).collect())
    }

    /// Reads what the branch's rulesets require of reviews. The strictest rule applies.
    pub async fn review_rules(&self, branch: &RefName) -> Result<ReviewRules> {
        let read = |rule: &Parameters| {
            (rule.required_approving_review_count, rule.required_review_thread_resolution)
        };
        let rules = self.rules(branch, read).await?;
        Ok(ReviewRules {
            approvals: rules.iter().map(|&(approvals, _)| approvals).max().unwrap_or(0),
            must_resolve_threads: rules.iter().any(|&(_, must_resolve)| must_resolve),
        })
    }

    /// Reads the rules that apply to the branch, and passes each through `read`.
    async fn rules<T>(&self, branch: &RefName, read: impl Fn(&Parameters) -> T) -> Result<Vec<T>> {
        let path = ["rules", "branches", branch.as_str()];
        empty_if_unavailable(
            self.for_settings()
                .list(&path, &[], |rule: &Rule| read(&rule.parameters), |_| false)
                .await,
        )
    }
}

impl Parameters {
    fn wanted(&self) -> Vec<Wanted> {
        let workflows =
            self.workflows.iter().map(|workflow| Wanted::Workflow(workflow.path.clone()));
        self.required_status_checks.iter().map(RequiredCheck::wanted).chain(workflows).collect()
    }
}

impl RequiredChecks {
    fn wanted(&self) -> impl Iterator<Item = Wanted> {
        let by_name = self.contexts.iter().map(|name| Wanted::Check(name.clone(), None));
        by_name.chain(self.checks.iter().map(RequiredCheck::wanted))
    }
}

impl RequiredCheck {
    fn wanted(&self) -> Wanted {
        let app = self.app_id.and_then(|id| id.try_into().ok()).map(AppId);
        Wanted::Check(self.context.clone(), app)
    }
}
