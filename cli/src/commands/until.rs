use std::io::{self, IsTerminal};
use std::time::Instant;

use thatch_broker::now;
use thatch_core::base::time::Period;
use thatch_core::event::{Event, WakeUp};
use thatch_core::protocol::reply::{Reply, WatchDetail};
use thatch_core::protocol::request::{Create, Request, Wait};
use thatch_core::report::ci::troubles;
use thatch_core::report::group;
use thatch_core::report::wake_up::Delivery;
use thatch_core::source::event_type::EventType;
use thatch_core::source::{CommitDetail, Detail};
use thatch_core::{Code, Error, Result};

use crate::client::job::StartedJob;
use crate::client::{Client, Created, reply, unexpected_reply};
use crate::exit::Exit;
use crate::job_log::{Format, JobLog};
use crate::source::{Context, TARGETS_HELP, WatchArgs};

#[derive(clap::Args)]
#[command(
    next_help_heading = "Waiting",
    arg_required_else_help = true,
    mut_subcommand("branch", |branch| branch.hide(true)),
    override_usage = "thatch until [OPTIONS] <TARGET>...\n       thatch until [OPTIONS] <SOURCE>",
    after_help = format!("\
{TARGETS_HELP}

Examples:
  thatch until 5432 6379 http://localhost:3000/health --timeout 1m
  sha=$(thatch until ci) && gh pr merge --match-head-commit \"$sha\"
  npm start & thatch until port 3000 --while-pid $! --timeout 1m && npm run e2e")
)]
pub struct Args {
    /// Give up after this long, with exit code 124
    #[arg(long, global = true, value_name = "DURATION")]
    timeout: Option<Period>,

    #[command(flatten)]
    watch_args: WatchArgs,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { timeout, watch_args } = self;
        let is_on_screen =
            io::stderr().is_terminal() && !client.ui.is_json() && !client.caller.is_agent;
        let shows_output = watch_args.follows_job() || is_on_screen;
        let context = Context { env: &client.caller.env, is_until: true, events: &[], once: true };
        let mut create =
            Create { ttl: timeout, private: true, ..watch_args.into_create(&context)? };
        client.set_timeout(timeout);
        client.shows_progress = true;
        client.ui.waiting(create.target());
        let (began, session) = (Instant::now(), client.caller.session.clone());
        loop {
            // A group's members are in the caller's own session, and not in that of an earlier watch.
            client.caller.session = session.clone();
            let Created { watch, job } = client.create(create.clone())?;
            let output = watch.view.log.as_ref().filter(|_| shows_output);
            let format = Format::of(&io::stderr(), client.ui.is_json());
            let end = match output.and_then(|log| JobLog::open(log.as_path(), None, format).ok()) {
                Some(log) => {
                    client.shows_progress = false;
                    client.ui.stop_waiting();
                    // The outcome matters more than output that nobody can read.
                    log.follow(io::stderr(), drop, || await_end_and_stop(client, &watch, job))
                }
                None => {
                    if create.created.is_none() {
                        for note in &watch.description.notes {
                            client.ui.remark(note);
                        }
                    }
                    await_end_and_stop(client, &watch, job)
                }
            };
            if let (Err(_), Some(log)) = (&end, &watch.view.log) {
                let _ = client.ui.results(None::<()>, || log.to_string());
            }
            if let Some(wake_up) = end? {
                return print_outcome(client, &wake_up, timeout.is_some());
            }
            // The watch was never journalled, so the next broker has to be told of it. The clock
            // may have been set since it was created.
            let created = Some(now() - began.elapsed().into());
            create = Create { checkpoint: watch.checkpoint, created, ..create };
        }
    }
}

/// Waits as [`await_end`] does, and then makes sure that the watch's job has ended too.
fn await_end_and_stop(
    client: &mut Client,
    watch: &WatchDetail,
    job: Option<StartedJob>,
) -> Result<Option<WakeUp>> {
    if let Some(job) = &job {
        job.pass_on_signals();
    }
    let end = await_end(client, watch);
    // Whatever comes next, such as a second try, must not find the job still running.
    if let Some(Err(error)) = job.map(StartedJob::stop) {
        client.ui.warn(error);
    }
    end
}

/// Waits for the wake-up that ends the watch. There is none if the watch was lost with its broker.
fn await_end(client: &mut Client, watch: &WatchDetail) -> Result<Option<WakeUp>> {
    client.caller.session = watch.view.session.clone();
    let wait =
        |timeout| Request::Wait(Wait { ids: vec![watch.view.id.clone()], all: false, timeout });
    // A job's watch is in the journal, so it outlasts its broker and does not expire.
    let is_journalled = watch.view.session.is_journalled();
    loop {
        let wake_up = if is_journalled {
            client.wait(wait)?
        } else {
            let Some(reply) = client.try_call(&wait(None))? else { return Ok(None) };
            reply!(reply, Reply::WakeUp)?
        };
        // An event of another watch says that a member of the group is blocked or dormant.
        let is_last = |event: &Event| {
            let is_own = event.watch.as_ref() == Some(&watch.view.id);
            event.ends_watch || !(is_own || event.kind == EventType::WatchBlind)
        };
        if wake_up.events.iter().any(is_last) {
            return Ok(Some(wake_up));
        }
        for event in &wake_up.events {
            if let Detail::Refusal(refusal) = &event.detail {
                return Err(*refusal.clone());
            }
        }
        for event in &wake_up.events {
            client.ui.warn(&event.summary);
        }
        let is_lost = client.try_call(&Request::acknowledging(&wake_up))?.is_none();
        if is_lost && !is_journalled {
            return Ok(None);
        }
    }
}

fn print_outcome(client: &mut Client, wake_up: &WakeUp, has_timeout: bool) -> Result<Exit> {
    let end =
        wake_up.events.iter().max_by_key(|event| event.ends_watch).ok_or_else(unexpected_reply)?;
    if has_timeout && end.kind == EventType::WatchExpired {
        return Err(Error::new(Code::Timeout, &end.summary));
    }
    client.ui.result(wake_up, || stdout_value(end))?;
    client.ui.verdict(end.outcome, &end.summary);
    let members = group::members(end, Delivery::Terminal);
    for line in troubles(end.detail.checks(), true).into_iter().chain(members) {
        client.ui.outcome_line(&line);
    }
    // This is what takes the members' own ends out of their session's inbox.
    if !end.detail.members().is_empty() {
        client.acknowledge(wake_up);
    }
    Ok(end.outcome.into())
}

/// Returns the one value that a script needs next: a job's log, or the commit that was judged.
fn stdout_value(end: &Event) -> String {
    match &end.detail {
        Detail::Job(job) => job.log.to_string(),
        Detail::Commit(CommitDetail { sha, .. }) => {
            sha.as_ref().map(ToString::to_string).unwrap_or_default()
        }
        Detail::None
        | Detail::Run(_)
        | Detail::Fan(_)
        | Detail::Group(_)
        | Detail::Lines(_)
        | Detail::Dropped(_)
        | Detail::Refusal(_) => String::new(),
    }
}
