//! Sealing environments into rows, and opening them again. There is a key only while one is sealed.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use thatch_core::base::environment::{Environment, Login, Umask};
use thatch_core::base::id::EnvironmentId;
use thatch_core::registry::{Change, SavedEnvironment};

use super::key::{Key, KeyName};
use super::shared_memory;

/// An environment, as the journal holds it.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub id: EnvironmentId,
    pub public: Environment,
    pub umask: Umask,
    /// All its variables and its login, sealed and in Base64. None once they are lost.
    pub sealed: Option<String>,
}

pub struct Vault {
    pub name: KeyName,
    key: Option<Key>,
    /// The environments in the journal that the key opens.
    sealed: HashSet<EnvironmentId>,
}

impl Vault {
    /// Finds the key that a journal names, if it is still there.
    pub fn find(saved: Option<KeyName>, owner: u64) -> Self {
        let found = saved.as_ref().and_then(|saved| shared_memory::read(&saved.name).ok());
        let is_usable = |saved: &KeyName| saved.owner == owner && found.is_some();
        let name = saved.filter(is_usable).unwrap_or_else(|| KeyName::random(owner));
        let key = found.flatten().map(|bytes| Key::new(&name, bytes));
        Self { name, key, sealed: HashSet::new() }
    }

    /// The whole environment if the key opens it, and otherwise its public part.
    pub fn open(&mut self, Row { id, public, umask, sealed }: Row) -> SavedEnvironment {
        let whole = sealed.zip(self.key.as_ref()).and_then(|(sealed, key)| {
            let mut sealed = BASE64.decode(sealed).ok()?;
            let text = key.open(&id.to_string(), &mut sealed)?;
            serde_json::from_slice::<(Environment, Option<Box<Login>>)>(text).ok()
        });
        let is_whole = whole.is_some();
        self.sealed.extend(is_whole.then_some(id));
        let (mut env, login) = whole.unwrap_or((public, None));
        (env.umask, env.login) = (umask, login);
        SavedEnvironment { id, env: Arc::new(env), is_whole }
    }

    /// The key is in shared memory before the row can be committed.
    pub fn seal(&mut self, saved: &SavedEnvironment) -> io::Result<Row> {
        let SavedEnvironment { id, env, is_whole } = saved;
        let mut row = Row { id: *id, public: env.public(), umask: env.umask, sealed: None };
        if *is_whole {
            let text = serde_json::to_vec(&(env, &env.login))?;
            row.sealed = Some(BASE64.encode(self.key()?.seal(&id.to_string(), text)?));
        }
        Ok(row)
    }

    /// Takes note of the changes that were committed, and destroys the key if nothing is sealed.
    pub fn settle(&mut self, committed: &[Change]) {
        for change in committed {
            match change {
                Change::Environment(id, Some(saved)) if saved.is_whole => self.sealed.insert(*id),
                Change::Environment(id, _) => self.sealed.remove(id),
                _ => continue,
            };
        }
        if self.sealed.is_empty() && self.key.is_some() {
            self.destroy_key();
        }
    }

    /// Sees to it that the key is in shared memory if anything is sealed, and otherwise is not.
    pub fn sync(&mut self) {
        match &mut self.key {
            Some(key) if !self.sealed.is_empty() => key.share(),
            _ => self.destroy_key(),
        }
    }

    pub fn destroy_key(&mut self) {
        self.key = None;
        shared_memory::remove(&self.name.name);
    }

    fn key(&mut self) -> io::Result<&Key> {
        Ok(match &mut self.key {
            Some(key) => key,
            none => {
                let key = none.insert(Key::random(&self.name)?);
                key.share();
                key
            }
        })
    }
}
