//! `thatch broker start`: makes sure that a broker is running. Without `--idle-exit`, it is told
//! not to exit when idle.

use thatch_core::Result;
use thatch_core::base::time::Period;
use thatch_core::protocol::request::Request;

use super::status::BrokerStatus;
use crate::client::connection::{REPLY_TIMEOUT, RequestLine};
use crate::client::launcher::Launcher;
use crate::ui::Ui;

pub fn run(ui: &Ui, launcher: &Launcher, idle_exit: Option<Period>) -> Result<()> {
    let request = if idle_exit.is_some() { Request::Status } else { Request::Stay };
    let (mut connection, broker) =
        launcher.connect(idle_exit, &RequestLine::of(None, &request)?)?;
    connection.receive(Some(REPLY_TIMEOUT))?;
    ui.result(&BrokerStatus::of(Some(&broker)), String::new)?;
    ui.remark(format!("The broker is running, as process {}.", broker.pid));
    Ok(())
}
