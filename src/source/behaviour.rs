//! What every source does. Every text that a source returns is safe to show.

use serde::{Deserialize, Serialize};

use super::needs::Needs;
use super::{Detail, Finding};
use crate::Result;
use crate::agent::caller::Caller;
use crate::base::environment::Login;
use crate::base::settings::Settings;
use crate::base::time::{Period, Time};

/// How long most watches last.
pub(super) const DEFAULT_TTL: Period = Period::hours(8);

/// The part of a source that all sources share. [`super::work`] and [`super::github`] have what only
/// one family needs.
pub trait Behaviour {
    /// What one fetch returns.
    type Reading
    where
        Self: Sized;

    /// Names what is watched, in one line.
    fn target(&self) -> String;

    /// Names it in as few words as a status line has room for.
    fn label(&self) -> String {
        self.target()
    }

    /// Says what the last fetch saw, in a few words.
    fn status(&self) -> String;

    /// Lists the labelled facts that `watch show` prints.
    fn details(&self) -> Vec<(&'static str, String)> {
        vec![("target", self.target())]
    }

    /// Lists the sentences that the receipt for a new watch adds.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Says how things stand now, for a source whose events do not tell all that by themselves.
    fn present_state(&self) -> Option<PresentState> {
        None
    }

    /// Returns how long its watch lasts if the creator does not say.
    fn default_ttl(&self) -> Period {
        DEFAULT_TTL
    }

    /// Whether its watch expires if the creator gives no `ttl`. One that is sure to end does not.
    fn expires_by_default(&self) -> bool {
        true
    }

    /// Whether its watch can end in a success, and so can be a member of a group.
    fn can_succeed(&self) -> bool {
        true
    }

    /// Returns the news that it still runs, for when its `ttl` has passed. It does so only once.
    fn say_still_running(&mut self, _age: Period) -> Option<Finding> {
        None
    }

    /// Returns one finding that stands for an `earlier` one, which nobody has been given yet, and a
    /// `later` one, if it can.
    fn merge(&self, _earlier: &Detail, _later: &Detail) -> Option<Finding> {
        None
    }

    /// Says what a fetch depends on in the creator's world.
    fn needs(&self) -> Needs<'_>;

    /// Checks what a client sent, and fills in defaults from the caller's directory and settings.
    fn prepare(&mut self, _: &Caller, _: &Settings) -> Result<()> {
        Ok(())
    }

    /// Removes and returns any password in its spec, so that the rest can be saved in the clear.
    fn take_login(&mut self) -> Option<Login> {
        None
    }

    /// Refuses a watch whose first reading shows that it makes no sense. If the watch
    /// `is_awaited`, as by `until`, a condition that holds already is no reason to refuse it.
    fn check_baseline(&self, _: &Self::Reading, _is_awaited: bool) -> Result<()>
    where
        Self: Sized,
    {
        Ok(())
    }

    /// Updates the snapshot from a reading, and returns what has happened since the last one.
    fn diff(&mut self, reading: Self::Reading, now: Time) -> Vec<Finding>
    where
        Self: Sized;

    /// Returns the pause before the next fetch, given the watch's age and how long the last attempt
    /// ran, if it runs a program.
    fn poll_interval(&self, age: Period, took: Period) -> Period;

    /// Returns the budget that its polls share with those of other watches, if any.
    fn budget(&self) -> Option<Budget> {
        None
    }

    /// Returns when it will fire, if that is known. It is fetched then, whatever its interval.
    fn due(&self) -> Option<Time> {
        None
    }

    /// Whether the broker is told of its changes, so that polls are only a fallback.
    fn announces_changes(&self) -> bool {
        false
    }

    /// Whether the next fetch may bring a verdict though nothing more happens. The watch does not
    /// expire before that fetch.
    fn is_undecided(&self) -> bool {
        false
    }

    /// Returns when an undecided source will have its verdict, unless it changes before then.
    fn settles_at(&self) -> Option<Time> {
        None
    }
}

/// A number of polls a second that watches of one kind share, so that many cost little more than a
/// few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Budget {
    /// The probes of ports and URLs.
    Probes,
    /// The polls of files, which only back up the kernel.
    Files,
}

impl Budget {
    pub(crate) fn per_second(self) -> f64 {
        match self {
            Self::Probes => 250.0,
            Self::Files => 200.0,
        }
    }
}

/// How a source stands at the time of a wake-up or a receipt, which may be long after its events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PresentState {
    /// One line.
    pub summary: String,
    /// Somebody has to act before it can go on.
    pub needs_action: bool,
    /// The command that prints what there is to act on.
    pub read: Option<String>,
}
