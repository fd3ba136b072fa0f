//! Ending all that a job has started. Its own process group is not enough, since `timeout` and some
//! shells make others, so this goes by the session that its keeper began.

use std::io;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process_group};
use thatch_core::base::process::{Process, ProcessId};

use crate::system::process::census::groups_of_session;
use crate::system::process::other;

/// Between SIGTERM, which lets a database shut down, and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(10);
/// What SIGKILL has not ended by then is stuck in the kernel.
pub const LAST_WAIT: Duration = Duration::from_secs(3);

/// Whether anything of the job runs on in the session of its keeper, which is dead.
pub fn has_survivors(keeper: &Process, job: &Process) -> io::Result<bool> {
    if other::is_surely_running(job)? {
        return Ok(true);
    }
    // Ids are used again, but hardly both of these, for a session that has also lost its leader.
    Ok(other::has_left_its_id_unused(keeper)?
        && groups_of_session(keeper.id).contains(&other::pid(job.id)))
}

/// Blocks until they have all ended. False if some would not.
pub fn end(keeper: ProcessId) -> bool {
    // A group at a time, and parents first: a script that saw its child die before it had the
    // signal itself would go on to its next line, or exit without its trap.
    let signal_all = |signal| {
        let groups = groups_of_session(keeper);
        groups.iter().for_each(|&group| _ = kill_process_group(group, signal));
        groups.is_empty()
    };
    // One that is suspended could not shut down. SIGKILL is sent again each time, since one of them
    // may be forking.
    signal_all(Signal::TERM)
        || signal_all(Signal::CONT)
        || holds_within(GRACE, || groups_of_session(keeper).is_empty())
        || holds_within(LAST_WAIT, || signal_all(Signal::KILL))
}

/// Asks often at first, since most things end at once.
pub fn holds_within(limit: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !holds() {
        if began.elapsed() > limit {
            return false;
        }
        let pause = began.elapsed() / 10;
        std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
    true
}
