//! Mistakes on the command line, in the form of every other error.

mod meant;

use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use thatch_core::base::quote;
use thatch_core::{Code, Error};

use crate::commands::Cli;
use crate::help;

const MAX_VALUE_LENGTH: usize = 80;

/// Whether `--json` is on a command line that did not parse.
pub fn asks_for_json() -> bool {
    std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json")
}

/// Turns clap's error into one of thatch's, with a hint. A request for help is no mistake: the help
/// is printed, and the process exits here.
pub fn explain(mistake: &clap::Error) -> Error {
    match mistake.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            help::tailor(Cli::command()).try_get_matches().err().as_ref().unwrap_or(mistake).exit()
        }
        ErrorKind::DisplayVersion => mistake.exit(),
        _ => {}
    }
    let text = mistake.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n").map(str::trim);
    let mut message = paragraphs.next().unwrap_or_default().to_owned();
    // A long value would crowd out what is wrong with it.
    if let Some(ContextValue::String(value)) = mistake.get(ContextKind::InvalidValue) {
        message = message.replacen(value, &quote::line(value, MAX_VALUE_LENGTH), 1);
    }
    let error = Error::new(Code::Usage, message.replacen(" for '[TARGET]...'", "", 1));
    // Clap takes a negative number for a flag, and its tip would make it the command.
    let is_negative = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    if error.message.strip_prefix("unexpected argument '-").is_some_and(is_negative) {
        return error.hint("no number or duration here can be negative");
    }
    let typed: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    match meant::command(&typed, mistake) {
        Some(command) => error.hint(format!("did you mean: {command}")),
        None => error.hint(format!("{} shows what it takes", meant::help(&typed))),
    }
}
