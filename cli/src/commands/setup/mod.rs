mod kit;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use thatch_core::agent::Host;
use thatch_core::report::quote;
use thatch_core::{Code, Error, Result};

use crate::exit::Exit;
use crate::ui::Ui;

/// In the first lines of every file that thatch writes, so that it touches no other.
const MARK: &str = "Written by thatch setup";

#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
It writes only files of its own, and can be run again after an upgrade.

Examples:
  thatch setup claude --dry-run
  thatch setup pi --remove"
)]
pub struct Args {
    #[arg(ignore_case = true)]
    agent: Agent,

    /// Take the files away again
    #[arg(long)]
    remove: bool,

    /// Show what would be written, contents and all, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Agent {
    #[value(name = "opencode")]
    OpenCode,
    Pi,
    #[value(alias = "claude-code")]
    Claude,
    Codex,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    Update,
    Remove,
    Keep,
}

#[derive(Serialize)]
struct Step {
    action: Action,
    path: PathBuf,
    #[serde(skip)]
    contents: &'static str,
}

impl Args {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        let host = match self.agent {
            Agent::OpenCode => Host::OpenCode,
            Agent::Pi => Host::Pi,
            Agent::Claude => Host::Claude,
            Agent::Codex => Host::Codex,
        };
        let dir = host.dir(&std::env::vars_os().collect()).ok_or_else(|| {
            Error::new(Code::CannotRun, format!("{host}'s directory is not known")).hint("set HOME")
        })?;
        let kit = kit::of(host);
        let steps = kit.files.iter().map(|(path, contents)| self.plan(dir.join(path), contents));
        let steps: Vec<_> = steps.filter_map(Result::transpose).collect::<Result<_>>()?;
        let listing = || steps.iter().map(|step| step.show(self.dry_run)).collect();
        ui.result(&json!({"files": steps}), listing)?;
        if self.dry_run {
            return Ok(Exit::Success);
        }
        for step in &steps {
            step.take(&dir).map_err(|cause| failure("change", &step.path, &cause))?;
        }
        ui.remark(match (self.remove, steps.iter().all(|step| step.action == Action::Keep)) {
            (true, true) => format!("{host} has none of thatch's files."),
            (true, false) => format!("If {host} is open, it keeps them until it restarts."),
            (false, true) => format!("{host} is already set up."),
            (false, false) => kit.afterwards.to_owned(),
        });
        Ok(Exit::Success)
    }

    /// None if there is nothing to remove.
    fn plan(&self, path: PathBuf, contents: &'static str) -> Result<Option<Step>> {
        let found = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|cause| failure("read", &path, &cause))?),
        };
        let is_ours = found.as_ref().is_some_and(|it| String::from_utf8_lossy(it).contains(MARK));
        let action = match found {
            None if self.remove => return Ok(None),
            None => Action::Create,
            Some(_) if self.remove && is_ours => Action::Remove,
            Some(found) if self.remove || found == contents.as_bytes() => Action::Keep,
            Some(_) if is_ours => Action::Update,
            Some(_) => {
                let message = format!("{} is not thatch's own", quote::path(&path));
                return Err(Error::new(Code::Refused, message).hint("move it away, and try again"));
            }
        };
        Ok(Some(Step { action, path, contents }))
    }
}

impl Step {
    fn show(&self, with_contents: bool) -> String {
        let (action, path) = (json!(self.action), quote::printable(&self.path.to_string_lossy()));
        let head = format!("{:6}  {path}\n", action.as_str().unwrap_or_default());
        match self.action {
            Action::Create | Action::Update if with_contents => {
                format!("{head}{}\n\n", quote::block(self.contents.trim_end(), "    "))
            }
            _ => head,
        }
    }

    fn take(&self, host_dir: &Path) -> io::Result<()> {
        let mut parents = self.path.ancestors().skip(1).take_while(|&dir| dir != host_dir);
        match self.action {
            Action::Keep => {}
            Action::Create | Action::Update => {
                parents.next().map(fs::create_dir_all).transpose()?;
                fs::write(&self.path, self.contents)?;
            }
            Action::Remove => {
                fs::remove_file(&self.path)?;
                // Stops at the first that holds anything else.
                let _ = parents.try_for_each(fs::remove_dir);
            }
        }
        Ok(())
    }
}

fn failure(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::new(Code::CannotRun, format!("cannot {action} {}: {cause}", quote::path(path)))
}
