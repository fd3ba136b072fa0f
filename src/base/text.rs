//! Small pieces of wording that every layer uses: counts, lists and excerpts.

use super::quote;
use super::time::{Period, Time};

/// The prefix of each line that is quoted from a thread, so that it cannot pose as a line of a
/// report.
pub(crate) const DATA_MARGIN: &str = "> ";
/// The maximum length of an excerpt. Like an excerpt's offset, it is in characters.
pub(crate) const MAX_EXCERPT_CHARS: usize = 4000;

/// Formats a number with its noun: `1 call`, `2 calls`, `2 watches`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Formats a time relative to `now`: `in 8h`, `just now` or `3m ago`.
pub fn relative(time: Time, now: Time) -> String {
    match now.since(time) {
        _ if time > now => format!("in {}", time.since(now).rough()),
        age if age < Period::seconds(1) => "just now".to_owned(),
        age => format!("{} ago", age.rough()),
    }
}

/// Returns the first `max` items, followed by an item such as `+2 more` if there are others.
pub fn capped(items: impl IntoIterator<Item = impl ToString>, max: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items.by_ref().take(max).map(|item| item.to_string()).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("+{more} more"));
    }
    shown
}

/// Joins the items with commas, or returns `None` if there are none.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| items.join(", "))
}

/// Keeps the labelled facts that have a value.
pub(crate) fn present<const N: usize>(
    facts: [(&'static str, Option<String>); N],
) -> Vec<(&'static str, String)> {
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

/// Quotes the part of `body` that starts at `offset`, with `margin` before each line. If the text
/// is cut, `read_on` is given the next offset, and says how to get the rest.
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
    let part: String = body.chars().skip(offset).take(MAX_EXCERPT_CHARS).collect();
    let part = quote::block(&part, margin);
    match offset + MAX_EXCERPT_CHARS {
        next if next >= length => part,
        next => format!("{part}\n[{}: {}]", count(length - next, "more character"), read_on(next)),
    }
}
