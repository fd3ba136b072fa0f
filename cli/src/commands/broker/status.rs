use semver::Version;
use serde::Serialize;
use thatch_broker::now;
use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::relative;
use thatch_core::protocol::PROTOCOL;
use thatch_core::protocol::reply::{Hello, Reply, Status};
use thatch_core::protocol::request::Request;

use crate::client::launcher::Launcher;
use crate::client::link::{GREETING, Line, Link};
use crate::ui::Ui;
use crate::ui::layout::fields;

/// What `start`, `stop` and `status` print as JSON.
#[derive(Serialize)]
pub struct Presence {
    running: bool,
    pid: Option<u32>,
    version: Option<Version>,
    #[serde(flatten)]
    status: Option<Status>,
}

impl Presence {
    pub fn of(broker: Option<&Hello>) -> Self {
        let (pid, version) =
            broker.map(|broker| (broker.pid, broker.build.version.clone())).unzip();
        Self { running: broker.is_some(), pid, version, status: None }
    }
}

pub fn run(ui: &Ui, launcher: &Launcher) -> Result<()> {
    let Some((link, broker)) = launcher.find()? else {
        return ui.result(&Presence::of(None), || "not running".to_owned());
    };
    let status = (broker.protocol == PROTOCOL).then(|| ask(link)).flatten();
    let presence = Presence { status, ..Presence::of(Some(&broker)) };
    ui.result(&presence, || {
        let mut lines = vec![
            ("running", format!("process {}, version {}", broker.pid, broker.build.version)),
            ("home", quote::printable(&launcher.home.dir().to_string_lossy())),
        ];
        lines.extend(presence.status.iter().flat_map(|status| {
            [
                ("started", relative(status.started, now())),
                ("watches", format!("{} active, {} dormant", status.active, status.dormant)),
                ("unread events", status.pending.to_string()),
                ("waiters", status.waiters.to_string()),
            ]
        }));
        fields(&lines)
    })
}

/// None if it is leaving.
fn ask(mut link: Link) -> Option<Status> {
    link.send(&Line::of(None, &Request::Status).ok()?).ok()?;
    if let Reply::Status(status) = link.receive(Some(GREETING)).ok()?? {
        Some(status)
    } else {
        None
    }
}
