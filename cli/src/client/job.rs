//! A job that this command starts, so that it gets what the command's caller would have given it.

use std::process::Stdio;
use std::sync::atomic::{AtomicI32, Ordering};

use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, Signal};
use nix::unistd::Pid;
use thatch_broker::{Home, JobFiles, Keeper};
use thatch_core::Result;
use thatch_core::agent::caller::Caller;
use thatch_core::protocol::reply::WatchDetail;
use thatch_core::source::Spec;

/// The process id of the keeper, for the signal handler to tell.
static KEEPER: AtomicI32 = AtomicI32::new(0);
/// The signal that the handler has caught.
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// A job whose keeper is a child of this command.
pub struct StartedJob {
    files: JobFiles,
    keeper: Keeper,
}

impl StartedJob {
    /// Starts the job of a saved watch. That of a private watch ends with this command, however
    /// that ends.
    pub(super) fn start(home: &Home, caller: &Caller, watch: &WatchDetail) -> Result<Self> {
        let job = watch.spec.as_ref().and_then(Spec::as_job).ok_or_else(super::unexpected_reply)?;
        let (files, env) =
            (JobFiles::of(home, &watch.view.id), caller.clone().with_inheritable_env().env);
        let keeper =
            files.start(job.clone(), env, Stdio::inherit(), watch.view.session.is_private())?;
        Ok(Self { files, keeper })
    }

    /// Makes a signal that would end this command end the job first. A second one ends the command
    /// at once.
    pub fn pass_on_signals(&self) {
        KEEPER.store(self.keeper.process.id().cast_signed(), Ordering::Relaxed);
        let (handler, once) = (SigHandler::Handler(pass_on), SaFlags::SA_RESETHAND);
        let action = SigAction::new(handler, once | SaFlags::SA_RESTART, SigSet::empty());
        for ending in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM] {
            #[expect(unsafe_code, reason = "setting what a signal does has no safe form")]
            // SAFETY: the handler uses only atomics and kill(2), which is async-signal-safe.
            unsafe {
                // One that was ignored, as under `nohup`, stays so.
                if let Ok(old) = signal::sigaction(ending, &action)
                    && matches!(old.handler(), SigHandler::SigIgn)
                {
                    let _ = signal::sigaction(ending, &old);
                }
            }
        }
    }

    /// Ends the job unless it has ended, and waits for that. A signal that was passed on then ends
    /// this command.
    pub fn stop(self) -> Result<()> {
        let stopped = self.files.stop();
        if let Ok(caught) = Signal::try_from(CAUGHT.load(Ordering::Relaxed)) {
            let _ = signal::raise(caught);
        }
        stopped
    }
}

extern "C" fn pass_on(caught: std::ffi::c_int) {
    CAUGHT.store(caught, Ordering::Relaxed);
    // The keeper is never reaped, so its id is no other process's.
    let _ = signal::kill(Pid::from_raw(KEEPER.load(Ordering::Relaxed)), Signal::SIGTERM);
}
