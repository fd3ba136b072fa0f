//! The arguments of the `http` source.

use thatch_core::Result;
use thatch_core::base::pattern::Pattern;
use thatch_core::source::http::{Spec, Status};

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
It follows redirects, and searches the first 16 MiB of a body.

Examples:
  thatch until http localhost:3000/health --timeout 2m
  thatch until http https://example.com/version --match '1\\.2\\.0'")]
pub struct Args {
    /// What to GET; with no scheme it is http
    // Parsed later, since clap would quote a password back.
    url: String,

    /// A status that means success; repeatable [default: any 2xx]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    status: Vec<Status>,

    /// A line of the body must also match this regular expression
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<Pattern>,
}

impl Args {
    pub fn into_spec(self, _: &Context) -> Result<Spec> {
        let Self { url, status, pattern } = self;
        let statuses = status.into_iter().collect();
        Ok(Spec { url: url.parse()?, statuses, pattern })
    }
}
