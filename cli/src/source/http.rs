use thatch_core::pattern::Pattern;
use thatch_core::source::http::{Http, Status};
use thatch_core::{Error, Result};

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

impl TryFrom<Args> for Http {
    type Error = Error;

    fn try_from(Args { url, status, pattern }: Args) -> Result<Self> {
        let statuses = status.into_iter().collect();
        Ok(Self { url: url.parse()?, statuses, pattern, snapshot: None })
    }
}
