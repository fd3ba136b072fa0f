//! The lines under a CI verdict.

use crate::source::github::ci_report::{CheckReport, State};

/// Renders a line for each result that failed or awaits action, and the command that shows why. Without
/// `with_links`, a result has its link only if there is no such command.
pub fn troubles(checks: &[CheckReport], with_links: bool) -> Vec<String> {
    let mut bad: Vec<_> = checks.iter().filter(|check| check.class().is_bad()).collect();
    bad.sort_by_key(|check| State::of(check.conclusion.as_ref()));
    let mut lines = Vec::new();
    for check in bad {
        let mut line =
            format!("  {}: {}", check.conclusion.clone().unwrap_or_default(), check.title());
        if with_links || check.log.is_none() {
            line = format!("{line} {}", check.url).trim_end().to_owned();
        }
        lines.push(line);
        lines.extend(check.log.iter().map(|log| format!("    log: {log}")));
    }
    lines
}
