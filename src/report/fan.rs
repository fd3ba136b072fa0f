//! The merged report of a fan-out.

use super::changes;
use super::run::closing;
use super::wake_up::Delivery;
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::text::count;
use crate::event::Event;
use crate::opencode::digest;
use crate::source::run_report::{FanReport, MemberReport};

/// How many of a member's changed files are named.
const MAX_FILES: usize = 10;

pub(super) fn render(event: &Event, report: &FanReport, delivery: Delivery, when: &str) -> String {
    let FanReport { id, title, runs, skipped_judge } = report;
    let members = runs.iter().filter(|member| !member.judge).count();
    let section = |member: &MemberReport| match member.judge {
        true => verdict(event, member),
        false => section(event, member, delivery),
    };
    let blocks: Vec<_> = [format!("outcome: fan-out {}", count(members, "model"))]
        .into_iter()
        .chain(runs.iter().map(section))
        .chain(skipped_judge.iter().map(|model| format!("judge {model}: skipped")))
        .chain(event.note.as_deref().map(super::wake_up::note))
        .collect();
    let entry = format!("- {id} {title}:\n{}", quote::block(&blocks.join("\n\n"), "  "));
    format!("Fan-out {id} settled{when}:\n{entry}{}", closing(&entry, "THREAD", delivery))
}

fn section(event: &Event, member: &MemberReport, delivery: Delivery) -> String {
    let MemberReport { run, model, variant, inspection, .. } = member;
    let is_terse = delivery == Delivery::Terminal;
    let variant = variant.as_deref().or((!is_terse).then_some("default"));
    let head = [
        Some(format!("model: {model}")),
        variant.map(|variant| format!("variant: {variant}")),
        Some(format!("outcome: {}", run.outcome_line(event))),
        run.usage.map(|usage| usage.to_string()),
    ];
    // The digest knows only what OpenCode noticed, so git has the word on files.
    let digest = run.digest_for(delivery).map(|line| match inspection.changes {
        Some(_) => digest::without_files(&line).to_owned(),
        None => line,
    });
    let lines = [
        Some(head.into_iter().flatten().collect::<Vec<_>>().join(" · ")),
        Some(format!("thread: {}", run.thread)),
        worktree(member),
        run.error.as_ref().map(|error| format!("error: {error}")),
        digest,
        changes::block(inspection, MAX_FILES),
        commands(member),
        (run.answer.is_some() || !is_terse).then(|| run.answer_block("answer")),
        run.asks.as_ref().filter(|asks| !asks.is_empty()).map(|_| run.open_asks()),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// Says where the member's work is. Its branch is named only if that holds something.
fn worktree(MemberReport { worktree, branch, inspection, .. }: &MemberReport) -> Option<String> {
    let line = format!("worktree: {}", quote::path(worktree.as_ref()?.as_ref()));
    Some(match (branch, inspection.commits) {
        (Some(branch), Some(commits @ 1..)) => {
            format!("{line}\nbranch: {branch}, with {}", count(commits, "commit"))
        }
        _ => line,
    })
}

/// Gives the commands that show and take the member's work, unless it is known to have done none.
fn commands(MemberReport { run, worktree, inspection, .. }: &MemberReport) -> Option<String> {
    let may_have_changes = inspection.has_changes() || inspection.changes.is_none();
    let thread = &run.thread;
    (worktree.is_some() && may_have_changes)
        .then(|| format!("diff: thatch oc diff {thread}\npick: thatch oc pick {thread}"))
}

fn verdict(event: &Event, MemberReport { run, model, .. }: &MemberReport) -> String {
    let label = format!("judge {model}");
    let error = run.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
    let verdict = match run.outcome {
        Outcome::Succeeded => run.answer_block(&label),
        _ => format!("{label}: {}{error}", run.outcome_line(event)),
    };
    let usage = run.usage.map(|usage| format!(" · {usage}")).unwrap_or_default();
    format!("{verdict}\nthread: {}{usage}", run.thread)
}
