//! The arguments of the `pr` source.

use thatch_core::Result;
use thatch_core::github::discussion::Ignored;
use thatch_core::source::github::selection::Selection;
use thatch_core::source::pr::{EVENTS, Goal, Spec};

use super::Context;
use super::place::{Place, RepoArg};

#[derive(Default, clap::Args)]
#[command(after_help = "\
A merge or a close ends the wait. A comment of your own that holds <!-- thatch --> is not reported.

Examples:
  thatch until pr 42 --state ready
  thatch until pr --state reviewed --by 'copilot-pull-request-reviewer[bot]'
  thatch watch create pr --note 'answer reviews'")]
pub struct Args {
    /// Its number or URL [default: the current branch's]
    #[arg(value_name = "PR")]
    pull: Option<String>,

    #[command(flatten)]
    repo: RepoArg,

    /// Report only whether it reaches this state [default for `until`: merged]
    #[arg(long, ignore_case = true)]
    state: Option<State>,

    /// With --state reviewed, wait for this account's review; repeatable
    #[arg(long, value_name = "LOGIN", value_delimiter = ',')]
    by: Vec<String>,

    /// Skip this account's comments and reviews; repeatable
    #[arg(long, value_name = "LOGIN", value_delimiter = ',')]
    ignore_author: Vec<String>,

    /// Skip the comments and reviews of bots
    #[arg(long)]
    ignore_bots: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum State {
    Merged,
    Approved,
    /// Approved and green, and GitHub would let it merge now
    Ready,
    /// A review of its present head was submitted
    Reviewed,
}

impl Args {
    /// Waits for the merge of this pull request.
    pub fn for_merge(pull: String) -> Self {
        Self { pull: Some(pull), state: Some(State::Merged), ..Self::default() }
    }

    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        let selection = Selection::parse(context.events, context.once, &EVENTS)?;
        let place = Place::new(self.repo, context.env)?;
        let target = match &self.pull {
            Some(text) => place.pull(text)?,
            None => place.current_pull()?,
        };
        let target = if context.is_until { target } else { place.awaiting_push(target) };
        let state = self.state.map(|state| match state {
            State::Merged => Goal::Merged,
            State::Approved => Goal::Approved,
            State::Ready => Goal::Ready,
            State::Reviewed => Goal::Reviewed,
        });
        let state = state.or((!self.by.is_empty()).then_some(Goal::Reviewed));
        Ok(Spec {
            target,
            state: state.or(context.is_until.then_some(Goal::Merged)),
            by: self.by,
            selection,
            ignored: Ignored { authors: self.ignore_author, bots: self.ignore_bots },
            rules: Default::default(),
        })
    }
}
