//! `thatch generate`: writes the files that follow from the help texts, which are the completions,
//! the man pages and the command reference.

use std::path::PathBuf;
use std::{fs, io};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use super::Cli;
use crate::completion;
use crate::exit::Exit;
use crate::help;

const REFERENCE_INTRO: &str = "# Commands

This page is generated from `--help`, like the man pages. Every command also takes `--json` and `--session ID`.
The sources are listed under `until`; `watch create` takes the same ones, and `branch`.
";

#[derive(clap::Args)]
pub struct Args {
    /// The checkout, or wherever completions/, man/ and docs/ are to go
    dir: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        self.write_all().map(|()| Exit::Success).map_err(|cause| {
            Error::new(
                Code::CannotRun,
                format!("cannot write in {}: {cause}", quote::path(&self.dir)),
            )
        })
    }

    fn write_all(&self) -> io::Result<()> {
        let write = |dir: &str, name: &str, contents: &[u8]| {
            fs::create_dir_all(self.dir.join(dir))?;
            fs::write(self.dir.join(dir).join(name), contents)
        };
        for (shell, name) in
            [(Shell::Bash, "thatch.bash"), (Shell::Zsh, "_thatch"), (Shell::Fish, "thatch.fish")]
        {
            write("completions", name, completion::script(shell).as_bytes())?;
        }
        let thatch = help::tailor(Cli::command().term_width(100).disable_help_subcommand(true));
        let mut reference = REFERENCE_INTRO.to_owned();
        for command in with_descendants(&thatch) {
            let man = Man::new(command.clone()).source("thatch");
            write("man", &man.get_filename(), &man_page(&man, command)?)?;
            reference += &reference_entry(command);
        }
        write("docs", "commands.md", reference.as_bytes())
    }
}

/// Lists `command` and every subcommand below it. Those that only thatch itself runs have no
/// examples, and are left out.
fn with_descendants(command: &Command) -> Vec<&Command> {
    let children = command.get_subcommands().filter(|child| child.get_after_help().is_some());
    [command].into_iter().chain(children.flat_map(with_descendants)).collect()
}

/// Renders a man page section by section, since clap_mangen would reflow the lines of the examples.
fn man_page(man: &Man, command: &Command) -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    let usage = command.clone().render_usage().to_string();
    let mut synopsis = Roff::new();
    synopsis.control("SH", ["SYNOPSIS"]).text([roman(usage.trim_start_matches("Usage: "))]);
    page.extend(synopsis.to_roff().into_bytes());
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (notes, examples) = after.rsplit_once("Example").unwrap_or_default();
    let mut roff = Roff::new();
    for (index, paragraph) in notes.split_terminator("\n\n").enumerate() {
        if index == 0 {
            roff.control("SH", ["NOTES"])
        } else {
            roff.control("PP", [])
        };
        roff.text([roman(paragraph)]);
    }
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for example in examples.lines().skip(1) {
        roff.text([roman(example.trim())]);
    }
    page.extend(roff.control("fi", []).to_roff().into_bytes());
    Ok(page)
}

/// Renders a command's section of the reference. Each source appears once: under `until`, except
/// for `branch`, which only `watch create` takes.
fn reference_entry(command: &Command) -> String {
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let omitted = if name.ends_with(" branch") { "thatch until " } else { "thatch watch create " };
    if name.starts_with(omitted) {
        return String::new();
    }
    let help = command.clone().render_help().to_string();
    let own = help.split("\n\n").filter(|part| !part.starts_with("Global options:"));
    format!("\n## {name}\n\n```text\n{}\n```\n", own.collect::<Vec<_>>().join("\n\n").trim_end())
}
