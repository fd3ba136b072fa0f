//! The arguments of the `command` source.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueHint;
use thatch_core::Result;
use thatch_core::base::time::Period;
use thatch_core::source::command::Spec;

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
The command is a condition: keep it quick and repeatable. Only its exit code counts, and its \
output is discarded.

Examples:
  thatch until command -- test -f ready.flag
  thatch watch create command --fail-on 2 --note 'then deploy' -- './status.sh staging'")]
pub struct Args {
    /// Run it in this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::Other)]
    cd: Option<PathBuf>,

    /// An exit code that means success; repeatable [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = exit_code)]
    exit_code: Vec<u8>,

    /// An exit code that means failure, and ends the wait; repeatable
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = exit_code)]
    fail_on: Vec<u8>,

    /// Kill a run that takes longer, and count it as "not yet" [default: 30s]
    #[arg(long, value_name = "DURATION")]
    attempt_timeout: Option<Period>,

    /// Succeed at once if the condition already holds, which `watch create` would refuse
    #[arg(long)]
    ok_if_met: bool,

    /// One word runs under `bash -c`; several run as they are. Put -- before them
    #[arg(required = true, value_hint = ValueHint::CommandName)]
    command: Vec<OsString>,
}

fn exit_code(text: &str) -> Result<u8, &'static str> {
    text.trim().parse().or(Err("an exit code is a number from 0 to 255"))
}

impl Args {
    pub fn into_spec(self, _: &Context) -> Result<Spec> {
        Ok(Spec {
            words: self.command.into_iter().collect(),
            dir: self.cd.unwrap_or_default().into(),
            exit_codes: self.exit_code.into_iter().collect(),
            fail_on: self.fail_on.into_iter().collect(),
            attempt_timeout: self.attempt_timeout,
            ok_if_met: self.ok_if_met,
            ..Spec::default()
        })
    }
}
