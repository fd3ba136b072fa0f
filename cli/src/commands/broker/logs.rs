//! `thatch broker logs`: prints the broker's log from its file, so no broker has to be running.

use std::{fs, io};

use serde_json::json;
use thatch_broker::Home;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use crate::ui::Ui;

pub fn run(ui: &Ui, home: &Home) -> Result<()> {
    let log = match fs::read(home.log()) {
        Ok(bytes) => quote::printable(&String::from_utf8_lossy(&bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            ui.remark("No broker has written a log yet.");
            return Ok(());
        }
        Err(cause) => {
            return Err(Error::new(
                Code::Other,
                format!("cannot read {}: {cause}", quote::path(&home.log())),
            ));
        }
    };
    ui.results(log.lines().map(|line| json!({"line": line})), || log.clone())
}
