//! The files that each agent gets. All are thatch's own, so no setting of the user's is edited.

use std::borrow::Cow;
use std::path::PathBuf;

use thatch_core::base::environment::Environment;
use thatch_core::base::host::Host;
use thatch_core::{Code, Error, Result};

/// The files that `setup` writes for an agent or for the service, and what it says afterwards.
pub struct SetupFiles {
    pub dir: PathBuf,
    /// Each file's path below `dir`, and its contents.
    pub files: Vec<(&'static str, Cow<'static, str>)>,
    pub after_install: String,
    pub after_removal: String,
}

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../../assets/", $name))
    };
}

const SKILL: (&str, &str) = ("skills/thatch/SKILL.md", asset!("SKILL.md"));
const RELAY: &str = asset!("thatch/relay.ts");
const FOOTER: &str = asset!("thatch/footer.ts");
const NODE: &str = asset!("thatch/node.ts");

/// Returns the files for `host`, in the directory where the caller's environment has it look for
/// them.
pub fn for_agent(host: Host, env: &Environment) -> Result<SetupFiles> {
    let dir = host.dir(env).ok_or_else(|| {
        Error::new(Code::CannotRun, format!("{host}'s directory is not known")).hint("set HOME")
    })?;
    let (files, after_install) = contents(host);
    Ok(SetupFiles {
        dir,
        files: files.iter().map(|&(path, contents)| (path, contents.into())).collect(),
        after_install: after_install.to_owned(),
        after_removal: format!("If {host} is open, it keeps them until it restarts."),
    })
}

/// Returns a host's files, and what to say once they are installed.
fn contents(host: Host) -> (&'static [(&'static str, &'static str)], &'static str) {
    match host {
        Host::OpenCode => (
            &[
                SKILL,
                ("plugins/thatch.ts", asset!("opencode.ts")),
                ("plugins/thatch/relay.ts", RELAY),
                ("plugins/thatch/footer.ts", FOOTER),
                ("plugins/thatch/node.ts", NODE),
                ("plugins/thatch/tui.tsx", asset!("thatch/tui.tsx")),
            ],
            "Restart OpenCode to load them. Version 1 shows what is armed only if tui.json, in \
                that directory, has \"plugin\": [\"./plugins/thatch/tui.tsx\"].",
        ),
        Host::Pi => (
            &[
                SKILL,
                ("extensions/thatch.ts", asset!("pi.ts")),
                ("extensions/thatch/relay.ts", RELAY),
                ("extensions/thatch/footer.ts", FOOTER),
                ("extensions/thatch/node.ts", NODE),
            ],
            "In a Pi that is open, /reload loads them.",
        ),
        Host::Claude => (
            &[
                SKILL,
                ("skills/thatch/.claude-plugin/plugin.json", asset!("claude-plugin.json")),
                ("skills/thatch/hooks/hooks.json", asset!("claude-hooks.json")),
                ("skills/thatch/hooks/claude.ts", asset!("claude.ts")),
                ("skills/thatch/hooks/thatch/relay.ts", RELAY),
                ("skills/thatch/hooks/thatch/footer.ts", FOOTER),
                ("skills/thatch/hooks/thatch/permissions.ts", asset!("thatch/permissions.ts")),
            ],
            "Claude Code loads them in its next session. Waiting for GitHub or a timer then \
             needs no prompt.",
        ),
        Host::Codex => (
            &[SKILL, ("rules/thatch.rules", asset!("codex.rules"))],
            "Restart Codex to load them. The rules let the calls of thatch that run nothing out of \
                its sandbox.",
        ),
    }
}
