//! One line that says what a run did:
//!
//! ```text
//! digest 4 calls (2 ok, 1 err) · unfinished: 1 · shell 2 · edit 1 · read 1 · fails: shell: exit 2 · asks: 1 · files: b.rs, a.rs
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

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
    let is_after_compaction = |row: &&Message| !matches!(row.body, Body::Compaction { .. });
    let rows: Vec<_> = rows.iter().rev().take_while(is_after_compaction).collect();
    let calls: Vec<_> = rows.iter().flat_map(|row| row.tool_calls()).collect();
    let failures: Vec<_> = calls.iter().copied().filter_map(failure).collect();
    let paths = paths(&rows, &calls);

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

/// Takes the parts that say nothing out of a digest. One with no calls says nothing at all.
pub fn without_empty_parts(digest: &str) -> Option<String> {
    let parts = digest.split(" · ").filter(|part| !["fails: none", "files: none"].contains(part));
    (!digest.starts_with("digest 0 calls")).then(|| parts.collect::<Vec<_>>().join(" · "))
}

/// Takes the list of files off the end of a digest.
pub(crate) fn without_files(digest: &str) -> &str {
    digest.rsplit_once(" · files: ").map_or(digest, |(rest, _)| rest)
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

/// Lists the files that were edited, then those that changed while a shell command ran, and then
/// those that were read.
fn paths(rows: &[&Message], calls: &[&ToolCall]) -> Vec<String> {
    let edits: Vec<_> =
        calls.iter().filter(|call| call.is_edit()).filter_map(|call| call.path()).collect();
    let reads = calls.iter().filter(|call| call.name == "read").filter_map(|call| call.path());
    let with_shell = rows.iter().filter(|row| row.tool_calls().any(|call| call.name == "shell"));
    let changed = with_shell.filter_map(|row| row.step()?.snapshot.as_ref());
    // A snapshot's paths start at the repository's root, and a tool's at the thread's directory or `/`.
    let is_edited = |file: &str| {
        edits.iter().any(|edit| Path::new(edit).ends_with(file) || Path::new(file).ends_with(edit))
    };
    let by_shell = changed.flat_map(|snapshot| &snapshot.files).map(String::as_str);
    let paths = edits.iter().copied().chain(by_shell.filter(|file| !is_edited(file))).chain(reads);
    let mut seen = HashSet::new();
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
    use crate::opencode::rows::{compaction, row, tool};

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
    fn files_that_a_shell_command_changed_are_listed_once() {
        let shell = row(json!({
            "type": "assistant",
            "content": [{"type": "tool", "name": "shell", "state": {"status": "completed"}}],
            "snapshot": {"files": ["src/a.rs", "made.txt"]},
        }));
        let line = render(&[touch("edit", "/project/src/a.rs"), shell], 0);
        assert!(line.ends_with("files: /project/src/a.rs, made.txt"), "{line}");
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
