//! The arguments of the `ci` source.

use thatch_broker::now;
use thatch_core::base::quote;
use thatch_core::base::time::Period;
use thatch_core::github::ci::rules::Rules;
use thatch_core::github::names::{Label, RefName};
use thatch_core::github::target::{Lookup, Target};
use thatch_core::source::ci::Spec;
use thatch_core::{Code, Error, Result};

use super::Context;
use super::place::{Place, RepoArg};
use crate::git;

const NOT_A_URL: &str = "it is not the URL of a pull request or a run";

#[derive(Default, clap::Args)]
#[command(after_help = "\
By default it judges the local HEAD, under its pull request's rules if it has one. `until` \
prints the commit that was judged.

Examples:
  sha=$(thatch until ci) && gh pr merge --match-head-commit \"$sha\"
  git push origin v1.2.0 && thatch until ci --tag v1.2.0 --workflow Release
  gh workflow run deploy && thatch until ci --branch main --workflow deploy --new
  thatch until ci https://github.com/acme/app/actions/runs/123")]
pub struct Args {
    /// The URL of a pull request or of a workflow run
    #[arg(value_name = "URL", value_parser = url, conflicts_with_all = ["pr", "branch", "tag", "run"])]
    url: Option<String>,

    /// The head of this pull request, following pushes
    #[arg(long, value_name = "PR", conflicts_with_all = ["branch", "tag"])]
    pr: Option<String>,

    /// This commit; with --pr, exit 5 if it is no longer the head
    #[arg(long, value_name = "REV", conflicts_with_all = ["branch", "tag"])]
    commit: Option<String>,

    /// The head of this branch, following pushes
    #[arg(long, value_name = "NAME", conflicts_with = "tag")]
    branch: Option<String>,

    /// Only the workflow runs of this tag
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,

    /// Only this workflow run, by its id
    #[arg(long, value_name = "ID", conflicts_with_all = ["pr", "commit", "branch", "tag"])]
    run: Option<String>,

    #[command(flatten)]
    repo: RepoArg,

    /// Judge only required and expected checks, if there are any
    #[arg(long)]
    required: bool,

    /// Fail at the first red check, without waiting for the rest
    #[arg(long)]
    fail_fast: bool,

    /// Judge only this workflow, by its name or file; repeatable
    #[arg(long, value_name = "NAME")]
    workflow: Vec<Label>,

    /// Judge only what was started at most 10s before this call, or later
    #[arg(long)]
    new: bool,

    /// Wait for a check of this name, however late it appears; repeatable
    #[arg(long, value_name = "NAME")]
    expect: Vec<Label>,

    /// Leave out checks that match, with * and ?; repeatable
    #[arg(long, value_name = "GLOB")]
    ignore_check: Vec<Label>,

    /// Once all has passed, wait this long for more checks [default: until 30s after CI began, and 3s unless every check of the earlier commits is in]
    #[arg(long, value_name = "DURATION")]
    settle: Option<Period>,

    /// Exit 5 if no check appears within this time [default: 2m]
    #[arg(long, value_name = "DURATION")]
    appear: Option<Period>,
}

/// Refuses a bare number or name, which could be that of several things.
fn url(text: &str) -> Result<String, &'static str> {
    let is_url = text.contains("/pull/") || text.contains("/actions/runs/") || text.contains('#');
    // Clap would quote any other URL back, with its password.
    (is_url || text.contains("://")).then(|| text.to_owned()).ok_or(NOT_A_URL)
}

impl Args {
    /// Judges what is at this URL.
    pub fn for_url(url: String) -> Self {
        Self { url: Some(url), ..Self::default() }
    }

    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        let called = now();
        let place = Place::new(self.repo, context.env)?;
        let named = match (&self.url, &self.pr, &self.run) {
            (Some(url), ..) => Some(at_url(&place, url)?),
            (_, Some(pull), _) => Some(place.pull(pull)?),
            (.., Some(run)) => Some(place.run(run)?),
            _ => None,
        };
        if self.commit.is_some() && named.as_ref().is_some_and(|target| target.run.is_some()) {
            return Err(
                Error::new(Code::Usage, "a run has its own commit").hint("leave out --commit")
            );
        }
        let pinned = named.is_some() && self.commit.is_some();
        let target = match (named, &self.commit, &self.branch, &self.tag) {
            (Some(pull), Some(revision), ..) => at_revision(pull, revision)?,
            (Some(named), ..) => named,
            (_, Some(revision), ..) => at_revision(place.repo()?, revision)?,
            (_, _, Some(name), _) => {
                Target { branch: Some(place.checkout().branch_named(name)?), ..place.repo()? }
            }
            (.., Some(name)) => at_tag(place.repo()?, name)?,
            _ => place.current_commit()?,
        };
        let target = if context.is_until { target } else { place.awaiting_push(target) };
        let rules = Rules {
            required: self.required,
            fail_fast: self.fail_fast,
            workflows: self.workflow,
            expect: self.expect,
            ignore: self.ignore_check,
            settle: self.settle,
            appear: self.appear,
            new_since: self.new.then_some(called),
            ..Rules::default()
        };
        let is_on_screen = context.is_until && console::user_attended_stderr();
        Ok(Spec { target, rules, pinned, is_on_screen })
    }
}

/// Reads the URL of a pull request or a run.
fn at_url(place: &Place, url: &str) -> Result<Target> {
    if url.contains("/actions/runs/") {
        return place.run(url);
    }
    if url.contains("/pull/") || url.contains('#') {
        return place.pull(url);
    }
    Err(Error::new(Code::Usage, NOT_A_URL)
        .hint("name anything else with --pr, --run, --commit, --branch or --tag"))
}

/// Adds a revision to the target. What git cannot resolve is left for GitHub to look up.
fn at_revision(target: Target, revision: &str) -> Result<Target> {
    let revision = revision.trim();
    if let Some(commit) = revision.to_lowercase().parse().ok().or_else(|| git::resolve(revision)) {
        return Ok(Target { commit: Some(commit), ..target });
    }
    // GitHub's HEAD is not the caller's.
    let name = revision.parse().ok().filter(|_| !matches!(revision, "HEAD" | "@"));
    let unknown =
        || Error::new(Code::Usage, format!("git knows no commit {} here", quote::name(revision)));
    Ok(Target { lookup: Some(Lookup::Commit(name.ok_or_else(unknown)?)), ..target })
}

/// Adds a tag to the target. The local tag stands in for one that GitHub does not show yet.
fn at_tag(target: Target, name: &str) -> Result<Target> {
    let tag: RefName = name.trim().trim_start_matches("refs/tags/").parse()?;
    let commit = git::resolve(&format!("refs/tags/{tag}"));
    Ok(Target { commit, lookup: Some(Lookup::Commit(tag.clone())), tag: Some(tag), ..target })
}
