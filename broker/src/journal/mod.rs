//! The registry's copy on disk. It is read once, when a broker starts, and coordinates nothing.
//!
//! A journal that is damaged is kept aside, and another is written from what can still be read, or
//! under a running broker from the registry.

mod database;
mod fault;
mod format_1;
mod key;
mod shared_memory;
mod vault;

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::count;
use thatch_core::registry::{Change, Saved};

use self::database::{Contents, Database};
use self::fault::Fault;
use self::vault::Vault;
use crate::now;
use crate::system::file_identity::FileIdentity;
use crate::system::home::Home;
use crate::system::lock::Lock;

pub struct Journal {
    database: Database,
    vault: Vault,
    commits: u64,
    /// The number of commits once more. SQLite takes a lost write-ahead log for an empty one.
    tally: File,
    /// SQLite would go on writing to a file that was deleted.
    file: FileIdentity,
    log: FileIdentity,
    /// Without it, the directory may be another broker's.
    lock: FileIdentity,
}

pub struct Opened {
    pub journal: Journal,
    pub saved: Saved,
    /// Set if something may have been lost.
    pub warning: Option<String>,
}

impl Journal {
    pub fn open(home: &Home, lock: &Lock) -> Result<Opened> {
        let path = home.journal();
        Self::load(&path, lock.file.clone()).map_err(|fault| fault.explain("open", &path))
    }

    /// All of them or none. `everything` includes them.
    pub fn commit(&mut self, changes: &[Change], everything: impl FnOnce() -> Saved) -> Result<()> {
        let committed = match self.write(changes) {
            Err(Fault::Damaged(cause)) if self.lock.is_in_place() => {
                tracing::warn!("the journal was damaged ({cause}); writing it again");
                self.rewrite(&everything())
            }
            written => written,
        };
        self.vault.settle(if committed.is_ok() { changes } else { &[] });
        committed.map_err(|fault| fault.explain("write", self.file.path()))
    }

    /// Whether it takes a write, and is whole.
    pub fn examine(&mut self, everything: impl FnOnce() -> Saved) -> Result<()> {
        self.commit(&[], everything)?;
        self.database.check().map_err(|fault| fault.explain("use", self.file.path()))
    }

    /// Leaves the journal and its key as the next broker needs them.
    pub fn close(&mut self, everything: impl FnOnce() -> Saved) {
        if !self.is_in_place() {
            let _ = self.commit(&[], everything);
        }
        // A directory that was only moved still needs its key.
        let is_deleted = self.tally.metadata().is_ok_and(|tally| tally.nlink() == 0);
        if is_deleted && !self.lock.is_in_place() {
            self.vault.destroy_key();
        } else {
            self.vault.sync();
        }
    }

    fn is_in_place(&self) -> bool {
        self.file.find().is_some_and(|found| found.len() > 0) && self.log.is_in_place()
    }

    fn write(&mut self, changes: &[Change]) -> Result<(), Fault> {
        if !self.is_in_place() {
            return Err(Fault::damaged("its file was deleted or replaced"));
        }
        self.database.commit(changes, &mut self.vault, self.commits + 1)?;
        self.commits += 1;
        // A tally that lags does no harm.
        let _ = self.tally.write_all_at(&self.commits.to_le_bytes(), 0);
        Ok(())
    }

    fn rewrite(&mut self, saved: &Saved) -> Result<(), Fault> {
        self.database.leave_untouched()?;
        let path = self.file.path().to_owned();
        replace(&path, saved, &mut self.vault, self.commits)?;
        self.database = Database::open(&path)?;
        self.database.take_over()?;
        self.tally = open_tally(&path)?;
        [self.file, self.log] = file_identities(&path);
        Ok(())
    }

