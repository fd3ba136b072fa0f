//! `thatch oc rewind`: takes a thread back to before its latest prompt. Without `--yes`, it asks
//! before it changes files or does anything final.

use thatch_core::base::id::ThreadId;
use thatch_core::base::quote;
use thatch_core::base::text::capped;
use thatch_core::opencode::rewind::{Rewind, RewindAction, Rewound};
use thatch_core::protocol::reply::Reply;
use thatch_core::protocol::request::Request;
use thatch_core::{Code, Error, Result};

use super::output;
use crate::client::{Client, reply};
use crate::completion;
use crate::exit::Exit;

const MAX_FILES: usize = 10;
const MAX_PATH_LENGTH: usize = 120;

#[derive(clap::Args)]
#[command(after_help = "\
A plain rewind is staged: the files go back at once, and --clear can still undo it. --commit, or the \
next prompt, makes it final. Files are saved under a git ref before they change, and the command \
that restores them is printed.

Example:
  thatch oc rewind \"$t\" --yes && thatch oc send \"$t\" 'Try again, without new dependencies'")]
pub struct Args {
    /// Its id; a unique prefix is enough
    #[arg(add = completion::threads())]
    thread: ThreadId,

    /// Make it final, staging it first if need be
    #[arg(long, group = "action")]
    commit: bool,

    /// Undo a staged rewind
    #[arg(long, group = "action")]
    clear: bool,

    /// Leave the thread as it is, and print the id of a copy without its latest prompt
    #[arg(long, group = "action")]
    branch: bool,

    /// Rewind only the conversation
    #[arg(long, alias = "no-files", conflicts_with_all = ["clear", "branch"])]
    keep_files: bool,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Args {
    pub fn run(self, client: &mut Client) -> Result<Exit> {
        let Self { thread, commit, clear, branch, keep_files, yes } = self;
        let action = if commit {
            RewindAction::Commit
        } else if clear {
            RewindAction::Clear
        } else if branch {
            RewindAction::Branch
        } else {
            RewindAction::Stage
        };
        let rewind = Rewind { thread, action, keep_files, confirmed: yes, to: None };
        let mut rewound = reply!(client.call(&Request::OcRewind(rewind.clone()))?, Reply::Rewound)?;
        if !rewound.done {
            confirm(client, &rewound)?;
            let rewind = Rewind { confirmed: true, to: Some(rewound.to), ..rewind };
            rewound = reply!(client.call(&Request::OcRewind(rewind))?, Reply::Rewound)?;
        }
        client.ui.result(&rewound, || {
            rewound.branch.as_ref().map_or_else(|| render(&rewound), ToString::to_string)
        })?;
        if rewound.branch.is_some() {
            client.ui.remark(format!(
                "Branched {} before its latest prompt. Files are as they were.",
                rewound.thread
            ));
        }
        Ok(Exit::Success)
    }
}

/// Fails unless a person at the terminal agrees to the rewind.
fn confirm(client: &Client, preview: &Rewound) -> Result<()> {
    let effect = match (preview.action, &preview.files) {
        (RewindAction::Clear, _) => format!("put back the run's changes to: {}", files(preview)),
        (RewindAction::Commit, _) => {
            format!("delete the latest run for good; files: {}", files(preview))
        }
        _ => format!(
            "restore what changed during the latest run, whoever changed it: {}",
            files(preview)
        ),
    };
    let Some(mut person) = client.ui.person() else {
        return Err(Error::new(Code::Refused, format!("this would {effect}"))
            .hint("pass --yes to go ahead"));
    };
    person.tell(format!("This will {effect}\n{}", preview.digest));
    match person.ask("Go ahead? [y/N]").unwrap_or_default().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::new(Code::Refused, "nothing was changed")),
    }
}

fn render(rewound: &Rewound) -> String {
    let Rewound { thread, to, digest, .. } = rewound;
    let saved = rewound.saved.iter().flat_map(output::saved);
    let saved: String = saved.map(|line| format!("\n{line}")).collect();
    let note = match rewound.action {
        RewindAction::Clear => {
            return format!("cleared the rewind of {thread}\nfiles: {}{saved}", files(rewound));
        }
        RewindAction::Commit => "committed".to_owned(),
        _ => format!(
            "staged: thatch oc rewind {thread} --clear undoes it; --commit or the next prompt makes it final"
        ),
    };
    format!(
        "rewound {thread} to {}\nfiles: {}\n{digest}\n{note}{saved}",
        quote::word(to.as_str()),
        files(rewound)
    )
}

fn files(rewound: &Rewound) -> String {
    match rewound.files.as_deref() {
        None => "kept".to_owned(),
        Some([]) if rewound.has_untracked_edits => {
            "no git history, so the run's edits stay".to_owned()
        }
        Some([]) => "none".to_owned(),
        Some(files) => {
            capped(files.iter().map(|file| quote::line(file, MAX_PATH_LENGTH)), MAX_FILES)
                .join(", ")
        }
    }
}
