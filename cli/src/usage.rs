//! Mistakes on the command line, in the form of every other error.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use thatch_core::base::quote;
use thatch_core::{Code, Error};

const MAX_VALUE_LENGTH: usize = 80;

/// Whether `--json` is on a command line that did not parse.
pub fn asks_for_json() -> bool {
    std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json")
}

/// Turns clap's error into one of thatch's, with a hint. A request for help is no mistake: the help
/// is printed, and the process exits here.
pub fn explain(mistake: &clap::Error) -> Error {
    if !mistake.use_stderr()
        || mistake.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    {
        mistake.exit();
    }
    let text = mistake.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
    let mut message = paragraphs.next().unwrap_or_default().to_owned();
    // A long value would crowd out what is wrong with it.
    if let Some(ContextValue::String(value)) = mistake.get(ContextKind::InvalidValue) {
        message = message.replacen(value, &quote::line(value, MAX_VALUE_LENGTH), 1);
    }
    let error = Error::new(Code::Usage, message);
    let tips = paragraphs.flat_map(str::lines).filter_map(|line| line.trim().strip_prefix("tip: "));
    // Clap takes a negative number for a flag, and its tip would make it the command.
    let is_negative = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    if error.message.strip_prefix("unexpected argument '-").is_some_and(is_negative) {
        return error.hint("no number or duration here can be negative");
    }
    if text.contains("as a value, use '-- ") && text.contains("<COMMAND>") {
        return error.hint("put -- before the command, so that its flags are its own");
    }
    error.hint(tips.last().unwrap_or("add --help to see what the command takes"))
}
