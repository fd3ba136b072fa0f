//! A spinner with the elapsed time and a few lines of detail, drawn only on a terminal.
//!
//! The `indicatif` crate would make every command load the system's maths library.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use console::{Term, style, truncate_str};

const FRAME_INTERVAL: Duration = Duration::from_millis(120);
const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// Lines are erased one at a time. If the rest of the screen were erased from the top row, tmux
/// would copy it into its history.
const ERASE_LINE: &str = "\r\u{1b}[2K";
const UP: &str = "\u{1b}[A";

/// A spinner on stderr. The thread that draws it starts at its first use.
#[derive(Default)]
pub struct Spinner(OnceCell<Option<Arc<Mutex<State>>>>);

#[derive(Default)]
struct State {
    /// When the spinner appeared, or `None` while it is not shown.
    since: Option<Instant>,
    /// Renders the message. It is called for each frame, so the times in it run on.
    message: Option<Box<dyn Fn() -> String + Send>>,
    lines_drawn: usize,
}

impl Spinner {
    /// Starts the spinner, or changes its message and keeps its clock. Returns false where it
    /// cannot be drawn.
    pub fn show(&self, message: impl Fn() -> String + Send + 'static) -> bool {
        let Some(state) = self.0.get_or_init(start) else { return false };
        let mut state = lock(state);
        state.since.get_or_insert_with(Instant::now);
        state.message = Some(Box::new(message));
        true
    }

    pub fn stop(&self) {
        if let Some(mut state) = self.erase() {
            state.since = None;
        }
    }

    /// Erases the spinner, and keeps it from being drawn while `write` runs.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        let _picture = self.erase();
        write()
    }

    /// Erases the spinner, which is not drawn again until the returned guard is dropped.
    fn erase(&self) -> Option<MutexGuard<'_, State>> {
        let mut state = lock(self.0.get()?.as_ref()?);
        state.replace_with(&[]);
        Some(state)
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.stop();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start() -> Option<Arc<Mutex<State>>> {
    let can_draw =
        Term::stderr().is_term() && std::env::var("TERM").is_ok_and(|term| term != "dumb");
    if !can_draw {
        return None;
    }
    let state = Arc::<Mutex<State>>::default();
    let shared = Arc::clone(&state);
    thread::spawn(move || {
        for frame in FRAMES.into_iter().cycle() {
            thread::sleep(FRAME_INTERVAL);
            lock(&shared).draw(frame);
        }
    });
    Some(state)
}

impl State {
    fn draw(&mut self, frame: char) {
        let Some(seconds) = self.since.map(|since| since.elapsed().as_secs()) else { return };
        let Some(message) = &self.message else { return };
        let clock = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        let frame = style(frame).for_stderr().cyan();
        let clock = style(clock).for_stderr().dim();
        let text = format!("{frame} {clock} {}", message());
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
        let erase = vec![ERASE_LINE; self.lines_drawn].join(UP);
        self.lines_drawn = lines.len();
        let _ = Term::stderr().write_str(&(erase + &lines.join("\n")));
    }
}
