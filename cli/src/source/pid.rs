//! The arguments of the `pid` source.

use thatch_broker::identify;
use thatch_core::Result;
use thatch_core::base::process::ProcessId;
use thatch_core::source::pid::Spec;

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "\
Only its parent learns how a process ended, so any end is a success. For an exit code, use job.

Example:
  thatch until pid \"$(pgrep -n rsync)\" && umount /mnt/backup")]
pub struct Args {
    /// Its process id
    pid: ProcessId,
}

impl Args {
    pub fn into_spec(self, _: &Context) -> Result<Spec> {
        Ok(Spec { process: identify(self.pid) })
    }
}
