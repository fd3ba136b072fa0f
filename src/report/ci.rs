//! The lines under a CI verdict.

use crate::source::github::ci_report::{CheckReport, State};

/// Renders a line for each result that failed or awaits action, and the command that shows why.
pub fn troubles(checks: &[CheckReport]) -> Vec<String> {
    let lines = |check: &CheckReport| {
        let conclusion = check.conclusion.clone().unwrap_or_default();
        let head = format!("  {conclusion}: {} {}", check.title(), check.url).trim_end().to_owned();
        [head].into_iter().chain(check.log.as_ref().map(|log| format!("    log: {log}")))
    };
    let mut bad: Vec<_> = checks.iter().filter(|check| check.class().is_bad()).collect();
    bad.sort_by_key(|check| State::of(check.conclusion.as_ref()));
    bad.into_iter().flat_map(lines).collect()
}
