//! The `thatch` command: it asks the broker, and shows the answer.

mod caller;
mod client;
mod commands;
mod completion;
mod exit;
mod git;
mod help;
mod jj;
mod job_log;
mod programs;
mod receipt;
mod source;
mod ui;
mod usage;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use thatch_core::protocol::Build;

use self::commands::Cli;
use self::exit::Exit;
use self::ui::Ui;

fn main() -> ExitCode {
    completion::answer_shell(|| help::tailor(Cli::command()));
    let (ui, result) = match Cli::try_parse() {
        Ok(cli) => {
            let ui = Ui::new(cli.json);
            let result = cli.run(&ui);
            (ui, result)
        }
        Err(error) => (Ui::new(usage::asks_for_json()), Err(usage::explain(&error))),
    };
    let exit = result.unwrap_or_else(|error| {
        ui.error(&error);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}

/// Returns the version of this binary and the time when it was built.
fn this_build() -> Build {
    Build::at(env!("THATCH_BUILT").parse().ok())
}
