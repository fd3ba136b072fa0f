//! The decisions about a file, on made-up readings.

use super::*;

fn at(millis: u64) -> Time {
    Time::from_unix_millis(millis)
}

fn watching(goal: FileCondition, stable: bool) -> File {
    File { spec: Spec { path: "/f".into(), goal, stable }, snapshot: None }
}

fn reading(size: Option<u64>, began: u64) -> Box<FileReading> {
    let stamp = size.map(|size| Stamp { inode: 1, born: None, size, modified: (0, 0) });
    FileReading { began: at(began), stamp, ..FileReading::default() }.into()
}

/// Returns the index of the first look that ends the watch. Each has a time and the file's size.
fn ends_at(mut file: File, looks: &[(u64, Option<u64>)]) -> Option<usize> {
    looks.iter().position(|&(time, size)| !file.diff(reading(size, time), at(time)).is_empty())
}

#[test]
fn a_file_is_stable_once_it_has_been_seen_unchanged_for_long_enough() {
    let ends_at = |looks: &[_]| ends_at(watching(FileCondition::Exists, true), looks);
    assert_eq!(ends_at(&[(0, Some(1)), (749, Some(1)), (750, Some(1))]), Some(2));
    assert_eq!(ends_at(&[(0, Some(1)), (900, Some(2)), (1600, Some(2)), (1650, Some(2))]), Some(3));
    assert_eq!(ends_at(&[(0, Some(1)), (500, None), (1300, None), (1400, Some(1))]), None);
    // The clock is set back.
    assert_eq!(ends_at(&[(9000, Some(1)), (0, Some(1)), (750, Some(1))]), Some(2));
}

#[test]
fn a_look_that_was_only_slow_to_arrive_shows_no_stability() {
    let mut file = watching(FileCondition::Exists, true);
    file.diff(reading(Some(1), 0), at(0));
    assert_eq!(file.diff(reading(Some(1), 100), at(5000)), []);
}

#[test]
fn a_change_counts_once_the_file_is_back_and_stable() {
    let looks = [(0, Some(1)), (900, Some(1)), (1000, None), (2000, None), (2100, Some(1))];
    let looks = [&looks[..], &[(2850, Some(1))]].concat();
    assert_eq!(ends_at(watching(FileCondition::Changed, false), &looks), Some(2));
    assert_eq!(ends_at(watching(FileCondition::Changed, true), &looks), Some(5));
}

#[test]
fn where_writes_are_not_announced_a_search_polls_quickly_at_any_age() {
    let lines = Lines { pattern: "a".parse().unwrap(), new: false, count: None, every: false };
    let intervals = |goal: FileCondition| {
        [true, false].map(|it| watching(goal.clone(), false).interval(Period::hours(1), it))
    };
    assert_eq!(intervals(FileCondition::Match(lines)), [MAX_POLL_INTERVAL, Period::millis(200)]);
    assert_eq!(intervals(FileCondition::Exists), [MAX_POLL_INTERVAL; 2]);
}
