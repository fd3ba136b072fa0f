//! The end of every receipt: how this caller will hear of what it has left with the broker.

use thatch_core::protocol::reply::Reach;

use crate::client::Client;

impl Client<'_> {
    /// `collect` tells someone who will not be woken what to run.
    pub fn receipt(&self, story: &str, collect: &str) {
        let is_agent = self.caller.session.is_agent();
        match &self.reach {
            None => self.ui.remark(format!("{story}{collect}")),
            Some(Reach::By(route)) if is_agent => self.ui.remark(format!(
                "{story}You will be woken in a new turn, by {route}. End your turn; do not poll."
            )),
            Some(Reach::By(route)) => {
                self.ui.remark(format!("{story}The wake-up will be pushed by {route}.\n{collect}"));
            }
            // A warning, so that an agent that asked for JSON does not go to sleep either.
            Some(Reach::Blocked(obstacle)) => {
                self.ui.remark(story.trim_end());
                let fix =
                    obstacle.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
                self.ui.warn(format!("this session cannot be woken: {obstacle}{fix}.\n{collect}"));
            }
        }
    }
}
