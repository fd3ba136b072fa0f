//! The arguments of the `http` source.

use std::path::PathBuf;

use thatch_core::Result;
use thatch_core::base::pattern::Pattern;
use thatch_core::base::time::Period;
use thatch_core::source::http::{Field, Spec, Status};

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
It follows redirects, and searches the first 16 MiB of a body.

Examples:
  thatch until http localhost:3000/health --timeout 2m
  thatch until http https://localhost:8443/health -k -H \"Authorization: Bearer $T\" --field status=UP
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

    /// The body must also be JSON with this value, as in status=UP or checks.0.ok=true; repeatable
    #[arg(long, value_name = "PATH=VALUE")]
    field: Vec<Field>,

    /// Send this header, to this server only; it is never shown; repeatable
    // Parsed later, since clap would quote it back.
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,

    /// Accept any certificate, such as a self-signed one
    #[arg(long, short = 'k')]
    insecure: bool,

    /// Connect to this socket in place of the URL's host
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::Other)]
    unix_socket: Option<PathBuf>,

    /// Give up on a request that takes longer, and count it as "not yet" [default: 10s]
    #[arg(long, value_name = "DURATION")]
    attempt_timeout: Option<Period>,

    /// Wait for it to refuse connections, or to answer in any other way
    #[arg(long)]
    gone: bool,
}

impl Args {
    pub fn into_spec(self, _: &Context) -> Result<Spec> {
        Ok(Spec {
            url: self.url.parse()?,
            statuses: self.status.into_iter().collect(),
            pattern: self.pattern,
            fields: self.field,
            headers: self.header.iter().map(|header| header.parse()).collect::<Result<_>>()?,
            insecure: self.insecure,
            unix_socket: self.unix_socket.map(Into::into),
            attempt_timeout: self.attempt_timeout,
            gone: self.gone,
        })
    }
}
