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
use crate::on_disk;

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// A pane gets the tmux server's environment, and by these OpenCode finds the caller's service.
const PASSED_ON: [&str; 4] = ["HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

pub struct Tmux {
    program: PathBuf,
    socket: String,
    opencode: PathBuf,
}

impl Tmux {
    pub async fn of(env: &Environment) -> Result<Self> {
        let lacking = |what: &str| {
            Error::new(Code::Refused, format!("a pane needs {what}")).hint("leave out --pane")
        };
        // Its value ends with the server's process id and the session's number.
        let socket =
            env.text("TMUX").and_then(|tmux| Some(tmux.rsplitn(3, ',').nth(2)?.to_owned()));
        let find = async |name| {
            process::installed(name, env).await.ok_or_else(|| lacking(&format!("{name} on PATH")))
        };
        let socket = socket.ok_or_else(|| lacking("the command to be run inside tmux"))?;
        Ok(Self { program: find("tmux").await?, opencode: find("opencode").await?, socket })
    }

    pub async fn show(self, thread: &Thread, env: &Environment) -> Result<Pane> {
        let mut words = ["split-window", "-d", "-h", "-P", "-F", "#{pane_id} #{pane_pid}"]
            .map(String::from)
            .to_vec();
        let mut option = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
        env.text("TMUX_PANE").into_iter().for_each(|beside| option("-t", beside));
        PASSED_ON
            .iter()
            .filter_map(|name| Some(format!("{name}={}", env.text(name)?)))
            .for_each(|setting| option("-e", setting));
        // Several words are run as they are, with no shell.
        words.extend([
            self.opencode.display().to_string(),
            "--session".to_owned(),
            thread.id.to_string(),
        ]);
        words.extend(
            Locator::of(env)?.url.into_iter().flat_map(|url| ["--server".to_owned(), url.into()]),
        );

        // To tmux, a word that ends with a semicolon ends the command.
        let words = words
            .into_iter()
            .map(|word| word.strip_suffix(';').map_or(word.clone(), |stem| format!("{stem}\\;")));
        let words: Vec<_> =
            ["-S".to_owned(), self.socket.clone()].into_iter().chain(words).collect();
        let dir = Path::new(&thread.location.directory);
        let is_here = on_disk(dir, Path::is_dir).await.unwrap_or_default();
        let dir = if is_here { dir } else { Path::new("/") };
        let made = process::output(self.program.as_os_str(), &words, env, dir, TIME_LIMIT).await?;
        let pane = made.trim().strip_prefix('%').and_then(|made| {
            let (number, pid) = made.split_once(' ')?;
            let (number, pid) = (number.parse().ok()?, pid.parse().ok()?);
            Some(Pane { tmux: self.program.into(), socket: self.socket.into(), number, pid })
        });
        pane.ok_or_else(|| Error::new(Code::Other, "tmux did not name the pane"))
    }
}

/// The user may have closed it already.
pub async fn close(Pane { tmux, socket, number, pid }: Pane) {
    let (pane, is_ours) = (format!("%{number}"), format!("#{{==:#{{pane_pid}},{pid}}}"));
    let kill = format!("kill-pane -t {pane}");
    let words = ["if-shell", "-F", "-t", &pane, &is_ours, &kill].map(OsStr::new);
    let words = [&[OsStr::new("-S"), socket.as_os_str()][..], &words].concat();
    let _ = process::output(
        tmux.as_os_str(),
        &words,
        &Environment::default(),
        Path::new("/"),
        TIME_LIMIT,
    )
    .await;
}
