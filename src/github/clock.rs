//! GitHub's clock beside this machine's. Either can be minutes off.

use crate::base::time::{Period, Time};

/// A `Date` header is in whole seconds and takes a while to arrive, so less than this is no skew.
const TOLERANCE: Period = Period::seconds(2);

/// How far GitHub's clock is from this machine's. One of the two is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    ahead: Period,
    behind: Period,
}

impl Clock {
    /// Takes in the `Date` header of an answer that has just come.
    pub fn observe(&mut self, date: &str, now: Time) {
        let Some(date) = Time::from_http_date(date) else { return };
        let (theirs, believed) = (date + Period::millis(500), self.on_github(now));
        if theirs.since(believed).max(believed.since(theirs)) > TOLERANCE {
            *self = Self { ahead: theirs.since(now), behind: now.since(theirs) };
        }
    }

    /// What GitHub's clock shows when this machine's shows `time`.
    pub fn on_github(self, time: Time) -> Time {
        time + self.ahead - self.behind
    }

    /// What this machine's clock shows when GitHub's shows `time`.
    pub fn here(self, time: Time) -> Time {
        time + self.behind - self.ahead
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_follows_a_real_skew_and_no_jitter() {
        let now: Time = "2027-01-04T12:00:00.5Z".parse().unwrap();
        let mut clock = Clock::default();
        let mut shown = |date| {
            clock.observe(date, now);
            assert_eq!(clock.here(clock.on_github(now)), now);
            clock.on_github(now).to_string()
        };
        assert_eq!(shown("Mon, 04 Jan 2027 12:00:01 GMT"), "2027-01-04T12:00:00.5Z");
        assert_eq!(shown("Mon, 04 Jan 2027 12:05:00 GMT"), "2027-01-04T12:05:00.5Z");
        assert_eq!(shown("Mon, 04 Jan 2027 12:04:59 GMT"), "2027-01-04T12:05:00.5Z");
        assert_eq!(shown("soon"), "2027-01-04T12:05:00.5Z");
        assert_eq!(shown("Mon, 04 Jan 2027 11:00:00 GMT"), "2027-01-04T11:00:00.5Z");
    }
}
