//! The sources that `watch create` and `until` take, as they are typed.

mod branch;
mod ci;
mod command;
mod place;
mod pr;

use thatch_core::environment::Environment;
use thatch_core::source::Source;
use thatch_core::{Code, Error, Result};

#[derive(clap::Subcommand)]
#[command(defer = true, subcommand_value_name = "SOURCE", subcommand_help_heading = "Sources")]
pub enum SourceArgs {
    /// The CI verdict of a commit on GitHub
    Ci(Box<ci::Args>),
    /// A pull request: its comments, reviews, pushes, CI and merge
    Pr(pr::Args),
    /// A branch: its pushes, CI and workflow runs
    Branch(branch::Args),
    /// A command that is run again and again until it exits 0
    Command(command::Args),
}

/// What the command around a source says of it.
pub struct Context<'a> {
    pub env: &'a Environment,
    pub is_until: bool,
    pub events: &'a [String],
    pub once: bool,
}

impl SourceArgs {
    pub fn into_source(self, context: &Context) -> Result<Source> {
        Ok(match self {
            Self::Pr(args) => Source::Pr(args.into_source(context)?.into()),
            Self::Branch(args) => Source::Branch(args.into_source(context)?.into()),
            _ if !context.events.is_empty() => {
                return Err(Error::new(
                    Code::Usage,
                    "only pr and branch have events to choose from",
                ));
            }
            Self::Ci(args) => Source::Ci(args.into_source(context)?.into()),
            Self::Command(args) => Source::Command(args.into()),
        })
    }
}
