//! Where thatch looks for the programs that it runs unasked, such as git and gh.
//!
//! An allowed call runs outside its agent's sandbox, so it must not find a program that the agent
//! could have written from inside.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use thatch_broker::{checkout_of, codex_workspace, find_program};
use thatch_core::agent::caller::Caller;
use thatch_core::agent::route::Route;
use thatch_core::base::environment::Environment;

/// The `PATH` that stands in for this process's own, once [`narrow_path`] has made one.
static NARROWED: OnceLock<OsString> = OnceLock::new();

/// Makes a command for a program that only answers a question.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.envs(NARROWED.get().map(|path| ("PATH", path))).stdin(Stdio::null());
    command
}

/// Takes the directories that the agent can write out of `PATH`, for this process and the broker.
pub fn narrow_path(caller: &mut Caller, agents_route: &Route) {
    let workspace = match agents_route {
        // Codex lets the model choose any directory for a call.
        Route::Codex { dir, conversation } => codex_workspace(dir.as_path(), conversation),
        _ => None,
    };
    let workspace = workspace.or_else(|| std::env::current_dir().ok());
    let mut writable = Vec::from_iter(workspace.and_then(|dir| project(&dir, &caller.env)));
    writable.extend(["/tmp".into(), std::env::temp_dir()]);

    // Whoever can replace thatch itself gains nothing by another program. `doctor` reports that.
    let thatch = find_program("thatch".as_ref(), &caller.env, "/".as_ref());
    let own_dir = thatch.as_deref().and_then(Path::parent);
    writable.retain(|root| !own_dir.is_some_and(|dir| is_within(dir, root)));

    let Some(path) = caller.env.get("PATH") else { return };
    let kept = split_paths(path)
        .filter(|dir| dir.is_absolute() && !writable.iter().any(|root| is_within(dir, root)));
    // An empty PATH would mean the working directory.
    let path = join_paths(kept).ok().filter(|path| !path.is_empty());
    let path = NARROWED.get_or_init(|| path.unwrap_or_else(|| "/usr/bin:/bin".into()));
    caller.env = caller.env.with("PATH", path);
}

/// Returns a directory of this project that a shell searches for `thatch`, if there is one. A
/// program of that name there would pass for thatch.
pub fn shadowing_dir(env: &Environment) -> Option<PathBuf> {
    let project = project(&std::env::current_dir().ok()?, env);
    for dir in split_paths(env.get("PATH")?) {
        if dir.is_relative() || project.as_ref().is_some_and(|root| is_within(&dir, root)) {
            return Some(dir);
        }
        if dir.join("thatch").is_file() {
            break;
        }
    }
    None
}

/// Returns the checkout around `dir`, or else `dir`. The home directory is no project.
fn project(dir: &Path, env: &Environment) -> Option<PathBuf> {
    let holds_home = |root: &Path| env.get("HOME").is_some_and(|it| is_within(it.as_ref(), root));
    checkout_of(dir).into_iter().chain([dir]).find(|root| !holds_home(root)).map(Path::to_owned)
}

/// Whether `path` is in `root`, or leads through it by a link. It need not exist.
fn is_within(path: &Path, root: &Path) -> bool {
    let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    path.ancestors().filter_map(|part| part.canonicalize().ok()).any(|it| it.starts_with(&root))
}
