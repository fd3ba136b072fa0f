//! Showing a thread in a pane of the caller's tmux.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use thatch_core::base::environment::Environment;
use thatch_core::opencode::Thread;
use thatch_core::opencode::locator::Locator;
use thatch_core::source::run::Pane;
use thatch_core::{Code, Error, Result};

use super::process;
use crate::run_on_path;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The variables by which OpenCode finds the caller's service. A pane would otherwise get the tmux
/// server's values.
const FORWARDED_VARIABLES: [&str; 4] =
    ["HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/// A caller's tmux server, and the programs that it takes to open a pane there.
pub struct Tmux {
    program: PathBuf,
    socket: String,
    opencode: PathBuf,
}

impl Tmux {
    /// Finds the tmux that the caller runs in. Fails outside tmux, or if a program is not on PATH.
    pub async fn of(env: &Environment) -> Result<Self> {
        let missing = |what: &str| {
            Error::new(Code::Refused, format!("a pane needs {what}")).hint("leave out --pane")
        };
        // The value is the socket's path, the server's process id, and the session's number.
        let socket =
            env.text("TMUX").and_then(|tmux| Some(tmux.rsplitn(3, ',').nth(2)?.to_owned()));
        let find = async |name| {
            process::installed(name, env).await.ok_or_else(|| missing(&format!("{name} on PATH")))
        };
        let socket = socket.ok_or_else(|| missing("the command to be run inside tmux"))?;
        Ok(Self { program: find("tmux").await?, opencode: find("opencode").await?, socket })
    }

    /// Opens OpenCode on `thread` in a new pane beside the caller's.
    pub async fn show(self, thread: &Thread, env: &Environment) -> Result<Pane> {
        let mut words = ["split-window", "-d", "-h", "-P", "-F", "#{pane_id} #{pane_pid}"]
            .map(String::from)
            .to_vec();
        if let Some(beside) = env.text("TMUX_PANE") {
            words.extend(["-t".to_owned(), beside]);
        }
        for name in FORWARDED_VARIABLES {
            if let Some(value) = env.text(name) {
                words.extend(["-e".to_owned(), format!("{name}={value}")]);
            }
        }
        // tmux runs a command of several words as it is, with no shell.
        words.extend([
            self.opencode.display().to_string(),
            "--session".to_owned(),
            thread.id.to_string(),
        ]);
        if let Some(url) = Locator::of(env)?.url {
            words.extend(["--server".to_owned(), url.into()]);
        }
        // To tmux, a word that ends with a semicolon ends the command.
        for word in &mut words {
            if word.ends_with(';') {
                word.insert(word.len() - 1, '\\');
            }
        }
        let words = [vec!["-S".to_owned(), self.socket.clone()], words].concat();

        let dir = Path::new(&thread.location.directory);
        let is_here = run_on_path(dir, Path::is_dir).await.unwrap_or_default();
        let dir = if is_here { dir } else { Path::new("/") };
        let printed = process::output(self.program.as_os_str(), &words, env, dir, TIMEOUT).await?;
        let pane = printed.trim().strip_prefix('%').and_then(|printed| {
            let (number, pid) = printed.split_once(' ')?;
            Some(Pane {
                tmux: self.program.into(),
                socket: self.socket.into(),
                number: number.parse().ok()?,
                pid: pid.parse().ok()?,
            })
        });
        pane.ok_or_else(|| Error::new(Code::Other, "tmux did not name the pane"))
    }
}

/// Closes the pane if it still runs the process that it was opened for. A failure is ignored, since
/// the user may have closed it already.
pub async fn close(Pane { tmux, socket, number, pid }: Pane) {
    let pane = format!("%{number}");
    let is_ours = format!("#{{==:#{{pane_pid}},{pid}}}");
    let kill = format!("kill-pane -t {pane}");
    let words = ["if-shell", "-F", "-t", &pane, &is_ours, &kill].map(OsStr::new);
    let words = [&[OsStr::new("-S"), socket.as_os_str()][..], &words].concat();
    let _ =
        process::output(tmux.as_os_str(), &words, &Environment::default(), Path::new("/"), TIMEOUT)
            .await;
}
