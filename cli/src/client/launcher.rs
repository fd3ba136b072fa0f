//! Starting, replacing and stopping the broker.
//!
//! Whoever does any of these holds the start-up lock, so that fifty cold clients start one broker
//! and an old client cannot slip an old broker in during an upgrade.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use thatch_broker::{Home, Startup};
use thatch_core::protocol;
use thatch_core::protocol::reply::Hello;
use thatch_core::protocol::request::{Leaving, Request};
use thatch_core::time::Period;
use thatch_core::{Code, Error, Result};

use super::link::{Line, Link};
use crate::ui::Ui;

const PATIENCE: Duration = Duration::from_secs(10);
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
        let is_current = |(_, hello): &(Link, Hello)| hello.version >= protocol::version();
        let (link, hello) = patiently(|| {
            if let Some(current) = Link::open(&self.home, first)?.filter(is_current) {
                return Ok(Some(current));
            }
            let Some(_startup) = self.try_startup_lock()? else { return Ok(None) };
            // Whoever held the lock before may have done the work.
            match self.find()? {
                Some(current) if is_current(&current) => return Ok(None),
                Some((link, Hello { version: old, .. })) => {
                    let new = protocol::version();
                    self.ui.warn(format!("replacing the broker of version {old} with {new}"));
                    self.dismiss(link, Leaving::Upgrade)?;
                }
                None => {}
            }
            self.spawn(idle_exit)?;
            Link::open(&self.home, first)
        })?;
        self.check_version(&hello).map(|()| (link, hello))
    }

    /// The broker that is running. Never starts one.
    pub fn find(&self) -> Result<Option<(Link, Hello)>> {
        patiently(|| {
            let found = Link::open(&self.home, &Line::default())?;
            Ok((found.is_some() || !self.home.has_broker()).then_some(found))
        })
    }

    /// Returns once the broker's lock is free. None if there was no broker.
    pub fn stop(&self) -> Result<Option<Hello>> {
        if !self.home.has_broker() {
            return Ok(None);
        }
        let _startup = patiently(|| self.try_startup_lock())?;
        let Some((link, hello)) = self.find()? else { return Ok(None) };
        self.dismiss(link, Leaving::Stop).map(|()| Some(hello))
    }

    fn check_version(&self, broker: &Hello) -> Result<()> {
        let ours = protocol::version();
        let skew =
            || format!("the broker is version {}, and this thatch is {ours}", broker.version);
        if broker.protocol != protocol::PROTOCOL {
            return Err(Error::new(Code::Incompatible, skew())
                .hint("use the newer thatch, or end the broker with thatch broker stop"));
        }
        if broker.version != ours {
            self.ui.warn(skew());
        }
        Ok(())
    }

    fn try_startup_lock(&self) -> Result<Option<File>> {
        Ok(Some(self.home.open_startup_lock()?).filter(|lock| lock.try_lock().is_ok()))
    }

    fn dismiss(&self, mut link: Link, reason: Leaving) -> Result<()> {
        link.send(&Line::of(None, &Request::Shutdown { reason })?)?;
        patiently(|| Ok((!self.home.has_broker()).then_some(())))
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
        let mut broker = command.spawn().map_err(|cause| failure(&cause))?;

        let pipe = broker.stdout.take();
        // A waiter can outlive its broker, and should not keep it as a zombie.
        thread::spawn(move || broker.wait());
        let report = pipe.and_then(|pipe| BufReader::new(pipe).lines().next()?.ok());
        match report.and_then(|line| serde_json::from_str(&line).ok()) {
            Some(Startup::Ready { warning }) => warning.iter().for_each(|text| self.ui.warn(text)),
            // One that was started by hand won the race.
            Some(Startup::Failed(_)) if self.find()?.is_some() => {}
            Some(Startup::Failed(error)) => return Err(error),
            None => return Err(failure(&"it died at once")),
        }
        Ok(())
    }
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
