//! A journal in memory.

use std::collections::BTreeMap;

use crate::event::Event;
use crate::id::{EventId, SessionId, WatchId};
use crate::registry::{Change, Recipient, Registry, Saved, Watch};

#[derive(Default)]
pub struct Journal {
    pub watches: BTreeMap<WatchId, Watch>,
    pub events: BTreeMap<EventId, Event>,
    pub recipients: BTreeMap<SessionId, Recipient>,
    last_event: EventId,
    pub commits: usize,
    pub is_full: bool,
}

impl Journal {
    /// Whether all is saved.
    pub fn commit(&mut self, registry: &mut Registry) -> bool {
        let changes = registry.unsaved();
        if changes.is_empty() || self.is_full {
            return changes.is_empty();
        }
        for change in changes {
            match change {
                Change::Watch(id, watch) => write(&mut self.watches, id.clone(), watch),
                Change::Event(id, event) => write(&mut self.events, id, event),
                Change::Recipient(id, it) => write(&mut self.recipients, id.clone(), it),
                Change::LastEvent(last) => self.last_event = last,
                Change::LastFan(_) => {}
            }
        }
        self.commits += 1;
        registry.saved();
        true
    }

    /// Rows go through JSON, so that a restart sees only what a real journal keeps.
    pub fn read(&self) -> Saved {
        Saved {
            watches: read(&self.watches),
            events: read(&self.events),
            recipients: read(&self.recipients),
            last_event: self.last_event,
            ..Saved::default()
        }
    }
}

fn write<K: Ord, V: Clone>(table: &mut BTreeMap<K, V>, key: K, row: Option<&V>) {
    match row {
        Some(row) => table.insert(key, row.clone()),
        None => table.remove(&key),
    };
}

fn read<K, V: serde::Serialize + serde::de::DeserializeOwned>(table: &BTreeMap<K, V>) -> Vec<V> {
    let row = |row| serde_json::from_slice(&serde_json::to_vec(row).unwrap()).unwrap();
    table.values().map(row).collect()
}
