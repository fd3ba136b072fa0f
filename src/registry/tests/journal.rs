//! A journal in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::id::{EnvironmentId, EventId, FanId, SessionId, WatchId};
use crate::event::Event;
use crate::registry::{Change, Recipient, Registry, Saved, SavedEnvironment, Watch};

#[derive(Default)]
pub struct Journal {
    pub watches: BTreeMap<WatchId, Watch>,
    pub events: BTreeMap<EventId, Event>,
    pub recipients: BTreeMap<SessionId, Recipient>,
    pub environments: BTreeMap<EnvironmentId, SavedEnvironment>,
    last_fan: FanId,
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
                Change::Environment(id, it) => write(&mut self.environments, id, it),
                Change::LastEvent(last) => self.last_event = last,
                Change::LastFan(last) => self.last_fan = last,
            }
        }
        self.commits += 1;
        registry.saved();
        true
    }

    /// As in a reboot, only the public part of each environment is left.
    pub fn lose_key(&mut self) {
        for saved in self.environments.values_mut() {
            (saved.env, saved.is_whole) = (Arc::new(saved.env.public()), false);
        }
    }

    /// Rows go through JSON, so that a restart sees only what a real journal keeps.
    pub fn read(&self) -> Saved {
        Saved {
            watches: read(&self.watches),
            events: read(&self.events),
            recipients: read(&self.recipients),
            environments: self.environments.values().cloned().collect(),
            last_event: self.last_event,
            last_fan: self.last_fan,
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
