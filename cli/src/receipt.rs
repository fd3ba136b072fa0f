//! What depends on who is reading: the end of every receipt, and the text of a wake-up.

use std::io::{self, IsTerminal};

use thatch_broker::now;
use thatch_core::Result;
use thatch_core::agent::caller::Caller;
use thatch_core::event::WakeUp;
use thatch_core::protocol::reply::Reach;
use thatch_core::report::wake_up::Delivery;

use crate::client::Client;
use crate::ui::coloured;

impl Client<'_> {
    /// Prints a wake-up as the command's result. A person at a terminal is spared its framing.
    pub fn print_wake_up(&self, wake_up: &WakeUp) -> Result<()> {
        self.ui.result(wake_up, || {
            if let Some(text) = self.text_for_person(wake_up) {
                text
            } else if self.is_loop() {
                wake_up.render(Delivery::Pushed { was_cancelled: false }, now())
            } else {
                wake_up.text.clone()
            }
        })
    }

    /// Renders a wake-up for a person, if stdout is a person's terminal.
    pub fn text_for_person(&self, wake_up: &WakeUp) -> Option<String> {
        if !io::stdout().is_terminal() || self.caller.is_agent {
            return None;
        }
        let text = self.ui.with_short_paths(&wake_up.render(Delivery::Terminal, now()));
        Some(text.lines().map(|line| coloured(line, |word| word.bold()) + "\n").collect())
    }

    /// Whether the caller is the script that resumes a headless agent with what this prints.
    pub fn is_loop(&self) -> bool {
        self.caller.is_in_loop() && !self.caller.is_agent
    }

    /// Prints `summary`, and how the wake-up will come. `collect` says what to run, for a caller
    /// who will not be woken. With `needs_action`, the summary names something that no wake-up will
    /// repeat.
    pub fn receipt(&self, summary: &str, collect: &str, needs_action: bool) {
        let promise = |waker: &str| {
            let next =
                if needs_action { "Act on that now, then end your turn" } else { "End your turn" };
            self.ui.remark(format!(
                "{summary}You will be woken in a new turn, by {waker}. {next}; do not poll."
            ));
        };
        let Caller { session, route, is_agent, .. } = &self.caller;
        let is_anothers = session.is_agent() && route.is_none();
        let obstacle = match &self.reach {
            Some(Reach::Turn(_)) if is_anothers && *is_agent => {
                format!("session {session} is another agent's, which is woken in your place")
            }
            Some(Reach::Turn(route)) => return promise(route),
            _ if self.caller.is_agent && self.caller.is_in_loop() => {
                return promise("the script that runs you");
            }
            Some(Reach::Push(route)) => {
                return self
                    .ui
                    .remark(format!("{summary}The wake-up will be pushed by {route}.\n{collect}"));
            }
            None if !self.caller.is_agent => return self.ui.remark(format!("{summary}{collect}")),
            None => format!("session {} has no route to this agent", self.caller.session),
            Some(Reach::Blocked(error)) => match &error.hint {
                Some(fix) => format!("{error} ({fix})"),
                None => error.to_string(),
            },
        };
        self.ui.remark(summary.trim_end());
        // A warning, so that an agent that asked for JSON does not go to sleep either.
        self.ui.warn(format!("you cannot be woken: {obstacle}.\n{collect}"));
    }
}
