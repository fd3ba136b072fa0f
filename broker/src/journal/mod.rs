//! The journal: the registry's copy on disk. It is read once, when a broker starts.
//!
//! A damaged journal is renamed and kept, and a new one takes its place. A broker that is starting
//! fills the new one with the rows that it can still read, and a running one from its registry.

mod database;
mod error;
mod format_1;
mod key;
mod sealer;
mod shared_memory;
mod tally;

use std::fs;
use std::path::{Path, PathBuf};

use thatch_core::Result;
use thatch_core::base::quote;
use thatch_core::base::text::count;
use thatch_core::registry::{Change, Saved};

use self::database::{Contents, Database};
use self::error::JournalError;
use self::sealer::Sealer;
use self::tally::TallyFile;
use crate::now;
use crate::system::file_identity::FileIdentity;
use crate::system::home::Home;
use crate::system::lock::Lock;

/// An open journal.
///
/// Methods that take `everything` call it for the registry's whole state, and only if the journal
/// has to be written again.
pub struct Journal {
    database: Database,
    sealer: Sealer,
    commits: u64,
    tally: TallyFile,
    /// The database's file. It is checked before each commit, as is the write-ahead log, because
    /// SQLite would go on writing to a file that was deleted.
    database_file: FileIdentity,
    wal_file: FileIdentity,
    /// The broker's lock. Once that is gone, the directory may belong to another broker.
    lock_file: FileIdentity,
}

/// A journal that was just opened, and what it held.
pub struct OpenedJournal {
    pub journal: Journal,
    pub saved: Saved,
    /// What to tell the user, if the journal was damaged and something may have been lost.
    pub warning: Option<String>,
}

impl Journal {
    /// Opens and reads the journal in `home`, creating, repairing or migrating it as needed.
    pub fn open(home: &Home, lock: &Lock) -> Result<OpenedJournal> {
        let path = home.journal();
        Self::load(&path, lock.file.clone()).map_err(|error| error.explain("open", &path))
    }

    /// Saves all of `changes`, or none. The result of `everything` must already include them.
    pub fn commit(&mut self, changes: &[Change], everything: impl FnOnce() -> Saved) -> Result<()> {
        let result = match self.write(changes) {
            Err(JournalError::Damaged(cause)) if self.lock_file.is_in_place() => {
                tracing::warn!("the journal was damaged ({cause}); writing it again");
                self.rewrite(&everything())
            }
            result => result,
        };
        if result.is_ok() {
            self.sealer.record_commit(changes);
        }
        self.sealer.destroy_key_if_unused();
        result.map_err(|error| error.explain("write", self.database_file.path()))
    }

    /// Checks that the journal can be written, and that it passes SQLite's integrity check.
    pub fn examine(&mut self, everything: impl FnOnce() -> Saved) -> Result<()> {
        self.commit(&[], everything)?;
        self.database.check().map_err(|error| error.explain("use", self.database_file.path()))
    }

    /// Leaves the journal and its key as the next broker needs them.
    pub fn close(&mut self, everything: impl FnOnce() -> Saved) {
        if !self.is_in_place() {
            let _ = self.commit(&[], everything);
        }
        // A state directory that was only moved still needs its key.
        if self.tally.is_deleted() && !self.lock_file.is_in_place() {
            self.sealer.destroy_key();
        } else {
            self.sealer.share_or_destroy_key();
        }
    }

    /// Returns whether the files that SQLite has open are still the ones on disk.
    fn is_in_place(&self) -> bool {
        self.database_file.find().is_some_and(|file| file.len() > 0) && self.wal_file.is_in_place()
    }

    fn write(&mut self, changes: &[Change]) -> Result<(), JournalError> {
        if !self.is_in_place() {
            return Err(JournalError::damaged("its file was deleted or replaced"));
        }
        self.database.commit(changes, &mut self.sealer, self.commits + 1)?;
        self.commits += 1;
        self.tally.write(self.commits);
        Ok(())
    }

    /// Replaces the journal of a running broker with one that holds `saved`.
    fn rewrite(&mut self, saved: &Saved) -> Result<(), JournalError> {
        self.database.skip_checkpoint_on_close()?;
        let path = self.database_file.path().to_owned();
        replace(&path, saved, &mut self.sealer, self.commits)?;
        self.database = Database::open(&path)?;
        self.database.prepare_for_writing()?;
        self.tally = TallyFile::open(&path)?;
        self.wal_file = FileIdentity::at(wal_path(&path));
        self.database_file = FileIdentity::at(path);
        Ok(())
    }

