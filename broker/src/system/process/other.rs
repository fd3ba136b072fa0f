//! Any process, the broker's child or not: telling it from a later one with the same id, and
//! waiting for it to end.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use thatch_core::base::process::{Birth, Presence, Process, ProcessId};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::system::boot;

/// How often a process is polled where the kernel cannot report its exit, as before Linux 5.3.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Identifies the process that has this id now, so that it is not confused with a later one.
pub fn identify(id: ProcessId) -> Process {
    current_owner(id).ok().flatten().unwrap_or(Process { id, birth: None, name: None })
}

/// Calls [`identify`] with an id as the standard library gives it.
pub(crate) fn with_id(id: u32) -> Process {
    identify(ProcessId::try_from(id.cast_signed()).expect("a process id is positive"))
}

pub(crate) fn this_process() -> Process {
    with_id(std::process::id())
}

/// Whether this very process is running, and can be seen from here. If its start time is not known,
/// the answer is no, since any process could have its id.
pub(crate) fn is_surely_running(process: &Process) -> io::Result<bool> {
    Ok(process.birth.is_some() && presence(process)? == Presence::Running)
}

/// Whether the process ran in this namespace since the last boot, and no process has its id now.
pub(crate) fn has_ended_with_id_unused(process: &Process) -> io::Result<bool> {
    let here = platform::birth(0)?;
    let is_from_here = |birth: &Birth| birth.boot == here.boot && birth.namespace == here.namespace;
    Ok(process.birth.as_ref().is_some_and(is_from_here) && current_owner(process.id)?.is_none())
}

/// Checks whether the process is running, has ended, or is in another pid namespace.
pub(crate) fn presence(process: &Process) -> io::Result<Presence> {
    Ok(process.presence(current_owner(process.id)?.as_ref(), &platform::birth(0)?))
}

/// Waits until the process has ended.
pub(crate) async fn wait_for_exit(process: &Process) {
    // The handle is opened before the check, so that it cannot be that of a later process.
    let mut exit = platform::exit_handle(pid(process.id)).ok().and_then(register);
    while !matches!(presence(process), Ok(Presence::Ended)) {
        match exit.take() {
            Some(exit) => drop(exit.readable().await),
            None => tokio::time::sleep(POLL_INTERVAL).await,
        }
    }
}

/// Registers a descriptor with the runtime, so that a task can wait until it is readable.
pub(crate) fn register(handle: OwnedFd) -> Option<AsyncFd<OwnedFd>> {
    #[expect(unsafe_code, reason = "adding a descriptor to epoll or kqueue has no safe form")]
    // SAFETY: the `AsyncFd` owns the descriptor, so that stays open and the same.
    unsafe { AsyncFd::register_with_interest(handle, Interest::READABLE) }.ok()
}

pub(crate) fn pid(id: ProcessId) -> Pid {
    Pid::from_raw(id.get()).expect("a process id is positive")
}

/// Returns the running process that has this id. A zombie does not count.
fn current_owner(id: ProcessId) -> io::Result<Option<Process>> {
    match platform::describe(id)? {
        // The system may hide other users' processes.
        None if test_kill_process(pid(id)) == Err(Errno::PERM) => {
            Ok(Some(Process { id, birth: None, name: None }))
        }
        found => Ok(found),
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::fs;

    use rustix::process::{PidfdFlags, pidfd_open};

    use super::*;

    pub fn exit_handle(pid: Pid) -> io::Result<OwnedFd> {
        Ok(pidfd_open(pid, PidfdFlags::empty())?)
    }

    /// Returns a running process with its name and start time. The `sysinfo` crate gives that time
    /// only in seconds, by a clock that can be set.
    pub fn describe(id: ProcessId) -> io::Result<Option<Process>> {
        let stat = match fs::read(format!("/proc/{id}/stat")) {
            Ok(stat) => stat,
            Err(cause) => match Errno::from_io_error(&cause) {
                Some(Errno::NOENT | Errno::SRCH | Errno::PERM | Errno::ACCESS) => return Ok(None),
                _ => return Err(cause),
            },
        };
        let stat = String::from_utf8_lossy(&stat);
        let (name, rest) = stat
            .split_once('(')
            .and_then(|(_, rest)| rest.rsplit_once(')'))
            .ok_or(io::ErrorKind::InvalidData)?;
        let field = |number: usize| rest.split_whitespace().nth(number - 3).unwrap_or_default();
        let (state, threads, started) = (field(3), field(20), field(22));
        // Its first thread may end before the others.
        if matches!(state, "Z" | "X") && matches!(threads, "0" | "1") {
            return Ok(None);
        }
        let started = started.parse().or(Err(io::ErrorKind::InvalidData))?;
        Ok(Some(Process { id, birth: Some(birth(started)?), name: Some(name.to_owned()) }))
    }

    pub fn birth(moment: u64) -> io::Result<Birth> {
        Ok(Birth {
            boot: boot::id()?,
            namespace: fs::read_link("/proc/self/ns/pid")?.to_string_lossy().into_owned(),
            moment,
        })
    }
}

#[cfg(target_os = "macos")]
mod platform {
    use nix::libc::{PROC_PIDTBSDINFO, proc_bsdinfo, proc_pidinfo};
    use rustix::event::kqueue::{Event, EventFilter, EventFlags, ProcessEvents, kevent, kqueue};

    use super::*;

    pub fn exit_handle(pid: Pid) -> io::Result<OwnedFd> {
        let (queue, filter) = (kqueue()?, EventFilter::Proc { pid, flags: ProcessEvents::EXIT });
        let change = Event::new(filter, EventFlags::ADD, std::ptr::null_mut());
        let no_events: &mut [Event] = &mut [];
        #[expect(unsafe_code, reason = "kevent has no safe form")]
        // SAFETY: the change names a process, so no descriptor has to outlive the queue.
        unsafe {
            kevent(&queue, &[change], no_events, None)?;
        }
        Ok(queue)
    }

    /// Returns a running process with its name and start time. The `sysinfo` crate gives that time
    /// only in seconds, and as 0 once the process runs as another user.
    pub fn describe(id: ProcessId) -> io::Result<Option<Process>> {
        let info = match bsd_info(id) {
            Ok(info) => info,
            // That is also the answer for a zombie.
            Err(nix::Error::ESRCH) => return Ok(None),
            // It runs as another user, as `sudo` does.
            Err(nix::Error::EPERM) => return Ok(Some(Process { id, birth: None, name: None })),
            Err(cause) => return Err(cause.into()),
        };
        let name = info.pbi_name.map(i8::cast_unsigned);
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        let name = String::from_utf8_lossy(name).into_owned();
        // The kernel notes it once, so setting the clock does not change it.
        let started = info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec;
        Ok(Some(Process { id, birth: Some(birth(started)?), name: Some(name) }))
    }

    pub fn birth(moment: u64) -> io::Result<Birth> {
        Ok(Birth { boot: boot::id()?, namespace: String::new(), moment })
    }

    #[expect(unsafe_code, reason = "proc_pidinfo has no safe form")]
    fn bsd_info(id: ProcessId) -> nix::Result<proc_bsdinfo> {
        let size = size_of::<proc_bsdinfo>() as i32;
        // SAFETY: the struct holds only integers, so zeroes are valid, and `size` is its size.
        unsafe {
            let mut info: proc_bsdinfo = std::mem::zeroed();
            let written = proc_pidinfo(id.get(), PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
            if written == size { Ok(info) } else { Err(nix::Error::last()) }
        }
    }
}
