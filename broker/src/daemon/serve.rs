//! A broker's life, from taking the lock to saying goodbye.

use std::fs::File;
use std::rc::Rc;
use std::time::Duration;

use rustix::process::{Resource, getrlimit, setrlimit};
use thatch_core::base::environment::OsText;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::Hello;
use thatch_core::protocol::request::Leaving;
use thatch_core::protocol::{Build, PROTOCOL};
use thatch_core::registry::Registry;
use thatch_core::{Code, Error, Result};
use tokio::runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::LocalSet;

use crate::hub::Hub;
use crate::journal::{Journal, Opened};
use crate::now;
use crate::requests::connection;
use crate::system::blocking::MOST_THREADS;
use crate::system::detach::{Startup, detach, reclaim_signals};
use crate::system::home::Home;
use crate::system::listener::Listener;
use crate::system::lock::Lock;
use crate::system::namespace::own_namespaces;
use crate::system::process::children;
use crate::system::{log, resolver};

/// How long requests and pushes in flight get to finish. Clients wait 10 s for a broker to leave.
const FAREWELL: Duration = Duration::from_secs(8);
/// And then its other threads.
const LAST_MOMENT: Duration = Duration::from_secs(1);
/// Each waiter and each running command takes one. This is the most that macOS allows.
const DESCRIPTORS: u64 = 10_240;

#[derive(Debug)]
pub struct Options {
    pub build: Build,
    /// Leave the standby's session, inherit its lock, and write a [`Startup`] to stdout.
    pub has_standby: bool,
    pub idle_exit: Option<Period>,
    /// The start-up lock, if the caller holds it. It is freed once this is the only broker.
    pub startup_lock: Option<File>,
}

/// Runs a broker until it is stopped, replaced or idle. Returns the later build that asked to
/// replace it, if one did.
pub fn serve(home: &Home, mut options: Options) -> Result<Option<OsText>> {
    let served = prepare_process(&options).map_err(cannot_start).and_then(|runtime| {
        let lock = match options.has_standby {
            true => Lock::inherit(home).map_err(cannot_start)?,
            false => Lock::acquire(home)?,
        };
        lock.sign();
        options.startup_lock = None;
        log::start(home, !options.has_standby);
        let served = LocalSet::new().block_on(&runtime, run(home, &lock, &options));
        // Running commands are killed, and the journal closed, before another broker can start.
        runtime.shutdown_timeout(LAST_MOMENT);
        drop(lock);
        served
    });
    if let (Err(error), true) = (&served, options.has_standby) {
        Startup::Failed(error.clone()).report();
    }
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
    let wanted = limit.maximum.map_or(DESCRIPTORS, |maximum| maximum.min(DESCRIPTORS));
    limit.current = limit.current.map(|current| current.max(wanted));
    setrlimit(Resource::Nofile, limit)?;
    runtime::Builder::new_current_thread().max_blocking_threads(MOST_THREADS).enable_all().build()
}

async fn run(home: &Home, lock: &Lock, options: &Options) -> Result<Option<OsText>> {
    let mut terminate = signal(SignalKind::terminate()).map_err(cannot_start)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(cannot_start)?;
    // tokio reaps a killed child only when it next wakes, and an idle broker otherwise never does.
    let _wake_to_reap = signal(SignalKind::child()).map_err(cannot_start)?;
    options.has_standby.then(reclaim_signals).transpose().map_err(cannot_start)?;
    let Opened { journal, saved, warning } = Journal::open(home, lock)?;
    let mut listener = Listener::bind(home, lock)?;

    let (build, pid, watches) = (options.build.clone(), std::process::id(), saved.watches.len());
    tracing::info!(version = %build.version, pid, watches, "broker started");
    warning.iter().for_each(|warning| tracing::warn!("{warning}"));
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

    // The other half is for commands, files and connections of its own.
    let most_clients =
        getrlimit(Resource::Nofile).current.map_or(DESCRIPTORS, |it| it.min(DESCRIPTORS)) / 2;
    let reason = loop {
        tokio::select! {
            biased;
            reason = hub.leaving() => break reason,
            _ = terminate.recv() => hub.leave(Leaving::Stop),
            _ = interrupt.recv() => hub.leave(Leaving::Stop),
            client = listener.accept(home) => match client {
                Some(stream) => hub.finish_before_leaving(connection::serve(Rc::clone(&hub), stream, most_clients)),
                None => hub.leave(Leaving::Homeless),
            },
        }
    };
    drop(listener);
    if reason != Leaving::Homeless {
        tracing::info!(?reason, "broker leaving");
    }
    let _ = tokio::time::timeout(FAREWELL, hub.finished()).await;
    hub.close_journal();
    Ok(hub.successor.take().filter(|_| reason == Leaving::Upgrade))
}

pub(crate) fn cannot_start(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BrokerUnavailable, format!("cannot start the broker: {cause}"))
}
