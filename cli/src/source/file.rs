//! The arguments of the `file` source.

use std::path::PathBuf;

use thatch_core::base::pattern::Pattern;
use thatch_core::source::file::{FileCondition, Spec};
use thatch_core::{Code, Error, Result};

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
With no option, it waits for the path to exist.

Examples:
  thatch until file dist/app.js
  thatch until file server.log --match 'listening on' --new
  thatch watch create file app.log --match ERROR --every")]
pub struct Args {
    /// A file or a directory; its parents need not exist yet
    #[arg(value_hint = clap::ValueHint::Other)]
    path: PathBuf,

    /// Wait for it to be written, replaced, created or deleted
    #[arg(long, group = "goal")]
    changed: bool,

    /// Wait for it not to exist
    #[arg(long, group = "goal")]
    gone: bool,

    /// Wait for a line that matches this regular expression
    #[arg(long = "match", group = "goal", value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<Pattern>,

    /// With --match, ignore what the file holds now
    #[arg(long, requires = "pattern", conflicts_with_all = ["changed", "gone"])]
    new: bool,

    /// With --match, report each matching line by its number, and go on; only for watch create
    #[arg(long, requires = "pattern", conflicts_with_all = ["changed", "gone"])]
    every: bool,
}

impl Args {
    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        let Self { path, changed, gone, pattern, new, every } = self;
        if every && context.once {
            let other = if context.is_until { "until" } else { "--once" };
            let message = format!("--every has no end, so it cannot be used with {other}");
            return Err(Error::new(Code::Usage, message)
                .hint("leave out --every to wait for the first matching line"));
        }
        let goal = match pattern {
            Some(pattern) => FileCondition::Match { pattern, new, every },
            None if changed => FileCondition::Changed,
            None if gone => FileCondition::Gone,
            None => FileCondition::Exists,
        };
        Ok(Spec { path: path.into(), goal })
    }
}
