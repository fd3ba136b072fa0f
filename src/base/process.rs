//! Identifies a process that thatch did not start, so that a later process with the same id is not
//! mistaken for it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::quote;
use crate::{Code, Error, Result};

/// The id of one process. It is never zero or negative, which would mean a process group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i32")]
pub struct ProcessId(i32);

/// A process id, with what is known of the process that had it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub id: ProcessId,
    /// When and where the process started. `None` means whichever process has the id.
    pub birth: Option<Birth>,
    pub name: Option<String>,
}

/// When and where a process started. Together with the id, this identifies one process for ever.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Birth {
    /// The id of the boot, which differs for each start of each machine.
    pub boot: String,
    /// The PID namespace in which the process has its id. A container has its own.
    pub namespace: String,
    /// The start time in the system's own unit, which a change of the clock does not affect.
    pub moment: u64,
}

/// Whether a process still exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Running,
    Ended,
    /// The process is in another PID namespace, so its state cannot be known.
    Unreachable,
}

impl ProcessId {
    pub fn get(self) -> i32 {
        self.0
    }
}

impl TryFrom<i32> for ProcessId {
    type Error = Error;

    fn try_from(number: i32) -> Result<Self> {
        number.to_string().parse()
    }
}

impl FromStr for ProcessId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(number) if number > 0 => Ok(Self(number)),
            _ => {
                Err(Error::new(Code::Usage, format!("{} is not one process id", quote::name(text))))
            }
        }
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Process {
    /// Works out whether this process is still running. `holder` is the process that has its id
    /// now, if any, and `observer` describes the process that asks.
    pub fn presence(&self, holder: Option<&Process>, observer: &Birth) -> Presence {
        let is_foreign =
            |birth: &Birth| birth.boot == observer.boot && birth.namespace != observer.namespace;
        match (&self.birth, holder.map(|holder| &holder.birth)) {
            (Some(birth), _) if is_foreign(birth) => Presence::Unreachable,
            (Some(birth), _) if birth.boot != observer.boot => Presence::Ended,
            (Some(birth), Some(Some(other))) if birth != other => Presence::Ended,
            (_, Some(_)) => Presence::Running,
            (_, None) => Presence::Ended,
        }
    }

    /// Whether it is known to have been started before `other`.
    pub(crate) fn is_older_than(&self, other: &Self) -> bool {
        self.birth
            .as_ref()
            .zip(other.birth.as_ref())
            .is_some_and(|(own, other)| own.moment < other.moment)
    }

    /// Returns the error for a process that is in another PID namespace than the broker.
    pub fn unreachable_error(&self) -> Error {
        Error::new(Code::CannotRun, format!("the broker cannot see {self}: it is in a container"))
            .hint("give that container a THATCH_HOME, and so a broker, of its own")
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {}", self.id)?;
        if let Some(name) = &self.name {
            write!(f, " ({})", quote::word(name))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn born(boot: &str, namespace: &str, moment: u64) -> Process {
        let birth = Birth { boot: boot.into(), namespace: namespace.into(), moment };
        Process { id: ProcessId(7), birth: Some(birth), name: None }
    }

    #[test]
    fn only_the_very_same_process_counts_as_running() {
        let holder = born("today", "host", 100);
        let presence = |it: Process| it.presence(Some(&holder), holder.birth.as_ref().unwrap());
        assert_eq!(presence(born("today", "host", 100)), Presence::Running);
        assert_eq!(presence(born("today", "host", 99)), Presence::Ended);
        assert_eq!(presence(born("yesterday", "container", 100)), Presence::Ended);
        assert_eq!(presence(born("today", "container", 100)), Presence::Unreachable);
    }

    #[test]
    fn an_id_names_one_process() {
        assert_eq!(" 42\r\n".parse(), Ok(ProcessId(42)));
        for text in ["", "0", "-1", "12\n34", "99999999999"] {
            assert_eq!(text.parse::<ProcessId>().unwrap_err().code, Code::Usage, "{text}");
        }
    }
}
