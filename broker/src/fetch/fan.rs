//! Fetches the members of a fan-out, asks git about each that has ended, and then starts the judge.

use futures_util::future::{join_all, try_join_all};
use thatch_core::base::environment::Environment;
use thatch_core::opencode::changes::Inspection;
use thatch_core::opencode::thread::Worktree;
use thatch_core::source::fan::{Fan, Judge, Progress};
use thatch_core::source::judge::quote_patch;
use thatch_core::{Code, Result};

use super::run;
use crate::opencode::{Fault, Service};
use crate::system::git::Member;

/// Inspects the worktrees of the members that have just ended. If there are none, it reads each run
/// that is under way, or starts the judge if its turn has come.
pub async fn fetch(service: &Service, fan: &Fan, env: &Environment) -> Result<Progress> {
    let inspections = fan.to_inspect().map(async |worktree| {
        let inspected = inspect(env, worktree, fan.judge.is_some()).await;
        // Git's failure is part of the report, which must not be held up by it.
        inspected.unwrap_or_else(|error| (Inspection::failed(&error), None))
    });
    let inspections = join_all(inspections).await;
    if !inspections.is_empty() {
        return Ok(Progress::Inspected(inspections));
    }
    let Some((judge, brief)) = fan.judge_due() else {
        return try_join_all(fan.working().map(|run| run::fetch(service, run)))
            .await
            .map(Progress::Runs);
    };
    match start(service, judge, &brief).await {
        Ok(()) => Ok(Progress::JudgeSent),
        Err(Fault::Refused(error)) if error.code != Code::Unauthorized => {
            Ok(Progress::JudgeRefused(error))
        }
        Err(fault) => Err(fault.into()),
    }
}

async fn inspect(
    env: &Environment,
    worktree: &Worktree,
    has_judge: bool,
) -> Result<(Inspection, Option<String>)> {
    let member = Member::of(env, worktree).await?;
    let work = member.work().await?;
    let patch = if has_judge { member.patch(&work, false).await.ok() } else { None };
    let patch = patch.map(|patch| quote_patch(&String::from_utf8_lossy(&patch)));
    Ok((member.inspect(&work).await, patch))
}

/// Posts the judge's prompt, unless an earlier try got through: a prompt that is posted twice turns
/// a failure into an empty success. It reads the inbox before the rows, since a prompt moves that
/// way.
async fn start(service: &Service, judge: &Judge, brief: &str) -> Result<(), Fault> {
    let run = &judge.member.run;
    let Some(prompt) = &run.prompt else { return Ok(()) };
    service.create_thread(&judge.thread).await?;
    let has_arrived = service.inbox(&run.thread).await?.contains(prompt)
        || run.starts_within(&service.rows(&run.thread, |rows| run.starts_within(rows)).await?);
    if has_arrived { Ok(()) } else { service.prompt(&run.thread, prompt, brief).await }
}
