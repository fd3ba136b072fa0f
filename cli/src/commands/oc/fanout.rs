//! `thatch oc fanout`: gives one brief to several models. Each gets a thread, which is a member of
//! the fan-out.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::relative;
use thatch_core::protocol::oc::{FannedOut, Fanout};
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::source::fan::MemberView;

use super::open::Work;
use super::text;
use crate::client::{Client, reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(mut_arg("brief", |brief| brief.required(true)), after_help = "\
In a git repository each model works in a worktree of its own, made from HEAD.

Example:
  fan=$(thatch oc fanout --model a/one --model b/two --judge c/three 'Speed up the parser')
  thatch oc wait \"$fan\"; thatch oc diff \"$fan\"")]
pub struct Args {
    /// A model to give the brief to; repeatable
    #[arg(long = "model", required = true, value_name = "MODEL", value_delimiter = ',')]
    models: Vec<String>,

    /// A variant that all these models have, such as high
    #[arg(long)]
    variant: Option<String>,

    /// A model that ranks the answers and changes, once the others have ended
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,

    /// Let the models share the directory, with no worktrees
    #[arg(long)]
    in_place: bool,

    #[command(flatten)]
    work: Work,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { models, variant, judge, in_place, work: Work { dir, permissions, note, brief } } =
            self;
        let brief = text::gather(&brief, client.ui)?.unwrap_or_default();
        let dir = dir.unwrap_or_default().into();
        let fanout = Fanout { brief, models, variant, judge, dir, permissions, note, in_place };
        client.ui.waiting("OpenCode");
        let fan = reply!(client.call(&Request::OcFanout(fanout))?, Reply::FannedOut)?;
        text::warn_of_unread_stdin(client.ui);
        client.ui.result(&fan, || fan.id.to_string())?;
        let wait = client.caller.session.command(format!("oc wait {}", fan.id));
        client.receipt(&describe(&fan), &format!("Collect its report with: {wait}"), false);
        Ok(Exit::Success)
    }
}

fn describe(fan: &FannedOut) -> String {
    let FannedOut { id, members, judge, changes_left_behind, deadline } = fan;
    let started = members.iter().filter(|member| member.error.is_none()).count();
    let mut lines = vec![format!("{id}: {started} of {} started", members.len())];
    lines.extend(members.iter().map(|MemberView { thread, model, worktree, error, .. }| {
        let started = if worktree.is_some() { "in a worktree of its own" } else { "sent" };
        quote::printable(&format!("  {thread}  {model}  {}", error.as_deref().unwrap_or(started)))
    }));
    if let Some(judge) = judge {
        lines.push(format!("  then {judge} judges their work"));
    }
    if members.iter().all(|member| member.worktree.is_none()) {
        lines.push("They share one directory, so their edits can collide.".to_owned());
    }
    if *changes_left_behind {
        lines.push(
            "Your uncommitted changes are left behind: the members start from HEAD.".to_owned(),
        );
    }
    lines.push(format!(
        "The watch expires {}, unless a run is still working.",
        relative(*deadline, now())
    ));
    lines.join("\n") + "\n"
}
