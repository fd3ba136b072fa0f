//! The key that seals environments. It is random, and lives only in the broker and in shared memory.

use std::io;
use std::rc::Rc;

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use super::shared_memory::{self, KEY_SIZE, KeyBytes, RemovalWatcher};

/// Where a journal's key is kept. The journal saves this, and never the key.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeyLocation {
    /// The name of the shared memory that holds the key.
    pub name: String,
    /// The inode of `journal.tally`. A copy of the state directory has another, and so knows to
    /// take a new name. It would otherwise remove the key that the original still needs.
    pub owner: u64,
}

/// A key for ChaCha20-Poly1305.
pub struct Key {
    name: String,
    bytes: KeyBytes,
    cipher: LessSafeKey,
    /// The task that puts the key back whenever it is removed from shared memory.
    restorer: Option<AbortOnDropHandle<()>>,
}

impl KeyLocation {
    /// Returns a location with a random name.
    pub fn random(owner: u64) -> Self {
        // macOS allows 31 characters.
        Self { name: format!("/thatch-{:016x}", fastrand::u64(..)), owner }
    }
}

impl Key {
    /// Generates a key, which [`Self::share`] will put at `location`.
    pub fn random(location: &KeyLocation) -> io::Result<Self> {
        Ok(Self::new(location, random::<KEY_SIZE>()?))
    }

    /// Makes a key of `bytes`, which [`Self::share`] will put at `location`.
    pub fn new(location: &KeyLocation, bytes: KeyBytes) -> Self {
        let key = UnboundKey::new(&CHACHA20_POLY1305, &bytes).expect("it has the cipher's size");
        Self { name: location.name.clone(), bytes, cipher: LessSafeKey::new(key), restorer: None }
    }

    /// Puts the key in shared memory, and restores it there for as long as this value lives.
    ///
    /// If there is no shared memory, this logs a warning and only the broker has the key.
    pub fn share(&mut self) {
        thread_local! {
            // Closing a watcher blocks for milliseconds, so one serves every key.
            static WATCHER: Option<Rc<RemovalWatcher>> = RemovalWatcher::new().map(Rc::new);
        }
        if let Err(cause) = shared_memory::write(&self.name, &self.bytes) {
            tracing::warn!("no shared memory ({cause}), so a restart will leave watches dormant");
        } else if self.restorer.is_none()
            && let Some(watcher) = WATCHER.with(Option::clone)
        {
            let restore = restore_when_removed(watcher, self.name.clone(), self.bytes);
            self.restorer = Some(AbortOnDropHandle::new(tokio::task::spawn_local(restore)));
        }
    }

    /// Encrypts `text`, and returns a random nonce followed by the ciphertext.
    ///
    /// `label` is the associated data: it is not stored, and is needed again to decrypt.
    pub fn seal(&self, label: &str, mut text: Vec<u8>) -> io::Result<Vec<u8>> {
        let nonce = random::<NONCE_LEN>()?;
        self.cipher
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                Aad::from(label),
                &mut text,
            )
            .map_err(io::Error::other)?;
        Ok([&nonce[..], &text].concat())
    }

    /// Decrypts the result of [`Self::seal`] in place. Returns `None` if the key or label differs.
    pub fn unseal<'a>(&self, label: &str, sealed: &'a mut [u8]) -> Option<&'a [u8]> {
        let (nonce, text) = sealed.split_first_chunk_mut()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        self.cipher.open_in_place(nonce, Aad::from(label), text).ok().map(|text| &*text)
    }
}

async fn restore_when_removed(watcher: Rc<RemovalWatcher>, name: String, bytes: KeyBytes) {
    while watcher.wait(&name).await.is_ok() {
        if shared_memory::write(&name, &bytes).is_err() {
            return;
        }
    }
}

/// Returns random bytes from the kernel. The cipher's own generator takes milliseconds to start.
fn random<const SIZE: usize>() -> io::Result<[u8; SIZE]> {
    let mut bytes = [0; SIZE];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}
