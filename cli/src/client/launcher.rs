//! Starting, replacing and stopping the broker.
//!
//! Whoever does any of these holds the start-up lock, so that fifty cold clients start one broker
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
use thatch_core::protocol::request::{Leaving, Request};
use thatch_core::{Code, Error, Result, protocol};

use super::link::{Line, Link};
use crate::this_build;
use crate::ui::Ui;

const PATIENCE: Duration = Duration::from_secs(10);
/// How long a standby, or a broker that is turning into a later build, gets to bring a broker back.
const SUCCESSION: Duration = Duration::from_secs(2);
/// A broker that has just started or died holds the lock for a moment without having signed it.
const UNSIGNED: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(3);

pub struct Launcher<'a> {
    pub home: Home,
    ui: &'a Ui,
    /// Read early: once an upgrade has replaced the file, Linux calls the path deleted.
    program: io::Result<PathBuf>,
}

impl<'a> Launcher<'a> {
    pub fn new(ui: &'a Ui) -> Result<Self> {
        Ok(Self { home: Home::locate()?, ui, program: std::env::current_exe() })
    }

    /// A link to a broker at least as new as this client, started with `idle_exit` if need be.
    /// It has been sent `first`.
    pub fn connect(&self, idle_exit: Option<Period>, first: &Line) -> Result<(Link, Hello)> {
        let (link, hello) = patiently(|| {
            let found = Link::open(&self.home, first)?;
            if let Some(current) = found.filter(|(_, hello)| is_current(hello)) {
                return Ok(Some(current));
            }
            let Some(_startup) = self.home.try_startup_lock()? else { return Ok(None) };
            // Whoever held the lock before may have done the work.
            match self.find()? {
                Some((_, hello)) if is_current(&hello) => return Ok(None),
                Some((link, older)) => self.replace(link, &older, idle_exit)?,
                None => {
                    // One whose brokers keep dying has had its chance.
                    self.dismiss(None, Leaving::Upgrade)?;
                    self.spawn(idle_exit)?;
                }
            }
            Link::open(&self.home, first)
        })?;
        self.check_version(&hello).map(|()| (link, hello))
    }

    /// The broker that is running. Never starts one.
    pub fn find(&self) -> Result<Option<(Link, Hello)>> {
        let mut last_signed = Instant::now();
        patiently(|| {
            let found = Link::open(&self.home, &Line::default())?;
            if found.is_some() || !self.home.has_broker() {
                return Ok(Some(found));
            }
            let (unsigned, has_standby) = (last_signed.elapsed(), Standby::is_present(&self.home));
            match Holder::of(&self.home) {
                Holder::Here => last_signed = Instant::now(),
                Holder::OnOtherMachine(host) => return Err(Holder::unreachable_on(&host)),
                // It is pausing between two brokers.
                _ if has_standby && unsigned > SUCCESSION => return Ok(Some(None)),
                _ if !has_standby && unsigned > UNSIGNED => return Err(self.foreign_lock()),
                Holder::Dead | Holder::Unknown => {}
            }
            Ok(None)
        })
    }

    /// Returns once the broker and its standby have gone. None if there was no broker.
    pub fn stop(&self) -> Result<Option<Hello>> {
        if !self.home.has_broker() {
            return Ok(None);
        }
        let _startup = patiently(|| self.home.try_startup_lock())?;
        let broker = self.find()?;
        self.dismiss(broker, Leaving::Stop)
    }

    /// For a service: has a broker that a command started make way, and returns the start-up lock
    /// that keeps another from being started meanwhile.
    pub fn make_way(&self) -> Result<Option<File>> {
        // After an upgrade in place there is none, and the command that asked for it has the lock.
        if !self.home.has_broker() {
            return Ok(None);
        }
        let startup = patiently(|| self.home.try_startup_lock())?;
        let is_replaceable = |hello: &Hello| !hello.foreground && hello.build <= this_build();
        let broker = self.find()?;
        if broker.as_ref().is_none_or(|(_, hello)| is_replaceable(hello)) {
            self.dismiss(broker, Leaving::Upgrade)?;
        }
        Ok(Some(startup))
    }

