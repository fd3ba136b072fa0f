//! Ending all that a job has started. Its own process group is not enough, since `timeout` and some
//! shells make others, so this goes by the session that its keeper began.

use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use thatch_core::process::ProcessId;

use crate::process::census::session_members;

/// Between SIGTERM, which lets a database shut down, and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(10);
/// What SIGKILL has not ended by then is stuck in the kernel.
pub const LAST_WAIT: Duration = Duration::from_secs(3);

/// Blocks until they have all ended. False if some would not.
pub fn end(keeper: ProcessId) -> bool {
    let signal_all = |signal| {
        let members = session_members(keeper);
        members.iter().for_each(|&member| _ = kill_process(member, signal));
        members.is_empty()
    };
    // SIGKILL is sent again each time, since one of them may be forking.
    signal_all(Signal::TERM)
        || holds_within(GRACE, || session_members(keeper).is_empty())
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
