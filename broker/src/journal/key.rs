//! The key that seals environments. It is random, and lives only in the broker and in shared memory.

use std::io;
use std::rc::Rc;

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use super::shared_memory::{self, KEY_SIZE, KeyBytes, Removals};

/// What a journal says of its key.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeyName {
    /// That of the shared memory.
    pub name: String,
    /// The inode of the journal's tally. A copy of the journal has another, and so takes a name of
    /// its own, or it would remove the original's key.
    pub owner: u64,
}

pub struct Key {
    name: String,
    bytes: KeyBytes,
    cipher: LessSafeKey,
    /// Set while it is in shared memory.
    guard: Option<AbortOnDropHandle<()>>,
}

impl KeyName {
    pub fn random(owner: u64) -> Self {
        // macOS allows 31 characters.
        Self { name: format!("/thatch-{:016x}", fastrand::u64(..)), owner }
    }
}

impl Key {
    pub fn random(name: &KeyName) -> io::Result<Self> {
        Ok(Self::new(name, random::<KEY_SIZE>()?))
    }

    pub fn new(name: &KeyName, bytes: KeyBytes) -> Self {
        let key = UnboundKey::new(&CHACHA20_POLY1305, &bytes).expect("it has the cipher's size");
        Self { name: name.name.clone(), bytes, cipher: LessSafeKey::new(key), guard: None }
    }

    /// Puts it in shared memory, and back whenever it is removed, until this is dropped. Where that
    /// cannot be done, it lives in the broker alone.
    pub fn share(&mut self) {
        thread_local! {
            // Closing one takes milliseconds, so it serves every key.
            static REMOVALS: Option<Rc<Removals>> = Removals::new().map(Rc::new);
        }
        let (name, bytes) = (self.name.clone(), self.bytes);
        if let Err(cause) = shared_memory::write(&name, &bytes) {
            tracing::warn!("no shared memory ({cause}), so a restart will leave watches dormant");
        } else if self.guard.is_none()
            && let Some(removals) = REMOVALS.with(Option::clone)
        {
            let guard = tokio::task::spawn_local(async move {
                while removals.next(&name).await.is_ok()
                    && shared_memory::write(&name, &bytes).is_ok()
                {}
            });
            self.guard = Some(AbortOnDropHandle::new(guard));
        }
    }

    /// Returns a random nonce, followed by the ciphertext. It opens only with the same `label`.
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

    /// None if another key sealed it.
    pub fn open<'a>(&self, label: &str, sealed: &'a mut [u8]) -> Option<&'a [u8]> {
        let (nonce, text) = sealed.split_first_chunk_mut()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        self.cipher.open_in_place(nonce, Aad::from(label), text).ok().map(|text| &*text)
    }
}

/// From the kernel, since the cipher's own generator takes many milliseconds to start.
fn random<const SIZE: usize>() -> io::Result<[u8; SIZE]> {
    let mut bytes = [0; SIZE];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}
