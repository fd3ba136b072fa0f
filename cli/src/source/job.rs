//! The arguments of the `job` source.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueHint;
use thatch_core::source::job::Spec;
use thatch_core::{Code, Error, Result};

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
It runs in your directory and environment, with your limits, and reads your stdin unless that is a \
terminal. Its output goes to a private log, which `watch logs` prints; `until` prints its path. \
Cancelling its watch, or ending `until`, ends it and all that it started.

Examples:
  thatch watch create job --note 'fix whatever fails' -- cargo test --workspace
  log=$(thatch until job -- make release) || tail \"$log\"")]
pub struct Args {
    /// Run it in this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::Other)]
    cd: Option<PathBuf>,

    /// With `until`, print its output on stderr as it comes [default on a terminal]
    #[arg(long)]
    pub(super) follow: bool,

    /// One word runs under `bash -c`; several run as they are. Put -- before them
    #[arg(required = true, value_hint = ValueHint::CommandName)]
    command: Vec<OsString>,
}

impl Args {
    pub fn into_spec(self, context: &Context) -> Result<Spec> {
        let Self { cd, follow, command } = self;
        if follow && !context.is_until {
            return Err(Error::new(Code::Usage, "watch create does not wait for the job's output")
                .hint(
                    "use thatch until job --follow, or thatch watch logs ID --follow afterwards",
                ));
        }
        let words = command.into_iter().collect();
        Ok(Spec { words, dir: cd.unwrap_or_default().into() })
    }
}
