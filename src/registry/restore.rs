//! Picking up what an earlier broker saved. Nobody is told, unless a watch cannot go on.

use std::sync::Arc;

use super::{Registry, Timer, Watch};
use crate::base::environment::Environment;
use crate::base::time::Period;
use crate::source::namespace::{Namespaces, Origin};

/// How long the client of a private session has to reconnect after a restart.
const ORPHAN_GRACE: Period = Period::seconds(30);

impl Registry {
    /// Polls each saved watch again, or makes it dormant.
    pub(super) fn restore_watches(&mut self, here: &Namespaces) {
        // In order, so that a seed gives the same history each time.
        let mut watches: Vec<_> = self.store.watches().cloned().collect();
        watches.sort_by(|one, other| one.id.cmp(&other.id));
        for watch in watches {
            if watch.session.is_private() {
                self.timers
                    .set(Timer::Orphan(watch.session.clone()), Some(self.now + ORPHAN_GRACE));
            }
            if watch.is_live() {
                self.restore_watch(watch, here);
            } else {
                // The last broker may have died between ending it and doing this.
                self.stop_bound_work(&watch.id);
            }
        }
        self.report_dormancy();
    }

    fn restore_watch(&mut self, mut watch: Watch, here: &Namespaces) {
        // After a reboot, the first broker's network and files are the ones that it means.
        let is_from_earlier_boot =
            watch.origin.as_ref().is_none_or(|origin| here.follows_reboot_of(&origin.namespaces));
        if watch.source.needs().is_local() && is_from_earlier_boot {
            watch.origin = Some(Arc::new(Origin { namespaces: here.clone(), anchor: None }));
        }
        // A journal of format 1 saved no environments, and this watch can do without.
        if watch.environment.is_none() && watch.source.needs().is_plain_loopback() {
            return self.rearm(watch, &Environment::default());
        }
        let (id, env) = (watch.id.clone(), self.sufficient_environment(&watch));
        watch.is_dormant &= env.is_none();
        self.store.put_watch(watch);
        match env {
            Some(env) => {
                self.activate(&id, env);
                self.fetch_now(&id);
            }
            None => {
                self.dormant.insert(id);
            }
        }
    }

    /// Returns what is left of the watch's environment, unless it needs a secret that was lost.
    fn sufficient_environment(&self, watch: &Watch) -> Option<Arc<Environment>> {
        if !watch.source.needs().uses_environment() {
            return Some(Arc::default());
        }
        let saved = self.store.environment(watch.environment)?;
        (saved.is_whole || watch.secrets.is_empty()).then(|| Arc::clone(&saved.env))
    }
}
