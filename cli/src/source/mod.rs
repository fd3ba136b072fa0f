//! The sources that `watch create` and `until` take, as they are typed.

mod command;

use thatch_core::source::Source;

#[derive(clap::Subcommand)]
#[command(defer = true, subcommand_value_name = "SOURCE", subcommand_help_heading = "Sources")]
pub enum SourceArgs {
    /// A command that is run again and again until it exits 0
    Command(command::Args),
}

impl From<SourceArgs> for Source {
    fn from(args: SourceArgs) -> Self {
        match args {
            SourceArgs::Command(args) => Self::Command(args.into()),
        }
    }
}
