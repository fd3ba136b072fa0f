//! Reads the thread of a run, with as few requests as its state allows.

use thatch_core::Result;
use thatch_core::source::run::{Activity, Run, RunReading};

use crate::opencode::{Fault, Service};

/// Reads what the thread is doing, its open asks, and its rows if they are needed.
pub async fn fetch(service: &Service, run: &Run) -> Result<RunReading> {
    match read_thread(service, run).await {
        Err(Fault::ThreadGone) => Ok(RunReading::Deleted),
        reading => Ok(reading?),
    }
}

async fn read_thread(service: &Service, run: &Run) -> Result<RunReading, Fault> {
    let thread = &run.thread;
    let (rows, asks) = tokio::join!(service.rows(thread, |_| true), service.own_asks(thread));
    let (rows, asks) = (rows?, asks.ok());
    if run.settles_within(&rows) {
        return Ok(RunReading::Seen { activity: Activity::Quiet, rows, asks });
    }

    // Read in the order in which a prompt moves, from the inbox through a run into the rows, so
    // that it cannot slip between two reads.
    let inbox = service.inbox(thread).await?;
    let active = service.active().await?;
    let activity = run.activity(&inbox, active.contains(thread));
    let subagents = service.subagent_asks(thread, &active).await.ok();
    let asks = asks.zip(subagents).map(|(own, subagents)| [own, subagents].concat());

    let last_idle = service.last_idle(thread).await?;
    let rows = if run.needs_rows(activity, asks.as_deref().unwrap_or_default(), last_idle.as_ref())
    {
        service.rows(thread, |rows| run.starts_within(rows)).await?
    } else {
        last_idle.into_iter().filter(|_| activity == Activity::Parked).collect()
    };
    Ok(RunReading::Seen { activity, rows, asks })
}
