//! Reads and writes the journal's tables in SQLite. Each row is an id and a JSON body.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use thatch_core::registry::{Change, Saved};

use super::error::JournalError;
use super::format_1;
use super::key::KeyLocation;
use super::sealer::{EnvironmentRow, Sealer};
use crate::system::home::append_privately;

/// The format that this version writes. It is kept in `PRAGMA user_version`.
pub const FORMAT: u32 = 2;
const TABLES: [&str; 5] = ["watches", "events", "sessions", "environments", "counters"];

/// A connection to a journal's database.
pub struct Database {
    connection: Connection,
    format: u32,
}

/// What was read from a database.
#[derive(Default)]
pub struct Contents {
    /// The registry's state, without its environments.
    pub saved: Saved,
    /// The environments, still sealed.
    pub environments: Vec<EnvironmentRow>,
    /// Where the key that sealed them was put.
    pub key: Option<KeyLocation>,
    /// How many commits the database has had.
    pub commits: u64,
}

impl Database {
    /// Opens a database for reading. Its files stay as they are until [`Self::prepare_for_writing`].
    pub fn open(path: &Path) -> Result<Self, JournalError> {
        // SQLite would take an empty file for a new database, and discard its write-ahead log.
        if append_privately(path)?.metadata()?.len() == 0 {
            return Err(JournalError::damaged("it is empty"));
        }
        let mut database = Self { connection: Connection::open(path)?, format: 0 };
        database.skip_checkpoint_on_close()?;
        database.format =
            database.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        match database.format {
            1..=FORMAT => Ok(database),
            0 => Err(JournalError::damaged("it is not a journal")),
            newer => Err(JournalError::Newer(newer)),
        }
    }

    /// Writes a new database that holds `saved`, over any file at `path`, and syncs it to disk.
    pub fn create(
        path: &Path,
        saved: &Saved,
        sealer: &mut Sealer,
        commits: u64,
    ) -> Result<(), JournalError> {
        let file = append_privately(path)?;
        file.set_len(0)?;
        let mut database = Self { connection: Connection::open(path)?, format: 0 };
        database
            .connection
            .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        database.migrate(saved, sealer, commits)?;
        database.connection.execute_batch("PRAGMA journal_mode = WAL")?;
        drop(database);
        Ok(file.sync_all()?)
    }

    /// Converts the database to [`FORMAT`] in one transaction. `saved` must be all that it holds.
    pub fn migrate(
        &mut self,
        saved: &Saved,
        sealer: &mut Sealer,
        commits: u64,
    ) -> Result<(), JournalError> {
        if self.format == FORMAT {
            return Ok(());
        }
        let tx = self.connection.transaction()?;
        for table in TABLES {
            tx.execute_batch(&format!(
                "CREATE TABLE IF NOT EXISTS {table} (id TEXT PRIMARY KEY, body TEXT NOT NULL)
                 STRICT, WITHOUT ROWID"
            ))?;
        }
        tx.pragma_update(None, "user_version", FORMAT)?;
        write_and_commit(tx, &saved.rows(), sealer, commits)?;
        self.format = FORMAT;
        Ok(())
    }

