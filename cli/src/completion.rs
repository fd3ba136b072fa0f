//! Shell completion. The scripts call the binary, so they offer the ids that exist now.

use std::time::Duration;

use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell};
use thatch_broker::Home;
use thatch_core::base::id::SessionId;
use thatch_core::protocol::reply::{Ids, Reply};
use thatch_core::protocol::request::Request;

use crate::caller;
use crate::client::link::{Line, Link};

const VARIABLE: &str = "THATCH_COMPLETE";
const PATIENCE: Duration = Duration::from_secs(1);

/// If a script is asking, answers it and exits.
pub fn answer_shell(commands: fn() -> clap::Command) {
    CompleteEnv::with_factory(commands).var(VARIABLE).complete();
}

pub fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    if let Some(completer) = Shells::builtins().completer(&shell.to_string()) {
        let written =
            completer.write_registration(VARIABLE, "thatch", "thatch", "thatch", &mut script);
        written.expect("memory takes any write");
    }
    with_paths(shell, &String::from_utf8_lossy(&script))
}

/// Paths are left to the shell, which knows how to quote them, by `ValueHint::Other`.
fn with_paths(shell: Shell, script: &str) -> String {
    match shell {
        Shell::Bash => script.replace("-o bashdefault", "-o bashdefault -o default"),
        // From `fpath` the file is the body of the first call, which must complete too.
        Shell::Zsh => {
            script.replace("    fi\n}", "    else\n        _files\n    fi\n}")
                + "if [[ $funcstack[1] == _thatch ]]; then _clap_dynamic_completer_thatch; fi\n"
        }
        Shell::Fish => {
            let takes_paths = "'__fish_seen_subcommand_from file job command --dir'";
            format!("{script}complete --command thatch --condition {takes_paths} --force-files\n")
        }
        _ => script.to_owned(),
    }
}

pub fn watches() -> ArgValueCandidates {
    ArgValueCandidates::new(|| offer(ids().unwrap_or_default().watches))
}

pub fn threads() -> ArgValueCandidates {
    ArgValueCandidates::new(|| offer(ids().unwrap_or_default().threads))
}

pub fn delegations() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let Ids { threads, fans, .. } = ids().unwrap_or_default();
        offer(threads).into_iter().chain(offer(fans)).collect()
    })
}

fn offer(ids: impl IntoIterator<Item = (impl ToString, String)>) -> Vec<CompletionCandidate> {
    let candidate = |(id, about): (_, String)| {
        CompletionCandidate::new(ToString::to_string(&id)).help(Some(about.into()))
    };
    ids.into_iter().map(candidate).collect()
}

/// None if no broker is running.
fn ids() -> Option<Ids> {
    let request = Request::Ids { session: caller::identify(typed_session()).ok()?.session };
    let (mut link, _) =
        Link::open(&Home::locate().ok()?, &Line::of(None, &request).ok()?).ok()??;
    if let Reply::Ids(ids) = link.receive(Some(PATIENCE)).ok()?? { Some(ids) } else { None }
}

/// bash makes a word of the `=` in `--session=name`.
fn typed_session() -> Option<SessionId> {
    let words = std::env::args_os().filter_map(|word| word.into_string().ok());
    let mut words =
        words.filter(|word| word != "=").skip_while(|word| !word.starts_with("--session"));
    let flag = words.next()?;
    flag.strip_prefix("--session=").map(str::to_owned).or_else(|| words.next())?.parse().ok()
}
