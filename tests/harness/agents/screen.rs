//! A full-screen program in a tmux of its own, with the test at the keyboard.

use std::ffi::OsStr;
use std::process::Command;

use crate::harness::{World, eventually, is_alive};

pub struct Screen {
    tmux: Box<dyn Fn() -> Command>,
    pid: u32,
}

impl Screen {
    pub fn open(world: &World, program: &[&str]) -> Self {
        let model = world.command(std::env::var_os("THATCH_TEST_TMUX").unwrap());
        let socket = world.home().join(format!("tmux-{}", fastrand::u32(..)));
        let tmux = move || {
            let mut tmux = Command::new(model.get_program());
            tmux.env_clear().envs(model.get_envs().map(|(name, value)| (name, value.unwrap())));
            tmux.current_dir(model.get_current_dir().unwrap());
            tmux.args([OsStr::new("-uS"), socket.as_os_str()]);
            tmux
        };
        let mut screen = Self { tmux: Box::new(tmux), pid: 0 };
        let session =
            ["new-session", "-d", "-x", "200", "-y", "60", "-P", "-F", "#{pane_pid}", "env"];
        screen.pid = screen.tmux(&[&session, program].concat()).trim().parse().unwrap();
        screen
    }

    pub fn text(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        eventually(&format!("the screen shows {text:?}"), || self.text().contains(text));
    }

    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]);
    }

    /// As a paste, since Codex takes a quick Enter after quick typing for part of one.
    pub fn enter(&self, line: &str) {
        let shown = |text: String| text.matches(&line[line.len().saturating_sub(12)..]).count();
        let before = shown(self.text());
        self.tmux(&["set-buffer", "--", line, ";", "paste-buffer", "-p"]);
        eventually("the line is in the editor", || shown(self.text()) > before);
        self.press("Enter");
    }

    pub fn await_exit(&self) {
        eventually("the program exits", || !is_alive(self.pid));
    }

    fn tmux(&self, args: &[&str]) -> String {
        String::from_utf8_lossy(&(self.tmux)().args(args).output().unwrap().stdout).into_owned()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.text());
        }
        self.tmux(&["kill-server"]);
        if !std::thread::panicking() {
            self.await_exit();
        }
    }
}
