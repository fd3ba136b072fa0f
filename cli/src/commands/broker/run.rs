//! The ways in which this process becomes a broker, or a broker's standby.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use thatch_broker::{Home, Options, serve, stand_by};
use thatch_core::base::quote;
use thatch_core::base::time::Period;
use thatch_core::{Code, Error, Result};

use crate::client::launcher::Launcher;
use crate::this_build;
use crate::ui::Ui;

/// How long a service's broker waits before it exits with an error. The service manager starts the
/// next one at once, which is right only after a crash.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(10);

/// Runs a standby, which starts the broker as its child.
pub fn standby(idle_exit: Option<Period>) -> Result<()> {
    let mut arguments = vec!["broker".to_owned(), "--under-standby".to_owned()];
    arguments.extend(idle_exit.map(|after| format!("--idle-exit={after}")));
    stand_by(&Home::locate()?, &arguments)
}

/// Runs the broker that a standby has started.
pub fn under_standby(idle_exit: Option<Period>) -> Result<()> {
    let options = Options { build: this_build(), has_standby: true, idle_exit, startup_lock: None };
    serve(&Home::locate()?, options).map(drop)
}

/// Runs a broker for a service manager, in place of any that a command started.
pub fn service(ui: &Ui, idle_exit: Option<Period>) -> Result<()> {
    let served = Launcher::new(ui)?.take_over().and_then(|lock| in_foreground(idle_exit, lock));
    if served.is_err() {
        std::thread::sleep(PAUSE_AFTER_REFUSAL);
    }
    served
}

/// Runs a broker with no standby. In an upgrade it executes the later build, and so stays the
/// process that its parent knows.
pub fn in_foreground(idle_exit: Option<Period>, startup_lock: Option<File>) -> Result<()> {
    let home = Home::locate()?;
    let options = Options { build: this_build(), has_standby: false, idle_exit, startup_lock };
    let Some(successor) = serve(&home, options)? else { return Ok(()) };
    let mut command = Command::new(successor.as_path());
    let cause = command.args(std::env::args_os().skip(1)).env(Home::VARIABLE, home.dir()).exec();
    let message = format!("cannot turn into {}: {cause}", quote::path(successor.as_path()));
    Err(Error::new(Code::BrokerUnavailable, message))
}