    fn load(path: &Path, lock_file: FileIdentity) -> Result<OpenedJournal, JournalError> {
        let tally = TallyFile::open(path)?;
        let expected_commits = tally.read();
        let owner = tally.inode()?;

        if expected_commits > 0 {
            finish_interrupted_replace(path, expected_commits)?;
        }
        let is_new = !path.try_exists()? && !wal_path(path).exists() && expected_commits == 0;
        if is_new {
            replace(path, &Saved::default(), &mut Sealer::new(None, owner), 0)?;
        }

        let (contents, database) = read(path, expected_commits);
        let Contents { mut saved, environments, key, commits } = contents;
        let commits = commits.max(expected_commits);
        let mut sealer = Sealer::new(key.clone(), owner);
        saved.environments = environments.into_iter().map(|row| sealer.unseal(row)).collect();

        let (mut database, warning) = match database {
            Ok(database) => (database, None),
            Err(JournalError::Damaged(cause)) => {
                let kept = replace(path, &saved, &mut sealer, commits)?;
                (Database::open(path)?, Some(damage_warning(&cause, &saved, kept)))
            }
            Err(error) => return Err(error),
        };
        database.prepare_for_writing()?;
        database.migrate(&saved, &mut sealer, commits)?;
        if key.is_some_and(|key| key.name != sealer.key_location.name) {
            // Save the key's new name now, or each start would leave one more copy of the key.
            let _ = database.commit(&[], &mut sealer, commits);
        }
        sealer.share_or_destroy_key();

        let journal = Self {
            database,
            sealer,
            commits,
            tally,
            database_file: FileIdentity::at(path.to_owned()),
            wal_file: FileIdentity::at(wal_path(path)),
            lock_file,
        };
        Ok(OpenedJournal { journal, saved, warning })
    }
}

/// Returns all that can be read at `path`, and either the database or what is wrong with it.
fn read(path: &Path, expected_commits: u64) -> (Contents, Result<Database, JournalError>) {
    if !path.exists() {
        return (Contents::default(), Err(JournalError::damaged("it is gone")));
    }
    let database = match Database::open(path) {
        Ok(database) => database,
        Err(error) => return (Contents::default(), Err(error)),
    };
    let (contents, error) = database.read();
    let result = match error {
        Some(error) => Err(error),
        None if contents.commits < expected_commits => {
            Err(JournalError::damaged("its latest changes are missing"))
        }
        None => Ok(database),
    };
    (contents, result)
}

/// Puts a new journal that holds `saved` at `path`, and returns where any old one is kept.
///
/// A crash at any point leaves either a complete journal, or one that is still seen to be damaged.
fn replace(
    path: &Path,
    saved: &Saved,
    sealer: &mut Sealer,
    commits: u64,
) -> Result<Option<PathBuf>, JournalError> {
    let replacement = replacement_path(path);
    Database::create(&replacement, saved, sealer, commits)?;
    let backup = path.with_extension(format!("damaged-{}.db", now().unix_millis()));
    let mut kept = None;
    for (from, to) in [(wal_path(path), wal_path(&backup)), (path.to_owned(), backup)] {
        if from.exists() {
            fs::rename(from, &to)?;
            kept = Some(to);
        }
    }
    let _ = fs::remove_file(path.with_extension("db-shm"));
    fs::rename(replacement, path)?;
    Ok(kept)
}

/// Does the last rename of [`replace`], if a broker died just before it.
fn finish_interrupted_replace(path: &Path, expected_commits: u64) -> std::io::Result<()> {
    let replacement = replacement_path(path);
    if !path.exists() && read(&replacement, expected_commits).1.is_ok() {
        fs::rename(replacement, path)?;
    }
    Ok(())
}

fn damage_warning(cause: &str, saved: &Saved, kept: Option<PathBuf>) -> String {
    let kept = kept.map(|kept| format!("; it is kept as {}", quote::path(&kept)));
    format!(
        "the journal was damaged ({cause}). All but {} and {} is lost{}",
        count(saved.watches.len(), "watch"),
        count(saved.events.len(), "unread event"),
        kept.unwrap_or_default(),
    )
}

fn replacement_path(journal: &Path) -> PathBuf {
    journal.with_extension("new")
}

/// Returns where SQLite keeps the write-ahead log of `database`.
fn wal_path(database: &Path) -> PathBuf {
    database.with_extension("db-wal")
}
