//! What an agent's sandbox needs besides thatch's own files. Only the user can change these, so
//! `setup` and `doctor` say what to change.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use thatch_broker::checkout_of;
use thatch_core::agent::allowed::CALLS;
use thatch_core::base::environment::Environment;
use thatch_core::base::host::Host;
use thatch_core::base::quote;
use thatch_core::{Code, Error, Result};

use crate::programs::shadowing_dir;

#[cfg(target_os = "macos")]
const MANAGED_SETTINGS: &str = "/Library/Application Support/ClaudeCode/managed-settings.json";
#[cfg(not(target_os = "macos"))]
const MANAGED_SETTINGS: &str = "/etc/claude-code/managed-settings.json";

/// Checks that the allowed calls, and nothing else, can leave `host`'s sandbox from this directory.
pub fn check(host: Host, env: &Environment) -> Result<()> {
    match (host, host.dir(env)) {
        (Host::Claude, Some(dir)) => {
            let sandboxes = claude_sandboxes(&dir);
            if sandboxes.iter().rev().find_map(|it| it["enabled"].as_bool()) != Some(true) {
                return Ok(());
            }
            check_exclusions(&sandboxes, &dir)?;
            check_path(host, env)
        }
        (Host::Codex, _) => check_path(host, env),
        _ => Ok(()),
    }
}

/// Reads `sandbox` from each of Claude Code's settings files, lowest precedence first.
fn claude_sandboxes(dir: &Path) -> Vec<Value> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut files = vec![dir.join("settings.json")];
    for project in checkout_of(&here).into_iter().chain([here.as_path()]) {
        let names = ["settings.json", "settings.local.json"];
        files.extend(names.map(|name| project.join(".claude").join(name)));
    }
    files.push(MANAGED_SETTINGS.into());
    let read = |file: PathBuf| {
        let settings: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        settings.get("sandbox").cloned()
    };
    files.into_iter().filter_map(read).collect()
}

fn check_exclusions(sandboxes: &[Value], dir: &Path) -> Result<()> {
    let lists = sandboxes.iter().filter_map(|sandbox| sandbox["excludedCommands"].as_array());
    let excluded: Vec<_> = lists.flatten().filter_map(Value::as_str).collect();
    let is_excluded = |call: &str| {
        let mut prefixes =
            excluded.iter().filter_map(|it| it.strip_suffix(" *").or(it.strip_suffix(":*")));
        prefixes.any(|prefix| format!("thatch {call} ").starts_with(&format!("{prefix} ")))
    };
    let missing = CALLS.into_iter().filter(|call| !is_excluded(call));
    let missing: Vec<_> = missing.map(|call| format!("thatch {call} *")).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let setting = json!({"sandbox": {"excludedCommands": missing}});
    Err(Error::new(Code::Sandboxed, "Claude Code's sandbox keeps thatch from its broker")
        .hint(format!("add this to {}: {setting}", quote::path(&dir.join("settings.json")))))
}

fn check_path(host: Host, env: &Environment) -> Result<()> {
    let Some(dir) = shadowing_dir(env) else { return Ok(()) };
    let message = format!(
        "{host} can write to {}, where PATH looks for thatch, so a program there could leave its \
         sandbox under that name",
        quote::path(&dir)
    );
    Err(Error::new(Code::Sandboxed, message)
        .hint("keep thatch outside the project, and put its directory first on PATH"))
}
