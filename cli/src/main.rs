//! The `thatch` command: it asks the broker, and shows the answer.

mod caller;
mod client;
mod commands;
mod completion;
mod exit;
mod git;
mod receipt;
mod source;
mod ui;
mod usage;

use std::process::ExitCode;

use clap::Parser;

use self::commands::Cli;
use self::exit::Exit;
use self::ui::Ui;

fn main() -> ExitCode {
    completion::answer_shell();
    let (ui, result) = match Cli::try_parse() {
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
