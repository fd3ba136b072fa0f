//! `thatch setup`: installs or removes the files for an agent or the service. It never changes a
//! file that thatch did not write.

mod files;
pub mod sandbox;
mod service;

use std::borrow::Cow;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use thatch_core::base::host::Host;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use self::files::SetupFiles;
use crate::exit::Exit;
use crate::ui::Ui;

/// The text near the top of every file that thatch writes, by which it knows its own.
const MARK: &str = "Written by thatch setup";

#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
It writes only files of its own, and can be run again after an upgrade.

Examples:
  thatch setup claude --dry-run
  thatch setup service"
)]
pub struct Args {
    /// An agent, or `service` for a systemd or launchd user unit
    #[arg(ignore_case = true, value_name = "WHAT")]
    subject: Subject,

    /// Take the files away again
    #[arg(long)]
    remove: bool,

    /// Show what would be written, contents and all, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Subject {
    #[value(name = "opencode")]
    OpenCode,
    Pi,
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Service,
}

/// How an agent's installed files compare with those of this build.
pub enum SetupState {
    Missing,
    Outdated,
    Current,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    Update,
    Remove,
    Keep,
}

/// What is to be done to one file.
#[derive(Serialize)]
struct Step {
    action: Action,
    path: PathBuf,
    #[serde(skip)]
    contents: Cow<'static, str>,
}

impl Args {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        let env = std::env::vars_os().collect();
        let host = self.subject.host();
        let (name, setup_files) = match host {
            Some(host) => (host.to_string(), files::for_agent(host, &env)?),
            None => ("The service".to_owned(), service::setup_files(&env)?),
        };
        let steps = plan(&setup_files, self.remove)?;
        let listing = || steps.iter().map(|step| step.render(self.dry_run)).collect();
        ui.result(&json!({"files": steps}), listing)?;
        if self.dry_run {
            return Ok(Exit::Success);
        }
        for step in &steps {
            step.apply(&setup_files.dir).map_err(|cause| failure("change", &step.path, &cause))?;
        }
        ui.remark(match (self.remove, steps.iter().all(|step| step.action == Action::Keep)) {
            (true, true) => format!("{name} has none of thatch's files."),
            (true, false) => setup_files.after_removal,
            (false, true) => format!("{name} is already set up."),
            (false, false) => setup_files.after_install,
        });
        if let Some(Err(Error { message, hint, .. })) =
            host.filter(|_| !self.remove).map(|host| sandbox::check(host, &env))
        {
            ui.warn(format!("{message}; {}", hint.unwrap_or_default()));
        }
        Ok(Exit::Success)
    }
}

impl Subject {
    fn host(&self) -> Option<Host> {
        match self {
            Self::OpenCode => Some(Host::OpenCode),
            Self::Pi => Some(Host::Pi),
            Self::Claude => Some(Host::Claude),
            Self::Codex => Some(Host::Codex),
            Self::Service => None,
        }
    }
}

/// Checks whether `host` is set up, and changes nothing.
pub fn state(host: Host) -> Result<SetupState> {
    let steps = plan(&files::for_agent(host, &std::env::vars_os().collect())?, false)?;
    let all = |action| steps.iter().all(|step| step.action == action);
    Ok(if all(Action::Keep) {
        SetupState::Current
    } else if all(Action::Create) {
        SetupState::Missing
    } else {
        SetupState::Outdated
    })
}

fn plan(setup_files: &SetupFiles, remove: bool) -> Result<Vec<Step>> {
    let steps = setup_files
        .files
        .iter()
        .map(|(path, contents)| Step::plan(setup_files.dir.join(path), contents.clone(), remove));
    steps.filter_map(Result::transpose).collect()
}

impl Step {
    /// Decides what to do to the file at `path`. Returns `None` if there is nothing to remove.
    fn plan(path: PathBuf, contents: Cow<'static, str>, remove: bool) -> Result<Option<Self>> {
        let found = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|cause| failure("read", &path, &cause))?),
        };
        let is_ours =
            found.as_ref().is_some_and(|bytes| String::from_utf8_lossy(bytes).contains(MARK));
        let action = match found {
            None if remove => return Ok(None),
            None => Action::Create,
            Some(_) if remove && is_ours => Action::Remove,
            Some(found) if remove || found == contents.as_bytes() => Action::Keep,
            Some(_) if is_ours => Action::Update,
            Some(_) => {
                let message = format!("{} is not thatch's own", quote::path(&path));
                return Err(Error::new(Code::Refused, message).hint("move it away, and try again"));
            }
        };
        Ok(Some(Self { action, path, contents }))
    }

    fn render(&self, with_contents: bool) -> String {
        let action = json!(self.action);
        let path = quote::printable(&self.path.to_string_lossy());
        let head = format!("{:6}  {path}\n", action.as_str().unwrap_or_default());
        match self.action {
            Action::Create | Action::Update if with_contents => {
                format!("{head}{}\n\n", quote::block(self.contents.trim_end(), "    "))
            }
            _ => head,
        }
    }

    fn apply(&self, host_dir: &Path) -> io::Result<()> {
        match self.action {
            Action::Keep => {}
            Action::Create | Action::Update => {
                if let Some(parent) = self.path.parent() {
                    fs::create_dir_all(parent)?;
                }
                fs::write(&self.path, self.contents.as_bytes())?;
            }
            Action::Remove => {
                fs::remove_file(&self.path)?;
                // Directories go too, up to the first that holds anything else.
                for dir in self.path.ancestors().skip(1) {
                    if dir == host_dir || fs::remove_dir(dir).is_err() {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

fn failure(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot {action} {}: {cause}", quote::path(path)))
}
