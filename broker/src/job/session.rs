//! Ending all that a job has started. Its own process group is not enough, since `timeout` and some
//! shells make others, so this goes by the Unix session that its keeper began.

use std::io;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process_group};
use thatch_core::base::process::{Process, ProcessId};

use crate::system::process::list::groups_of_session;
use crate::system::process::other;

/// The time between SIGTERM, which lets a database shut down, and SIGKILL.
pub const KILL_GRACE: Duration = Duration::from_secs(10);
/// How long to wait after SIGKILL. A process that has not ended by then is stuck in the kernel.
pub const KILL_TIMEOUT: Duration = Duration::from_secs(3);

/// Whether anything of the job runs on in the session of its keeper, which is dead.
pub fn has_survivors(keeper: &Process, job: &Process) -> io::Result<bool> {
    if other::is_surely_running(job)? {
        return Ok(true);
    }
    // Ids are reused, but hardly both of these, and for a session that has also lost its leader.
    Ok(other::has_ended_with_id_unused(keeper)?
        && groups_of_session(keeper.id).contains(&other::pid(job.id)))
}

/// Ends every process in the keeper's Unix session but the keeper, and blocks until they have
/// ended. Returns false if some would not.
pub fn end(keeper: ProcessId) -> bool {
    // Groups are signalled one at a time, parents first: a script that saw its child die before it
    // had the signal itself would go on to its next line, or exit without its trap.
    let signal_all = |signal| {
        let groups = groups_of_session(keeper);
        for &group in &groups {
            let _ = kill_process_group(group, signal);
        }
        groups.len()
    };
    // A suspended process needs SIGCONT before it can shut down.
    if signal_all(Signal::TERM) == 0 || signal_all(Signal::CONT) == 0 {
        return true;
    }
    if poll_until(KILL_GRACE, || groups_of_session(keeper).is_empty()) {
        return true;
    }
    // SIGKILL is sent again each time, since a process may be forking.
    poll_until(KILL_TIMEOUT, || signal_all(Signal::KILL) == 0)
}

/// Blocks until `condition` is true, or returns false after `limit`. It polls often at first, since
/// most processes end at once.
pub fn poll_until(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        if began.elapsed() > limit {
            return false;
        }
        let pause = began.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
    true
}
