//! The `thatch` command: it asks the broker, and shows the answer.

mod caller;
mod client;
mod commands;
mod completion;
mod exit;
mod git;
mod jj;
mod receipt;
mod source;
mod ui;
mod usage;

use std::mem::ManuallyDrop;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use thatch_core::protocol::Build;

use self::commands::Cli;
use self::exit::Exit;
use self::ui::Ui;

fn main() -> ExitCode {
    completion::answer_shell(Cli::command);
    let (ui, result) = match parse() {
        Ok(cli) => {
            let ui = Ui::new(cli.json);
            let result = cli.run(&ui);
            (ui, result)
        }
        Err(mistake) => (Ui::new(usage::asks_for_json()), Err(usage::explain(&mistake))),
    };
    let exit = result.unwrap_or_else(|error| {
        ui.error(&error);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}

fn this_build() -> Build {
    Build::at(env!("THATCH_BUILT").parse().ok())
}

/// Freeing the tree of commands would take a fifth of a command's instructions.
fn parse() -> Result<Cli, clap::Error> {
    let mut tree = ManuallyDrop::new(Cli::command());
    Cli::from_arg_matches_mut(&mut tree.try_get_matches_from_mut(std::env::args_os())?)
}
