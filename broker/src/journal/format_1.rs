//! Reads the sessions of a journal of format 1, which has no table of environments.
//!
//! There, a session's row holds its route's public variables, and a watch has no variables.

use serde::Deserialize;
use serde_json::{Value, json};
use thatch_core::base::environment::{Environment, Umask};
use thatch_core::base::id::EnvironmentId;
use thatch_core::registry::Recipient;

use super::sealer::EnvironmentRow;

/// A row of `sessions` in format 1, split into the rows that the current format has for it.
#[derive(Deserialize)]
#[serde(try_from = "serde_json::Map<String, Value>")]
pub struct Session {
    pub recipient: Recipient,
    pub environment: Option<EnvironmentRow>,
}

impl TryFrom<serde_json::Map<String, Value>> for Session {
    type Error = serde_json::Error;

    fn try_from(mut fields: serde_json::Map<String, Value>) -> serde_json::Result<Self> {
        let public = Environment::deserialize(fields.remove("whereabouts").unwrap_or_default())?;
        let mut environment = None;
        if !public.is_empty() {
            let id = EnvironmentId::random(&mut fastrand::Rng::new());
            fields.insert("environment".to_owned(), json!(id));
            environment =
                Some(EnvironmentRow { id, public, umask: Umask::default(), sealed: None });
        }
        Ok(Self { recipient: Recipient::deserialize(fields)?, environment })
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;
    use crate::journal::Journal;
    use crate::system::home::Home;
    use crate::system::lock::Lock;

    #[test]
    fn every_kind_of_watch_keeps_its_snapshot_through_the_migration() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::at(dir.path().to_owned());
        let old = Connection::open(home.journal()).unwrap();
        old.execute_batch(include_str!("../../../tests/fixtures/journal-1-sources.sql")).unwrap();
        let bodies = |table: &str| -> Value {
            let mut select = old.prepare(&format!("SELECT body FROM {table}")).unwrap();
            let rows = select.query_map([], |row| row.get::<_, String>(0)).unwrap();
            rows.map(|body| serde_json::from_str::<Value>(&body.unwrap()).unwrap()).collect()
        };
        let (watches, events, sessions) = (bodies("watches"), bodies("events"), bodies("sessions"));
        assert_eq!(watches.as_array().unwrap().len(), 8);
        drop(old);

        let lock = Lock::acquire(&home).unwrap();
        for _format in [1, 2] {
            let opened = Journal::open(&home, &lock).unwrap();
            let (saved, session) = (&opened.saved, json!(opened.saved.recipients[0]));
            assert_eq!(
                (json!(saved.watches), json!(saved.events)),
                (watches.clone(), events.clone())
            );
            assert_eq!(session["chosen"], sessions[0]["chosen"]);
            assert_eq!(session["environment"], json!(saved.environments[0].id));
            assert_eq!(json!(saved.environments[0].env), sessions[0]["whereabouts"]);
            assert_eq!(opened.warning, None);
        }
    }
}
