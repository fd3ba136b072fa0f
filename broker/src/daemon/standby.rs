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
use crate::system::detach::{Startup, detach, own_program, reset_sigchld};
use crate::system::file_identity::FileIdentity;
use crate::system::home::{Home, append_privately, is_locked};
use crate::system::lock::Lock;

/// The pause after a broker that died as it started. It doubles each time that happens in a row.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A broker that crashes by itself sooner than this counts as having died while starting.
const MIN_LIFETIME: Duration = Duration::from_secs(1);
/// How often a standby checks, during a pause, whether it has been dismissed.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Another process's handle on a standby, which is the standby's lock file. Deleting that file
/// dismisses the standby, which works also during a pause, and from another pid namespace.
pub struct Standby {
    lock: File,
}

impl Standby {
    pub fn is_present(home: &Home) -> bool {
        is_locked(&home.standby_lock())
    }

    /// Tells the standby to start no more brokers. Returns `None` if there is no standby.
    pub fn dismiss(home: &Home) -> Option<Self> {
        let lock = File::open(home.standby_lock()).ok()?;
        fs::remove_file(home.standby_lock()).ok().map(|()| Self { lock })
    }

    /// Whether the dismissed standby has exited.
    pub fn has_exited(&self) -> bool {
        self.lock.try_lock_shared().is_ok()
    }
}

/// This standby's own lock.
struct StandbyLock {
    _held: File,
    file: FileIdentity,
}

impl StandbyLock {
    /// Locks a new file, since the standby before this one may not have exited yet, and still hold
    /// its own.
    fn take(home: &Home) -> io::Result<Self> {
        Standby::dismiss(home);
        let held = append_privately(&home.standby_lock())?;
        held.lock()?;
        Ok(Self { _held: held, file: FileIdentity::at(home.standby_lock()) })
    }
}

/// Runs `thatch ARGUMENTS` as the broker, and again after each crash, until one refuses to start,
/// exits by itself or is stopped. The first one's [`Startup`] is passed on to stdout.
pub fn stand_by(home: &Home, arguments: &[String]) -> Result<()> {
    let detached = detach().and_then(|_| reset_sigchld()).and(std::env::set_current_dir("/"));
    let lock = match detached.map_err(cannot_start).and_then(|()| Lock::acquire(home)) {
        Ok(lock) => lock,
        Err(error) => {
            Startup::Failed(error.clone()).report();
            return Err(error);
        }
    };
    // On a full disk this may fail, and a broker is still worth restarting.
    let own_lock = StandbyLock::take(home).ok();
    let is_wanted =
        || lock.file.is_in_place() && own_lock.as_ref().is_none_or(|own| own.file.is_in_place());

    let mut is_first = true;
    let mut pause = Duration::ZERO;
    while stays_true(is_wanted, pause) {
        let Some(copy) = lock.pass_on().transpose() else { break };
        let broker = copy.and_then(|copy| Broker::spawn(home, arguments, copy));
        if is_first {
            is_first = false;
            report_first(&broker);
        }
        // A spawn fails for as long as the system is out of memory or processes.
        pause = match broker.map_or(Exit::DiedStarting, Broker::wait) {
            Exit::Deliberate => break,
            Exit::Crashed => Duration::ZERO,
            Exit::DiedStarting => (pause * 2).clamp(FIRST_PAUSE, MAX_PAUSE),
        };
    }
    Ok(())
}

/// Tells the command that started the standby how the first broker's start went.
fn report_first(broker: &io::Result<Broker>) {
    match broker {
        Ok(Broker { startup: Some(startup), .. }) => startup.report(),
        Ok(_) => Startup::Failed(cannot_start("it died at once")).report(),
        Err(cause) => Startup::Failed(cannot_start(cause)).report(),
    }
}

/// Sleeps for `pause` and returns true, or returns false as soon as `condition` does.
fn stays_true(condition: impl Fn() -> bool, pause: Duration) -> bool {
    let began = Instant::now();
    while condition() {
        if began.elapsed() >= pause {
            return true;
        }
        sleep(POLL_INTERVAL);
    }
    false
}

/// One broker, from the standby's side.
struct Broker {
    process: Child,
    /// How its start went, or `None` if it died before it said.
    startup: Option<Startup>,
    began: Instant,
}

/// How a broker ended, which decides whether and when another is started.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    /// It refused to start, exited by itself, or was stopped.
    Deliberate,
    Crashed,
    DiedStarting,
}

impl Broker {
    fn spawn(home: &Home, arguments: &[String], lock: File) -> io::Result<Self> {
        let mut command = own_program()?;
        command.args(arguments).env(Home::VARIABLE, home.dir()).stdin(lock).stdout(Stdio::piped());
        let began = Instant::now();
        let mut process = command.spawn()?;
        let startup = process.stdout.take().and_then(Startup::read);
        Ok(Self { process, startup, began })
    }

    fn wait(mut self) -> Exit {
        match self.process.wait() {
            Ok(status) => Exit::of(self.startup.as_ref(), status, self.began.elapsed()),
            Err(_) => Exit::Deliberate,
        }
    }
}

impl Exit {
    fn of(startup: Option<&Startup>, status: ExitStatus, lifetime: Duration) -> Self {
        let was = |signal: Signal| status.signal() == Some(signal.as_raw());
        match startup {
            _ if status.success() || was(Signal::TERM) || was(Signal::INT) => Self::Deliberate,
            Some(Startup::Failed(_)) => Self::Deliberate,
            Some(Startup::Ready { .. }) if was(Signal::KILL) || lifetime > MIN_LIFETIME => {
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
        let (brief, long) = (Duration::ZERO, MIN_LIFETIME * 2);
        for (startup, status, lifetime, exit) in [
            (ready, by(Signal::KILL), brief, Exit::Crashed),
            (ready, by(Signal::ABORT), long, Exit::Crashed),
            (ready, by(Signal::ABORT), brief, Exit::DiedStarting),
            (None, by(Signal::KILL), long, Exit::DiedStarting),
            (None, by(Signal::TERM), brief, Exit::Deliberate),
            (ready, ExitStatus::default(), brief, Exit::Deliberate),
            (Some(&refused), ExitStatus::from_raw(3 << 8), brief, Exit::Deliberate),
        ] {
            assert_eq!(Exit::of(startup, status, lifetime), exit, "{startup:?}, {status}");
        }
    }
}
