//! A spinner with the elapsed time and a few lines of detail, drawn only on a terminal.
//!
//! Not indicatif, which would make every command load the system's maths library.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use console::{Term, style, truncate_str};

const FRAME: Duration = Duration::from_millis(120);
const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// Not the rest of the screen, which from the top row tmux would copy into its history.
const ERASE_LINE: &str = "\r\u{1b}[2K";
const UP: &str = "\u{1b}[A";

#[derive(Default)]
pub struct Spinner(OnceCell<Option<Arc<Mutex<Picture>>>>);

#[derive(Default)]
struct Picture {
    /// None while nothing is shown.
    since: Option<Instant>,
    message: String,
    lines_drawn: usize,
}

impl Spinner {
    /// Starts it, or changes its message and keeps its clock. False where it cannot be drawn.
    pub fn show(&self, message: String) -> bool {
        let Some(picture) = self.0.get_or_init(start) else { return false };
        let mut picture = lock(picture);
        picture.since.get_or_insert_with(Instant::now);
        picture.message = message;
        true
    }

    pub fn stop(&self) {
        if let Some(mut picture) = self.erased() {
            picture.since = None;
        }
    }

    /// Keeps out of the way while `write` runs.
    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        let _picture = self.erased();
        write()
    }

    fn erased(&self) -> Option<MutexGuard<'_, Picture>> {
        let mut picture = lock(self.0.get()?.as_ref()?);
        picture.replace_with(&[]);
        Some(picture)
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.stop();
    }
}

fn lock(picture: &Mutex<Picture>) -> MutexGuard<'_, Picture> {
    picture.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start() -> Option<Arc<Mutex<Picture>>> {
    let can_draw = Term::stderr().is_term() && std::env::var("TERM").is_ok_and(|t| t != "dumb");
    let picture = can_draw.then(Arc::<Mutex<Picture>>::default)?;
    let shared = Arc::clone(&picture);
    thread::spawn(move || {
        for frame in FRAMES.into_iter().cycle() {
            thread::sleep(FRAME);
            lock(&shared).draw(frame);
        }
    });
    Some(picture)
}

impl Picture {
    fn draw(&mut self, frame: char) {
        let Some(seconds) = self.since.map(|since| since.elapsed().as_secs()) else { return };
        let clock = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        let (frame, clock) = (style(frame).for_stderr().cyan(), style(clock).for_stderr().dim());
        let text = format!("{frame} {clock} {}", self.message);
        // A line that wrapped or scrolled away could not be erased.
        let (rows, columns) = Term::stderr().size();
        let fitted = |line| truncate_str(line, usize::from(columns).saturating_sub(1).max(1), "…");
        let lines: Vec<_> = text
            .lines()
            .take(usize::from(rows).saturating_sub(1).max(1))
            .map(fitted)
            .map(Into::into)
            .collect();
        self.replace_with(&lines);
    }

    fn replace_with(&mut self, lines: &[String]) {
        let erase =
            vec![ERASE_LINE; std::mem::replace(&mut self.lines_drawn, lines.len())].join(UP);
        let _ = Term::stderr().write_str(&(erase + &lines.join("\n")));
    }
}
