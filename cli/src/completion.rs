//! Shell completion. The scripts call the binary, so they offer the ids that exist now.

use std::time::Duration;

use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell};
use thatch_broker::Home;
use thatch_core::base::id::SessionId;
use thatch_core::protocol::reply::{Ids, Reply};
use thatch_core::protocol::request::Request;

use crate::caller;
use crate::client::connection::{Connection, RequestLine};

const VARIABLE: &str = "THATCH_COMPLETE";
const TIMEOUT: Duration = Duration::from_secs(1);

/// Prints the completions and exits, if a completion script started this process.
pub fn answer_shell(commands: fn() -> clap::Command) {
    CompleteEnv::with_factory(commands).var(VARIABLE).complete();
}

/// Returns the completion script for `shell`.
pub fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    if let Some(completer) = Shells::builtins().completer(&shell.to_string()) {
        let written =
            completer.write_registration(VARIABLE, "thatch", "thatch", "thatch", &mut script);
        written.expect("memory takes any write");
    }
    with_paths(shell, &String::from_utf8_lossy(&script))
}

/// Patches a script so that the shell completes paths itself, since it knows how to quote them.
/// Arguments that take a path have `ValueHint::Other`, so that clap offers nothing for them.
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

/// Completes the ids of the session's watches.
pub fn watches() -> ArgValueCandidates {
    ArgValueCandidates::new(|| candidates(ids().unwrap_or_default().watches))
}

/// Completes the ids of the session's threads.
pub fn threads() -> ArgValueCandidates {
    ArgValueCandidates::new(|| candidates(ids().unwrap_or_default().threads))
}

/// Completes the ids of the session's threads and fan-outs.
pub fn delegations() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let Ids { threads, fans, .. } = ids().unwrap_or_default();
        candidates(threads).into_iter().chain(candidates(fans)).collect()
    })
}

fn candidates(ids: impl IntoIterator<Item = (impl ToString, String)>) -> Vec<CompletionCandidate> {
    let candidate = |(id, about): (_, String)| {
        CompletionCandidate::new(ToString::to_string(&id)).help(Some(about.into()))
    };
    ids.into_iter().map(candidate).collect()
}

/// Asks the broker for the session's ids. Returns `None` if no broker is running, and starts none.
fn ids() -> Option<Ids> {
    let request = Request::Ids { session: caller::identify(typed_session()).ok()?.session };
    let home = Home::locate().ok()?;
    let line = RequestLine::of(None, &request).ok()?;
    let (mut connection, _) = Connection::open(&home, &line).ok()??;
    match connection.receive(Some(TIMEOUT)) {
        Ok(Some(Reply::Ids(ids))) => Some(ids),
        _ => None,
    }
}

/// Finds the value of `--session` in the line that is being completed. bash makes a word of the `=`
/// in `--session=name`.
fn typed_session() -> Option<SessionId> {
    let words = std::env::args_os().filter_map(|word| word.into_string().ok());
    let mut words =
        words.filter(|word| word != "=").skip_while(|word| !word.starts_with("--session"));
    let flag = words.next()?;
    match flag.strip_prefix("--session=") {
        Some(session) => session.parse().ok(),
        None => words.next()?.parse().ok(),
    }
}
