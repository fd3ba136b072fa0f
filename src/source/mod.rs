//! The things that a watch can be on: commands, files, pull requests and the rest.
//!
//! Each source has a `Spec`, which a client sends, and a snapshot of what was seen last, which only
//! the broker and its journal hold. The broker fetches a [`Reading`], and the source compares that
//! with its snapshot to make [`Finding`]s.

pub mod all;
mod behaviour;
pub mod branch;
pub mod ci;
pub mod command;
pub mod event_type;
pub mod fan;
pub mod file;
mod finding;
pub mod github;
pub mod group;
pub mod http;
pub mod job;
pub mod judge;
pub mod lines;
pub mod namespace;
pub mod needs;
pub mod pid;
pub mod port;
pub mod pr;
pub mod run;
pub mod run_report;
pub mod target;
pub mod time;
pub mod work;

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

pub use self::behaviour::{Behaviour, Budget, PresentState};
pub use self::finding::{CommitDetail, Detail, Finding};
use self::github::OnGitHub;
use self::group::Group;
use self::work::{Delegated, Work};
use crate::base::time::{Period, Time};
use crate::{Code, Error, Result};

/// The longest pause between two fetches, even of a source that announces its changes.
const MAX_POLL_INTERVAL: Period = Period::seconds(60);

/// Declares the enums that have a variant for each source, and passes calls on to [`Behaviour`].
macro_rules! sources {
    (
        created_from_spec: [$($module:ident::$Name:ident),* $(,)?],
        started_by_oc: [$($oc_module:ident::$OcName:ident),* $(,)?],
    ) => {
        sources!(@any $($module::$Name,)* $($oc_module::$OcName,)*);

        /// What a client asks to have watched.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum Spec {
            $($Name(Box<$module::Spec>),)*
        }

        $(impl From<$module::Spec> for Spec {
            fn from(spec: $module::Spec) -> Self {
                Self::$Name(spec.into())
            }
        })*

        impl From<Spec> for Source {
            fn from(spec: Spec) -> Self {
                match spec {
                    $(Spec::$Name(spec) => {
                        $module::$Name { spec: *spec, snapshot: Default::default() }.into()
                    })*
                }
            }
        }

        impl Source {
            /// Returns the source without its snapshot, unless it is one that no client can send.
            pub fn spec(&self) -> Option<Spec> {
                match self {
                    $(Self::$Name(source) => Some(source.spec.clone().into()),)*
                    $(Self::$OcName(_) => None,)*
                }
            }
        }
    };

    (@any $($module:ident::$Name:ident,)*) => {
        /// What a watch is on, with the snapshot of what was seen last. The journal saves it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum Source {
            $($Name(Box<$module::$Name>),)*
        }

        /// What one fetch saw.
        #[derive(Debug)]
        pub enum Reading {
            $($Name(<$module::$Name as Behaviour>::Reading),)*
        }

        $(impl From<$module::$Name> for Source {
            fn from(source: $module::$Name) -> Self {
                Self::$Name(source.into())
            }
        })*

        impl Source {
            /// Returns the name that users know it by, such as `file`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$Name(_) => stringify!($module),)*
                }
            }

            /// Calls [`Behaviour::check_baseline`].
            pub(crate) fn check_baseline(&self, reading: &Reading, is_awaited: bool) -> Result<()> {
                match self {
                    $(Self::$Name(source) => {
                        let Reading::$Name(reading) = reading else { return Err(wrong_reading()) };
                        source.check_baseline(reading, is_awaited)
                    })*
                }
            }

            /// Calls [`Behaviour::diff`].
            pub(crate) fn diff(&mut self, reading: Reading, now: Time) -> Result<Vec<Finding>> {
                match self {
                    $(Self::$Name(source) => {
                        let Reading::$Name(reading) = reading else { return Err(wrong_reading()) };
                        Ok(source.diff(reading, now))
                    })*
                }
            }
        }

        impl Deref for Source {
            type Target = dyn Behaviour;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$Name(source) => source.as_ref(),)*
                }
            }
        }

        impl DerefMut for Source {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$Name(source) => source.as_mut(),)*
                }
            }
        }
    };
}

sources! {
    created_from_spec: [
        command::Command,
        job::Job,
        pid::Pid,
        file::File,
        port::Port,
        http::Http,
        pr::Pr,
        branch::Branch,
        ci::Ci,
        all::All,
        time::Time,
    ],
    started_by_oc: [run::Run, fan::Fan],
}

