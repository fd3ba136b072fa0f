use thatch_core::Result;
use thatch_core::time::Period;

use super::status::Presence;
use crate::client::launcher::Launcher;
use crate::client::link::Line;
use crate::ui::Ui;

pub fn run(ui: &Ui, launcher: &Launcher, idle_exit: Option<Period>) -> Result<()> {
    let (_, broker) = launcher.connect(idle_exit, &Line::default())?;
    ui.result(&Presence::of(Some(&broker)), String::new)?;
    ui.remark(format!("The broker is running, as process {}.", broker.pid));
    Ok(())
}
