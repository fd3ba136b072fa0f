//! The standby: the parent of a broker that no service manager runs. It holds no state, and only
//! waits to start another broker if that one dies.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use thatch_core::Result;

use crate::detach::{Startup, detach, heed_children, own_program};
use crate::home::{Home, append_privately, is_locked};
use crate::landmark::Landmark;
use crate::serve::cannot_start;

/// After a broker that died as it started. It doubles each time.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A broker that a bug of its own ends this soon has not really started.
const SHORT_LIFE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);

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
    file: Landmark,
}

impl Appointment {
    /// Dismisses any standby before this one.
    fn take(home: &Home) -> io::Result<Self> {
        Standby::dismiss(home);
        let held = append_privately(&home.standby_lock())?;
        held.lock()?;
        Ok(Self { _held: held, file: Landmark::at(home.standby_lock()) })
    }
}

/// Runs `thatch ARGUMENTS` as the broker until one refuses to start, leaves or is stopped. The first
/// one's [`Startup`] is passed on to stdout.
pub fn stand_by(home: &Home, arguments: &[String]) -> Result<()> {
    let first =
        detach().and_then(|_| heed_children()).and_then(|()| std::env::set_current_dir("/"));
    let first = first.and_then(|()| Life::begin(home, arguments)).map_err(cannot_start);
    let mut life = first.inspect_err(|error| Startup::Failed(error.clone()).report())?;

    // One whose broker lost a race must not dismiss the winner's.
    let is_refused = matches!(life.startup, Some(Startup::Failed(_)));
    let appointment = if is_refused { None } else { Appointment::take(home).ok() };
    let died = || Startup::Failed(cannot_start(io::Error::other("it died at once")));
    life.startup.as_ref().unwrap_or(&died()).report();

    let is_dismissed = || appointment.as_ref().is_some_and(|it| !it.file.is_in_place());
    let mut pause = Duration::ZERO;
    loop {
        let mut ending = life.await_end();
        life = loop {
            pause = match ending {
                Ending::Left => return Ok(()),
                Ending::Crashed => Duration::ZERO,
                Ending::DiedStarting => (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE),
            };
            let Some(_startup) = await_turn(home, pause, is_dismissed) else { return Ok(()) };
            match Life::begin(home, arguments) {
                Ok(life) => break life,
                // The system may be out of memory or processes for a while.
                Err(_) => ending = Ending::DiedStarting,
            }
        };
    }
}

/// Returns the start-up lock once `pause` is over. None if the standby is dismissed meanwhile.
fn await_turn(home: &Home, pause: Duration, is_dismissed: impl Fn() -> bool) -> Option<File> {
    let began = Instant::now();
    while !is_dismissed() {
        if began.elapsed() >= pause
            && let Ok(Some(lock)) = home.try_startup_lock()
        {
            return (!is_dismissed()).then_some(lock);
        }
        sleep((began.elapsed() / 10).clamp(POLL, FIRST_PAUSE * 4));
    }
    None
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
    fn begin(home: &Home, arguments: &[String]) -> io::Result<Self> {
        let mut command = own_program()?;
        command.args(arguments).env(Home::VARIABLE, home.dir()).stdout(Stdio::piped());
        let (began, mut broker) = (Instant::now(), command.spawn()?);
        let startup = broker.stdout.take().and_then(Startup::read);
        Ok(Self { broker, startup, began })
    }

    fn await_end(&mut self) -> Ending {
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
        let refused = Startup::Failed(cannot_start(io::Error::other("no")));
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
