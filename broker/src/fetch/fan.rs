//! Fetches the members of a fan-out, and starts its judge when they have all ended.

use futures_util::future::try_join_all;
use thatch_core::source::fan::{Fan, Judge, Progress};
use thatch_core::{Code, Result};

use super::run;
use crate::opencode::{Fault, Service};

/// Reads each run that is under way, or starts the judge if its turn has come.
pub async fn fetch(service: &Service, fan: &Fan) -> Result<Progress> {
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
