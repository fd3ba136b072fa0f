use thatch_core::Result;
use thatch_core::base::time::Period;
use thatch_core::protocol::request::Request;

use super::status::Presence;
use crate::client::launcher::Launcher;
use crate::client::link::{GREETING, Line};
use crate::ui::Ui;

pub fn run(ui: &Ui, launcher: &Launcher, idle_exit: Option<Period>) -> Result<()> {
    let request = if idle_exit.is_some() { Request::Status } else { Request::Stay };
    let (mut link, broker) = launcher.connect(idle_exit, &Line::of(None, &request)?)?;
    link.receive(Some(GREETING))?;
    ui.result(&Presence::of(Some(&broker)), String::new)?;
    ui.remark(format!("The broker is running, as process {}.", broker.pid));
    Ok(())
}