    fn replace(&self, mut link: Link, older: &Hello, idle_exit: Option<Period>) -> Result<()> {
        // Its successor would be in this command's container, and see nothing outside that.
        if !shares_namespaces_with(link.peer()) {
            let message = "the broker is an older build of thatch, and this command cannot replace \
                it from another container or sandbox";
            return Err(Error::new(Code::Incompatible, message)
                .hint("upgrade thatch where the broker runs, or end it with thatch broker stop"));
        }
        let (old, new) = (&older.build.version, this_build().version);
        if *old != new {
            self.ui.warn(format!("replacing the broker of version {old} with {new}"));
        }
        if !older.foreground {
            self.dismiss(Some((link, older.clone())), Leaving::Upgrade)?;
            return self.spawn(idle_exit);
        }
        let program = self.program.as_ref().ok().map(Into::into);
        link.send(&Line::of(None, &Request::Shutdown { reason: Leaving::Upgrade, program })?)?;
        if self.await_successor()? { Ok(()) } else { self.spawn(idle_exit) }
    }

    /// False if the broker has left, and none has come in its place.
    fn await_successor(&self) -> Result<bool> {
        let mut last_held = Instant::now();
        patiently(|| {
            let found = Link::open(&self.home, &Line::default())?;
            if found.is_some_and(|(_, hello)| is_current(&hello)) {
                return Ok(Some(true));
            }
            if self.home.has_broker() {
                last_held = Instant::now();
            }
            Ok((last_held.elapsed() > SUCCESSION).then_some(false))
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
        let (ours, theirs) = (this_build().version, &broker.build.version);
        let skew = || format!("the broker is version {theirs}, and this thatch is {ours}");
        if broker.protocol != protocol::PROTOCOL {
            return Err(Error::new(Code::Incompatible, skew())
                .hint("use the newer thatch, or end the broker with thatch broker stop"));
        }
        if *theirs != ours {
            self.ui.warn(skew());
        }
        Ok(())
    }

    /// Returns once the broker, if there is one, and its standby have gone.
    fn dismiss(&self, broker: Option<(Link, Hello)>, reason: Leaving) -> Result<Option<Hello>> {
        let (standby, (mut link, hello)) = (Standby::dismiss(&self.home), broker.unzip());
        let shutdown = Line::of(None, &Request::Shutdown { reason, program: None })?;
        if let Some(link) = &mut link {
            link.send(&shutdown)?;
        }
        patiently(|| {
            if standby.as_ref().is_none_or(Standby::has_left) {
                return Ok((link.is_none() || !self.home.has_broker()).then_some(()));
            }
            // It may have started another broker just before it was dismissed.
            if let Some((mut another, _)) = Link::open(&self.home, &Line::default())? {
                another.send(&shutdown)?;
            }
            Ok(None)
        })?;
        Ok(hello)
    }

    fn spawn(&self, idle_exit: Option<Period>) -> Result<()> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(Code::BrokerUnavailable, format!("cannot start the broker: {cause}"))
                .hint("thatch broker runs it in the foreground, and shows why")
        };
        let mut command = Command::new(self.program.as_ref().map_err(|cause| failure(cause))?);
        command
            .args(["broker", "--detach"])
            .args(idle_exit.map(|after| format!("--idle-exit={after}")));
        // It serves many callers, and so takes nothing from the first.
        command.env_clear().env(Home::VARIABLE, self.home.dir());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut standby = command.spawn().map_err(|cause| failure(&cause))?;

        let pipe = standby.stdout.take();
        // A waiter can outlive the standby, and should not keep it as a zombie.
        thread::spawn(move || standby.wait());
        match pipe.and_then(Startup::read) {
            Some(Startup::Ready { warning }) => {
                warning.iter().for_each(|text| self.ui.warn(text));
                if self.home.is_temporary() {
                    self.ui.warn(format!(
                        "there is no home directory to write to, so watches are kept in {}, which \
                         a reboot may empty; THATCH_HOME names another",
                        quote::path(self.home.dir())
                    ));
                }
            }
            // One that was started by hand won the race.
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

/// Tries until `attempt` has a value.
fn patiently<T>(mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt()? {
            Some(value) => return Ok(value),
            None if Instant::now() < deadline => thread::sleep(RETRY),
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
