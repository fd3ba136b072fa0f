//! Converts times between GitHub's clock and this machine's, which can be minutes apart.

use crate::base::time::{Period, Time};

/// The largest difference that is not taken for skew. A `Date` header is in whole seconds, and
/// takes a while to arrive.
const TOLERANCE: Period = Period::seconds(2);

/// How far GitHub's clock is from this machine's. At least one of the two fields is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    ahead: Period,
    behind: Period,
}

impl Clock {
    /// Updates the skew from the `Date` header of a response that has just arrived.
    pub fn observe(&mut self, date: &str, now: Time) {
        let Some(date) = Time::from_http_date(date) else { return };
        // The header is rounded down, so the middle of its second is the best estimate.
        let theirs = date + Period::millis(500);
        let believed = self.on_github(now);
        if theirs.since(believed).max(believed.since(theirs)) > TOLERANCE {
            *self = Self { ahead: theirs.since(now), behind: now.since(theirs) };
        }
    }

    /// Converts a time on this machine's clock to GitHub's.
    pub fn on_github(self, time: Time) -> Time {
        time + self.ahead - self.behind
    }

    /// Converts a time on GitHub's clock to this machine's.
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
