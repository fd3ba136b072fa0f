//! `thatch watch logs`: prints a job's output. It collects no wake-up.

use std::io;

use thatch_broker::JobFiles;
use thatch_core::base::id::WatchId;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::{Code, Error, Result};

use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;
use crate::job_log::{Format, JobLog};

#[derive(clap::Args)]
#[command(after_help = "\
It exits 0 however the job ended; `watch wait` gives the outcome.

Example:
  thatch watch logs \"$server\" --tail 20 --follow")]
pub struct Args {
    /// A job of this session, running or ended in the last 24 hours; a unique prefix is enough
    #[arg(add = completion::watches())]
    id: WatchId,

    /// Go on printing until the job ends
    #[arg(long, short)]
    follow: bool,

    /// Begin with the last N lines
    #[arg(long, short = 'n', value_name = "N")]
    tail: Option<usize>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let watch = reply!(client.call(&Request::Show { watch: self.id })?, Reply::Watch)?;
        let id = &watch.view.id;
        let Some(path) = &watch.view.log else {
            let message =
                format!("{id} is a {} watch, and only a job has a log", watch.view.source);
            return Err(Error::new(Code::NotFound, message)
                .hint(watch.view.session.command(format!("watch show {id}"))));
        };
        let log = JobLog::open(
            path.as_path(),
            self.tail,
            Format::of(&io::stdout(), client.ui.is_json()),
        )?;
        if !self.follow {
            return log.print(io::stdout().lock()).map(|()| Exit::Success).or_else(exit_after);
        }
        // The main thread is blocked on the job, which may never end.
        let exit_at_once = |cause| {
            std::process::exit(exit_after(cause).unwrap_or_else(|error| Exit::from(&error)) as i32)
        };
        log.follow(io::stdout(), exit_at_once, || JobFiles::of(client.home(), id).wait_for_end())?;
        Ok(Exit::Success)
    }
}

/// Says how to exit when the log cannot be printed. A closed pipe, as of `| head`, is no failure.
fn exit_after(cause: io::Error) -> Result<Exit> {
    if cause.kind() == io::ErrorKind::BrokenPipe {
        return Ok(Exit::Success);
    }
    Err(Error::new(Code::Other, format!("cannot print the log: {cause}")))
}
