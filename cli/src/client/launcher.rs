//! Starting, replacing and stopping the broker.
//!
//! Whoever does any of these holds the start-up lock, so that many clients at once start one broker
//! and an old client cannot slip an old broker in during an upgrade.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use thatch_broker::{Holder, Home, Standby, Startup, shares_namespaces_with};
use thatch_core::base::quote;
use thatch_core::base::time::Period;
use thatch_core::protocol::reply::Hello;
use thatch_core::protocol::request::{ExitReason, Request};
use thatch_core::{Code, Error, Result, protocol};

use super::connection::{Connection, RequestLine};
use super::sandbox;
use crate::this_build;
use crate::ui::Ui;

/// How long to wait for a broker to start, answer or exit.
const TIMEOUT: Duration = Duration::from_secs(10);
/// How long a standby, or a broker that is executing a later build, gets to bring a broker back.
const SUCCESSOR_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the lock may be held without its file naming a live broker, as it is for a moment when
/// one has just started or died.
const UNKNOWN_HOLDER_TIMEOUT: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(3);

/// Finds and manages the broker of one state directory.
pub struct Launcher<'a> {
    pub home: Home,
    ui: &'a Ui,
    /// This binary's path. It is read early, since Linux reports the path as deleted once an
    /// upgrade has replaced the file.
    program: io::Result<PathBuf>,
}

impl<'a> Launcher<'a> {
    pub fn new(ui: &'a Ui) -> Result<Self> {
        Ok(Self { home: Home::locate()?, ui, program: std::env::current_exe() })
    }

    /// Connects to a broker at least as new as this client, and sends it `first`. If there is none,
    /// this starts one with `idle_exit`, in place of any older one.
    pub fn connect(
        &self,
        idle_exit: Option<Period>,
        first: &RequestLine,
    ) -> Result<(Connection, Hello)> {
        let (connection, hello) = retry(|| {
            let found = Connection::open(&self.home, first)?;
            if let Some(current) = found.filter(|(_, hello)| is_current(hello)) {
                return Ok(Some(current));
            }
            sandbox::check_before_start(&self.home)?;
            let Some(_startup) = self.home.try_startup_lock()? else { return Ok(None) };
            // Whoever held the lock before may have done the work.
            match self.find()? {
                Some((_, hello)) if is_current(&hello) => return Ok(None),
                Some((connection, older)) => self.replace(connection, &older, idle_exit)?,
                None => {
                    // Any standby that is left has failed to bring a broker back, so it is
                    // dismissed.
                    self.shut_down(None, ExitReason::Upgrade)?;
                    self.spawn(idle_exit)?;
                }
            }
            Connection::open(&self.home, first)
        })?;
        self.check_version(&hello).map(|()| (connection, hello))
    }

    /// Connects to the broker that is running, if any, and never starts one. It waits for a broker
    /// that holds the lock and is not listening yet.
    pub fn find(&self) -> Result<Option<(Connection, Hello)>> {
        let mut holder_last_seen = Instant::now();
        retry(|| {
            let found = Connection::open(&self.home, &RequestLine::default())?;
            if found.is_some() || !self.home.has_broker() {
                return Ok(Some(found));
            }
            let unseen_for = holder_last_seen.elapsed();
            let has_standby = Standby::is_present(&self.home);
            match Holder::of(&self.home) {
                Holder::Here => holder_last_seen = Instant::now(),
                Holder::OnOtherMachine(host) => return Err(Holder::unreachable_on(&host)),
                // The standby is pausing between two brokers.
                _ if has_standby && unseen_for > SUCCESSOR_TIMEOUT => return Ok(Some(None)),
                _ if !has_standby && unseen_for > UNKNOWN_HOLDER_TIMEOUT => {
                    return Err(self.foreign_lock());
                }
                Holder::Dead | Holder::Unknown => {}
            }
            Ok(None)
        })
    }

    /// Stops the broker and its standby, and waits until they have exited. Returns the broker's
    /// hello, or `None` if there was no broker.
    pub fn stop(&self) -> Result<Option<Hello>> {
        if !self.home.has_broker() {
            return Ok(None);
        }
        let _startup = retry(|| self.home.try_startup_lock())?;
        let broker = self.find()?;
        self.shut_down(broker, ExitReason::Stop)
    }

    /// Stops a broker that a command started, so that a service can run one instead. Returns the
    /// start-up lock, which keeps another from being started meanwhile.
    pub fn take_over(&self) -> Result<Option<File>> {
        // After an upgrade in place there is no broker, and the command that asked for the upgrade
        // has the start-up lock.
        if !self.home.has_broker() {
            return Ok(None);
        }
        let startup = retry(|| self.home.try_startup_lock())?;
        let is_replaceable = |hello: &Hello| !hello.foreground && hello.build <= this_build();
        let broker = self.find()?;
        if broker.as_ref().is_none_or(|(_, hello)| is_replaceable(hello)) {
            self.shut_down(broker, ExitReason::Upgrade)?;
        }
        Ok(Some(startup))
    }

