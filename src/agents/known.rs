//! All the agents together, with the tools of which we know only the worktrees.

use std::path::{Path, PathBuf};

use super::agent::Agent;
use super::claude::Claude;
use super::codex::Codex;
use super::gemini::Gemini;
use super::payload::{Envelope, LONGEST_PATH, Payload, ToolCall, unreadable};
use crate::error::Result;
use crate::sys::working_dir::WorkingDir;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AgentName {
    Claude,
    Codex,
    Gemini,
}

impl AgentName {
    pub fn all() -> &'static [Self] {
        clap::ValueEnum::value_variants()
    }

    pub fn agent(self) -> &'static dyn Agent {
        match self {
            Self::Claude => &Claude,
            Self::Codex => &Codex,
            Self::Gemini => &Gemini,
        }
    }
}

fn agents() -> impl Iterator<Item = &'static dyn Agent> {
    AgentName::all().iter().map(|name| name.agent())
}

/// These are the places of Cursor and of some dispatchers, for which we install no hook.
const OTHER_PLACES: [&str; 5] = [
    "~/.cursor/worktrees/*/*",
    ".omc/agent-worktrees/*",
    ".omx/agent-worktrees/*",
    "/private/tmp/*-*-wt",
    "/tmp/*-*-wt",
];

/// The reasons of other tools' worktree locks are one of these and a pid.
const OTHER_LOCK_PREFIXES: [&str; 2] = ["hermes pid=", "openclaw pid="];

/// Gives the built-in shapes.
pub fn worktree_places() -> Vec<&'static str> {
    agents()
        .flat_map(|agent| agent.worktree_places())
        .copied()
        .chain(OTHER_PLACES)
        .collect()
}

/// Gives the pid in the reason of a `git worktree lock`, if that has a known agent's format.
pub fn pid_in_lock_reason(reason: &str) -> Option<u32> {
    let of_agent = agents().find_map(|agent| agent.pid_in_lock_reason(reason));
    let of_other = OTHER_LOCK_PREFIXES
        .iter()
        .find_map(|prefix| reason.strip_prefix(prefix));
    of_agent.or(of_other)?.parse().ok().filter(|pid| *pid > 0)
}

#[derive(Debug)]
pub struct HookCall {
    pub agent: &'static str,
    /// The agent's name for this moment.
    pub event: String,
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    pub tool: String,
    pub has_run: bool,
    pub call: ToolCall,
}

/// Reads any agent's payload. Gives `None` for an event or a tool that is none of our business.
pub fn read_hook_call(text: &[u8], our_cwd: &WorkingDir) -> Result<Option<HookCall>> {
    let envelope = Envelope::parse(text)?;
    let has_run = match envelope.hook_event_name.as_deref() {
        None => false,
        Some(event) if agents().any(|agent| agent.events().before == event) => false,
        Some(event) if agents().any(|agent| agent.events().is_after(event)) => true,
        Some(_) => return Ok(None),
    };
    let named_cwd = envelope
        .cwd
        .as_deref()
        .filter(|cwd| cwd.len() <= LONGEST_PATH);
    let cwd = our_cwd.resolve(Path::new(named_cwd.unwrap_or("."))).ok();
    let call = match read_call(&envelope, cwd.as_deref(), has_run) {
        // A tool that has run must not be reported as failed.
        Err(_) if has_run => None,
        other => other?,
    };
    let tool = envelope.tool_name.unwrap_or_default();
    Ok(call.map(|(agent, call)| HookCall {
        agent,
        event: envelope.hook_event_name.unwrap_or_default(),
        session: envelope.session_id,
        cwd,
        tool,
        has_run,
        call,
    }))
}

/// Gives the call with the name of the agent that has such a tool.
fn read_call(
    envelope: &Envelope,
    cwd: Option<&Path>,
    has_run: bool,
) -> Result<Option<(&'static str, ToolCall)>> {
    let tool = envelope
        .tool_name
        .as_deref()
        .ok_or_else(|| unreadable("it names no tool"))?;
    let payload = Payload {
        envelope,
        tool,
        cwd,
        has_run,
    };
    for agent in agents() {
        if let Some(call) = agent.read_call(&payload)? {
            return Ok(Some((agent.name(), call)));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::pid_in_lock_reason;

    #[test]
    fn only_a_known_lock_format_names_a_pid() {
        let known = [
            "claude agent a1 (pid 7 start Mon Jan  1 10:00:00 2030)",
            "claude session my (x) (pid 7)",
            "hermes pid=7",
            "openclaw pid=7",
        ];
        assert_eq!(known.map(pid_in_lock_reason), [Some(7); 4]);
        let others = [
            "",
            "pid=7",
            "keep (pid 7)",
            "hermes pid=7 do not remove",
            "claude agent a (pid 0)",
            "claude agent a (pid x)",
        ];
        assert_eq!(others.map(pid_in_lock_reason), [None; 6]);
    }
}
