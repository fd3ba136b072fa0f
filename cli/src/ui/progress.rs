//! How a wait is getting on: a live view on a terminal, and elsewhere a line for each change.

use console::style;
use thatch_core::base::text::capped;
use thatch_core::github::ci::check::Class;
use thatch_core::protocol::reply::Progress;
use thatch_core::source::github::ci_report::CheckReport;

use super::Ui;

const MAX_CHECKS: usize = 8;

impl Ui {
    /// Shows the latest state of a wait, unless `--json` is set.
    pub fn progress(&self, progress: &Progress) {
        if self.json || self.spinner.show(live_view(progress)) {
            return;
        }
        let Progress { target, status, trouble, .. } = progress;
        let trouble = trouble.as_ref().map(|trouble| format!("; still trying: {trouble}"));
        let line = format!("Waiting for {target} ({status}){}", trouble.unwrap_or_default());
        if self.last_progress.replace(line.clone()) != line {
            self.remark(line);
        }
    }
}

fn live_view(Progress { target, status, checks, trouble }: &Progress) -> String {
    let mut open: Vec<_> = checks.iter().filter(|check| check.class() < Class::Passed).collect();
    open.sort_by_key(|check| check.class());
    let mut lines = vec![target.clone()];
    // One clause to a line, so that a narrow window cuts none of them off.
    lines.extend(status.split("; ").map(|clause| format!("  {clause}")));
    if let Some(trouble) = trouble {
        lines.push(format!("  {}", style(trouble).for_stderr().yellow()));
    }
    let rows = capped(open.into_iter().map(row), MAX_CHECKS);
    lines.extend(rows.iter().map(|row| format!("  {row}")));
    lines.join("\n")
}

fn row(check: &CheckReport) -> String {
    let mark = match check.class() {
        Class::Failed => style("✗").red(),
        Class::NeedsAction => style("!").yellow(),
        Class::Live | Class::Passed | Class::Skipped => style("•").cyan(),
    };
    let workflow = check.workflow.as_ref().map(|workflow| format!(" in {workflow}"));
    format!(
        "{} {}{}",
        mark.for_stderr(),
        check.name,
        style(workflow.unwrap_or_default()).for_stderr().dim()
    )
}
