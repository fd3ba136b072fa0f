//! Decides when a token may be used next.
//!
//! thatch's allowance is a quarter of each hourly rate limit, because the user's other tools draw
//! on the limit too. Requests are spaced at the steady pace that spends the allowance in an hour,
//! and urgent ones may run ahead of that pace. After a failure or a rate limit, all requests pause.

use crate::base::time::{Period, Time};
use crate::{Code, Error};

const HOUR: Period = Period::hours(1);
/// The hourly limit that is assumed until a response gives the real one.
const DEFAULT_LIMIT: u64 = 5000;
/// How far an urgent request may run ahead of the steady pace. This is a tenth of the allowance.
const RESERVE: Period = Period::minutes(6);
const FIRST_BACKOFF: Period = Period::millis(500);
const MAX_BACKOFF: Period = Period::minutes(1);
/// The pause that GitHub asks for after a rate limit that names no time.
const MIN_RATE_LIMIT_PAUSE: Period = Period::minutes(1);

/// An API that has a rate limit of its own.
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    Rest,
    Graphql,
}

/// How far ahead of the steady pace a request may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A regular poll, which keeps to the steady pace.
    Routine,
    /// A first fetch, or one that may bring a verdict.
    Urgent,
    /// A fetch at the interval of `--poll`, which holds until the hour's allowance is spent.
    Fixed,
}

/// The values of a response's `x-ratelimit-*` and `retry-after` headers.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateLimitHeaders {
    pub limit: Option<u64>,
    pub remaining: Option<u64>,
    pub reset: Option<Time>,
    pub retry_after: Option<Period>,
}

/// What has been spent of one resource's limit.
#[derive(Default)]
struct Budget {
    limit: Option<u64>,
    /// When the steady pace will have caught up with everything that was spent.
    paid_off: Time,
    /// When the steady pace allows the request after the latest one.
    next_request: Time,
    last_spent: Time,
    /// When the limit resets, if GitHub has said that nothing remains of it.
    exhausted_until: Time,
}

/// The spending and the pauses of one token.
#[derive(Default)]
pub struct Quota {
    /// One budget for each [`Resource`].
    budgets: [Budget; 2],
    /// The time until which nothing is sent, and the error that caused the pause.
    pause: Option<(Time, Error)>,
    consecutive_failures: u32,
}

impl Quota {
    /// Returns when the pace allows the next request of this priority.
    pub fn ready_at(&self, resource: Resource, priority: Priority, now: Time) -> Time {
        let budget = &self.budgets[resource as usize];
        let credit = match priority {
            Priority::Routine => Period::ZERO,
            Priority::Urgent => RESERVE,
            Priority::Fixed => HOUR,
        };
        // Overspending slows every caller to the steady pace, but never stops one altogether.
        let ready = budget.next_request.min(budget.paid_off - credit);
        // The clock may have been set back.
        if now < budget.last_spent { now } else { ready }
    }

    /// Returns whether a request that is usually free may be risked. If such requests keep costing
    /// quota, half of the reserve is still left for a verdict.
    pub fn can_afford_probe(&self, resource: Resource, now: Time) -> bool {
        self.budgets[resource as usize].paid_off.since(now) < RESERVE / 2
    }

    /// Returns the time until which nothing may be sent, and the reason, if requests are paused.
    pub fn paused_until(&self, resource: Resource, now: Time) -> Option<(Time, Error)> {
        let until = self.budgets[resource as usize].exhausted_until;
        let exhausted = (until > now).then(|| (until, rate_limit_error(until, now)));
        // A pause of over an hour means that the clock was set back.
        let is_active = |(until, _): &(Time, Error)| now < *until && *until <= now + HOUR;
        let pauses = [exhausted, self.pause.clone()].into_iter().flatten();
        pauses.filter(is_active).max_by_key(|(until, _)| *until)
    }

    /// Records a response that cost `cost` points, and resets the backoff.
    pub fn record_response(
        &mut self,
        resource: Resource,
        cost: u64,
        rate_limit: RateLimitHeaders,
        now: Time,
    ) {
        self.consecutive_failures = 0;
        self.record_headers(resource, rate_limit, now);
        self.spend(resource, cost, now);
    }

    /// Records that a rate limit refused a request, and pauses for as long as GitHub asks. Returns
    /// the error to report.
    pub fn record_rate_limit(
        &mut self,
        resource: Resource,
        rate_limit: RateLimitHeaders,
        now: Time,
    ) -> Error {
        self.record_headers(resource, rate_limit, now);
        let exhausted_until = self.budgets[resource as usize].exhausted_until;
        let until = match rate_limit.retry_after {
            None if exhausted_until > now => return rate_limit_error(exhausted_until, now),
            Some(pause) => now + pause.clamp(Period::seconds(1), HOUR),
            // The limit has just been reset, or the clocks differ.
            None if rate_limit.remaining == Some(0) => {
                now + self.back_off(Period::seconds(1), HOUR)
            }
            None => now + self.back_off(MIN_RATE_LIMIT_PAUSE, HOUR),
        };
        let error = rate_limit_error(until, now);
        self.pause = Some((until, error.clone()));
        error
    }

