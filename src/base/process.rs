//! A process that thatch did not start, and so must tell from a later one with the same id.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::quote;
use crate::{Code, Error, Result};

/// Never zero or negative, which would mean a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i32")]
pub struct ProcessId(i32);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub id: ProcessId,
    /// None means whichever process has the id.
    pub birth: Option<Birth>,
    pub name: Option<String>,
}

/// With its id, this fits one process ever.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Birth {
    /// Which start of which machine.
    pub boot: String,
    /// Where the id has its meaning. A container has its own.
    pub namespace: String,
    /// In the system's own unit, which a change of the clock does not move.
    pub moment: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Running,
    Ended,
    /// It is in another namespace, of which nothing can be said.
    OutOfSight,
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
        text.trim().parse().ok().filter(|&number| number > 0).map(Self).ok_or_else(|| {
            Error::new(Code::Usage, format!("{} is not one process id", quote::name(text)))
        })
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Process {
    /// Given the process that has its id now, if any, and that of whoever is looking.
    pub fn presence(&self, holder: Option<&Process>, observer: &Birth) -> Presence {
        let is_foreign =
            |birth: &Birth| birth.boot == observer.boot && birth.namespace != observer.namespace;
        match (&self.birth, holder.map(|holder| &holder.birth)) {
            (Some(birth), _) if is_foreign(birth) => Presence::OutOfSight,
            (Some(birth), _) if birth.boot != observer.boot => Presence::Ended,
            (Some(birth), Some(Some(other))) if birth != other => Presence::Ended,
            (_, Some(_)) => Presence::Running,
            (_, None) => Presence::Ended,
        }
    }

    pub fn out_of_sight(&self) -> Error {
        Error::new(Code::CannotRun, format!("the broker cannot see {self}: it is in a container"))
            .hint("give that container a THATCH_HOME, and so a broker, of its own")
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {}", self.id)?;
        self.name.iter().try_for_each(|name| write!(f, " ({})", quote::word(name)))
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
        assert_eq!(presence(born("today", "container", 100)), Presence::OutOfSight);
    }

    #[test]
    fn an_id_names_one_process() {
        assert_eq!(" 42\r\n".parse(), Ok(ProcessId(42)));
        for text in ["", "0", "-1", "12\n34", "99999999999"] {
            assert_eq!(text.parse::<ProcessId>().unwrap_err().code, Code::Usage, "{text}");
        }
    }
}
