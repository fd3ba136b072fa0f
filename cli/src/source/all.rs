//! The arguments of the `all` source.

use thatch_core::Result;
use thatch_core::base::id::WatchId;
use thatch_core::source::all::Spec;

use super::Context;
use crate::completion;

#[derive(clap::Args)]
#[command(after_help = "\
It succeeds when every watch has, and ends with the first that has not. Meanwhile their own ends \
wake nobody. It does not expire unless you say when.

Example:
  thatch watch create all \"$unit\" \"$e2e\" --note 'then release'")]
pub struct Args {
    /// Watches of this session, live or ended; a unique prefix is enough
    #[arg(value_name = "ID", required = true, add = completion::watches())]
    members: Vec<WatchId>,
}

impl Args {
    pub fn into_spec(self, _: &Context) -> Result<Spec> {
        Ok(Spec { members: self.members })
    }
}
