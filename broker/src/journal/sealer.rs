//! Seals (encrypts) environments for the journal, and unseals them when it is read.
//!
//! The key exists only while the journal holds a sealed environment.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use thatch_core::base::environment::{Environment, Login, Umask};
use thatch_core::base::id::EnvironmentId;
use thatch_core::registry::{Change, SavedEnvironment};

use super::key::{Key, KeyLocation};
use super::shared_memory;

/// An environment, as the journal holds it.
#[derive(Serialize, Deserialize)]
pub struct EnvironmentRow {
    pub id: EnvironmentId,
    /// The variables that are no secret, unencrypted.
    pub public: Environment,
    pub umask: Umask,
    /// All the variables and the login, sealed and in Base64. It is `None` once they have been lost.
    pub sealed: Option<String>,
}

/// Converts environments to rows and back, and owns the key that seals them.
pub struct Sealer {
    pub key_location: KeyLocation,
    key: Option<Key>,
    /// The environments in the journal that this key has sealed.
    sealed: HashSet<EnvironmentId>,
}

impl Sealer {
    /// Creates a sealer, with the key at the `saved` location if it is still there.
    ///
    /// A new location is chosen if the saved one has another `owner`, or cannot be read.
    pub fn new(saved: Option<KeyLocation>, owner: u64) -> Self {
        let mut key_location = KeyLocation::random(owner);
        let mut key = None;
        if let Some(saved) = saved
            && let Ok(bytes) = shared_memory::read(&saved.name)
        {
            if saved.owner == owner {
                key_location = saved;
            }
            key = bytes.map(|bytes| Key::new(&key_location, bytes));
        }
        Self { key_location, key, sealed: HashSet::new() }
    }

    /// Returns the environment in `row`, or only its public part if the rest cannot be decrypted.
    pub fn unseal(&mut self, row: EnvironmentRow) -> SavedEnvironment {
        let decrypted = self.decrypt(&row);
        let is_whole = decrypted.is_some();
        if is_whole {
            self.sealed.insert(row.id);
        }
        let (mut env, login) = decrypted.unwrap_or((row.public, None));
        env.umask = row.umask;
        env.login = login;
        SavedEnvironment { id: row.id, env: Arc::new(env), is_whole }
    }

    /// Returns the row for an environment.
    ///
    /// A new key goes into shared memory here, so that it is there before the row is committed.
    pub fn seal(&mut self, saved: &SavedEnvironment) -> io::Result<EnvironmentRow> {
        let SavedEnvironment { id, env, is_whole } = saved;
        let mut sealed = None;
        if *is_whole {
            let text = serde_json::to_vec(&(env, &env.login))?;
            sealed = Some(BASE64.encode(self.get_or_create_key()?.seal(&id.to_string(), text)?));
        }
        Ok(EnvironmentRow { id: *id, public: env.public(), umask: env.umask, sealed })
    }

    /// Notes which sealed environments a commit has added or removed.
    pub fn record_commit(&mut self, changes: &[Change]) {
        for change in changes {
            if let Change::Environment(id, saved) = change {
                if saved.is_some_and(|saved| saved.is_whole) {
                    self.sealed.insert(*id);
                } else {
                    self.sealed.remove(id);
                }
            }
        }
    }

    /// Destroys the key, if there is one and nothing in the journal is sealed with it.
    pub fn destroy_key_if_unused(&mut self) {
        if self.sealed.is_empty() && self.key.is_some() {
            self.destroy_key();
        }
    }

    /// Puts the key in shared memory if anything is sealed with it, and otherwise destroys it.
    pub fn share_or_destroy_key(&mut self) {
        match &mut self.key {
            Some(key) if !self.sealed.is_empty() => key.share(),
            _ => self.destroy_key(),
        }
    }

    /// Forgets the key, and removes it from shared memory.
    pub fn destroy_key(&mut self) {
        self.key = None;
        shared_memory::remove(&self.key_location.name);
    }

    fn decrypt(&self, row: &EnvironmentRow) -> Option<(Environment, Option<Box<Login>>)> {
        let mut sealed = BASE64.decode(row.sealed.as_ref()?).ok()?;
        let text = self.key.as_ref()?.unseal(&row.id.to_string(), &mut sealed)?;
        serde_json::from_slice(text).ok()
    }

    fn get_or_create_key(&mut self) -> io::Result<&Key> {
        match &mut self.key {
            Some(key) => Ok(key),
            empty => {
                let key = empty.insert(Key::random(&self.key_location)?);
                key.share();
                Ok(key)
            }
        }
    }
}
