//! The arguments of the `time` source.

use jiff::tz::TimeZone;
use thatch_broker::now;
use thatch_core::base::quote;
use thatch_core::source::time::Spec;
use thatch_core::{Code, Error, Result};

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
A time of day is the next such time in your time zone. It does not expire unless you say when.

Examples:
  thatch watch create time 20m --note 'check the canary'
  thatch until time 09:00 && ./release.sh")]
pub struct Args {
    /// A duration such as 20m, a time of day such as 09:00, or an RFC 3339 time
    #[arg(value_name = "DURATION|TIME")]
    when: String,
}

impl Args {
    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        let zone = TimeZone::try_system().or_else(|_| match context.env.text("TZ") {
            Some(name) => Err(Error::new(
                Code::Usage,
                format!("TZ is {}, which is no time zone here", quote::name(&name)),
            )),
            // A system that names no zone, as many containers do, keeps UTC.
            None => Ok(TimeZone::UTC),
        });
        Spec::parse(&self.when, now(), zone)
    }
}
