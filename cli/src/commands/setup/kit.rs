//! The files that each agent gets. All are thatch's own, so no setting of the user's is edited.

use thatch_core::agent::Host;

pub struct Kit {
    /// Each path is below the host's directory.
    pub files: &'static [(&'static str, &'static str)],
    pub afterwards: &'static str,
}

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../../assets/", $name))
    };
}

const SKILL: (&str, &str) = ("skills/thatch/SKILL.md", asset!("SKILL.md"));
const RELAY: &str = asset!("thatch/relay.ts");
const NODE: &str = asset!("thatch/node.ts");

pub fn of(host: Host) -> Kit {
    match host {
        Host::OpenCode => Kit {
            files: &[
                SKILL,
                ("plugins/thatch.ts", asset!("opencode.ts")),
                ("plugins/thatch/relay.ts", RELAY),
                ("plugins/thatch/node.ts", NODE),
            ],
            afterwards: "Restart OpenCode to load them. Only version 1 uses the plugin.",
        },
        Host::Pi => Kit {
            files: &[
                SKILL,
                ("extensions/thatch.ts", asset!("pi.ts")),
                ("extensions/thatch/relay.ts", RELAY),
                ("extensions/thatch/node.ts", NODE),
            ],
            afterwards: "In a Pi that is open, /reload loads them.",
        },
        Host::Claude => Kit {
            files: &[
                SKILL,
                ("skills/thatch/.claude-plugin/plugin.json", asset!("claude-plugin.json")),
                ("skills/thatch/hooks/hooks.json", asset!("claude-hooks.json")),
                ("skills/thatch/hooks/claude.ts", asset!("claude.ts")),
                ("skills/thatch/hooks/thatch/relay.ts", RELAY),
            ],
            afterwards: "Claude Code loads them in its next session.",
        },
        Host::Codex => Kit {
            files: &[SKILL, ("rules/thatch.rules", asset!("codex.rules"))],
            afterwards: "Restart Codex to load them. The rules let GitHub watches, watch list, \
                watch wait and inbox out of its sandbox, and nothing that runs a command.",
        },
    }
}
