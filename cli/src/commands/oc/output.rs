//! Output that several `oc` commands share.

use serde_json::json;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::text::{count, relative};
use thatch_core::event::WakeUp;
use thatch_core::opencode::changes::Saved;
use thatch_core::opencode::thread::ThreadView;
use thatch_core::protocol::oc::Delegated;

use crate::client::Client;

/// Tells the caller that its brief was sent, and how it will get the report.
pub fn receipt(client: &Client, Delegated { id, unread_reports, watch, warning }: &Delegated) {
    if let Some(warning) = warning {
        client.ui.warn(warning);
    }
    let command = |arguments: String| client.caller.session.command(arguments);
    let Some(watch) = watch else {
        let send = command(format!("oc send {id} TEXT"));
        return client.ui.remark(format!("Opened with no brief. Give it one with: {send}"));
    };
    let summary = format!(
        "Sent to {}\nThe watch expires {}, unless the run is still working.\n",
        watch.view.target,
        watch.view.deadline.map_or("never".to_owned(), |at| relative(at, now()))
    );
    let collect = match unread_reports {
        0 => format!("Collect its report with: {}", command(format!("oc wait {id}"))),
        &unread => format!(
            "A wait returns {} first. Collect them all with: {}",
            count(unread, "earlier unread report"),
            command(format!("oc wait {id} --all")),
        ),
    };
    client.receipt(&summary, &collect, false);
}

/// Prints the reports in a wake-up. As JSON each run is one line, and so is each run of a fan-out.
pub fn print_reports(client: &Client, wake_up: &WakeUp) -> Result<()> {
    let lines = wake_up.events.iter().flat_map(|event| {
        let members =
            event.detail.fan().into_iter().flat_map(|fan| &fan.runs).map(|member| json!(member));
        event.detail.run().into_iter().map(|run| json!(run)).chain(members)
    });
    client.ui.results(lines, || reports_text(client, wake_up))
}

/// Returns the text of the reports in a wake-up, which is shorter for a person.
pub fn reports_text(client: &Client, wake_up: &WakeUp) -> String {
    client.text_for_person(wake_up).unwrap_or_else(|| wake_up.text.clone())
}

/// Returns the word for whether a thread is running.
pub fn state(thread: &ThreadView) -> &'static str {
    if thread.running { "running" } else { "idle" }
}

/// Describes a thread's model, with its variant.
pub fn model(thread: &ThreadView) -> String {
    let variant = thread.variant.as_ref().map(|variant| format!(" variant {variant}"));
    thread.model.clone().unwrap_or_else(|| "default".to_owned()) + &variant.unwrap_or_default()
}

/// Renders the lines that say where work was saved, and how to get it back.
pub fn saved(Saved { name, restore }: &Saved) -> [String; 2] {
    [format!("saved: {name}"), format!("restore: {restore}")]
}
