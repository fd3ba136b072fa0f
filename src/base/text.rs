//! Small pieces of wording that every layer uses: counts, lists and excerpts.

use super::quote;
use super::time::{Period, Time};

/// What marks a thread's own words, so that they cannot pose as a line of a report.
pub(crate) const DATA_MARGIN: &str = "> ";
/// In characters, like the offset.
pub(crate) const LONGEST_EXCERPT: usize = 4000;

/// `1 call`, `2 calls`, `2 watches`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `in 8h`, `just now` or `3m ago`.
pub fn relative(time: Time, now: Time) -> String {
    match now.since(time) {
        _ if time > now => format!("in {}", time.since(now).rough()),
        age if age < Period::seconds(1) => "just now".to_owned(),
        age => format!("{} ago", age.rough()),
    }
}

/// The first `most` items, and then `+2 more`.
pub fn capped(items: impl IntoIterator<Item = impl ToString>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    let more = Some(items.count()).filter(|&more| more > 0).map(|more| format!("+{more} more"));
    shown.into_iter().chain(more).collect()
}

/// `a, b, c`. None for no items.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(", "))
}

/// The labelled facts that have a value.
pub(crate) fn present<const N: usize>(
    facts: [(&'static str, Option<String>); N],
) -> Vec<(&'static str, String)> {
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

/// The part of `body` that starts at `offset`, behind a margin, and how to read on if it is cut.
pub(crate) fn excerpt(
    body: &str,
    offset: usize,
    margin: &str,
    read_on: impl Fn(usize) -> String,
) -> String {
    let length = body.chars().count();
    if offset >= length {
        return format!(
            "[nothing at offset {offset}: the text has {}]",
            count(length, "character")
        );
    }
    let part: String = body.chars().skip(offset).take(LONGEST_EXCERPT).collect();
    let part = quote::block(&part, margin);
    match offset + LONGEST_EXCERPT {
        next if next >= length => part,
        next => format!("{part}\n[{}: {}]", count(length - next, "more character"), read_on(next)),
    }
}
