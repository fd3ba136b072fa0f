//! The journal's format 2, as a fixture that stands for journals in users' hands. Never edit it:
//! migrate.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::harness::World;

const FIXTURE: &str = include_str!("../fixtures/journal-2.sql");

/// The bodies of a table's rows, by id.
type Rows = BTreeMap<String, Value>;

fn load_fixture(path: &Path) -> Connection {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let journal = Connection::open(path).unwrap();
    journal.execute_batch(FIXTURE).unwrap();
    journal
}

fn rows(journal: &Connection, table: &str) -> Rows {
    let mut select = journal.prepare(&format!("SELECT id, body FROM {table}")).unwrap();
    let rows = select.query_map([], |row| Ok((row.get(0)?, row.get::<_, String>(1)?))).unwrap();
    rows.map(Result::unwrap).map(|(id, body)| (id, serde_json::from_str(&body).unwrap())).collect()
}

#[test]
fn a_journal_of_format_2_opens_whole() {
    let world = World::new();
    let journal = load_fixture(&world.state().join("journal.db"));
    let (watches, events) = (rows(&journal, "watches"), rows(&journal, "events"));
    drop(journal);
    world.run(&["watch", "list"]).success().stderr("No watches.\n");

    let mut socket = world.socket();
    for (id, row) in watches {
        let show = json!({"op": "show", "watch": id, "caller": {"session": row["session"]}});
        let watch = socket.ask(show)["watch"].take();
        assert_eq!(watch["source"], row["source"]["type"], "{id}");
        for field in ["note", "created", "deadline", "poll"] {
            assert_eq!(watch[field], row[field], "{field} of {id}");
        }
    }
    let inbox = socket.ask(json!({"op": "inbox", "caller": {"session": "unread"}}));
    assert_eq!(inbox["inbox"]["events"], json!(events.into_values().collect::<Vec<_>>()));
    let session = socket.ask(json!({"op": "session_show", "caller": {"session": "routed"}}));
    assert_eq!(session["session"]["route"], "the command \"cat\"");
}

#[test]
fn every_row_of_format_2_is_written_again_as_it_was() {
    let world = World::new();
    let (path, copy) = (world.state().join("journal.db"), world.path("copy.db"));
    // One bad row makes the broker write a new journal, from the others as it has read them.
    load_fixture(&path).execute("INSERT INTO events VALUES ('bad', '{')", []).unwrap();
    world.run(&["broker", "start"]).success();
    // What the watches have seen since is only in the write-ahead log, which is left behind.
    fs::copy(path, &copy).unwrap();

    let (before, after) = (load_fixture(&world.path("before.db")), Connection::open(copy).unwrap());
    assert!(!rows(&after, "events").contains_key("bad"));
    for table in ["watches", "events", "sessions", "environments", "counters"] {
        let (before, after) = (rows(&before, table), rows(&after, table));
        assert!(before.keys().eq(after.keys()), "{table}: {:?}", after.keys());
        for (id, mut row) in before {
            match (table, id.as_str()) {
                // The fixture's key is gone, as after a reboot, and with it what was sealed.
                ("counters", "key") => continue,
                ("environments", _) => row["sealed"] = Value::Null,
                _ => {}
            }
            assert_eq!(after[&id], row, "{id} in {table}");
        }
    }
}
