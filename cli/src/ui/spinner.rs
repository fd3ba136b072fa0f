//! A spinner with the elapsed time, drawn only on a terminal.

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const FRAME: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct Spinner(RefCell<Option<ProgressBar>>);

impl Spinner {
    /// Starts it, or changes its message and keeps its clock.
    pub fn show(&self, message: String) {
        if io::stderr().is_terminal() {
            self.0.borrow_mut().get_or_insert_with(start).set_message(message);
        }
    }

    pub fn stop(&self) {
        self.0.take().inspect(ProgressBar::finish_and_clear);
    }

    /// Clears the spinner's line while `write` runs.
    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*self.0.borrow() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

fn start() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed_precise:.dim} {wide_msg}");
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is fixed"));
    bar.enable_steady_tick(FRAME);
    bar
}
