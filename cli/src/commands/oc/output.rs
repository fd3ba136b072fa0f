//! What the `oc` commands print alike.

use serde_json::json;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::text::{count, relative};
use thatch_core::event::WakeUp;
use thatch_core::opencode::thread::ThreadView;
use thatch_core::protocol::oc::Delegated;

use crate::client::Client;

pub fn receipt(client: &Client, Delegated { id, unread_reports, watch, warning }: &Delegated) {
    warning.iter().for_each(|warning| client.ui.warn(warning));
    let command = |arguments: String| client.caller.session.command(arguments);
    let Some(watch) = watch else {
        let send = command(format!("oc send {id} TEXT"));
        return client.ui.remark(format!("Opened with no brief. Give it one with: {send}"));
    };
    let story = format!(
        "Sent to {}\nThe watch expires {}, unless the run is still working.\n",
        watch.view.target,
        relative(watch.view.deadline, now())
    );
    let collect = match unread_reports {
        0 => format!("Collect its report with: {}", command(format!("oc wait {id}"))),
        &unread => format!(
            "A wait returns {} first. Collect them all with: {}",
            count(unread, "earlier unread report"),
            command(format!("oc wait {id} --all")),
        ),
    };
    client.receipt(&story, &collect);
}

/// As JSON, a fan-out is one line for each of its runs.
pub fn print_reports(client: &Client, wake_up: &WakeUp) -> Result<()> {
    let lines = wake_up.events.iter().flat_map(|event| {
        let members = event.fan.iter().flat_map(|fan| &fan.runs).map(|member| json!(member));
        event.run.iter().map(|run| json!(run)).chain(members)
    });
    client.ui.results(lines, || wake_up.text.clone())
}

pub fn state(thread: &ThreadView) -> &'static str {
    if thread.running { "running" } else { "idle" }
}

pub fn model(thread: &ThreadView) -> String {
    let variant = thread.variant.as_ref().map(|variant| format!(" variant {variant}"));
    thread.model.clone().unwrap_or_else(|| "default".to_owned()) + &variant.unwrap_or_default()
}
