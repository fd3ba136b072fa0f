use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;
use thatch_core::Result;

use super::Cli;
use crate::exit::Exit;
use crate::ui::Ui;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  thatch completions fish > ~/.config/fish/completions/thatch.fish"
)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "thatch", &mut script);
        let script = String::from_utf8_lossy(&script);
        ui.result(&json!({"script": script}), || script.to_string())?;
        Ok(Exit::Success)
    }
}
