//! The environments that watches and routes are saved with. Equal ones are kept once, and only
//! while something uses them.

use std::collections::HashMap;
use std::sync::Arc;

use super::saved::SavedEnvironment;
use crate::base::environment::Environment;
use crate::base::id::EnvironmentId;

/// A table of environments, with a count of each one's users.
#[derive(Default)]
pub(super) struct Environments {
    entries: HashMap<EnvironmentId, Entry>,
    /// The id of each environment that has all its variables, by its contents.
    ids: HashMap<Arc<Environment>, EnvironmentId>,
    /// Those that may have no user. They stay until the step is final, since it may be undone.
    maybe_unused: Vec<EnvironmentId>,
}

struct Entry {
    saved: SavedEnvironment,
    users: usize,
}

impl Environments {
    /// Returns the id of an equal environment, or else adds it as `new_id`. It is forgotten unless
    /// this step uses it.
    pub fn intern(&mut self, env: Arc<Environment>, new_id: EnvironmentId) -> EnvironmentId {
        if let Some(&id) = self.ids.get(&env) {
            return id;
        }
        self.insert(SavedEnvironment { id: new_id, env, is_whole: true });
        new_id
    }

    pub fn insert(&mut self, saved: SavedEnvironment) {
        if saved.is_whole {
            self.ids.insert(Arc::clone(&saved.env), saved.id);
        }
        self.maybe_unused.push(saved.id);
        self.entries.insert(saved.id, Entry { saved, users: 0 });
    }

    /// Returns the environment, if it is in use.
    pub fn get(&self, id: EnvironmentId) -> Option<&SavedEnvironment> {
        self.entries.get(&id).filter(|entry| entry.users > 0).map(|entry| &entry.saved)
    }

    pub fn users(&self, id: EnvironmentId) -> usize {
        self.entries.get(&id).map_or(0, |entry| entry.users)
    }

    pub fn in_use(&self) -> impl Iterator<Item = &SavedEnvironment> {
        self.entries.keys().filter_map(|&id| self.get(id))
    }

    /// Counts one user less of `old`, and one more of `new`.
    pub fn move_user(&mut self, old: Option<EnvironmentId>, new: Option<EnvironmentId>) {
        if let Some(entry) = new.and_then(|id| self.entries.get_mut(&id)) {
            entry.users += 1;
        }
        if let Some(entry) = old.and_then(|id| self.entries.get_mut(&id)) {
            entry.users -= 1;
            if entry.users == 0 {
                self.maybe_unused.push(entry.saved.id);
            }
        }
    }

    /// Drops those that have lost their last user.
    pub fn forget_unused(&mut self) {
        for id in std::mem::take(&mut self.maybe_unused) {
            if self.users(id) == 0
                && let Some(Entry { saved, .. }) = self.entries.remove(&id)
                && self.ids.get(&saved.env) == Some(&id)
            {
                self.ids.remove(&saved.env);
            }
        }
    }
}
