//! The arguments of the `branch` source.

use thatch_core::github::ci::rules::Rules;
use thatch_core::github::names::Label;
use thatch_core::github::target::{Lookup, Target};
use thatch_core::source::branch::{EVENTS, Spec};
use thatch_core::source::github::selection::Selection;
use thatch_core::{Code, Error, Result};

use super::Context;
use super::place::{Place, RepoArg};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  thatch watch create branch main --workflow deploy --once")]
pub struct Args {
    /// [default: the current branch, or else the repository's default]
    name: Option<String>,

    #[command(flatten)]
    repo: RepoArg,

    /// Report CI only of workflows with this in their name; repeatable
    #[arg(long, value_name = "TEXT")]
    workflow: Vec<Label>,
}

impl Args {
    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        if context.is_until {
            return Err(Error::new(Code::Usage, "a branch has no outcome to wait for")
                .hint("thatch until ci --branch NAME waits for its CI"));
        }
        let selection = Selection::parse(context.events, context.once, &EVENTS)?;
        let place = Place::new(self.repo, context.env)?;
        let target = place.repo()?;
        let branch = match &self.name {
            Some(name) => Some(place.checkout().branch_named(name)?),
            None => place.checkout().head().branch.filter(|_| place.is_here(&target)),
        };
        let lookup = branch.is_none().then_some(Lookup::DefaultBranch);
        Ok(Spec {
            target: place.awaiting_push(Target { branch, lookup, ..target }),
            selection,
            rules: Rules { workflows: self.workflow, ..Rules::default() },
        })
    }
}
