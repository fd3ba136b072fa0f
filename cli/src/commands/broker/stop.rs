//! `thatch broker stop`: returns once the broker and its standby have exited.

use thatch_core::Result;

use super::status::BrokerStatus;
use crate::client::launcher::Launcher;
use crate::ui::Ui;

pub fn run(ui: &Ui, launcher: &Launcher) -> Result<()> {
    let stopped = launcher.stop()?;
    ui.result(&BrokerStatus::of(None), String::new)?;
    ui.remark(match stopped {
        Some(broker) => format!("Stopped the broker, process {}.", broker.pid),
        None => "No broker was running.".to_owned(),
    });
    Ok(())
}
