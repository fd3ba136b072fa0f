//! Equal environments are stored once, and only while a watch uses them.

use std::collections::HashMap;
use std::sync::Arc;

use crate::environment::Environment;

#[derive(Default)]
pub(super) struct Environments {
    users: HashMap<Arc<Environment>, usize>,
}

impl Environments {
    pub fn share(&mut self, env: Arc<Environment>) -> Arc<Environment> {
        let entry = self.users.entry(env);
        let shared = Arc::clone(entry.key());
        *entry.or_default() += 1;
        shared
    }

    pub fn release(&mut self, env: &Environment) {
        match self.users.get_mut(env) {
            Some(users) if *users > 1 => *users -= 1,
            _ => drop(self.users.remove(env)),
        }
    }
}
