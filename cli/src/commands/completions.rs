//! `thatch completions`: prints a shell's completion script.

use clap_complete::Shell;
use serde_json::json;
use thatch_core::Result;

use crate::completion;
use crate::exit::Exit;
use crate::ui::Ui;

#[derive(clap::Args)]
#[command(after_help = "\
They offer the ids of watches and threads too, if a broker is running.

Examples:
  echo 'source <(thatch completions bash)' >> ~/.bashrc
  echo 'thatch completions fish | source' > ~/.config/fish/completions/thatch.fish")]
pub struct Args {
    /// Whose script to print
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(self, ui: &Ui) -> Result<Exit> {
        let script = completion::script(self.shell);
        ui.result(&json!({"script": script}), || script.clone())?;
        Ok(Exit::Success)
    }
}