    /// Sets the connection up for commits.
    ///
    /// With a write-ahead log, a commit survives the death of the process without an fsync. The
    /// cache is small because nothing is read again. On macOS only a full fsync orders the writes of
    /// a checkpoint, so that a power cut cannot damage the file.
    pub fn prepare_for_writing(&self) -> Result<(), JournalError> {
        self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        self.connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -128;
             PRAGMA secure_delete = FAST; PRAGMA checkpoint_fullfsync = ON;",
        )?;
        Ok(self.connection.busy_timeout(Duration::from_millis(100))?)
    }

    /// Keeps SQLite from writing to the files when the connection is closed.
    pub fn skip_checkpoint_on_close(&self) -> Result<(), JournalError> {
        self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        Ok(())
    }

    /// Returns every row that can be read, and an error if some could not be.
    pub fn read(&self) -> (Contents, Option<JournalError>) {
        let mut error = None;
        let mut recipients = Vec::new();
        let mut environments = Vec::new();
        if self.format == 1 {
            for format_1::Session { recipient, environment } in self.rows("sessions", &mut error) {
                recipients.push(recipient);
                environments.extend(environment);
            }
        } else {
            recipients = self.rows("sessions", &mut error);
            environments = self.rows("environments", &mut error);
        }
        let saved = Saved {
            watches: self.rows("watches", &mut error),
            events: self.rows("events", &mut error),
            recipients,
            environments: Vec::new(),
            last_fan: self.counter("fan", &mut error),
            last_event: self.counter("event", &mut error),
        };
        let key = self.counter("key", &mut error);
        let commits = self.counter("commits", &mut error);
        (Contents { saved, environments, key, commits }, error)
    }

    /// Saves `changes` and the new number of commits, in one transaction.
    pub fn commit(
        &mut self,
        changes: &[Change],
        sealer: &mut Sealer,
        commits: u64,
    ) -> Result<(), JournalError> {
        write_and_commit(self.connection.transaction()?, changes, sealer, commits)
    }

    /// Runs SQLite's integrity check. The cache is emptied first, so that the disk is checked.
    pub fn check(&self) -> Result<(), JournalError> {
        self.connection.execute_batch("PRAGMA shrink_memory")?;
        let result: String =
            self.connection.pragma_query_value(None, "quick_check", |row| row.get(0))?;
        if result != "ok" {
            return Err(JournalError::damaged("it fails SQLite's own check"));
        }
        Ok(())
    }

    fn counter<T: DeserializeOwned + Default>(
        &self,
        id: &str,
        error: &mut Option<JournalError>,
    ) -> T {
        self.rows(&format!("counters WHERE id = '{id}'"), error).pop().unwrap_or_default()
    }

    /// Reads a table's rows. It skips one that cannot be parsed, and stops if SQLite fails.
    ///
    /// Either failure is left in `error`, where one of SQLite's replaces any that came before.
    fn rows<T: DeserializeOwned>(&self, table: &str, error: &mut Option<JournalError>) -> Vec<T> {
        let mut found = Vec::new();
        let mut read = || -> rusqlite::Result<()> {
            let mut select = self.connection.prepare(&format!("SELECT body FROM {table}"))?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                match serde_json::from_slice(row.get_ref(0)?.as_bytes().unwrap_or_default()) {
                    Ok(row) => found.push(row),
                    Err(cause) if error.is_none() => *error = Some(cause.into()),
                    Err(_) => {}
                }
            }
            Ok(())
        };
        if let Err(cause) = read() {
            *error = Some(cause.into());
        }
        found
    }
}

fn write_and_commit(
    tx: Transaction,
    changes: &[Change],
    sealer: &mut Sealer,
    commits: u64,
) -> Result<(), JournalError> {
    for change in changes {
        match change {
            Change::Watch(id, watch) => write_row(&tx, "watches", id.as_str(), *watch)?,
            Change::Event(id, event) => write_row(&tx, "events", &id.to_string(), *event)?,
            Change::Recipient(id, session) => write_row(&tx, "sessions", id.as_str(), *session)?,
            Change::Environment(id, saved) => {
                let row = saved.map(|saved| sealer.seal(saved)).transpose()?;
                write_row(&tx, "environments", &id.to_string(), row.as_ref())?;
            }
            Change::LastEvent(last) => write_row(&tx, "counters", "event", Some(last))?,
            Change::LastFan(last) => write_row(&tx, "counters", "fan", Some(last))?,
        }
    }
    // This row seldom changes, but it shares a page with the next, so writing it costs nothing.
    write_row(&tx, "counters", "key", Some(&sealer.key_location))?;
    write_row(&tx, "counters", "commits", Some(&commits))?;
    Ok(tx.commit()?)
}

/// Sets the row `id` to `body`, or deletes the row if there is no body.
fn write_row(
    tx: &Transaction,
    table: &str,
    id: &str,
    body: Option<&impl Serialize>,
) -> Result<(), JournalError> {
    if let Some(body) = body {
        let body = serde_json::to_string(body)?;
        tx.prepare_cached(&format!("REPLACE INTO {table} VALUES (?, ?)"))?.execute([id, &body])?;
    } else {
        tx.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?.execute([id])?;
    }
    Ok(())
}
