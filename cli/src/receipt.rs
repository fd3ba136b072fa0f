//! The end of every receipt: how this caller will hear of what it has left with the broker.

use thatch_core::protocol::reply::Reach;

use crate::client::Client;

impl Client<'_> {
    /// Prints `summary`, and how the wake-up will come. `collect` says what to run, for a caller
    /// who will not be woken.
    pub fn receipt(&self, summary: &str, collect: &str) {
        let obstacle = match &self.reach {
            Some(Reach::Turn(route)) => {
                return self.ui.remark(format!(
                    "{summary}You will be woken in a new turn, by {route}. End your turn; do not poll."
                ));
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
