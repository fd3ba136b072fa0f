//! Settings, read from the environment of whoever creates a watch. An invalid value is an error
//! that names its variable. `docs/reference.md` lists the variables for users.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::environment::Environment;
use super::id::SessionId;
use super::quote;
use super::time::Period;
use crate::{Code, Error, Result};

/// One caller's settings, with the defaults filled in.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The default of `--poll`. With `None`, each source chooses its own interval.
    pub poll: Option<Period>,
    /// The default of `--ttl`, which is how long a watch lasts. With `None`, each source chooses.
    pub ttl: Option<Period>,
    /// The default of `--attempt-timeout`.
    pub command_timeout: Period,
    max_watches: Option<usize>,
    /// How long an OpenCode run that is not working stays watched.
    pub run_ttl: Period,
    /// The interval at which an OpenCode run is polled, in case the event stream misses a change.
    pub backstop: Period,
    /// How many runs a session may have in flight.
    pub max_threads: usize,
    /// How many model tokens a session may spend in 24 hours, if that is limited.
    pub token_budget: Option<u64>,
    pub timing: Timing,
}

/// The timing of a session's pushed wake-ups.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// How long events gather before a push.
    pub debounce: Period,
    /// How long deliveries must have failed before a session can be taken for dead.
    #[serde(rename = "death")]
    pub dead_after: Period,
}

impl Default for Timing {
    fn default() -> Self {
        Self { debounce: Period::millis(400), dead_after: Period::minutes(120) }
    }
}

impl Settings {
    /// Reads every setting from `env`.
    pub fn read(env: &Environment) -> Result<Self> {
        let period = |name, unit| positive(env, name, |text| Period::parse(text, unit));
        let count = |name| positive(env, name, |text| text.parse().or(Err("not a whole number")));
        let (millis, seconds, minutes) = (Period::millis, Period::seconds, Period::minutes);
        let default = Timing::default();
        Ok(Self {
            poll: period("THATCH_WATCH_POLL_SECONDS", seconds(1))?,
            ttl: period("THATCH_WATCH_TTL_MINUTES", minutes(1))?,
            command_timeout: period("THATCH_WATCH_COMMAND_TIMEOUT_SECONDS", seconds(1))?
                .unwrap_or(seconds(30)),
            max_watches: count("THATCH_WATCH_MAX_PER_SESSION")?,
            run_ttl: period("OC_WATCH_TTL_S", seconds(1))?.unwrap_or(seconds(1800)),
            backstop: period("OC_BACKSTOP_MS", millis(1))?.unwrap_or(millis(5000)),
            max_threads: count("OC_MAX_THREADS")?.unwrap_or(32),
            token_budget: token_budget(env)?,
            timing: Timing {
                debounce: match env.text("OC_DEBOUNCE_MS").as_deref() {
                    Some("0") => Period::ZERO,
                    _ => period("OC_DEBOUNCE_MS", millis(1))?.unwrap_or(default.debounce),
                },
                dead_after: period("THATCH_WATCH_DEATH_MINUTES", minutes(1))?
                    .unwrap_or(default.dead_after),
            },
        })
    }

    /// Returns how many live watches `session` may have. An agent's default is low, since one that
    /// needs more has usually lost track of what it is waiting for.
    pub(crate) fn max_watches(&self, session: &SessionId) -> usize {
        self.max_watches.unwrap_or(if session.is_agent() { 25 } else { 1000 })
    }
}

/// Reads the token budget, which zero turns off. It accepts `2,000,000` and `2M`, as large numbers
/// are often typed.
fn token_budget(env: &Environment) -> Result<Option<u64>> {
    const NAME: &str = "OC_BUDGET_TOKENS";
    let parse = |text: &str| {
        let text = text.to_lowercase().replace([',', '_'], "");
        let scaled =
            |(suffix, zeros)| text.strip_suffix(suffix).map(|digits| format!("{digits}{zeros}"));
        let digits = [('k', "000"), ('m', "000000")].into_iter().find_map(scaled);
        digits.as_ref().unwrap_or(&text).parse().or(Err("not a whole number"))
    };
    if env.text(NAME).is_some_and(|text| text == "0") {
        Ok(None)
    } else {
        positive(env, NAME, parse)
    }
}

/// Parses the variable `name` if it is set, and refuses a value of zero.
fn positive<T: Default + PartialEq, Cause: Display>(
    env: &Environment,
    name: &str,
    parse: impl Fn(&str) -> Result<T, Cause>,
) -> Result<Option<T>> {
    let Some(text) = env.text(name) else { return Ok(None) };
    let cause = match parse(&text) {
        Ok(value) if value != T::default() => return Ok(Some(value)),
        Ok(_) => "it must be more than zero".to_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::new(Code::Usage, format!("{name} is {}: {cause}", quote::name(&text)))
        .hint(format!("correct {name}, or unset it for the default")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, value: &str) -> Result<Settings> {
        Settings::read(&[(name, value)].into_iter().collect())
    }

    #[test]
    fn a_bare_number_is_in_the_unit_of_the_name() {
        for value in ["1.5", " 1.5\r", "90s"] {
            assert_eq!(
                read("THATCH_WATCH_TTL_MINUTES", value).unwrap().ttl,
                Some(Period::seconds(90))
            );
        }
        assert_eq!(read("OC_BACKSTOP_MS", "250").unwrap().backstop, Period::millis(250));
    }

    #[test]
    fn an_empty_variable_is_unset() {
        assert_eq!(read("OC_MAX_THREADS", "").unwrap().max_threads, 32);
    }

    #[test]
    fn junk_and_zero_name_the_variable() {
        for name in ["THATCH_WATCH_POLL_SECONDS", "THATCH_WATCH_MAX_PER_SESSION"] {
            for value in ["lots", "0", "-1"] {
                let error = read(name, value).unwrap_err();
                assert_eq!(error.code, Code::Usage);
                assert!(error.message.starts_with(&format!("{name} is \"{value}\": ")), "{error}");
            }
        }
    }
}
