//! What a thread is asked to do.

use crate::base::quote;
use crate::{Code, Error, Result};

const LONGEST_TITLE: usize = 60;

/// OpenCode would run an empty prompt, and charge for it.
pub fn check(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::new(Code::Usage, "the message is empty")
            .hint("give it as an argument, or pass - to read it from stdin"));
    }
    Ok(())
}

/// The first line. A thread with no title costs one more model call, to make one.
pub fn title(brief: &str) -> String {
    quote::line(brief.trim().lines().next().unwrap_or_default(), LONGEST_TITLE)
}