    /// Replaces an older broker with this build. One in the foreground is asked to execute this
    /// binary, so that it stays the same process.
    fn replace(
        &self,
        mut connection: Connection,
        older: &Hello,
        idle_exit: Option<Period>,
    ) -> Result<()> {
        // Its successor would be in this command's container, and see nothing outside that.
        if !shares_namespaces_with(connection.broker_pid()) {
            let message = "the broker is an older build of thatch, and this command cannot replace \
                it from another container or sandbox";
            return Err(Error::new(Code::Incompatible, message)
                .hint("upgrade thatch where the broker runs, or end it with thatch broker stop"));
        }
        let old = &older.build.version;
        let new = this_build().version;
        if *old != new {
            self.ui.warn(format!("replacing the broker of version {old} with {new}"));
        }
        if !older.foreground {
            self.shut_down(Some((connection, older.clone())), ExitReason::Upgrade)?;
            return self.spawn(idle_exit);
        }
        let program = self.program.as_ref().ok().map(Into::into);
        connection.send(&RequestLine::of(
            None,
            &Request::Shutdown { reason: ExitReason::Upgrade, program },
        )?)?;
        if self.await_successor()? { Ok(()) } else { self.spawn(idle_exit) }
    }

    /// Waits for a current broker to answer. Returns false if the old one has exited, and none has
    /// come in its place.
    fn await_successor(&self) -> Result<bool> {
        let mut last_held = Instant::now();
        retry(|| {
            let found = Connection::open(&self.home, &RequestLine::default())?;
            if found.is_some_and(|(_, hello)| is_current(&hello)) {
                return Ok(Some(true));
            }
            if self.home.has_broker() {
                last_held = Instant::now();
            }
            Ok((last_held.elapsed() > SUCCESSOR_TIMEOUT).then_some(false))
        })
    }

    fn foreign_lock(&self) -> Error {
        let message = format!(
            "the lock in {} is held, but by no broker that runs here; on a network drive, that is \
             another machine's",
            quote::path(self.home.dir())
        );
        Error::new(Code::BrokerUnavailable, message).hint(Holder::OWN_DIRECTORY)
    }

    fn check_version(&self, broker: &Hello) -> Result<()> {
        let ours = this_build().version;
        let theirs = &broker.build.version;
        let mismatch = || format!("the broker is version {theirs}, and this thatch is {ours}");
        if broker.protocol != protocol::PROTOCOL {
            return Err(Error::new(Code::Incompatible, mismatch())
                .hint("use the newer thatch, or end the broker with thatch broker stop"));
        }
        if *theirs != ours {
            self.ui.warn(mismatch());
        }
        Ok(())
    }

    /// Dismisses the standby, tells the broker, if there is one, to exit, and waits until both have
    /// gone.
    fn shut_down(
        &self,
        broker: Option<(Connection, Hello)>,
        reason: ExitReason,
    ) -> Result<Option<Hello>> {
        let standby = Standby::dismiss(&self.home);
        let (mut connection, hello) = broker.unzip();
        let shutdown = RequestLine::of(None, &Request::Shutdown { reason, program: None })?;
        if let Some(connection) = &mut connection {
            connection.send(&shutdown)?;
        }
        retry(|| {
            if standby.as_ref().is_none_or(Standby::has_exited) {
                return Ok((connection.is_none() || !self.home.has_broker()).then_some(()));
            }
            // The standby may have started another broker just before it was dismissed.
            if let Some((mut another, _)) = Connection::open(&self.home, &RequestLine::default())? {
                another.send(&shutdown)?;
            }
            Ok(None)
        })?;
        Ok(hello)
    }

    /// Starts a standby, and waits until its first broker is ready.
    fn spawn(&self, idle_exit: Option<Period>) -> Result<()> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(Code::BrokerUnavailable, format!("cannot start the broker: {cause}"))
                .hint("thatch broker runs it in the foreground, and shows why")
        };
        let mut command = Command::new(self.program.as_ref().map_err(|cause| failure(cause))?);
        command
            .args(["broker", "--detach"])
            .args(idle_exit.map(|after| format!("--idle-exit={after}")));
        // The broker serves many callers, and so inherits nothing from the first.
        command.env_clear().env(Home::VARIABLE, self.home.dir());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut standby = command.spawn().map_err(|cause| failure(&cause))?;

        let pipe = standby.stdout.take();
        // A waiter can outlive the standby, and should not keep it as a zombie.
        thread::spawn(move || standby.wait());
        match pipe.and_then(Startup::read) {
            Some(Startup::Ready { warning }) => {
                if let Some(warning) = warning {
                    self.ui.warn(warning);
                }
                if self.home.is_temporary() {
                    self.ui.warn(format!(
                        "there is no home directory to write to, so watches are kept in {}, which \
                         a reboot may empty; THATCH_HOME names another",
                        quote::path(self.home.dir())
                    ));
                }
            }
            // A broker that was started by hand won the race.
            Some(Startup::Failed(_)) if self.find()?.is_some() => {}
            Some(Startup::Failed(error)) => return Err(error),
            None => return Err(failure(&"it died at once")),
        }
        Ok(())
    }
}

fn is_current(broker: &Hello) -> bool {
    broker.build >= this_build()
}

/// Repeats `attempt` until it returns a value, or fails after [`TIMEOUT`].
fn retry<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        match attempt()? {
            Some(value) => return Ok(value),
            None if Instant::now() < deadline => thread::sleep(RETRY_INTERVAL),
            None => {
                return Err(Error::new(
                    Code::BrokerUnavailable,
                    "a broker holds the lock, but does not answer",
                )
                .hint("thatch broker logs shows its process id; kill -9 loses nothing"));
            }
        }
    }
}
