//! A brief: the text that tells a thread what to do.

use crate::base::quote;
use crate::{Code, Error, Result};

const MAX_TITLE_LENGTH: usize = 60;

/// Refuses an empty brief. OpenCode would run it, and charge for it.
pub fn check(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::new(Code::Usage, "the message is empty")
            .hint("give it as an argument, or pass - to read it from stdin"));
    }
    Ok(())
}

/// Makes a title from the brief's first line. A thread with no title costs one more model call, to
/// make one.
pub fn title(brief: &str) -> String {
    quote::line(brief.trim().lines().next().unwrap_or_default(), MAX_TITLE_LENGTH)
}
