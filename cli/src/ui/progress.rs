//! How a wait is getting on: a live view on a terminal, and elsewhere a line for each change.

use console::style;
use thatch_broker::now;
use thatch_core::base::outcome::Outcome;
use thatch_core::base::text::capped;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::{MemberProgress, Progress};
use thatch_core::source::github::ci_report::{CheckProgress, State};

use super::Ui;
use super::screen::short_paths;

const MAX_ROWS: usize = 15;

impl Ui {
    /// Shows the latest state of a wait, unless `--json` is set.
    pub fn progress(&self, progress: Progress) {
        let lines = plain_lines(&progress);
        if self.json || self.spinner.show(move || short_paths(&live_view(&progress))) {
            return;
        }
        let shown = self.last_progress.replace(lines.iter().cloned().collect());
        lines.into_iter().filter(|line| !shown.contains(line)).for_each(|line| self.remark(line));
    }
}

/// Renders a line for each thing that is still waited for.
fn plain_lines(Progress { target, status, members, trouble, .. }: &Progress) -> Vec<String> {
    if members.is_empty() {
        let trouble = trouble.as_ref().map(|trouble| format!("; still trying: {trouble}"));
        return vec![format!("Waiting for {target} ({status}){}", trouble.unwrap_or_default())];
    }
    let live = members.iter().filter(|member| member.outcome.is_none());
    live.map(|member| format!("Waiting for {} ({})", member.target, member.status)).collect()
}

fn live_view(Progress { target, status, checks, members, trouble }: &Progress) -> String {
    let mut lines = Vec::new();
    if members.is_empty() {
        lines.push(target.clone());
    }
    // One clause to a line, so that a narrow window cuts none of them off.
    lines.extend(status.split("; ").map(str::to_owned));
    lines.extend(trouble.iter().map(|trouble| style(trouble).for_stderr().yellow().to_string()));

    let mut checks: Vec<_> = checks.iter().collect();
    checks.sort_by_key(|check| check.state());
    lines.extend(capped(checks.into_iter().map(check_row), MAX_ROWS));

    let mut members: Vec<_> = members.iter().collect();
    if members.len() > MAX_ROWS {
        members.sort_by_key(|member| member.outcome.is_some());
    }
    lines.extend(capped(members.into_iter().map(member_row), MAX_ROWS));
    lines.join("\n  ")
}

/// Renders a job with its state and time first, since its name may be long.
fn check_row(check: &CheckProgress) -> String {
    let state = check.state();
    let mark = match state {
        State::Failed | State::TimedOut | State::Cancelled => style("✗").red(),
        State::NeedsAction => style("!").yellow(),
        State::Running => style("•").cyan(),
        State::Queued | State::Skipped => style("◦").dim(),
        State::Passed => style("✓").green(),
    };
    let seconds = |time: Period| Period::seconds(time.as_millis() / 1000).to_string();
    let time = check.run_time(now()).map(seconds).unwrap_or_default();
    let workflow = check.report.workflow.as_ref().map(|workflow| format!(" in {workflow}"));
    let workflow = style(workflow.unwrap_or_default()).for_stderr().dim();
    format!("{} {:7} {time:>6}  {}{workflow}", mark.for_stderr(), state.words(), check.report.name)
}

fn member_row(MemberProgress { target, status, outcome, .. }: &MemberProgress) -> String {
    let (mark, text) = match outcome {
        None => (
            style("•").cyan(),
            format!("{target} {}", style(format!("({status})")).for_stderr().dim()),
        ),
        Some(Outcome::Succeeded) => (style("✓").green(), status.clone()),
        Some(_) => (style("✗").red(), status.clone()),
    };
    format!("{} {text}", mark.for_stderr())
}
