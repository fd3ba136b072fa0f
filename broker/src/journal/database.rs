//! The journal's tables. Each row is an id and a JSON body, and `PRAGMA user_version` is the format.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use thatch_core::registry::{Change, Saved};

use super::fault::Fault;
use super::format_1;
use super::key::KeyName;
use super::vault::{Row, Vault};
use crate::system::home::append_privately;

pub const FORMAT: u32 = 2;
const TABLES: [&str; 5] = ["watches", "events", "sessions", "environments", "counters"];

pub struct Database {
    connection: Connection,
    format: u32,
}

/// All that could be read.
#[derive(Default)]
pub struct Contents {
    /// Without its environments, which have yet to be opened.
    pub saved: Saved,
    pub environments: Vec<Row>,
    pub key: Option<KeyName>,
    pub commits: u64,
    /// Why the rest could not.
    pub fault: Option<Fault>,
}

impl Database {
    /// Until [`Self::take_over`], the files are left exactly as they were.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        // SQLite would take an empty file for a new database, and discard its write-ahead log.
        if append_privately(path)?.metadata()?.len() == 0 {
            return Err(Fault::damaged("it is empty"));
        }
        let mut database = Self { connection: Connection::open(path)?, format: 0 };
        database.leave_untouched()?;
        database.format =
            database.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        match database.format {
            1..=FORMAT => Ok(database),
            0 => Err(Fault::damaged("it is not a journal")),
            newer => Err(Fault::Newer(newer)),
        }
    }

    /// Writes a whole one, in place of any file at `path`.
    pub fn create(
        path: &Path,
        saved: &Saved,
        vault: &mut Vault,
        commits: u64,
    ) -> Result<(), Fault> {
        let file = append_privately(path)?;
        file.set_len(0)?;
        let mut database = Self { connection: Connection::open(path)?, format: 0 };
        database
            .connection
            .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        database.migrate(saved, vault, commits)?;
        database.connection.execute_batch("PRAGMA journal_mode = WAL")?;
        drop(database);
        Ok(fs::File::sync_all(&file)?)
    }

    /// Brings it to today's format, given all that it holds, in one transaction.
    pub fn migrate(&mut self, saved: &Saved, vault: &mut Vault, commits: u64) -> Result<(), Fault> {
        if self.format == FORMAT {
            return Ok(());
        }
        let all = self.connection.transaction()?;
        for table in TABLES {
            all.execute_batch(&format!(
                "CREATE TABLE IF NOT EXISTS {table} (id TEXT PRIMARY KEY, body TEXT NOT NULL)
                 STRICT, WITHOUT ROWID"
            ))?;
        }
        all.pragma_update(None, "user_version", FORMAT)?;
        finish(all, &saved.rows(), vault, commits)?;
        self.format = FORMAT;
        Ok(())
    }

    /// Commits then survive the death of the process, with no fsync for each. Nothing is read
    /// again, so a large cache would only cost memory.
    pub fn take_over(&self) -> Result<(), Fault> {
        self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        self.connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -128;
             PRAGMA secure_delete = FAST;",
        )?;
        Ok(self.connection.busy_timeout(Duration::from_millis(100))?)
    }

    /// Closing it will write nothing.
    pub fn leave_untouched(&self) -> Result<(), Fault> {
        Ok(self.connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map(drop)?)
    }

    pub fn read(&self) -> Contents {
        let mut fault = None;
        let (recipients, environments) = match self.format {
            1 => {
                let sessions = self.rows("sessions", &mut fault).into_iter();
                let (recipients, environments): (_, Vec<_>) =
                    sessions.map(|format_1::Session(recipient, row)| (recipient, row)).unzip();
                (recipients, environments.into_iter().flatten().collect())
            }
            _ => (self.rows("sessions", &mut fault), self.rows("environments", &mut fault)),
        };
        let saved = Saved {
            watches: self.rows("watches", &mut fault),
            events: self.rows("events", &mut fault),
            recipients,
            environments: Vec::new(),
            last_fan: self.counter("fan", &mut fault),
            last_event: self.counter("event", &mut fault),
        };
        let (key, commits) = (self.counter("key", &mut fault), self.counter("commits", &mut fault));
        Contents { saved, environments, key, commits, fault }
    }

    /// All of them or none.
    pub fn commit(
        &mut self,
        changes: &[Change],
        vault: &mut Vault,
        commits: u64,
    ) -> Result<(), Fault> {
        finish(self.connection.transaction()?, changes, vault, commits)
    }

    /// SQLite's own check, of what is on disk and not of its cache.
    pub fn check(&self) -> Result<(), Fault> {
        self.connection.execute_batch("PRAGMA shrink_memory")?;
        let verdict: String =
            self.connection.pragma_query_value(None, "quick_check", |row| row.get(0))?;
        if verdict == "ok" { Ok(()) } else { Err(Fault::damaged("it fails SQLite's own check")) }
    }

    fn counter<T: DeserializeOwned + Default>(&self, id: &str, fault: &mut Option<Fault>) -> T {
        self.rows(&format!("counters WHERE id = '{id}'"), fault).pop().unwrap_or_default()
    }

    /// Passes over a row that makes no sense, and stops at one that cannot be reached.
    fn rows<T: DeserializeOwned>(&self, table: &str, fault: &mut Option<Fault>) -> Vec<T> {
        let mut found = Vec::new();
        let mut read = || {
            let mut select = self.connection.prepare(&format!("SELECT body FROM {table}"))?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                match serde_json::from_slice(row.get_ref(0)?.as_bytes().unwrap_or_default()) {
                    Ok(row) => found.push(row),
                    Err(cause) => _ = fault.get_or_insert(cause.into()),
                }
            }
            Ok(())
        };
        if let Err(worse) = read() {
            *fault = Some(worse);
        }
        found
    }
}

/// Writes the changes, and commits.
fn finish(
    all: Transaction,
    changes: &[Change],
    vault: &mut Vault,
    commits: u64,
) -> Result<(), Fault> {
    for change in changes {
        match change {
            Change::Watch(id, watch) => write(&all, "watches", id.as_str(), *watch),
            Change::Event(id, event) => write(&all, "events", &id.to_string(), *event),
            Change::Recipient(id, it) => write(&all, "sessions", id.as_str(), *it),
            Change::Environment(id, saved) => {
                let row = saved.map(|saved| vault.seal(saved)).transpose()?;
                write(&all, "environments", &id.to_string(), row.as_ref())
            }
            Change::LastEvent(last) => write(&all, "counters", "event", Some(last)),
            Change::LastFan(last) => write(&all, "counters", "fan", Some(last)),
        }?;
    }
    // On the same page as the count, so it costs nothing to be sure.
    write(&all, "counters", "key", Some(&vault.name))?;
    write(&all, "counters", "commits", Some(&commits))?;
    Ok(all.commit()?)
}

fn write(
    all: &Transaction,
    table: &str,
    id: &str,
    row: Option<&impl Serialize>,
) -> Result<(), Fault> {
    match row.map(serde_json::to_string).transpose()? {
        Some(body) => {
            all.prepare_cached(&format!("REPLACE INTO {table} VALUES (?, ?)"))?.execute([id, &body])
        }
        None => all.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?.execute([id]),
    }?;
    Ok(())
}
