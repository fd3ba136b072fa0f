//! `thatch oc clean`: deletes thatch's idle threads, and says why each of the others is kept.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::id::FanId;
use thatch_core::base::text::{count, relative};
use thatch_core::protocol::oc::{Cleaned, CleanedThread};
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::report::changes;

use super::output;
use crate::client::{Client, reply};
use crate::exit::Exit;
use crate::ui::layout::table;

#[derive(clap::Args)]
#[command(after_help = "\
The git worktree and branch of a fan-out's thread go with it, unless they hold work that is not \
merged, or files that git ignores.

Example:
  thatch oc clean --force
  thatch oc clean --discard \"$fan\" --force")]
pub struct Args {
    /// Delete only this fan-out, even with work that is not merged. That is saved under a git ref
    /// first, but files that git ignores are deleted for good
    #[arg(long, value_name = "FAN", value_parser = |text: &str| FanId::try_from(text.to_owned()))]
    discard: Option<FanId>,

    /// Really delete them
    #[arg(long, short, alias = "yes")]
    force: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { discard, force } = self;
        client.ui.waiting("OpenCode");
        let cleaned = reply!(client.call(&Request::OcClean { force, discard })?, Reply::Cleaned)?;
        client.ui.result(&cleaned, || render(&cleaned))?;

        let kept = cleaned.threads.iter().filter(|thread| thread.kept.is_some()).count();
        let others = cleaned.threads.len() - kept;
        let how =
            if !force && others > 0 { " This was a dry run; --force deletes them." } else { "" };
        let gone = gone(&cleaned);
        client.ui.remark(format!("{} {gone}, {kept} kept.{how}", count(others, "thread")));
        let holds_worktree = |it: &CleanedThread| it.kept.is_some() && it.worktree.is_some();
        if discard.is_none() && cleaned.threads.iter().any(holds_worktree) {
            client.ui.remark("To delete a fan-out with its work, add --discard FAN.");
        }
        Ok(if force && discard.is_some() && kept > 0 { Exit::Unable } else { Exit::Success })
    }
}

fn gone(cleaned: &Cleaned) -> &'static str {
    if cleaned.dry_run { "to delete" } else { "deleted" }
}

fn render(cleaned: &Cleaned) -> String {
    let (gone, now) = (gone(cleaned), now());
    let row = |CleanedThread { thread, worktree, kept, .. }: &CleanedThread| {
        let fate = match (kept, worktree) {
            (Some(why), _) => format!("kept: {why}"),
            (None, Some(_)) => format!("{gone}, with its worktree"),
            (None, None) => gone.to_owned(),
        };
        [thread.id.to_string(), fate, relative(thread.updated, now), thread.title.clone()]
    };
    let mut text = table(["THREAD", "FATE", "UPDATED", "TITLE"], cleaned.threads.iter().map(row));
    // These go below the table, which cuts long cells.
    for thread in &cleaned.threads {
        let lines = discarded(thread, cleaned.dry_run);
        if !lines.is_empty() {
            text += &format!("\n{}:\n  {}\n", thread.thread.id, lines.join("\n  "));
        }
    }
    text
}

/// Says what becomes of the contents of a worktree that is discarded.
fn discarded(thread: &CleanedThread, is_dry_run: bool) -> Vec<String> {
    let mut lines = Vec::from_iter(thread.saved.iter().flat_map(output::saved));
    if is_dry_run && thread.unmerged {
        lines.push("its work is not merged, and will be saved under a git ref".to_owned());
    }
    if thread.kept.is_none() {
        let fate = if is_dry_run { "will be deleted for good" } else { "was deleted for good" };
        let line = |file| format!("{} is ignored by git, and {fate}", changes::path(file));
        lines.extend(thread.ignored.iter().map(line));
    }
    lines
}
