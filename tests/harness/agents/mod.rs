//! The real coding agents, each in a world of its own, with a scripted model and a dummy key.

mod opencode;
mod screen;
pub mod terminal;

use std::path::PathBuf;

pub use self::opencode::{OpenCode1, OpenCode2};
pub use self::screen::Screen;
use super::model::script::Gate;
use super::model::{Model, Sent, Wording};
use super::{World, eventually, eventually_some};

/// What a person does to an agent.
pub trait Host {
    fn say(&self, text: &str);
    fn escape(&self);
    fn compact(&self);
    /// Whether the turn whose last answer is `answer` is over.
    fn has_finished(&self, answer: &str) -> bool;
}

/// A world, and the model that its agents talk to.
pub struct Stage {
    pub world: World,
    pub model: Model,
}

impl Stage {
    pub fn new() -> Self {
        let agents = std::env::var_os("THATCH_TEST_AGENTS").expect("run this with scripts/live");
        let world = World::new();
        let path =
            [world.bin(), PathBuf::from(agents).join("bin"), "/usr/bin".into(), "/bin".into()];
        let world = world
            .with("PATH", std::env::join_paths(path).unwrap())
            .with("SHELL", "/bin/bash")
            .with("LANG", "C.UTF-8");
        Self { world, model: Model::start(Wording::Numbered, Gate::default()) }
    }

    /// Has the agent run `command` in a turn of its own, and returns what that printed.
    pub fn run(&self, host: &dyn Host, command: &str) -> String {
        let before = self.model.sent().len();
        // The number tells this line from earlier ones on a screen.
        host.say(&format!("@run {command} # {}", fastrand::u32(..)));
        let result = self.await_sent("the tool's result is sent", before, |sent| sent.is_mid_turn);
        self.await_rest(host);
        result.text
    }

    /// The agent leaves a watch that fires when the file `name` exists, and returns its receipt.
    pub fn leave_watch(&self, host: &dyn Host, name: &str) -> String {
        self.run(host, &format!("thatch watch create command --note note-{name} -- test -f {name}"))
    }

    /// The requests that brought a wake-up.
    pub fn wakes(&self) -> Vec<Sent> {
        let is_wake = |sent: &Sent| sent.has_tools && sent.text.contains("[thatch wake_");
        self.model.sent().into_iter().filter(is_wake).collect()
    }

    /// Waits out the turn that the watch on `name` starts, and returns what began it.
    #[track_caller]
    pub fn await_wake(&self, host: &dyn Host, name: &str) -> Sent {
        let note = format!("note: note-{name}");
        let wake = eventually_some(&format!("{name} wakes the agent"), || {
            self.wakes().into_iter().find(|wake| wake.text.contains(&note))
        });
        self.world.await_status("pending", 0);
        self.await_rest(host);
        wake
    }

    /// Waits until `watch list` gives such a reason for an event that is held.
    #[track_caller]
    pub fn await_hold(&self, reason: &str) {
        self.world.await_hold(reason);
    }

    /// Starts something that makes a request, which the model leaves unanswered.
    pub fn stall(&self, start: impl FnOnce()) {
        let before = self.model.sent().len();
        self.model.hold(true);
        start();
        self.await_sent("the model is asked", before, |_| true);
    }

    pub fn await_rest(&self, host: &dyn Host) {
        eventually("the turn is over", || {
            let last = self.model.sent().iter().rposition(|sent| sent.has_tools).unwrap_or(0);
            host.has_finished(&format!("ACK-{}.", last + 1))
        });
    }

    #[track_caller]
    fn await_sent(&self, what: &str, from: usize, is_it: impl Fn(&Sent) -> bool) -> Sent {
        eventually_some(what, || self.model.sent().into_iter().skip(from).find(&is_it))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for Sent { text, .. } in self.model.sent().iter().rev().take(3).rev() {
                eprintln!(
                    "sent: {}",
                    &text[text.floor_char_boundary(text.len().saturating_sub(900))..]
                );
            }
        }
    }
}
