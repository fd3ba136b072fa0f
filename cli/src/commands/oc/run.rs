//! `thatch oc run`: runs a brief in a new thread, and prints the answer. The run ends with the
//! command.

use std::io::{self, IsTerminal};

use thatch_core::base::id::{SessionId, ThreadId};
use thatch_core::base::outcome::Outcome;
use thatch_core::base::quote;
use thatch_core::base::time::Period;
use thatch_core::event::{Event, WakeUp};
use thatch_core::protocol::oc::Open;
use thatch_core::protocol::reply::{Reply, WatchView};
use thatch_core::protocol::request::{Request, Wait};
use thatch_core::report::wake_up::Delivery;
use thatch_core::source::run_report::RunReport;
use thatch_core::{Code, Error, Result};

use super::open::{NewThread, open};
use super::{ask, wait};
use crate::client::{Client, reply, unexpected_reply};
use crate::exit::Exit;

#[derive(clap::Args)]
#[command(mut_arg("brief", |brief| brief.required(true)), after_help = "\
Ending this command, even with SIGKILL, interrupts the run. On a terminal, it asks you when the \
run needs a permission or an answer; elsewhere it exits 4, and the run stays answerable.

Example:
  git diff | thatch oc run 'Review this patch' - > review.md
  thatch oc run --follow --timeout 10m 'Fix the failing test'")]
pub struct Args {
    #[command(flatten)]
    thread: NewThread,

    /// Show each tool call, retry and the answer on stderr as they come [default: on a terminal]
    #[arg(long, short)]
    follow: bool,

    /// Interrupt the run after this long, and exit with code 124
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Period>,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let follow = self.follow || is_watched_by_person(client);
        let request = Open { private: true, follow, ..self.thread.into_request(client)? };
        client.set_timeout(self.timeout);
        let opened = open(client, request)?;
        let watch = opened.watch.ok_or_else(unexpected_reply)?.view;
        let own_session = std::mem::replace(&mut client.caller.session, watch.session.clone());
        client.follows = follow.then(|| opened.id.clone());
        match await_end(client, &watch, &own_session) {
            Err(error) if error.code == Code::Timeout => interrupt(client, &opened.id, error),
            ended => ended,
        }
    }
}

fn is_watched_by_person(client: &Client) -> bool {
    io::stderr().is_terminal() && !client.ui.is_json() && !client.caller.is_agent
}

/// Waits until the run ends, or has an ask that nobody here answers.
fn await_end(client: &mut Client, watch: &WatchView, own_session: &SessionId) -> Result<Exit> {
    let wait = |timeout| Request::Wait(Wait { ids: vec![watch.id.clone()], all: false, timeout });
    loop {
        client.ui.waiting(&watch.target);
        let wake_up = wait::await_report(client, wait)?;
        let (event, report) = latest_report(&wake_up).ok_or_else(unexpected_reply)?;
        if report.outcome != Outcome::Blocked {
            return print_end(client, event, report);
        }
        client.acknowledge(&wake_up);
        // If the time ran out during a question, the next wait says so.
        if !put_to_person(client, report) && !client.is_out_of_time() {
            // The run has to outlive this command for anyone to answer it.
            client.call(&Request::HandOver { watch: watch.id.clone(), to: own_session.clone() })?;
            client.ui.result(report, String::new)?;
            client.ui.verdict(event.outcome, &format!("{} needs an answer", event.target));
            let wait = own_session.command(format!("oc wait {}", report.thread));
            client.ui.remark(format!("{}\nThen collect the run with: {wait}", report.open_asks()));
            return Ok(Exit::Blocked);
        }
    }
}

/// Interrupts a run whose time is up. The end of the command would do so too, but a script could
/// then go on while the run still edits files.
fn interrupt(client: &mut Client, thread: &ThreadId, timeout: Error) -> Result<Exit> {
    client.set_timeout(Some(Period::ZERO));
    let stop = Request::OcStop { id: thread.into(), detach: false };
    let stopped = match client.call(&stop).and_then(|stopped| reply!(stopped, Reply::Stopped)) {
        Ok(stopped) => stopped,
        Err(cause) => {
            let hint =
                format!("the run may not have stopped ({cause}); try thatch oc stop {thread}");
            return Err(timeout.hint(hint));
        }
    };
    match stopped.unread.as_ref().and_then(latest_report) {
        // It ended by itself at the last moment.
        Some((event, report)) if report.outcome != Outcome::Blocked => {
            print_end(client, event, report)
        }
        _ => Err(timeout.hint(format!(
            "the run was interrupted; thatch oc read {thread} shows how far it got"
        ))),
    }
}

fn latest_report(wake_up: &WakeUp) -> Option<(&Event, &RunReport)> {
    wake_up.events.iter().rev().find_map(|event| Some((event, event.detail.run()?)))
}

/// Puts the first open ask to the person. The next wait brings any other, or this one again if
/// OpenCode did not take the answer.
fn put_to_person(client: &mut Client, report: &RunReport) -> bool {
    let Some(open) = report.asks.iter().flatten().next() else { return false };
    let person = client.ui.person().map(|person| person.until(client.deadline()));
    let Some(answer) = person.and_then(|mut person| ask::prompt(&mut person, open)) else {
        return false;
    };
    let reply = Request::OcReply { thread: report.thread.clone(), ask: open.id.clone(), answer };
    if let Err(error) = client.call(&reply) {
        client.ui.warn(error);
    }
    true
}

/// Prints the answer on stdout, and the outcome on stderr.
fn print_end(client: &Client, event: &Event, report: &RunReport) -> Result<Exit> {
    let ui = client.ui;
    // A pipe gets the answer as it is, and a terminal gets none of its control codes.
    ui.result(report, || match report.answer.as_deref().unwrap_or_default() {
        answer if ui.has_shown(answer) => String::new(),
        answer if io::stdout().is_terminal() => quote::printable(answer),
        answer => answer.to_owned(),
    })?;
    let cause = report.error.as_ref().or(report.digest.is_none().then_some(&event.summary));
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    ui.verdict(event.outcome, &format!("{}{cause}", report.thread));
    let reader =
        if is_watched_by_person(client) { Delivery::Terminal } else { Delivery::Collected };
    if let Some(digest) = report.digest_for(reader) {
        ui.remark(digest);
    }
    Ok(event.outcome.into())
}
