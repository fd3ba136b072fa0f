//! Decides how many queued reads share one GraphQL query, and how long the query waits for more.

use super::quota::Priority;
use crate::base::time::{Period, Time};
use crate::{Code, Error};

/// The most reads in one query. Larger queries have been seen to time out.
const MAX_BATCH_SIZE: usize = 25;
/// The time from one query to the next, so that a burst of new watches shares a few queries.
const MIN_QUERY_INTERVAL: Period = Period::millis(250);

/// The timing and size of one token's batches.
#[derive(Default)]
pub struct Batching {
    last_sent: Time,
    /// How far below the maximum size a batch must stay, since an earlier one was too much for
    /// GitHub.
    shrinkage: usize,
}

impl Batching {
    /// Returns how long the next batch should wait for more reads, when `waiting` are queued.
    pub fn delay(&self, waiting: usize, priority: Priority, now: Time) -> Period {
        // The clock may have been set back.
        let is_due =
            waiting >= MAX_BATCH_SIZE || priority == Priority::Fixed || now < self.last_sent;
        if is_due { Period::ZERO } else { (self.last_sent + MIN_QUERY_INTERVAL).since(now) }
    }

    /// Records that a batch is sent now, and returns how many of the `waiting` reads go in it.
    pub fn start_batch(&mut self, waiting: usize, now: Time) -> usize {
        self.last_sent = now;
        waiting.min(MAX_BATCH_SIZE - self.shrinkage)
    }

    /// Adjusts the batch size to the result of a query. It halves after a failure, and grows back
    /// by one with each success.
    pub fn record_result(&mut self, size: usize, failure: Option<&Error>) {
        self.shrinkage = match failure {
            Some(error) if error.code == Code::Unreachable && size > 1 => MAX_BATCH_SIZE - size / 2,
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
        batching.start_batch(1, sent);
        let soon = sent + Period::millis(100);
        assert_eq!(batching.delay(1, Priority::Urgent, soon), Period::millis(150));
        assert_eq!(batching.delay(MAX_BATCH_SIZE, Priority::Urgent, soon), Period::ZERO);
        assert_eq!(batching.delay(1, Priority::Fixed, soon), Period::ZERO);
        assert_eq!(batching.delay(1, Priority::Urgent, sent - Period::seconds(9)), Period::ZERO);
    }

    #[test]
    fn batches_halve_when_github_cannot_answer_and_then_grow_back() {
        let mut batching = Batching::default();
        let mut size_after = |failure: Option<Code>| {
            let size = batching.start_batch(100, Time::default());
            batching.record_result(size, failure.map(|code| Error::new(code, "")).as_ref());
            batching.start_batch(100, Time::default())
        };
        let failures = [Some(Code::Limit), Some(Code::Unreachable), Some(Code::Unreachable), None];
        assert_eq!(failures.map(&mut size_after), [25, 12, 6, 7]);
    }
}
