//! `thatch oc clean`: deletes thatch's idle threads, and says why each of the others is kept.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::text::{count, relative};
use thatch_core::protocol::oc::CleanedThread;
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;

use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

#[derive(clap::Args)]
#[command(after_help = "\
A member's worktree and branch go with its thread, unless they hold work that is not merged.

Example:
  thatch oc clean --force")]
pub struct Args {
    /// Really delete them
    #[arg(long, short, alias = "yes")]
    force: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        client.ui.waiting("OpenCode");
        let cleaned =
            reply!(client.call(&Request::OcClean { force: self.force })?, Reply::Cleaned)?;
        let gone = if cleaned.dry_run { "to delete" } else { "deleted" };
        let now = now();
        let row = |CleanedThread { thread, worktree, kept }: &CleanedThread| {
            let fate = match (kept, worktree) {
                (Some(why), _) => format!("kept: {why}"),
                (None, Some(_)) => format!("{gone}, with its worktree"),
                (None, None) => gone.to_owned(),
            };
            [thread.id.to_string(), fate, relative(thread.updated, now), thread.title.clone()]
        };
        client.ui.result(&cleaned, || {
            table(["THREAD", "FATE", "UPDATED", "TITLE"], cleaned.threads.iter().map(row))
        })?;

        let kept = cleaned.threads.iter().filter(|thread| thread.kept.is_some()).count();
        let others = cleaned.threads.len() - kept;
        let how = if cleaned.dry_run && others > 0 {
            " This was a dry run; --force deletes them."
        } else {
            ""
        };
        client.ui.remark(format!("{} {gone}, {kept} kept.{how}", count(others, "thread")));
        Ok(Exit::Success)
    }
}
