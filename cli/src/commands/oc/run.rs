use std::io::{self, IsTerminal};

use thatch_core::Result;
use thatch_core::base::outcome::Outcome;
use thatch_core::base::quote;
use thatch_core::event::Event;
use thatch_core::protocol::oc::Open;
use thatch_core::protocol::request::{Request, Wait};
use thatch_core::source::run_report::RunReport;

use super::open::{NewThread, open};
use super::{ask, wait};
use crate::client::{Client, unexpected_reply};
use crate::exit::Exit;
use crate::ui::Ui;

#[derive(clap::Args)]
#[command(mut_arg("brief", |brief| brief.required(true)), after_help = "\
Ending this command, even with SIGKILL, interrupts the run. On a terminal, it asks you when the \
run needs a permission or an answer; elsewhere it exits 4, and the run stays answerable.

Example:
  git diff | thatch oc run 'Review this patch' - > review.md")]
pub struct Args {
    #[command(flatten)]
    thread: NewThread,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let order = Open { private: true, ..self.thread.into_request(client)? };
        let watch = open(client, order)?.watch.ok_or_else(unexpected_reply)?.view;
        let own_session = std::mem::replace(&mut client.caller.session, watch.session);
        let wait =
            |timeout| Request::Wait(Wait { ids: vec![watch.id.clone()], all: false, timeout });
        loop {
            client.ui.waiting(&watch.target);
            let wake_up = wait::await_report(client, wait)?;
            let latest =
                wake_up.events.iter().rev().find_map(|event| Some((event, event.detail.run()?)));
            let (event, report) = latest.ok_or_else(unexpected_reply)?;
            if report.outcome != Outcome::Blocked {
                client.ui.result(report, || answer(report))?;
                print_outcome(client.ui, event, report);
                return Ok(event.outcome.into());
            }
            client.acknowledge(&wake_up);
            if !put_to_person(client, report) {
                // The run has to outlive this command for anyone to answer it.
                client.call(&Request::HandOver { watch: watch.id, to: own_session.clone() })?;
                client.ui.result(report, String::new)?;
                client.ui.verdict(event.outcome, &format!("{} needs an answer", event.target));
                let wait = own_session.command(format!("oc wait {}", report.thread));
                client
                    .ui
                    .remark(format!("{}\nThen collect the run with: {wait}", report.open_asks()));
                return Ok(Exit::Blocked);
            }
        }
    }
}

/// Puts the first open ask to the person. The next wait brings any other, or this one again if
/// OpenCode did not take the answer.
fn put_to_person(client: &mut Client, report: &RunReport) -> bool {
    let Some(open) = report.asks.iter().flatten().next() else { return false };
    let Some(answer) = client.ui.person().and_then(|mut person| ask::prompt(&mut person, open))
    else {
        return false;
    };
    let reply = Request::OcReply { thread: report.thread.clone(), ask: open.id.clone(), answer };
    if let Err(error) = client.call(&reply) {
        client.ui.warn(error);
    }
    true
}

/// Returns the answer for stdout. A pipe gets it as it is, and a terminal gets none of its control
/// codes.
fn answer(report: &RunReport) -> String {
    let answer = report.answer.clone().unwrap_or_default();
    if io::stdout().is_terminal() { quote::printable(&answer) } else { answer }
}

fn print_outcome(ui: &Ui, event: &Event, report: &RunReport) {
    let cause = report.error.as_ref().or(report.digest.is_none().then_some(&event.summary));
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    ui.verdict(event.outcome, &format!("{}{cause}", report.thread));
    if let Some(digest) = &report.digest {
        ui.remark(digest);
    }
}
