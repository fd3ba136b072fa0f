//! One line that says what a run did:
//!
//! ```text
//! digest 4 calls (2 ok, 1 err) · unfinished: 1 · shell 2 · edit 1 · read 1 · fails: shell: exit 2 · asks: 1 · files: b.rs, a.rs
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::message::{Body, Message, ToolCall};
use crate::base::quote;
use crate::base::text::{capped, count};

/// Counted in UTF-16 code units.
const MAX_LINE_LENGTH: usize = 400;
const MAX_REASON_LENGTH: usize = 120;
const MAX_TOOL_NAME_LENGTH: usize = 60;
const MAX_FAILURES: usize = 5;
const MAX_PATHS: usize = 10;

/// Renders the digest of a run's rows, given oldest first. Only the rows after the newest
/// compaction count. To fit the line, it drops paths first, and then the oldest failures.
pub fn render(rows: &[Message], open_asks: usize) -> String {
    let since_compaction =
        rows.iter().rev().take_while(|row| !matches!(row.body, Body::Compaction { .. }));
    let calls: Vec<_> = since_compaction.flat_map(Message::tool_calls).collect();
    let failures: Vec<_> = calls.iter().copied().filter_map(failure).collect();
    let paths = paths(&calls);

    let head = format!("{} · {}", totals(&calls, failures.len()), tools(&calls));
    let asks = if open_asks > 0 { format!(" · asks: {open_asks}") } else { String::new() };
    let line = |(failures_shown, paths_shown)| {
        let fails = list(&failures, failures_shown, "; ");
        format!("{head} · fails: {fails}{asks} · files: {}", list(&paths, paths_shown, ", "))
    };

    let fewer_paths = (0..=MAX_PATHS).rev().map(|shown| (MAX_FAILURES, shown));
    let fewer_failures = (1..MAX_FAILURES).rev().map(|shown| (shown, 0));
    let fits = |line: &String| line.encode_utf16().count() <= MAX_LINE_LENGTH;
    fewer_paths
        .chain(fewer_failures)
        .map(line)
        .find(fits)
        .unwrap_or_else(|| truncate(&line((1, 0))))
}

fn totals(calls: &[&ToolCall], failed: usize) -> String {
    let unfinished = calls.iter().filter(|call| call.is_unfinished()).count();
    let mut totals =
        format!("digest {} ({} ok", count(calls.len(), "call"), calls.len() - failed - unfinished);
    if failed > 0 {
        totals += &format!(", {failed} err");
    }
    totals += ")";
    if unfinished > 0 {
        totals += &format!(" · unfinished: {unfinished}");
    }
    totals
}

fn tool_name(call: &ToolCall) -> String {
    quote::line(&call.name, MAX_TOOL_NAME_LENGTH)
}

fn tools(calls: &[&ToolCall]) -> String {
    if calls.is_empty() {
        return "tools: none".to_owned();
    }
    let mut by_name = BTreeMap::<_, usize>::new();
    for call in calls {
        *by_name.entry(tool_name(call)).or_default() += 1;
    }
    let mut tools: Vec<_> = by_name.into_iter().collect();
    tools.sort_by_key(|&(_, calls)| Reverse(calls));
    tools.iter().map(|(name, calls)| format!("{name} {calls}")).collect::<Vec<_>>().join(" · ")
}

fn failure(call: &ToolCall) -> Option<String> {
    if !call.has_failed() {
        return None;
    }
    let message = call.state.error.as_ref().and_then(|error| error.message.trim().lines().next());
    let reason = match (message, call.shell_exit()) {
        (Some(message), _) => quote::line(message, MAX_REASON_LENGTH),
        (None, Some(exit)) => format!("exit {exit}"),
        (None, None) => "error".to_owned(),
    };
    Some(format!("{}: {reason}", tool_name(call)))
}

fn paths(calls: &[&ToolCall]) -> Vec<String> {
    let edits = calls.iter().filter(|call| call.is_edit());
    let reads = calls.iter().filter(|call| call.name == "read");
    let mut seen = HashSet::new();
    let paths = edits.chain(reads).filter_map(|call| call.path());
    paths.filter(|path| seen.insert(*path)).map(quote::word).collect()
}

fn list(items: &[String], shown: usize, separator: &str) -> String {
    if items.is_empty() {
        return "none".to_owned();
    }
    capped(items, shown).join(separator)
}

fn truncate(line: &str) -> String {
    let mut units = 0;
    let fits = |character: &char| {
        units += character.len_utf16();
        units < MAX_LINE_LENGTH
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::opencode::rows::{compaction, tool};

    fn touch(name: &str, path: &str) -> Message {
        tool(name, json!({"status": "completed", "input": {"path": path}}))
    }

    fn failed(name: &str, message: &str) -> Message {
        tool(
            name,
            json!({"status": "error", "input": {"path": "x"}, "error": {"message": message}}),
        )
    }

    #[test]
    fn no_calls() {
        assert_eq!(
            render(&[], 0),
            "digest 0 calls (0 ok) · tools: none · fails: none · files: none"
        );
    }

    #[test]
    fn every_part() {
        let rows = [
            touch("read", "a.rs"),
            touch("edit", "b.rs"),
            tool("shell", json!({"status": "completed", "metadata": {"exit": 2}})),
            tool("shell", json!({"status": "streaming", "input": "{\"comm"})),
        ];
        assert_eq!(
            render(&rows, 1),
            "digest 4 calls (2 ok, 1 err) · unfinished: 1 · shell 2 · edit 1 · read 1 \
             · fails: shell: exit 2 · asks: 1 · files: b.rs, a.rs"
        );
    }

    #[test]
    fn a_compaction_hides_the_calls_before_it() {
        let rows = [touch("write", "x.rs"), compaction(), touch("read", "y.rs")];
        assert_eq!(render(&rows, 0), "digest 1 call (1 ok) · read 1 · fails: none · files: y.rs");
    }

    #[test]
    fn paths_give_way_first_and_are_counted() {
        let rows: Vec<_> = (1..=12).map(|n| touch("edit", &format!("{n:050}"))).collect();
        let line = render(&rows, 0);
        assert!(line.contains(&format!("files: {:050}, ", 12)), "{line}");
        assert!(line.ends_with(&format!("{:050}, +6 more", 7)), "{line}");
    }

    #[test]
    fn then_the_oldest_failures_give_way() {
        let rows: Vec<_> = (1..=5).map(|n| failed("read", &format!("{n:0120}\nmore"))).collect();
        let fails = format!("fails: read: {:0120}; read: {:0120}; +3 more", 5, 4);
        assert!(render(&rows, 0).ends_with(&format!("{fails} · files: +1 more")));
    }

    #[test]
    fn the_last_resort_is_a_cut() {
        let rows: Vec<_> = (0..20).map(|n| failed(&format!("{n:040}"), "no")).collect();
        let line = render(&rows, 0);
        assert_eq!((line.chars().count(), line.chars().last()), (400, Some('…')));
    }
}
