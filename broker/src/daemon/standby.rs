//! The standby: the parent of a broker that no service manager runs. It holds no state, and only
//! waits to start another broker if that one dies. It keeps the broker's lock meanwhile, so that no
//! command starts one of its own.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use thatch_core::Result;

use super::serve::cannot_start;
use crate::system::detach::{Startup, detach, heed_children, own_program};
use crate::system::file_identity::FileIdentity;
use crate::system::home::{Home, append_privately, is_locked};
use crate::system::lock::Lock;

/// After a broker that died as it started. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A broker that a bug of its own ends this soon has not really started.
const SHORT_LIFE: Duration = Duration::from_secs(1);
/// How often a standby that pauses looks whether it has been dismissed.
const POLL: Duration = Duration::from_millis(25);

/// A standby, as others see it: by its lock. Deleting that file dismisses it, which works also
/// during a pause, and from another pid namespace.
pub struct Standby {
    lock: File,
}

impl Standby {
    pub fn is_present(home: &Home) -> bool {
        is_locked(&home.standby_lock())
    }

    /// From now on it starts no broker. None if there is no standby.
    pub fn dismiss(home: &Home) -> Option<Self> {
        let lock = File::open(home.standby_lock()).ok()?;
        fs::remove_file(home.standby_lock()).ok().map(|()| Self { lock })
    }

    pub fn has_left(&self) -> bool {
        self.lock.try_lock_shared().is_ok()
    }
}

/// This standby's own lock.
struct Appointment {
    _held: File,
    file: FileIdentity,
}

impl Appointment {
    /// The standby before this one may not have quite gone, and still hold its file.
    fn take(home: &Home) -> io::Result<Self> {
        Standby::dismiss(home);
        let held = append_privately(&home.standby_lock())?;
        held.lock()?;
        Ok(Self { _held: held, file: FileIdentity::at(home.standby_lock()) })
    }
}

/// Runs `thatch ARGUMENTS` as the broker until one refuses to start, leaves or is stopped. The first
/// one's [`Startup`] is passed on to stdout.
pub fn stand_by(home: &Home, arguments: &[String]) -> Result<()> {
    let detached = detach().and_then(|_| heed_children()).and(std::env::set_current_dir("/"));
    let lock = detached.map_err(cannot_start).and_then(|()| Lock::acquire(home));
    let lock = lock.inspect_err(|error| Startup::Failed(error.clone()).report())?;
    // On a full disk there may be none, and a broker is still worth restarting.
    let appointment = Appointment::take(home).ok();
    let is_wanted =
        || lock.file.is_in_place() && appointment.as_ref().is_none_or(|it| it.file.is_in_place());

    let (mut is_first, mut pause) = (true, Duration::ZERO);
    while stays_true(is_wanted, pause) {
        let life = match lock.pass_on().transpose() {
            Some(lock) => lock.and_then(|lock| Life::begin(home, arguments, lock)),
            None => break,
        };
        if std::mem::take(&mut is_first) {
            report_first(&life);
        }
        // A spawn fails for as long as the system is out of memory or processes.
        pause = match life.map_or(Ending::DiedStarting, Life::await_end) {
            Ending::Left => break,
            Ending::Crashed => Duration::ZERO,
            Ending::DiedStarting => (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE),
        };
    }
    Ok(())
}

/// Tells the command that started the standby how the first broker's start went.
fn report_first(life: &io::Result<Life>) {
    match life {
        Ok(Life { startup: Some(startup), .. }) => startup.report(),
        Ok(_) => Startup::Failed(cannot_start("it died at once")).report(),
        Err(cause) => Startup::Failed(cannot_start(cause)).report(),
    }
}

/// Waits out `pause`, unless `holds` turns false first.
fn stays_true(holds: impl Fn() -> bool, pause: Duration) -> bool {
    let began = Instant::now();
    while holds() {
        if began.elapsed() >= pause {
            return true;
        }
        sleep(POLL);
    }
    false
}

/// One broker, from the standby's side.
struct Life {
    broker: Child,
    /// None if it died before it said how its start went.
    startup: Option<Startup>,
    began: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    /// It refused to start, left by itself, or was stopped.
    Left,
    Crashed,
    DiedStarting,
}

impl Life {
    fn begin(home: &Home, arguments: &[String], lock: File) -> io::Result<Self> {
        let mut command = own_program()?;
        command.args(arguments).env(Home::VARIABLE, home.dir()).stdin(lock).stdout(Stdio::piped());
        let (began, mut broker) = (Instant::now(), command.spawn()?);
        let startup = broker.stdout.take().and_then(Startup::read);
        Ok(Self { broker, startup, began })
    }

    fn await_end(mut self) -> Ending {
        let ending = |status| Ending::of(self.startup.as_ref(), status, self.began.elapsed());
        self.broker.wait().map_or(Ending::Left, ending)
    }
}

impl Ending {
    fn of(startup: Option<&Startup>, status: ExitStatus, lifetime: Duration) -> Self {
        let was = |signal: Signal| status.signal() == Some(signal.as_raw());
        match startup {
            _ if status.success() || was(Signal::TERM) || was(Signal::INT) => Self::Left,
            Some(Startup::Failed(_)) => Self::Left,
            Some(Startup::Ready { .. }) if was(Signal::KILL) || lifetime > SHORT_LIFE => {
                Self::Crashed
            }
            Some(Startup::Ready { .. }) | None => Self::DiedStarting,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_broker_that_did_not_get_going_is_followed_by_a_pause() {
        let ready = Some(&Startup::Ready { warning: None });
        let refused = Startup::Failed(cannot_start("no"));
        let by = |signal: Signal| ExitStatus::from_raw(signal.as_raw());
        let (brief, long) = (Duration::ZERO, SHORT_LIFE * 2);
        for (startup, status, lifetime, ending) in [
            (ready, by(Signal::KILL), brief, Ending::Crashed),
            (ready, by(Signal::ABORT), long, Ending::Crashed),
            (ready, by(Signal::ABORT), brief, Ending::DiedStarting),
            (None, by(Signal::KILL), long, Ending::DiedStarting),
            (None, by(Signal::TERM), brief, Ending::Left),
            (ready, ExitStatus::default(), brief, Ending::Left),
            (Some(&refused), ExitStatus::from_raw(3 << 8), brief, Ending::Left),
        ] {
            assert_eq!(Ending::of(startup, status, lifetime), ending, "{startup:?}, {status}");
        }
    }
}
