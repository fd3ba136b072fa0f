//! The programs that coding agents run in, with their commands and configuration directories.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::environment::Environment;

/// A program that agents run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    OpenCode,
    Pi,
    Claude,
    Codex,
}

impl Host {
    pub const ALL: [Self; 4] = [Self::OpenCode, Self::Pi, Self::Claude, Self::Codex];

    /// Returns the program's command, which also begins the names of its sessions.
    pub fn word(self) -> &'static str {
        match self {
            Self::OpenCode => "opencode",
            Self::Pi => "pi",
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// Returns the program's configuration directory, or `None` if that depends on `HOME` and
    /// `HOME` is not set.
    pub fn dir(self, env: &Environment) -> Option<PathBuf> {
        let below = |name, path| Some(Path::new(env.get(name)?).join(path));
        let (named, usual) = match self {
            Self::OpenCode => (below("XDG_CONFIG_HOME", "opencode"), ".config/opencode"),
            Self::Pi => (env.get("PI_CODING_AGENT_DIR").map(PathBuf::from), ".pi/agent"),
            Self::Claude => (env.get("CLAUDE_CONFIG_DIR").map(PathBuf::from), ".claude"),
            Self::Codex => (env.get("CODEX_HOME").map(PathBuf::from), ".codex"),
        };
        let Some(dir) = named else { return below("HOME", usual) };
        match dir.strip_prefix("~") {
            Ok(rest) => Some(Path::new(env.get("HOME")?).join(rest)),
            Err(_) => Some(dir),
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenCode => "OpenCode",
            Self::Pi => "Pi",
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        })
    }
}