    /// Records a request that got no usable response, and backs off.
    pub fn record_failure(&mut self, resource: Resource, error: &Error, now: Time) {
        self.spend(resource, 1, now);
        self.pause = Some((now + self.back_off(FIRST_BACKOFF, MAX_BACKOFF), error.clone()));
    }

    /// Counts a failure, and returns a pause that doubles with each consecutive one.
    fn back_off(&mut self, first: Period, max: Period) -> Period {
        self.consecutive_failures += 1;
        (first * (1 << (self.consecutive_failures - 1).min(16))).min(max)
    }

    fn record_headers(&mut self, resource: Resource, rate_limit: RateLimitHeaders, now: Time) {
        let budget = &mut self.budgets[resource as usize];
        budget.limit = rate_limit.limit.or(budget.limit);
        let reset = rate_limit.reset.filter(|_| rate_limit.remaining == Some(0));
        budget.exhausted_until = reset.unwrap_or_default().min(now + HOUR);
    }

    fn spend(&mut self, resource: Resource, cost: u64, now: Time) {
        let budget = &mut self.budgets[resource as usize];
        let allowance = budget.limit.unwrap_or(DEFAULT_LIMIT) / 4;
        let price = (HOUR + RESERVE) / allowance.saturating_sub(2).max(1) * cost;
        if cost > 0 {
            budget.paid_off = (budget.paid_off.max(now) + price).min(now + HOUR + price);
            budget.last_spent = now;
            budget.next_request = now + price;
        }
    }
}

fn rate_limit_error(until: Time, now: Time) -> Error {
    let wait = until.since(now).rough();
    let until = until.next_multiple_of(Period::seconds(1));
    Error::new(Code::Limit, format!("GitHub's rate limit for this token is reached, until {until}"))
        .hint(format!("try again in {wait}; watches that exist go on by themselves"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Time = Time::from_unix_millis(1_800_000_000_000);
    const GRAPHQL: Resource = Resource::Graphql;

    /// The points that an insatiable caller gets in `time`.
    fn spent(quota: &mut Quota, priority: Priority, limit: u64, from: Time, time: Period) -> u64 {
        let (mut now, mut points) = (from, 0);
        while now < from + time {
            quota.record_response(
                GRAPHQL,
                1,
                RateLimitHeaders { limit: Some(limit), ..RateLimitHeaders::default() },
                now,
            );
            points += 1;
            now = quota.ready_at(GRAPHQL, priority, now).max(now + Period::millis(10));
        }
        points
    }

    #[test]
    fn an_hour_costs_nearly_a_quarter_of_the_limit_and_no_more() {
        for limit in [1000, 5000, 15_000] {
            for priority in [Priority::Routine, Priority::Urgent] {
                let points = spent(&mut Quota::default(), priority, limit, START, HOUR);
                assert!((limit / 5..=limit / 4).contains(&points), "{points} of {limit}");
            }
        }
    }

    #[test]
    fn a_fixed_interval_holds_for_one_allowance_and_starves_nobody() {
        let (mut quota, minute) = (Quota::default(), Period::minutes(1));
        assert!((1100..=1250).contains(&spent(&mut quota, Priority::Fixed, 5000, START, minute)));
        assert_eq!(spent(&mut quota, Priority::Routine, 5000, START + minute, minute), 19);
    }

    #[test]
    fn each_refusal_is_waited_out_as_github_asks() {
        let pause = |rate_limit| {
            let mut quota = Quota::default();
            quota.record_rate_limit(GRAPHQL, rate_limit, START);
            let of =
                |resource| quota.paused_until(resource, START).map(|(until, _)| until.since(START));
            [GRAPHQL, Resource::Rest].map(|resource| of(resource).unwrap_or_default().to_string())
        };
        let reset = Some(START + Period::minutes(20));
        let none = RateLimitHeaders::default();
        assert_eq!(pause(RateLimitHeaders { remaining: Some(0), reset, ..none }), ["20m", "0s"]);
        assert_eq!(
            pause(RateLimitHeaders { retry_after: Some(Period::seconds(7)), ..none }),
            ["7s", "7s"]
        );
        assert_eq!(pause(RateLimitHeaders { remaining: Some(9), reset, ..none }), ["1m", "1m"]);
    }

    #[test]
    fn faults_back_off_until_an_answer_comes() {
        let mut quota = Quota::default();
        let fail = |quota: &mut Quota| {
            quota.record_failure(GRAPHQL, &Error::new(Code::Unreachable, "502"), START);
            quota.paused_until(GRAPHQL, START).unwrap().0.since(START).to_string()
        };
        let pauses: Vec<_> = (0..9).map(|_| fail(&mut quota)).collect();
        assert_eq!(pauses, ["500ms", "1s", "2s", "4s", "8s", "16s", "32s", "1m", "1m"]);
        quota.record_response(GRAPHQL, 1, RateLimitHeaders::default(), START);
        assert_eq!(fail(&mut quota), "500ms");
    }
}
