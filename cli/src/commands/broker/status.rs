//! `thatch broker status`: describes the running broker, and never starts one.

use semver::Version;
use serde::Serialize;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::relative;
use thatch_core::protocol::PROTOCOL;
use thatch_core::protocol::reply::{Hello, Reply, Status};
use thatch_core::protocol::request::Request;

use crate::client::connection::{Connection, REPLY_TIMEOUT, RequestLine};
use crate::client::launcher::Launcher;
use crate::ui::Ui;
use crate::ui::layout::fields;

/// What `start`, `stop` and `status` print as JSON.
#[derive(Serialize)]
pub struct BrokerStatus {
    running: bool,
    pid: Option<u32>,
    version: Option<Version>,
    #[serde(flatten)]
    status: Option<Status>,
}

impl BrokerStatus {
    pub fn of(broker: Option<&Hello>) -> Self {
        Self {
            running: broker.is_some(),
            pid: broker.map(|broker| broker.pid),
            version: broker.map(|broker| broker.build.version.clone()),
            status: None,
        }
    }
}

pub fn run(ui: &Ui, launcher: &Launcher) -> Result<()> {
    let Some((connection, broker)) = launcher.find()? else {
        return ui.result(&BrokerStatus::of(None), || "not running".to_owned());
    };
    let status = if broker.protocol == PROTOCOL { ask_status(connection) } else { None };
    let broker_status = BrokerStatus { status, ..BrokerStatus::of(Some(&broker)) };
    ui.result(&broker_status, || {
        let mut lines = vec![
            ("running", format!("process {}, version {}", broker.pid, broker.build.version)),
            ("home", quote::printable(&launcher.home.dir().to_string_lossy())),
        ];
        if let Some(status) = &broker_status.status {
            lines.extend([
                ("started", relative(status.started, now())),
                ("watches", format!("{} active, {} dormant", status.active, status.dormant)),
                ("unread events", status.pending.to_string()),
                ("waiters", status.waiters.to_string()),
            ]);
        }
        fields(&lines)
    })
}

/// Asks the broker for its counts. Returns `None` if it does not answer, as when it is exiting.
fn ask_status(mut connection: Connection) -> Option<Status> {
    let request = RequestLine::of(None, &Request::Status).ok()?;
    connection.send(&request).ok()?;
    match connection.receive(Some(REPLY_TIMEOUT)) {
        Ok(Some(Reply::Status(status))) => Some(status),
        _ => None,
    }
}
