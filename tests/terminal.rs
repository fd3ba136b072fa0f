//! What a person at a terminal sees, and a pipe does not.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, Mutex};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::harness::{World, eventually};

const COLUMNS: u16 = 50;

/// Runs thatch on a terminal, calls `meanwhile` with a view of the screen, and returns all of it.
fn on_terminal(
    world: &World,
    args: &[&str],
    meanwhile: impl FnOnce(&dyn Fn() -> String),
) -> String {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let name = ptsname(&screen, Vec::new()).unwrap();
    let terminal = File::options().write(true).open(OsStr::from_bytes(name.as_bytes())).unwrap();
    tcsetwinsize(&terminal, Winsize { ws_row: 24, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 })
        .unwrap();

    let mut command = world.command("thatch");
    command.args(args).env("TERM", "xterm").stdout(terminal.try_clone().unwrap()).stderr(terminal);
    let mut child = command.spawn().unwrap();
    drop(command);

    let shown = Arc::new(Mutex::new(Vec::new()));
    let (mut screen, sink) = (File::from(screen), Arc::clone(&shown));
    let reader = std::thread::spawn(move || {
        let mut chunk = [0; 4096];
        while let Ok(read @ 1..) = screen.read(&mut chunk) {
            sink.lock().unwrap().extend(&chunk[..read]);
        }
    });
    let text = || String::from_utf8_lossy(&shown.lock().unwrap()).into_owned();
    meanwhile(&text);
    assert!(child.wait().unwrap().success());
    reader.join().unwrap();
    text()
}

#[test]
fn a_wait_shows_a_spinner_with_the_time_and_then_its_outcome_in_colour() {
    let world = World::new();
    let shown = on_terminal(&world, &["until", "command", "--", "test -f x"], |screen| {
        eventually("the clock moves", || screen().contains("00:00:01"));
        world.touch("x");
    });
    assert!(shown.contains("\u{1b}[32m\u{1b}[1msucceeded"), "{shown:?}");
}

#[test]
fn a_table_fits_the_terminal_and_no_color_is_honoured() {
    let world = World::new().with("NO_COLOR", "1");
    world.watch(&[
        "--note",
        "\u{1b}[31m a note that is far too long for this window",
        "--",
        "false",
    ]);
    let shown = on_terminal(&world, &["watch", "list"], |_| ());
    assert_eq!(shown.lines().map(|line| line.chars().count()).max(), Some(COLUMNS.into()));
    assert!(!shown.contains('\u{1b}'), "{shown:?}");
}
