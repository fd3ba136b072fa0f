//! What git sees of a member's work, as text.

use crate::base::environment::OsText;
use crate::base::quote;
use crate::base::text::count;
use crate::opencode::changes::{Changes, FileChange, Inspection, Status};

/// Renders the totals, and then a line for each of the first `max_files` files.
pub fn summary(changes: &Changes, max_files: usize) -> String {
    let Changes { count: total, added, removed, files } = changes;
    if *total == 0 {
        return "none".to_owned();
    }
    let mut lines = vec![format!("{}, +{added} -{removed}", count(*total, "file"))];
    lines.extend(files.iter().take(max_files).map(|file| format!("  {}", line(file))));
    let left_out = total.saturating_sub(lines.len() - 1);
    if left_out > 0 {
        lines.push(format!("  +{left_out} more"));
    }
    lines.join("\n")
}

/// Renders the `changes:` block of a member.
pub fn block(inspection: &Inspection, max_files: usize) -> Option<String> {
    match (&inspection.changes, &inspection.changes_error) {
        (Some(changes), _) => Some(format!("changes: {}", summary(changes, max_files))),
        (None, Some(error)) => Some(format!("changes: unknown ({error})")),
        (None, None) => None,
    }
}

/// Quotes a path, unless it is a simple word.
pub fn path(path: &OsText) -> String {
    quote::word(&path.to_string())
}

fn line(file: &FileChange) -> String {
    let status = match file.status {
        Status::Added => "added",
        Status::Modified => "modified",
        Status::Deleted => "deleted",
        Status::Renamed => "renamed",
    };
    let size = match file.added.zip(file.removed) {
        _ if file.repository => "repository".to_owned(),
        Some((added, removed)) => format!("+{added} -{removed}"),
        None => "binary".to_owned(),
    };
    format!("{status} {} ({size})", file.paths().map(path).collect::<Vec<_>>().join(" to "))
}
