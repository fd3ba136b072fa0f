//! How many subjects share a query, and how long it waits for more.

use super::quota::Priority;
use crate::base::time::{Period, Time};
use crate::{Code, Error};

/// Larger queries have been seen to time out.
const LARGEST: usize = 25;
/// From one query to the next, so that a burst of new watches shares a few.
const BETWEEN_QUERIES: Period = Period::millis(250);

#[derive(Default)]
pub struct Batching {
    last_sent: Time,
    /// How far below the largest a batch must stay, since one was too much for GitHub.
    shrinkage: usize,
}

impl Batching {
    /// How long others may still join those that are `waiting`.
    pub fn gathering(&self, waiting: usize, priority: Priority, now: Time) -> Period {
        // The clock may have been set back.
        let is_over = waiting >= LARGEST || priority == Priority::Fixed || now < self.last_sent;
        if is_over { Period::ZERO } else { (self.last_sent + BETWEEN_QUERIES).since(now) }
    }

    /// Returns how many of them go.
    pub fn send(&mut self, waiting: usize, now: Time) -> usize {
        self.last_sent = now;
        waiting.min(LARGEST - self.shrinkage)
    }

    /// Batches halve after a failure, and grow back one at a time.
    pub fn answered(&mut self, size: usize, failure: Option<&Error>) {
        self.shrinkage = match failure {
            Some(error) if error.code == Code::Unreachable && size > 1 => LARGEST - size / 2,
            Some(_) => self.shrinkage,
            None => self.shrinkage.saturating_sub(1),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_batch_with_room_and_no_hurry_waits_out_the_last_query() {
        let (mut batching, sent) = (Batching::default(), Time::from_unix_millis(60_000));
        batching.send(1, sent);
        let soon = sent + Period::millis(100);
        assert_eq!(batching.gathering(1, Priority::Urgent, soon), Period::millis(150));
        assert_eq!(batching.gathering(LARGEST, Priority::Urgent, soon), Period::ZERO);
        assert_eq!(batching.gathering(1, Priority::Fixed, soon), Period::ZERO);
        assert_eq!(
            batching.gathering(1, Priority::Urgent, sent - Period::seconds(9)),
            Period::ZERO
        );
    }

    #[test]
    fn batches_halve_when_github_cannot_answer_and_then_grow_back() {
        let mut batching = Batching::default();
        let mut size_after = |failure: Option<Code>| {
            let size = batching.send(100, Time::default());
            batching.answered(size, failure.map(|code| Error::new(code, "")).as_ref());
            batching.send(100, Time::default())
        };
        let failures = [Some(Code::Limit), Some(Code::Unreachable), Some(Code::Unreachable), None];
        assert_eq!(failures.map(&mut size_after), [25, 12, 6, 7]);
    }
}
