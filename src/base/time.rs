//! Wall time and lengths of time, to the millisecond. Arithmetic saturates.

use std::fmt;
use std::ops::{Add, Div, Mul, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// A moment of wall time. It is displayed and serialised as RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(u64);

impl Time {
    pub const fn from_unix_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// Parses the value of an HTTP `Date` header.
    pub(crate) fn from_http_date(text: &str) -> Option<Self> {
        let moment = DateTimeParser::new().parse_timestamp(text).ok()?;
        moment.as_millisecond().try_into().ok().map(Self)
    }

    pub const fn unix_millis(self) -> u64 {
        self.0
    }

    /// Returns the time since `earlier`, or zero if that is not earlier.
    pub const fn since(self, earlier: Self) -> Period {
        Period(self.0.saturating_sub(earlier.0))
    }

    /// Returns the first later moment that is a whole number of `step`s after the epoch.
    pub fn next_multiple_of(self, step: Period) -> Self {
        self + step - Period(self.0.checked_rem(step.0).unwrap_or(0))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(Period::from(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()).0)
    }
}

impl Add<Period> for Time {
    type Output = Self;

    fn add(self, period: Period) -> Self {
        Self(self.0.saturating_add(period.0))
    }
}

impl Sub<Period> for Time {
    type Output = Self;

    fn sub(self, period: Period) -> Self {
        Self(self.0.saturating_sub(period.0))
    }
}

/// Parses milliseconds since the epoch, as OpenCode gives them, or RFC 3339.
impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let moment = match text.trim().parse() {
            Ok(millis) => Timestamp::from_millisecond(millis),
            Err(_) => text.trim().parse(),
        };
        let millis = moment.ok().and_then(|moment| moment.as_millisecond().try_into().ok());
        millis
            .map(Self)
            .ok_or("not milliseconds since 1970, or a time such as 2027-01-02T15:04:05Z")
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let millis = i64::try_from(self.0).map_err(ser::Error::custom)?;
        Timestamp::from_millisecond(millis).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let millis = Timestamp::deserialize(deserializer)?.as_millisecond();
        Ok(Self(u64::try_from(millis).unwrap_or(0)))
    }
}

/// A length of time. It is parsed and serialised as people write it: `500ms`, `1h30m`, `2 days`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(u64);

const UNITS: [(&str, Period); 5] = [
    ("d", Period::days(1)),
    ("h", Period::hours(1)),
    ("m", Period::minutes(1)),
    ("s", Period::seconds(1)),
    ("ms", Period::millis(1)),
];

impl Period {
    pub const ZERO: Self = Self(0);
    /// The longest period that can be typed or saved.
    pub(crate) const MAX: Self = Self::days(3650);

    pub const fn millis(count: u64) -> Self {
        Self(count)
    }

    pub const fn seconds(count: u64) -> Self {
        Self(count * 1000)
    }

    pub const fn minutes(count: u64) -> Self {
        Self::seconds(count * 60)
    }

    pub const fn hours(count: u64) -> Self {
        Self::minutes(count * 60)
    }

    pub const fn days(count: u64) -> Self {
        Self::hours(count * 24)
    }

    pub const fn as_millis(self) -> u64 {
        self.0
    }

    /// Returns the number of minutes, rounded up.
    pub const fn whole_minutes_up(self) -> u64 {
        self.0.div_ceil(Self::minutes(1).0)
    }

    /// Parses a duration in which a bare number counts `unit`s.
    pub fn parse(text: &str, unit: Self) -> Result<Self, BadPeriod> {
        let text = text.trim().to_lowercase();
        let seconds = text.parse::<f64>().map(|count| count * Duration::from(unit).as_secs_f64());
        let seconds = seconds.or_else(|_| {
            let span = text.parse::<Span>()?;
            span.to_duration(SpanRelativeTo::days_are_24_hours()).map(|span| span.as_secs_f64())
        });
        let millis = (seconds.map_err(|_| BadPeriod::Unreadable)? * 1000.0).round();
        match millis {
            _ if millis.is_nan() => Err(BadPeriod::Unreadable),
            _ if millis < 0.0 => Err(BadPeriod::Negative),
            _ if millis > Self::MAX.0 as f64 => Err(BadPeriod::TooLong),
            _ => Ok(Self(millis as u64)),
        }
    }

    /// Rounds the period for display: `7h59m58s` becomes `8h`.
    pub fn rough(self) -> Self {
        let step = match self {
            _ if self >= Self::days(1) => Self::hours(1),
            _ if self >= Self::minutes(10) => Self::minutes(1),
            _ if self >= Self::millis(900) => Self::seconds(1),
            _ => Self::millis(1),
        };
        Self(self.0.saturating_add(step.0 / 2) / step.0 * step.0)
    }
}

/// The reason why a text is not a valid duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadPeriod {
    #[error("not a duration such as 500ms, 90s, 1h30m or '2 days'")]
    Unreadable,
    #[error("a duration cannot be negative")]
    Negative,
    #[error("a duration can be ten years at most")]
    TooLong,
}

impl FromStr for Period {
    type Err = BadPeriod;

    fn from_str(text: &str) -> Result<Self, BadPeriod> {
        Self::parse(text, Self::seconds(1))
    }
}

/// Writes `2m15s`, or with `{:#}`, for a sentence, `2m 15s`.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ZERO {
            return f.write_str("0s");
        }
        let mut left = self.0;
        for (name, unit) in UNITS {
            if left >= unit.0 {
                write!(f, "{}{name}", left / unit.0)?;
                left %= unit.0;
                f.write_str(if f.alternate() && left > 0 { " " } else { "" })?;
            }
        }
        Ok(())
    }
}

impl From<Duration> for Period {
    fn from(duration: Duration) -> Self {
        Self(u64::try_from(duration.as_millis()).unwrap_or(u64::MAX))
    }
}

impl From<Period> for Duration {
    fn from(period: Period) -> Self {
        Self::from_millis(period.0)
    }
}

impl Add for Period {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<u64> for Period {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<u64> for Period {
    type Output = Self;

    fn div(self, divisor: u64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, expected) in [
            ("500ms", Period::millis(500)),
            ("90", Period::seconds(90)),
            (" 1.5 ", Period::millis(1500)),
            ("1.5h", Period::minutes(90)),
            ("1h30m", Period::minutes(90)),
            ("1H 30M", Period::minutes(90)),
            ("5 min", Period::minutes(5)),
            ("2 days", Period::days(2)),
            ("1 week", Period::days(7)),
            ("0", Period::ZERO),
        ] {
            assert_eq!(text.parse(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn nonsense_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", BadPeriod::Unreadable),
            ("soon", BadPeriod::Unreadable),
            ("nan", BadPeriod::Unreadable),
            ("1 month", BadPeriod::Unreadable),
            ("-5", BadPeriod::Negative),
            ("5m ago", BadPeriod::Negative),
            ("inf", BadPeriod::TooLong),
            ("1e30", BadPeriod::TooLong),
        ] {
            assert_eq!(text.parse::<Period>(), Err(cause), "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        for text in ["0s", "250ms", "1m30s", "8h", "2d3h4m5s6ms"] {
            assert_eq!(text.parse::<Period>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn rough_figures_round_to_what_matters() {
        for (exact, rough) in [("7h59m58s", "8h"), ("61s400ms", "1m1s"), ("40ms", "40ms")] {
            assert_eq!(exact.parse::<Period>().unwrap().rough().to_string(), rough);
        }
    }
}