    fn load(path: &Path, lock: FileIdentity) -> Result<Opened, Fault> {
        let (tally, mut bytes) = (open_tally(path)?, [0; 8]);
        let tallied = tally.read_exact_at(&mut bytes, 0).map_or(0, |()| u64::from_le_bytes(bytes));

        // The last broker died while it put a whole draft in place.
        let draft = path.with_extension("new");
        if !path.exists() && tallied > 0 && read(&draft, tallied).1.fault.is_none() {
            fs::rename(draft, path)?;
        }
        let owner = tally.metadata()?.ino();
        let is_new = !path.try_exists()? && !beside(path, "wal").exists() && tallied == 0;
        if is_new {
            replace(path, &Saved::default(), &mut Vault::find(None, owner), 0)?;
        }
        let (database, Contents { mut saved, environments, key, commits, fault }) =
            read(path, tallied);
        let (commits, mut warning) = (commits.max(tallied), None);
        let mut vault = Vault::find(key.clone(), owner);
        saved.environments = environments.into_iter().map(|row| vault.open(row)).collect();
        let mut database = match (database, fault) {
            (Some(database), None) => database,
            (damaged, Some(Fault::Damaged(cause))) => {
                drop(damaged);
                warning = Some(story(&cause, &saved, replace(path, &saved, &mut vault, commits)?));
                Database::open(path)?
            }
            (_, fault) => return Err(fault.expect("a database is missing only for a fault")),
        };
        database.take_over()?;
        database.migrate(&saved, &mut vault, commits)?;
        if key.is_some_and(|key| key.name != vault.name.name) {
            // Or each start would leave the key behind under yet another name.
            let _ = database.commit(&[], &mut vault, commits);
        }
        vault.sync();
        let [file, log] = file_identities(path);
        let journal = Self { database, vault, commits, tally, file, log, lock };
        Ok(Opened { journal, saved, warning })
    }
}

fn open_tally(journal: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).mode(0o600).open(journal.with_extension("tally"))
}

/// Those of the database and of its write-ahead log.
fn file_identities(path: &Path) -> [FileIdentity; 2] {
    [path.to_owned(), beside(path, "wal")].map(FileIdentity::at)
}

fn read(path: &Path, tallied: u64) -> (Option<Database>, Contents) {
    let opened =
        if path.exists() { Database::open(path) } else { Err(Fault::damaged("it is gone")) };
    match opened {
        Ok(database) => {
            let mut contents = database.read();
            let is_behind = contents.commits < tallied;
            let loss = is_behind.then(|| Fault::damaged("its latest changes are missing"));
            contents.fault = contents.fault.or(loss);
            (Some(database), contents)
        }
        Err(fault) => (None, Contents { fault: Some(fault), ..Contents::default() }),
    }
}

/// Returns where what was left of the old one is. A crash at any point leaves a whole journal, or
/// one that is still seen to be damaged.
fn replace(
    path: &Path,
    saved: &Saved,
    vault: &mut Vault,
    commits: u64,
) -> Result<Option<PathBuf>, Fault> {
    let draft = path.with_extension("new");
    Database::create(&draft, saved, vault, commits)?;
    let aside = path.with_extension(format!("damaged-{}.db", now().unix_millis()));
    let mut kept = None;
    for (old, new) in [(beside(path, "wal"), beside(&aside, "wal")), (path.to_owned(), aside)] {
        if old.exists() {
            fs::rename(old, kept.insert(new))?;
        }
    }
    let _ = fs::remove_file(beside(path, "shm"));
    fs::rename(draft, path)?;
    Ok(kept)
}

fn story(cause: &str, saved: &Saved, kept: Option<PathBuf>) -> String {
    let kept = kept.map(|kept| format!("; it is kept as {}", quote::path(&kept)));
    format!(
        "the journal was damaged ({cause}). All but {} and {} is lost{}",
        count(saved.watches.len(), "watch"),
        count(saved.events.len(), "unread event"),
        kept.unwrap_or_default(),
    )
}

fn beside(path: &Path, kind: &str) -> PathBuf {
    path.with_extension(format!("db-{kind}"))
}
