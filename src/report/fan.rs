//! The merged report of a fan-out.

use super::run::closing;
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::text::count;
use crate::event::Event;
use crate::source::run_report::{FanReport, MemberReport};

pub(super) fn render(event: &Event, report: &FanReport, when: &str) -> String {
    let FanReport { id, title, runs, skipped_judge } = report;
    let members = runs.iter().filter(|member| !member.judge).count();
    let section = |member: &MemberReport| match member.judge {
        true => verdict(event, member),
        false => section(event, member),
    };
    let blocks: Vec<_> = [format!("outcome: fan-out {}", count(members, "model"))]
        .into_iter()
        .chain(runs.iter().map(section))
        .chain(skipped_judge.iter().map(|model| format!("judge {model}: skipped")))
        .chain(event.note.as_deref().map(super::wake_up::note))
        .collect();
    let entry = format!("- {id} {title}:\n{}", quote::block(&blocks.join("\n\n"), "  "));
    format!("Fan-out {id} settled{when}:\n{entry}\n\n{}", closing(&entry, "THREAD"))
}

fn section(event: &Event, member: &MemberReport) -> String {
    let MemberReport { run, model, variant, branch, worktree, .. } = member;
    let variant = variant.as_deref().unwrap_or("default");
    let head =
        format!("model: {model} · variant: {variant} · outcome: {}", run.outcome_line(event));
    let place = branch.as_ref().zip(worktree.as_ref());
    let lines = [
        Some(head + &run.usage.map(|usage| format!(" · {usage}")).unwrap_or_default()),
        Some(format!("thread: {}", run.thread)),
        place.map(|(branch, dir)| format!("branch: {branch}, in {}", quote::path(dir.as_ref()))),
        run.error.as_ref().map(|error| format!("error: {error}")),
        run.digest.clone(),
        Some(run.answer_block("answer")),
        run.asks.as_ref().filter(|asks| !asks.is_empty()).map(|_| run.open_asks()),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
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
