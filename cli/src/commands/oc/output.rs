//! What the `oc` commands print alike.

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::Delegated;
use thatch_core::protocol::request::Request;
use thatch_core::report::count;
use thatch_core::report::run::RunReport;
use thatch_core::time::Period;

use crate::client::Client;
use crate::ui::layout::relative;

pub fn receipt(client: &Client, Delegated { id, unread_reports, watch }: &Delegated) {
    let command = |arguments: String| client.caller.session.command(arguments);
    let Some(watch) = watch else {
        let send = command(format!("oc send {id} TEXT"));
        return client.ui.remark(format!("Opened with no brief. Give it one with: {send}"));
    };
    let mut text = format!(
        "Sent to {}\nThe watch expires {}, unless the run is still working.\n",
        watch.view.target,
        relative(watch.view.deadline, now())
    );
    text += &match unread_reports {
        0 => format!("Collect its report with: {}", command(format!("oc wait {id}"))),
        &unread => format!(
            "A wait returns {} first. Collect them all with: {}",
            count(unread, "earlier unread report"),
            command(format!("oc wait {id} --all")),
        ),
    };
    client.ui.remark(text);
}

pub fn reports(wake_up: &WakeUp) -> impl Iterator<Item = &RunReport> {
    wake_up.events.iter().filter_map(|event| event.run.as_deref())
}

/// The next wake-up that holds a report. One that only says the service is out of sight is
/// passed on as a warning, since the run may well go on.
pub fn await_report(
    client: &mut Client,
    request: impl Fn(Option<Period>) -> Request,
) -> Result<WakeUp> {
    loop {
        let wake_up = client.wait(&request)?;
        if reports(&wake_up).next().is_some() {
            return Ok(wake_up);
        }
        wake_up.events.iter().for_each(|event| client.ui.warn(&event.summary));
        client.acknowledge(&wake_up);
    }
}