/// What a source has besides its [`Behaviour`].
enum Family<'a> {
    Plain,
    Work(&'a dyn Work),
    Delegated(&'a dyn Delegated),
    GitHub(&'a dyn OnGitHub),
    Group(&'a dyn Group),
}

impl Source {
    fn family(&self) -> Family<'_> {
        match self {
            Self::Command(_) | Self::Pid(_) | Self::File(_) | Self::Port(_) | Self::Http(_) => {
                Family::Plain
            }
            Self::Time(_) => Family::Plain,
            Self::All(all) => Family::Group(all.as_ref()),
            Self::Job(job) => Family::Work(job.as_ref()),
            Self::Run(run) => Family::Delegated(run.as_ref()),
            Self::Fan(fan) => Family::Delegated(fan.as_ref()),
            Self::Pr(pr) => Family::GitHub(pr.as_ref()),
            Self::Branch(branch) => Family::GitHub(branch.as_ref()),
            Self::Ci(ci) => Family::GitHub(ci.as_ref()),
        }
    }

    /// Returns it as work that thatch started, if it is that.
    pub fn as_work(&self) -> Option<&dyn Work> {
        match self.family() {
            Family::Work(work) => Some(work),
            Family::Delegated(work) => Some(work),
            Family::Plain | Family::GitHub(_) | Family::Group(_) => None,
        }
    }

    /// Returns it as work that was given to OpenCode, if it is that.
    pub fn as_delegated(&self) -> Option<&dyn Delegated> {
        if let Family::Delegated(work) = self.family() { Some(work) } else { None }
    }

    pub(crate) fn as_delegated_mut(&mut self) -> Option<&mut dyn Delegated> {
        match self {
            Self::Run(run) => Some(run.as_mut()),
            Self::Fan(fan) => Some(fan.as_mut()),
            Self::Command(_) | Self::Job(_) | Self::Pid(_) | Self::File(_) => None,
            Self::Port(_) | Self::Http(_) | Self::Pr(_) | Self::Branch(_) | Self::Ci(_) => None,
            Self::All(_) | Self::Time(_) => None,
        }
    }

    /// Returns it as a group of other watches, if it is that.
    pub fn as_group(&self) -> Option<&dyn Group> {
        if let Family::Group(group) = self.family() { Some(group) } else { None }
    }

    pub(crate) fn as_group_mut(&mut self) -> Option<&mut dyn Group> {
        if let Self::All(all) = self { Some(all.as_mut()) } else { None }
    }

    /// Whether a `new` source is this one in other words, as its `baseline` shows.
    pub(crate) fn is_repeated_by(&self, new: &Self, baseline: &Reading) -> bool {
        matches!((self, new, baseline), (Self::Pr(old), Self::Pr(new), Reading::Pr(baseline))
            if old.is_repeated_by(new, baseline))
    }

    /// Whether it differs from `earlier` only in what a fetch would find out again, so that a crash
    /// may take the difference back.
    pub(crate) fn has_only_moved(&self, earlier: &Self) -> bool {
        matches!((self, earlier), (Self::File(now), Self::File(then)) if now.has_only_moved(then))
    }

    /// Returns it as something on GitHub, if it is that.
    pub fn on_github(&self) -> Option<&dyn OnGitHub> {
        if let Family::GitHub(source) = self.family() { Some(source) } else { None }
    }
}

impl Reading {
    /// Returns how long its program ran, without the time that it waited for its turn. It is zero
    /// for a source that runs none.
    pub(crate) fn took(&self) -> Period {
        if let Self::Command(attempt) = self { attempt.took } else { Period::ZERO }
    }
}

impl Spec {
    /// Names what is to be watched, as [`Behaviour::target`] does.
    pub fn target(&self) -> String {
        Source::from(self.clone()).target()
    }

    /// Whether it gives a verdict on whichever commit GitHub shows as a pull request's head.
    pub fn judges_shown_head(&self) -> bool {
        match self {
            Self::Ci(ci) => ci.target.pr.is_some() && ci.target.commit.is_none(),
            Self::Pr(pr) => pr.state.is_some_and(|goal| goal != pr::Goal::Merged),
            _ => false,
        }
    }

    /// Returns the job, if that is what it asks for.
    pub fn as_job(&self) -> Option<&job::Spec> {
        if let Self::Job(job) = self { Some(job) } else { None }
    }
}

fn wrong_reading() -> Error {
    Error::new(Code::Other, "the fetch returned a reading of another source")
}
