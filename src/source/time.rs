//! A moment that comes. It is a time of day, so neither a restart nor a sleep of the machine moves
//! it.

use jiff::Timestamp;
use jiff::civil;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::event_type::EventType;
use super::needs::Needs;
use super::{Behaviour, Finding};
use crate::base::outcome::Outcome;
use crate::base::quote;
use crate::base::text::relative;
use crate::base::time::{BadPeriod, Period, Time as Moment};
use crate::{Code, Error, Result};

/// The broker's timers stand still while the machine sleeps, so the clock is read this often.
const CLOCK_CHECK: Period = Period::seconds(5);
/// A timer that fires this long after its time says that it is late.
const LATE: Period = Period::minutes(1);

/// The moment to wait for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub at: Moment,
    /// It fires at once if `at` has passed, as a short duration may have on its way to the broker.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ok_if_past: bool,
    /// The time is shown as in a zone that is this many seconds ahead of UTC.
    #[serde(default)]
    pub utc_offset: i32,
}

/// The `time` source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Time {
    #[serde(flatten)]
    pub spec: Spec,
    #[serde(flatten)]
    pub snapshot: Snapshot,
}

/// What the timer has seen of the clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// It was accepted once, so a later broker must not refuse it as past.
    is_set: bool,
}

impl Spec {
    /// Reads a duration, a time of day or an RFC 3339 time. Only a time of day needs the `zone`, and
    /// fails for the lack of it.
    pub fn parse(text: &str, now: Moment, zone: Result<TimeZone>) -> Result<Self> {
        let text = text.trim();
        let refuse =
            |cause: &str| Error::new(Code::Usage, format!("{} {cause}", quote::name(text)));
        let mut formats = ["%H:%M", "%H:%M:%S"].into_iter();
        let time_of_day = formats.find_map(|format| civil::Time::strptime(format, text).ok());
        let (at, ok_if_past) = if let Some(time) = time_of_day {
            let next = next_time_of_day(time, timestamp(now), &zone.clone()?);
            (next.map(moment).ok_or_else(|| refuse("does not come in your time zone"))?, true)
        } else if let Ok(at) = text.parse::<Timestamp>() {
            if at < Timestamp::UNIX_EPOCH {
                return Err(refuse("is in the past"));
            }
            (moment(at), false)
        } else if text.parse::<civil::DateTime>().is_ok() && text.contains('-') {
            return Err(refuse("needs a time and its offset, as in 2027-01-02T15:04:05+01:00"));
        } else if text.contains(':') {
            // `25:00:00` would pass for a duration.
            return Err(refuse("is not a time such as 09:00 or 2027-01-02T15:04:05Z"));
        } else {
            match text.parse::<Period>() {
                Ok(period) => (now + period, true),
                Err(BadPeriod::Unreadable) => {
                    return Err(refuse(
                        "is not a duration such as 20m, or a time such as 09:00 or \
                         2027-01-02T15:04:05Z",
                    ));
                }
                Err(cause) => return Err(refuse(&format!("cannot be waited for: {cause}"))),
            }
        };
        let utc_offset = zone.map_or(0, |zone| zone.to_offset(timestamp(at)).seconds());
        Ok(Self { at, ok_if_past, utc_offset })
    }

    /// Formats the time to the second, with its offset.
    fn shown(&self) -> String {
        match Offset::from_seconds(self.utc_offset) {
            Ok(offset) if !offset.is_zero() => {
                format!("{:.0}", timestamp(self.at).display_with_offset(offset))
            }
            _ => format!("{:.0}", timestamp(self.at)),
        }
    }
}

impl Behaviour for Time {
    /// The time of the fetch.
    type Reading = Moment;

    fn target(&self) -> String {
        format!("time: {}", self.spec.shown())
    }

    fn status(&self) -> String {
        "not yet".to_owned()
    }

    fn expires_by_default(&self) -> bool {
        false
    }

