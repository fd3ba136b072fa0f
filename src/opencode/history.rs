//! Finding the latest run among a thread's rows, when thatch did not send it. Rows are always given
//! newest first.
//!
//! An execution is OpenCode's unit of work, and ends with an idle row. It is usually one run, but
//! it may hold several, or none.

use super::message::{Body, IdleOutcome, Message};
use crate::base::outcome::Outcome;
use crate::base::time::Time;

/// Returns how the run before `row` ended, if `row` begins another with no idle row between them.
///
/// A queued prompt shares the execution of the one before it, and a permission that is rejected
/// without a word stops a run with no idle row at all.
pub(crate) fn ending_before(row: &Message, previous: &Message) -> Option<Outcome> {
    let is_prompt = matches!(row.body, Body::User { .. }) && !row.id.is_steer();
    match previous.step().filter(|_| is_prompt)? {
        step if step.is_final_answer() => Some(Outcome::Succeeded),
        step => step.was_aborted().then_some(Outcome::Interrupted),
    }
}

/// Splits `rows` into runs, newest first.
fn runs(rows: &[Message]) -> impl Iterator<Item = &[Message]> {
    rows.chunk_by(|row, previous| !previous.is_idle() && ending_before(row, previous).is_none())
}

/// Returns the rows of the latest run that did anything.
///
/// Clearing a rewind, a compaction and a repeated prompt each leave an idle row that says
/// `succeeded`, also after a run that failed.
pub(crate) fn latest_run(rows: &[Message]) -> Option<&[Message]> {
    let is_work = |row: &Message| match &row.body {
        Body::Idle { outcome, .. } => !matches!(outcome, IdleOutcome::Succeeded),
        body => matches!(body, Body::User { .. } | Body::Synthetic { .. } | Body::Assistant(_)),
    };
    runs(rows).find(|run| run.iter().any(is_work))
}

/// Whether `rows` reach back past the start of the latest run.
pub fn holds_latest_run(rows: &[Message]) -> bool {
    let oldest = |rows: &[Message]| rows.last().map(|row| row.id.clone());
    latest_run(rows).is_some_and(|run| oldest(run) != oldest(rows))
}

/// Returns the time of the last row before the latest run, so that the run's rows are those after
/// it. It is the epoch if no row came before, and `None` if there is no run.
pub fn floor(rows: &[Message]) -> Option<Time> {
    let first = latest_run(rows)?.last()?;
    let before = rows.iter().skip_while(|row| row.id != first.id).nth(1);
    Some(before.map(Message::at).unwrap_or_default())
}

/// Returns the rows from the newest back to the prompt that began the latest prompted run.
pub(crate) fn since_latest_prompt(rows: &[Message]) -> Option<&[Message]> {
    let is_prompt = |row: &Message| matches!(row.body, Body::User { .. });
    let prompt = runs(rows).find_map(|run| run.iter().rfind(|row| is_prompt(row)))?;
    Some(&rows[..=rows.iter().position(|row| row.id == prompt.id)?])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opencode::rows::{compaction, idle, said, user};

    /// Given oldest first, and numbered from 1 in id and time.
    fn thread(rows: Vec<Message>) -> Vec<Message> {
        (1..)
            .zip(rows)
            .map(|(n, row)| row.numbered(n))
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .collect()
    }

    #[test]
    fn an_execution_that_did_nothing_is_no_run() {
        let first = [user("a"), said("one"), idle("succeeded")];
        let second = [user("b"), user("joined"), said("two"), idle("failed")];
        let empty = [idle("succeeded"), compaction(), idle("succeeded")];
        let rows = thread([&first[..], &second, &empty].concat());
        assert_eq!(floor(&rows).map(Time::unix_millis), Some(3));
        assert_eq!(since_latest_prompt(&rows).unwrap().last().unwrap().at().unix_millis(), 4);
        assert!(holds_latest_run(&rows) && !holds_latest_run(&rows[..7]));
        assert_eq!(floor(&thread(first.to_vec())), Some(Time::default()));
        assert_eq!(floor(&thread(empty.to_vec())), None);
    }

    #[test]
    fn a_prompt_that_follows_an_answer_begins_a_run() {
        let rows = thread(vec![user("a"), said("one"), user("b"), said("two"), idle("failed")]);
        assert_eq!(floor(&rows).map(Time::unix_millis), Some(2));
        assert_eq!(since_latest_prompt(&rows).unwrap().len(), 3);
    }
}
