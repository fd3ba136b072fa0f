//! A broker's life: it takes the lock, opens the journal, serves clients and shuts down. The
//! journal is closed before the lock is freed.

use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use rustix::process::{Resource, getrlimit, setrlimit};
use thatch_core::base::environment::OsText;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::Hello;
use thatch_core::protocol::request::ExitReason;
use thatch_core::protocol::{Build, PROTOCOL};
use thatch_core::registry::Registry;
use thatch_core::{Code, Error, Result};
use tokio::runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::LocalSet;

use crate::hub::Hub;
use crate::journal::{Journal, OpenedJournal};
use crate::now;
use crate::requests::connection;
use crate::system::blocking::MAX_BLOCKING_THREADS;
use crate::system::detach::{Startup, detach, handle_ignored_signals};
use crate::system::home::Home;
use crate::system::listener::Listener;
use crate::system::lock::Lock;
use crate::system::namespace::own_namespaces;
use crate::system::process::children;
use crate::system::{log, resolver};

/// How long requests and pushes in flight get to finish. Clients wait 10 s for a broker to exit.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(8);
/// How long the runtime's other threads get to finish after that.
const THREAD_SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);
/// The limit on open files that the broker asks for, which is the most that macOS allows. Each
/// waiter and each running command takes one.
const MAX_DESCRIPTORS: u64 = 10_240;

/// How a broker is to run.
#[derive(Debug)]
pub struct Options {
    pub build: Build,
    /// Whether a standby started it. If so it detaches, inherits the standby's lock, and writes a
    /// [`Startup`] to stdout.
    pub has_standby: bool,
    /// How long it may be idle before it exits. With `None`, it stays.
    pub idle_exit: Option<Period>,
    /// The start-up lock, if the caller holds it. It is freed once this is the only broker.
    pub startup_lock: Option<File>,
}

/// Runs a broker until it is stopped, replaced or idle. Returns the later build that asked to
/// replace it, if one did.
pub fn serve(home: &Home, options: Options) -> Result<Option<OsText>> {
    let has_standby = options.has_standby;
    let served = lock_and_run(home, options);
    if has_standby && let Err(error) = &served {
        Startup::Failed(error.clone()).report();
    }
    served
}

fn lock_and_run(home: &Home, mut options: Options) -> Result<Option<OsText>> {
    let runtime = prepare_process(&options).map_err(cannot_start)?;
    let lock = if options.has_standby {
        Lock::inherit(home).map_err(cannot_start)?
    } else {
        Lock::acquire(home)?
    };
    lock.record_holder();
    options.startup_lock = None;
    log::start(home, !options.has_standby);
    let served = LocalSet::new().block_on(&runtime, run(home, &lock, &options));
    // Running commands are killed, and the journal closed, before another broker can start.
    runtime.shutdown_timeout(THREAD_SHUTDOWN_TIMEOUT);
    drop(lock);
    served
}

fn prepare_process(options: &Options) -> std::io::Result<runtime::Runtime> {
    if options.has_standby {
        detach()?;
    }
    resolver::use_builtin_lookups();
    // Holding a directory would keep its volume from being unmounted.
    std::env::set_current_dir("/")?;
    let mut limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(MAX_DESCRIPTORS, |maximum| maximum.min(MAX_DESCRIPTORS));
    limit.current = limit.current.map(|current| current.max(wanted));
    setrlimit(Resource::Nofile, limit)?;
    runtime::Builder::new_current_thread()
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .enable_all()
        .build()
}

async fn run(home: &Home, lock: &Lock, options: &Options) -> Result<Option<OsText>> {
    let mut terminate = signal(SignalKind::terminate()).map_err(cannot_start)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(cannot_start)?;
    // tokio reaps a killed child only when it next wakes, and an idle broker otherwise never does.
    let _wake_to_reap = signal(SignalKind::child()).map_err(cannot_start)?;
    if options.has_standby {
        handle_ignored_signals().map_err(cannot_start)?;
    }
    let OpenedJournal { journal, saved, warning } = Journal::open(home, lock)?;
    let mut listener = Listener::bind(home, lock)?;

    let build = options.build.clone();
    let pid = std::process::id();
    tracing::info!(version = %build.version, pid, watches = saved.watches.len(), "broker started");
    if let Some(warning) = &warning {
        tracing::warn!("{warning}");
    }
    children::take_over(home);
    let hub = Hub::start(
        Registry::restore(saved, own_namespaces(), options.idle_exit, fastrand::u64(..), now()),
        journal,
        home.clone(),
        Hello { protocol: PROTOCOL, build, pid, foreground: !options.has_standby },
    );
    if options.has_standby {
        Startup::Ready { warning }.report();
    }

    // Clients get half of the descriptors. The rest are for the broker's own commands, files and
    // connections.
    let max_clients = getrlimit(Resource::Nofile)
        .current
        .map_or(MAX_DESCRIPTORS, |limit| limit.min(MAX_DESCRIPTORS))
        / 2;
    let reason = loop {
        tokio::select! {
            biased;
            reason = hub.exit_reason() => break reason,
            _ = terminate.recv() => hub.exit(ExitReason::Stop),
            _ = interrupt.recv() => hub.exit(ExitReason::Stop),
            client = listener.accept(home) => match client {
                Some(stream) => hub.finish_before_exit(connection::serve(Rc::clone(&hub), stream, max_clients)),
                None => hub.exit(ExitReason::Homeless),
            },
        }
    };
    drop(listener);
    if reason != ExitReason::Homeless {
        tracing::info!(?reason, "broker leaving");
    }
    let _ = tokio::time::timeout(DRAIN_TIMEOUT, hub.finished()).await;
    hub.close_journal();
    Ok(hub.successor.take().filter(|_| reason == ExitReason::Upgrade))
}

pub(crate) fn cannot_start(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BrokerUnavailable, format!("cannot start the broker: {cause}"))
}
