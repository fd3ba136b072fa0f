//! The registry's copy on disk. It is read once, when a broker starts, and coordinates nothing.
//!
//! Each row is an id and a JSON body. `PRAGMA user_version` is the format.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use thatch_core::registry::{Change, Saved};
use thatch_core::report::quote;
use thatch_core::time::Time;
use thatch_core::{Code, Error, Result};

use crate::home::append_privately;

const FORMAT: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE watches (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE events (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE sessions (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT, WITHOUT ROWID;
    CREATE TABLE counters (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT, WITHOUT ROWID;";

pub struct Journal {
    database: Connection,
    path: PathBuf,
}

pub struct Opened {
    pub journal: Journal,
    pub saved: Saved,
    /// Set if a damaged journal was moved aside.
    pub warning: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{0}")]
    Damaged(String),
    #[error("it has format {0}, and this version of thatch reads up to {FORMAT}")]
    Newer(u32),
    #[error("{0}")]
    Unusable(String),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Unusable(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // Its message could quote a command line into the log.
        Self::Damaged(format!("a row is unreadable at column {}", error.column()))
    }
}

impl Journal {
    pub fn open(path: &Path, now: Time) -> Result<Opened> {
        let opened = match Self::load(path) {
            Err(Fault::Damaged(cause)) => Self::start_afresh(path, &cause, now),
            loaded => loaded,
        };
        opened.map_err(|fault| failure("open", path, &fault))
    }

    /// All of them or none.
    pub fn commit(&mut self, changes: &[Change]) -> Result<()> {
        let mut commit = || -> Result<(), Fault> {
            let transaction = self.database.transaction()?;
            for change in changes {
                match change {
                    Change::Watch(id, watch) => {
                        write(&transaction, "watches", id.as_str(), *watch)?
                    }
                    Change::Recipient(session, recipient) => {
                        write(&transaction, "sessions", session.as_str(), *recipient)?
                    }
                    Change::LastFan(last) => write(&transaction, "counters", "fan", Some(last))?,
                    Change::Event(id, event) => {
                        write(&transaction, "events", &id.to_string(), *event)?
                    }
                }
            }
            Ok(transaction.commit()?)
        };
        commit().map_err(|fault| failure("write", &self.path, &fault))
    }

    /// Whether it is whole, and takes a write.
    pub fn examine(&self) -> Result<()> {
        let examine = || match self
            .database
            .pragma_query_value(None, "quick_check", |row| row.get::<_, String>(0))?
            .as_str()
        {
            "ok" => Ok(self.database.pragma_update(None, "user_version", FORMAT)?),
            _ => Err(Fault::Damaged("it fails SQLite's own check".to_owned())),
        };
        examine().map_err(|fault| failure("use", &self.path, &fault))
    }

    fn load(path: &Path) -> Result<Opened, Fault> {
        if !path.try_exists()? {
            create(path)?;
        }
        // SQLite would take an empty file for a new database, and discard its write-ahead log.
        if append_privately(path)?.metadata()?.len() == 0 {
            return Err(Fault::Damaged("it is empty".to_owned()));
        }
        let database = Connection::open(path)?;
        // A journal that turns out not to be ours to read is left exactly as it was.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
            FORMAT => {}
            0 => return Err(Fault::Damaged("it is not a journal".to_owned())),
            newer => return Err(Fault::Newer(newer)),
        }
        let saved = Saved {
            watches: read(&database, "watches")?,
            events: read(&database, "events")?,
            recipients: read(&database, "sessions")?,
            last_fan: read(&database, "counters WHERE id = 'fan'")?.pop().unwrap_or_default(),
        };
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        // Survives the death of the process with no fsync per commit. Nothing is read again, so
        // a large cache would only cost memory.
        database.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256;",
        )?;
        database.busy_timeout(Duration::from_millis(100))?;
        Ok(Opened { journal: Self { database, path: path.to_owned() }, saved, warning: None })
    }

    fn start_afresh(path: &Path, cause: &str, now: Time) -> Result<Opened, Fault> {
        let aside = path.with_extension(format!("damaged-{}.db", now.unix_millis()));
        if path.with_extension("db-wal").exists() {
            fs::rename(path.with_extension("db-wal"), aside.with_extension("db-wal"))?;
        }
        fs::rename(path, &aside)?;
        let warning = format!(
            "the journal was damaged ({cause}), so its watches are lost; it is kept as {}",
            quote::path(&aside)
        );
        Ok(Opened { warning: Some(warning), ..Self::load(path)? })
    }
}

/// Under another name until it is whole, so that a crash here does not look like damage.
fn create(path: &Path) -> Result<(), Fault> {
    let draft = path.with_extension("new");
    append_privately(&draft)?.set_len(0)?;
    Connection::open(&draft)?.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
         {SCHEMA} PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL;"
    ))?;
    // The log of a journal that was deleted must not be replayed into this one.
    let _ = fs::remove_file(path.with_extension("db-wal"));
    Ok(fs::rename(draft, path)?)
}

fn read<T: DeserializeOwned>(database: &Connection, table: &str) -> Result<Vec<T>, Fault> {
    let mut select = database.prepare(&format!("SELECT body FROM {table}"))?;
    let bodies = select.query_map([], |row| row.get::<_, String>(0))?;
    bodies.map(|body| Ok(serde_json::from_str(&body?)?)).collect()
}

fn write(
    transaction: &Transaction,
    table: &str,
    id: &str,
    row: Option<&impl Serialize>,
) -> Result<(), Fault> {
    match row.map(serde_json::to_string).transpose()? {
        Some(body) => transaction
            .prepare_cached(&format!("REPLACE INTO {table} VALUES (?, ?)"))?
            .execute([id, &body]),
        None => {
            transaction.prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?.execute([id])
        }
    }?;
    Ok(())
}

fn failure(action: &str, path: &Path, fault: &Fault) -> Error {
    let message = format!("cannot {action} the journal {}: {fault}", quote::path(path));
    Error::new(Code::Journal, message).hint(match fault {
        Fault::Newer(_) => "upgrade thatch, or set THATCH_HOME to another directory",
        _ => "check the disk's free space and the file's permissions, then try again",
    })
}
