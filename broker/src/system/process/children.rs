//! The list on disk of the commands that the broker is running. If it crashes, nothing limits their
//! time any more, so the next broker ends them, as a stop would have.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::sync::{Mutex, MutexGuard, PoisonError};

use thatch_core::base::process::Process;

use super::group::end_group;
use super::other;
use crate::system::home::Home;

/// Each process is JSON in a slot of this size, and a free slot is blank.
const SLOT_SIZE: usize = 256;

/// This broker's list. It is `None` in any other process.
static LIST: Mutex<Option<List>> = Mutex::new(None);

struct List {
    file: File,
    slots: usize,
    free: Vec<usize>,
}

/// A child's slot in the list, which is freed when this is dropped.
pub(super) struct Entry(usize);

/// Ends the commands that the last broker left running, and begins this broker's list.
pub fn take_over(home: &Home) {
    for slot in fs::read(home.children()).unwrap_or_default().chunks(SLOT_SIZE) {
        if let Ok(child) = serde_json::from_slice::<Process>(slot)
            && other::is_surely_running(&child).unwrap_or(false)
        {
            end_group(other::pid(child.id));
        }
    }
    let mut options = File::options();
    let file = options.write(true).create(true).truncate(true).mode(0o600).open(home.children());
    *list() = file.ok().map(|file| List { file, slots: 0, free: Vec::new() });
}

impl Entry {
    /// Adds the process `child` to the list. Returns `None` if this process keeps no list.
    pub fn of(child: u32) -> Option<Self> {
        let mut list = list();
        let list = list.as_mut()?;
        let slot = list.free.pop().unwrap_or(list.slots);
        list.slots = list.slots.max(slot + 1);
        let child = Process { name: None, ..other::with_id(child) };
        list.write(slot, serde_json::to_vec(&child).unwrap_or_default());
        Some(Self(slot))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(list) = list().as_mut() {
            list.write(self.0, Vec::new());
            list.free.push(self.0);
        }
    }
}

impl List {
    /// Writes one slot. A failure is ignored, since a full disk must not keep a command from
    /// running.
    fn write(&self, slot: usize, mut text: Vec<u8>) {
        text.resize(SLOT_SIZE, b' ');
        let _ = self.file.write_all_at(&text, (slot * SLOT_SIZE) as u64);
    }
}

fn list() -> MutexGuard<'static, Option<List>> {
    LIST.lock().unwrap_or_else(PoisonError::into_inner)
}
