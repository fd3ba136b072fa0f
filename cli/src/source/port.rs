//! The arguments of the `port` source.

use thatch_core::Result;
use thatch_core::source::port::Spec;

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  npm start & thatch until port 3000 --while-pid $! --timeout 1m && npm run e2e
  thatch until port db.internal:5432 --gone
  thatch until port /var/run/docker.sock")]
pub struct Args {
    /// With no host it is localhost, over IPv4 or IPv6; a path with a / is a Unix socket
    // Parsed later, since clap would quote a password back.
    #[arg(value_name = "[HOST:]PORT | SOCKET")]
    address: String,

    /// Wait for it to refuse connections
    #[arg(long)]
    gone: bool,
}

impl Args {
    pub fn into_spec(self, _: &Context) -> Result<Spec> {
        let Self { address, gone } = self;
        Ok(Spec { address: address.parse()?, gone })
    }
}
