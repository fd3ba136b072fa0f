//! Which coding agent is calling, and in [`route`] how it is woken.
//!
//! Only the caller's own variables name agents. One agent can run inside another and inherit its
//! variables, so the processes above the call pick among those that are named.

pub mod allowed;
pub mod caller;
pub mod route;

use self::route::Route;
use crate::base::environment::Environment;
use crate::base::host::Host;
use crate::base::id::{Conversation, SessionId};
use crate::opencode::locator::Locator;

/// OpenCode 1 names no session, so thatch's plugin does.
const PLUGIN_SESSION: &str = "THATCH_OPENCODE_SESSION";

/// The variables that say which agent is around, and how to reach it. Settings are not among them.
const VARIABLES: [&str; 20] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
    "OPENCODE",
    "OPENCODE_PID",
    "OPENCODE_SESSION_ID",
    "PI_CODING_AGENT",
    "PI_SESSION_FILE",
    "PI_SESSION_ID",
    PLUGIN_SESSION,
];

/// The options of Codex and OpenCode 1 that take a value and can come before a subcommand.
const OPTIONS_WITH_VALUES: &str = "-a --ask-for-approval --add-dir --agent -c --config -C --cd \
    --disable --enable -i --image --log-level -m --model -p --profile -s --sandbox";

/// A process that is running.
pub struct Program {
    pub pid: u32,
    pub name: String,
    /// Its program, and then its arguments.
    pub command: Vec<String>,
}

/// One conversation of a coding agent.
#[derive(Debug)]
pub struct Agent {
    pub session: SessionId,
    pub route: Route,
    pub host: Host,
    pid: Option<u32>,
}

impl Agent {
    /// Finds the agent that the call comes from, if any. `ancestors` come nearest first, and are
    /// read only if `env` names an agent.
    pub fn around<I: Iterator<Item = Program>>(
        env: &Environment,
        ancestors: impl FnOnce() -> I,
    ) -> Option<Self> {
        let mut named: Vec<_> =
            [codex, pi, opencode_1, opencode_2, claude].iter().filter_map(|of| of(env)).collect();
        if named.is_empty() {
            return None;
        }
        let nearest = ancestors().find_map(|process| {
            Some((named.iter().position(|agent| agent.is(&process))?, process))
        });
        let Some((index, process)) = nearest else { return Some(named.swap_remove(0)) };
        let mut agent = named.swap_remove(index);
        if let Some(mode) = agent.one_shot_mode(process.command.get(1..).unwrap_or_default()) {
            agent.route = Route::Unwakeable { reason: format!("{mode} exits when its turn ends") };
        }
        Some(agent)
    }

    fn new(host: Host, id: &Conversation, pid: Option<String>, route: Route) -> Self {
        let pid = pid.and_then(|pid| pid.parse().ok());
        Self { session: SessionId::of_agent(host, id), route, host, pid }
    }

    fn is(&self, process: &Program) -> bool {
        let program = process.name.trim_start_matches('.').split(['.', '-']).next();
        self.pid.map_or(program == Some(self.host.word()), |pid| pid == process.pid)
    }

    /// Names the mode, if these arguments make the agent exit when its turn ends.
    fn one_shot_mode(&self, arguments: &[String]) -> Option<&'static str> {
        let is_print = |word: &String| {
            let short =
                word.strip_prefix('-').filter(|flags| flags.chars().all(char::is_alphabetic));
            word == "--print" || short.is_some_and(|flags| flags.contains('p'))
        };
        let stays = || arguments.join("=").contains("--input-format=stream-json");
        match (self.host, subcommand(arguments)) {
            (Host::Claude, _) if arguments.iter().any(is_print) && !stays() => Some("claude -p"),
            (Host::Codex, Some("exec" | "e" | "review")) => Some("codex exec"),
            (Host::OpenCode, Some("run")) if self.pid.is_some() => Some("opencode run"),
            _ => None,
        }
    }
}

fn subcommand(arguments: &[String]) -> Option<&str> {
    let mut words = arguments.iter().map(String::as_str);
    loop {
        match words.next()? {
            option if OPTIONS_WITH_VALUES.split(' ').any(|known| known == option) => {
                _ = words.next()
            }
            option if option.starts_with('-') => {}
            word => return Some(word),
        }
    }
}

/// Whether the variable names an agent. With it, what thatch runs would pass for the agent that
/// asked.
pub(crate) fn is_variable(name: &str) -> bool {
    VARIABLES.contains(&name)
}

fn conversation(env: &Environment, variable: &str) -> Option<Conversation> {
    env.text(variable)?.parse().ok()
}

fn opencode_2(env: &Environment) -> Option<Agent> {
    let id = conversation(env, "OPENCODE_SESSION_ID")?;
    let route = match Locator::of(env) {
        Ok(service) => Route::OpenCode { service, thread: id.as_str().parse().ok()? },
        Err(error) => Route::Unwakeable { reason: error.message },
    };
    Some(Agent::new(Host::OpenCode, &id, None, route))
}

fn opencode_1(env: &Environment) -> Option<Agent> {
    let pid = env.text("OPENCODE_PID")?;
    // Without the plugin, the process is all that is known.
    let id = conversation(env, PLUGIN_SESSION).or_else(|| format!("pid{pid}").parse().ok())?;
    Some(Agent::new(Host::OpenCode, &id, Some(pid), Route::Extension { host: Host::OpenCode }))
}

fn pi(env: &Environment) -> Option<Agent> {
    let id = conversation(env, "PI_SESSION_ID")?;
    Some(Agent::new(Host::Pi, &id, None, Route::Extension { host: Host::Pi }))
}

fn claude(env: &Environment) -> Option<Agent> {
    let id = conversation(env, "CLAUDE_CODE_SESSION_ID")?;
    let route = Route::Claude { dir: Host::Claude.dir(env)?.into(), conversation: id.clone() };
    Some(Agent::new(Host::Claude, &id, env.text("CLAUDE_PID"), route))
}

fn codex(env: &Environment) -> Option<Agent> {
    // In a subagent, only the first is the main thread's.
    let id = conversation(env, "CODEX_SESSION_ID").or(conversation(env, "CODEX_THREAD_ID"))?;
    let route = Route::Codex { dir: Host::Codex.dir(env)?.into(), conversation: id.clone() };
    Some(Agent::new(Host::Codex, &id, None, route))
}

#[cfg(test)]
mod tests;
