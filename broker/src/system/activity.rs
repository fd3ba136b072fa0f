//! What the kernel has reported of a log. It tells apart changes that leave the same metadata: a
//! `touch` from a rewrite of the same text, and a new log from a copy of the old one.

use std::time::SystemTime;

use notify::EventKind;
use notify::event::{ModifyKind, RenameMode};

/// The latest report of each kind on one path.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    pub arrival: Option<Arrival>,
    written: Option<SystemTime>,
    touched: Option<SystemTime>,
}

/// How a file came to be at its path.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Created,
    Moved,
}

impl Activity {
    /// Notes a report. Those of macOS are left out, since each repeats the kinds of earlier ones.
    pub(super) fn note(&mut self, kind: EventKind) {
        match kind {
            _ if cfg!(target_os = "macos") => {}
            // If the directory goes too, the next file may be there before it can be watched.
            EventKind::Create(_) | EventKind::Remove(_) => self.arrival = Some(Arrival::Created),
            EventKind::Modify(ModifyKind::Name(RenameMode::To)) => {
                self.arrival = Some(Arrival::Moved);
            }
            EventKind::Modify(ModifyKind::Data(_)) => self.written = Some(SystemTime::now()),
            EventKind::Modify(ModifyKind::Metadata(_)) => self.touched = Some(SystemTime::now()),
            _ => {}
        }
    }

    /// Whether the file is known to have got this time of modification from a write.
    pub fn was_written_at(&self, modified: SystemTime) -> bool {
        self.written >= Some(modified) && self.touched < Some(modified)
    }
}
