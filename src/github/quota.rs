//! When a token may be used next. thatch spends at most a quarter of each hourly limit, because the
//! user's other tools draw on it too.

use crate::base::time::{Period, Time};
use crate::{Code, Error};

const HOUR: Period = Period::hours(1);
/// Until GitHub says otherwise.
const USUAL_LIMIT: u64 = 5000;
/// A tenth of the allowance is kept for what cannot wait.
const RESERVE: Period = Period::minutes(6);
const FIRST_BACKOFF: Period = Period::millis(500);
const LONGEST_BACKOFF: Period = Period::minutes(1);
/// GitHub asks for this much after a limit that names no time.
const SHORTEST_PENALTY: Period = Period::minutes(1);

/// GitHub counts each on its own.
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    Rest,
    Graphql,
}

/// How far ahead of the steady pace a request may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Routine,
    /// A first look, or one that may bring a verdict.
    Urgent,
    /// The user fixed the interval, which holds until the hour's allowance is spent.
    Fixed,
}

/// What the headers of an answer say.
#[derive(Clone, Copy, Debug, Default)]
pub struct RateLimitHeaders {
    pub limit: Option<u64>,
    pub remaining: Option<u64>,
    pub reset: Option<Time>,
    pub retry_after: Option<Period>,
}

#[derive(Default)]
struct Account {
    limit: Option<u64>,
    /// When the steady pace will have paid for all that was spent.
    paid_off: Time,
    /// When it will have paid for the latest request.
    next_turn: Time,
    last_spent: Time,
    empty_until: Time,
}

#[derive(Default)]
pub struct Quota {
    accounts: [Account; 2],
    /// Nothing is sent until then, for this reason.
    pause: Option<(Time, Error)>,
    troubles_in_a_row: u32,
}

impl Quota {
    pub fn ready_at(&self, resource: Resource, priority: Priority, now: Time) -> Time {
        let account = &self.accounts[resource as usize];
        let credit = match priority {
            Priority::Routine => Period::ZERO,
            Priority::Urgent => RESERVE,
            Priority::Fixed => HOUR,
        };
        // A debt slows everyone to the steady pace, and starves nobody.
        let ready = account.next_turn.min(account.paid_off - credit);
        // The clock may have been set back.
        if now < account.last_spent { now } else { ready }
    }

    /// Whether a request that is usually free may be risked. If such requests keep costing, half of
    /// the reserve is still left for a verdict.
    pub fn has_slack(&self, resource: Resource, now: Time) -> bool {
        self.accounts[resource as usize].paid_off.since(now) < RESERVE / 2
    }

    /// Until when nothing may be sent, and why.
    pub fn hold(&self, resource: Resource, now: Time) -> Option<(Time, Error)> {
        let until = self.accounts[resource as usize].empty_until;
        let empty = (until > now).then(|| (until, limited(until, now)));
        // The clock may have been set back.
        let is_on = |(until, _): &(Time, Error)| now < *until && *until <= now + HOUR;
        empty.into_iter().chain(self.pause.clone()).filter(is_on).max_by_key(|(until, _)| *until)
    }

    pub fn answered(
        &mut self,
        resource: Resource,
        cost: u64,
        rate_limit: RateLimitHeaders,
        now: Time,
    ) {
        self.troubles_in_a_row = 0;
        self.read(resource, rate_limit, now);
        self.spend(resource, cost, now);
    }

    pub fn limited(
        &mut self,
        resource: Resource,
        rate_limit: RateLimitHeaders,
        now: Time,
    ) -> Error {
        self.read(resource, rate_limit, now);
        let empty_until = self.accounts[resource as usize].empty_until;
        let until = match rate_limit.retry_after {
            None if empty_until > now => return limited(empty_until, now),
            Some(pause) => now + pause.clamp(Period::seconds(1), HOUR),
            // It has just been reset, or the clocks differ.
            None if rate_limit.remaining == Some(0) => {
                now + self.back_off(Period::seconds(1), HOUR)
            }
            None => now + self.back_off(SHORTEST_PENALTY, HOUR),
        };
        self.pause.insert((until, limited(until, now))).1.clone()
    }

    /// No answer, or one that says nothing of the question.
    pub fn failed(&mut self, resource: Resource, error: &Error, now: Time) {
        self.spend(resource, 1, now);
        self.pause = Some((now + self.back_off(FIRST_BACKOFF, LONGEST_BACKOFF), error.clone()));
    }

    fn back_off(&mut self, first: Period, longest: Period) -> Period {
        self.troubles_in_a_row += 1;
        (first * (1 << (self.troubles_in_a_row - 1).min(16))).min(longest)
    }

    fn read(&mut self, resource: Resource, rate_limit: RateLimitHeaders, now: Time) {
        let account = &mut self.accounts[resource as usize];
        account.limit = rate_limit.limit.or(account.limit);
        let reset = rate_limit.reset.filter(|_| rate_limit.remaining == Some(0));
        account.empty_until = reset.unwrap_or_default().min(now + HOUR);
    }

    fn spend(&mut self, resource: Resource, cost: u64, now: Time) {
        let account = &mut self.accounts[resource as usize];
        let allowance = account.limit.unwrap_or(USUAL_LIMIT) / 4;
        let price = (HOUR + RESERVE) / allowance.saturating_sub(2).max(1) * cost;
        if cost > 0 {
            account.paid_off = (account.paid_off.max(now) + price).min(now + HOUR + price);
            (account.last_spent, account.next_turn) = (now, now + price);
        }
    }
}

fn limited(until: Time, now: Time) -> Error {
    let (until, wait) = (until.next_multiple_of(Period::seconds(1)), until.since(now).rough());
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
            quota.answered(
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
            quota.limited(GRAPHQL, rate_limit, START);
            let of = |resource| quota.hold(resource, START).map(|(until, _)| until.since(START));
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
            quota.failed(GRAPHQL, &Error::new(Code::Unreachable, "502"), START);
            quota.hold(GRAPHQL, START).unwrap().0.since(START).to_string()
        };
        let pauses: Vec<_> = (0..9).map(|_| fail(&mut quota)).collect();
        assert_eq!(pauses, ["500ms", "1s", "2s", "4s", "8s", "16s", "32s", "1m", "1m"]);
        quota.answered(GRAPHQL, 1, RateLimitHeaders::default(), START);
        assert_eq!(fail(&mut quota), "500ms");
    }
}
