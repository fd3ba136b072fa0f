//! The arguments of the `file` source.

use std::num::NonZeroU64;
use std::path::PathBuf;

use thatch_core::base::pattern::Pattern;
use thatch_core::source::file::{FileCondition, Lines, Spec};
use thatch_core::{Code, Error, Result};

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
With no option, it waits for the path to exist.

Examples:
  thatch until file dist/app.js --stable
  thatch until file server.log --text 'listening on' --new
  thatch until file workers.log --match 'worker [0-9]+ ready' --count 4
  thatch watch create file app.log --match ERROR --every")]
pub struct Args {
    /// A file or a directory; its parents need not exist yet
    #[arg(value_hint = clap::ValueHint::Other)]
    path: PathBuf,

    /// Wait for it to be written, replaced, created or deleted
    #[arg(long, group = "goal", conflicts_with_all = LINE_FLAGS)]
    changed: bool,

    /// Wait for it not to exist
    #[arg(long, group = "goal", conflicts_with_all = LINE_FLAGS)]
    gone: bool,

    /// Also wait until it has not changed for 750ms
    #[arg(long, conflicts_with_all = ["gone", "every"])]
    stable: bool,

    /// Wait for a line that matches this regular expression
    #[arg(long = "match", groups = ["goal", "line"], allow_hyphen_values = true)]
    regex: Option<String>,

    /// Wait for a line that has exactly this text in it
    #[arg(long, groups = ["goal", "line"], allow_hyphen_values = true)]
    text: Option<String>,

    /// With --match or --text, ignore what the file holds now
    #[arg(long, requires = "line")]
    new: bool,

    /// With --match or --text, wait for this many lines
    #[arg(long, requires = "line", value_name = "N", value_parser = parse_count)]
    #[arg(allow_negative_numbers = true, conflicts_with = "every")]
    count: Option<NonZeroU64>,

    /// With --match or --text, report each line by its number, and go on; only for watch create
    #[arg(long, requires = "line")]
    every: bool,
}

/// The flags that only a search takes.
const LINE_FLAGS: [&str; 3] = ["new", "count", "every"];

impl Args {
    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        let Self { path, changed, gone, stable, regex, text, new, count, every } = self;
        if every && context.once {
            let other = if context.is_until { "until" } else { "--once" };
            let message = format!("--every has no end, so it cannot be used with {other}");
            return Err(Error::new(Code::Usage, message)
                .hint("leave out --every to wait for the first matching line"));
        }
        let pattern = regex.as_deref().map(parse_regex).or(text.as_deref().map(Pattern::literal));
        let goal = match pattern.transpose()? {
            Some(pattern) => FileCondition::Match(Lines { pattern, new, count, every }),
            None if changed => FileCondition::Changed,
            None if gone => FileCondition::Gone,
            None => FileCondition::Exists,
        };
        Ok(Spec { path: path.into(), goal, stable })
    }
}

fn parse_regex(regex: &str) -> Result<Pattern> {
    regex.parse().map_err(|error: Error| match Pattern::literal(regex) {
        Ok(_) => error.hint("to wait for this very text, use --text in place of --match"),
        Err(_) => error,
    })
}

fn parse_count(text: &str) -> Result<NonZeroU64, &'static str> {
    text.trim().parse().map_err(|_| "a count is a whole number of lines, 1 or more")
}