    fn needs(&self) -> Needs<'_> {
        Needs::default()
    }

    fn check_baseline(&self, &now: &Moment, _: bool) -> Result<()> {
        let Spec { at, ok_if_past, .. } = self.spec;
        let cause = if at < now && !ok_if_past && !self.snapshot.is_set {
            format!("is in the past ({})", relative(at, now))
        } else if at > now + Period::MAX {
            "is over ten years away".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::new(Code::Usage, format!("{} {cause}", self.spec.shown())))
    }

    fn diff(&mut self, _: Moment, now: Moment) -> Vec<Finding> {
        self.snapshot.is_set = true;
        if now < self.spec.at {
            return Vec::new();
        }
        let mut summary = format!("the time {} has come", self.spec.shown());
        if now.since(self.spec.at) >= LATE {
            summary += &format!(", and was noticed {} late", now.since(self.spec.at).rough());
        }
        vec![Finding::end(EventType::TimeReached, summary, Outcome::Succeeded)]
    }

    fn poll_interval(&self, _: Period, _: Period) -> Period {
        CLOCK_CHECK
    }

    fn due(&self) -> Option<Moment> {
        Some(self.spec.at)
    }

    fn announces_changes(&self) -> bool {
        true
    }
}

/// Finds the first moment after `now` at which the clocks show `time`. A time that the clocks skip
/// counts as if they had not been put forward yet.
fn next_time_of_day(time: civil::Time, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let moments = |date: civil::Date| {
        let local = zone.to_ambiguous_timestamp(date.to_datetime(time));
        let is_repeated = matches!(local.offset(), AmbiguousOffset::Fold { .. });
        [local.compatible().ok(), local.later().ok().filter(|_| is_repeated)]
    };
    let today = zone.to_datetime(now).date();
    let days = [today, today.tomorrow().ok()?];
    days.into_iter().flat_map(moments).flatten().find(|&at| at > now)
}

fn timestamp(moment: Moment) -> Timestamp {
    let millis = i64::try_from(moment.unix_millis()).unwrap_or(i64::MAX);
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
}

fn moment(timestamp: Timestamp) -> Moment {
    Moment::from_unix_millis(timestamp.as_millisecond().try_into().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_berlin(text: &str, now: &str) -> Result<String> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        Spec::parse(text, now.parse().unwrap(), Ok(zone)).map(|spec| spec.shown())
    }

    #[test]
    fn a_time_of_day_is_the_next_one_also_when_the_clocks_change() {
        for (text, now, expected) in [
            ("09:00", "2027-01-05T08:59:59+01:00", "2027-01-05T09:00:00+01:00"),
            ("9:00", "2027-01-05T09:00:00+01:00", "2027-01-06T09:00:00+01:00"),
            ("00:10:30", "2027-01-05T00:30:00+01:00", "2027-01-06T00:10:30+01:00"),
            ("09:00", "2027-03-27T10:00:00+01:00", "2027-03-28T09:00:00+02:00"),
            ("02:30", "2027-03-28T01:45:00+01:00", "2027-03-28T03:30:00+02:00"),
            ("02:30", "2027-10-31T01:00:00+02:00", "2027-10-31T02:30:00+02:00"),
            ("02:30", "2027-10-31T02:45:00+02:00", "2027-10-31T02:30:00+01:00"),
            ("2h", "2027-03-28T01:00:00+01:00", "2027-03-28T04:00:00+02:00"),
            ("2027-07-01T12:00:00Z", "2027-01-05T00:00:00Z", "2027-07-01T14:00:00+02:00"),
        ] {
            assert_eq!(in_berlin(text, now).unwrap(), expected, "{text} at {now}");
        }
    }

    #[test]
    fn what_is_no_time_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "is not a duration"),
            ("9am", "is not a duration"),
            ("25:00:00", "is not a time"),
            ("2027-01-06", "its offset"),
            ("2027-01-06T09:00", "its offset"),
            ("1960-01-01T00:00:00Z", "in the past"),
            ("5m ago", "negative"),
            ("1800000000", "ten years"),
        ] {
            let message = in_berlin(text, "2027-01-05T00:00:00Z").unwrap_err().message;
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn only_a_time_of_day_needs_a_zone() {
        let parse = |text| Spec::parse(text, Moment::default(), Err(Error::new(Code::Usage, "TZ")));
        assert!(parse("20m").is_ok());
        assert_eq!(parse("09:00").unwrap_err().message, "TZ");
    }
}
