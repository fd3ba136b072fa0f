//! thatch on a pseudo-terminal, with the test as the person in front of it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::{World, eventually, eventually_some};

pub struct Terminal {
    child: Child,
    keyboard: File,
    shown: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Terminal {
    pub const COLUMNS: u16 = 50;

    const ROWS: u16 = 40;

    pub fn run(world: &World, args: &[&str]) -> Self {
        Self::start(world.command("thatch").args(args), Self::COLUMNS)
    }

    pub fn start(command: &mut Command, columns: u16) -> Self {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&screen, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let name = ptsname(&screen, Vec::new()).unwrap();
        let open = || {
            File::options().read(true).write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap()
        };
        // macOS has no size for a terminal until this end of it is open.
        let input = open();
        tcsetwinsize(
            &input,
            Winsize { ws_row: Self::ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 },
        )
        .unwrap();
        let child = command.env("TERM", "xterm").stdin(input).stdout(open()).stderr(open());

        let (mut screen, shown) = (File::from(screen), Arc::<Mutex<Vec<u8>>>::default());
        let (child, keyboard, sink) =
            (child.spawn().unwrap(), screen.try_clone().unwrap(), Arc::clone(&shown));
        // Its copies of the terminal would keep that open when the child has gone.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let reader = thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(read @ 1..) = screen.read(&mut chunk) {
                sink.lock().unwrap().extend(&chunk[..read]);
            }
        });
        Self { child, keyboard, shown, reader }
    }

    #[track_caller]
    pub fn await_text(&self, text: &str) {
        eventually(&format!("the screen shows {text:?}"), || self.text().contains(text));
    }

    #[track_caller]
    pub fn answer(&mut self, question: &str, line: &str) {
        self.await_text(question);
        writeln!(self.keyboard, "{line}").unwrap();
    }

    /// The exit code, and all that was shown.
    pub fn finish(mut self) -> (i32, String) {
        let status = eventually_some("the command exits", || self.child.try_wait().unwrap());
        eventually("the screen is read", || self.reader.is_finished());
        (status.code().unwrap(), self.text())
    }

    /// What is left on a screen of this width that was sent `text`.
    pub fn screen(text: &str, columns: u16) -> vt100::Screen {
        let [rows, columns] = [Self::ROWS, columns].map(|count| count.try_into().unwrap());
        let mut terminal = vt100::Parser::new(rows, columns, 0);
        terminal.process(text.as_bytes());
        terminal.screen().clone()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.shown.lock().unwrap()).into_owned()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
