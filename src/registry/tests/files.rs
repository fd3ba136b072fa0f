//! When the search of a log is saved, and how long a file gets to become stable.

use super::*;
use crate::source::file::{self, Cursor, FileCondition, FileReading, Lines, Search, Stamp};

/// The reading of a log that has been searched to its end.
pub(super) fn log(size: u64, began: Time) -> Reading {
    let stamp = Stamp { inode: 1, born: None, size, modified: (0, 0) };
    let (place, sample, tally) = Default::default();
    let cursor = Some(Cursor { stamp, offset: size, place, sample, tally });
    let search = Search { cursor, ..Search::default() };
    Reading::File(FileReading { began, stamp: Some(stamp), search, matches: Vec::new() }.into())
}

impl Sim {
    fn watch_file(&mut self, spec: file::Spec, ttl: &str) -> WatchId {
        self.source = Fake::Log(0);
        let spec = file::Spec { path: "/log".into(), ..spec };
        self.create(Create { ttl: Some(period(ttl)), ..Create::of(spec.into()) })
    }

    fn resize(&mut self, id: &WatchId, size: u64) {
        self.source = Fake::Log(size);
        self.step(|registry, _, _| registry.fetch_now(id));
    }

    fn saved_offset(&self, id: &WatchId) -> u64 {
        let Source::File(file) = &self.journal.watches[id].source else { panic!("not a file") };
        file.snapshot.as_ref().unwrap().search.cursor.as_ref().unwrap().offset
    }
}

fn stable() -> file::Spec {
    file::Spec { stable: true, ..Default::default() }
}

#[test]
fn a_cursor_that_only_moved_is_saved_each_mebibyte_at_a_truncation_and_at_the_end() {
    let mut sim = Sim::new();
    let lines = Lines { pattern: "E".parse().unwrap(), new: true, count: None, every: false };
    let spec = file::Spec { goal: FileCondition::Match(lines), ..Default::default() };
    let id = sim.watch_file(spec, "1h");
    (1..=2500).for_each(|kibibytes| sim.resize(&id, kibibytes << 10));
    assert_eq!((sim.journal.commits, sim.saved_offset(&id)), (3, 2 << 20));
    sim.resize(&id, 2400 << 10);
    sim.resize(&id, 2401 << 10);
    assert_eq!(sim.saved_offset(&id), 2400 << 10);
    sim.step(|registry, _, _| registry.save_deferred());
    assert_eq!(sim.saved_offset(&id), 2401 << 10);
}

#[test]
fn a_file_that_is_at_rest_at_the_deadline_gets_the_time_to_prove_stable() {
    let mut sim = Sim::new();
    sim.watch_file(stable(), "100ms");
    sim.pass("749ms");
    assert_eq!(sim.inbox_types(), []);
    sim.pass("1ms");
    assert_eq!(sim.inbox_types(), [EventType::FileExists]);
}

#[test]
fn a_file_that_changes_after_the_deadline_is_not_waited_for() {
    let mut sim = Sim::new();
    let id = sim.watch_file(stable(), "100ms");
    sim.pass("200ms");
    sim.resize(&id, 1);
    assert_eq!(sim.inbox_types(), [EventType::WatchExpired]);
}

#[test]
fn a_file_that_cannot_be_read_is_neither_stable_nor_polled_without_a_pause() {
    let mut sim = Sim::new();
    sim.watch_file(stable(), "1h");
    sim.source = Fake::Fails;
    sim.pass("10s");
    assert_eq!((sim.inbox_types(), sim.fetches.len()), (vec![], 20));
}
