//! All the agents together, and which of them has sent a payload.

use std::path::{Path, PathBuf};

use super::agent::Agent;
use super::call::{HookCall, Moment, ToolCall};
use super::claude::Claude;
use super::codex::Codex;
use super::copilot::Copilot;
use super::cursor::Cursor;
use super::envelope::{Fields, unreadable};
use super::gemini::Gemini;
use super::opencode::Opencode;
use super::payload::{Header, LONGEST_PATH, Payload};
use crate::error::Result;
use crate::sys::working_dir::WorkingDir;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AgentName {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
    Opencode,
}

impl AgentName {
    /// The first release knew these, and names them where no agent is set up.
    pub const FIRST: [Self; 3] = [Self::Claude, Self::Codex, Self::Gemini];

    pub fn all() -> &'static [Self] {
        clap::ValueEnum::value_variants()
    }

    pub fn agent(self) -> &'static dyn Agent {
        match self {
            Self::Claude => &Claude,
            Self::Codex => &Codex,
            Self::Gemini => &Gemini,
            Self::Copilot => &Copilot,
            Self::Cursor => &Cursor,
            Self::Opencode => &Opencode,
        }
    }
}

pub(super) fn agents() -> impl Iterator<Item = &'static dyn Agent> {
    AgentName::all().iter().map(|name| name.agent())
}

/// The reasons of other tools' worktree locks are one of these and a pid.
const OTHER_LOCK_PREFIXES: [&str; 2] = ["hermes pid=", "openclaw pid="];

/// Gives the pid in the reason of a `git worktree lock`, if that has a known agent's format.
pub fn pid_in_lock_reason(reason: &str) -> Option<u32> {
    let of_agent = agents().find_map(|agent| agent.pid_in_lock_reason(reason));
    let of_other = OTHER_LOCK_PREFIXES
        .iter()
        .find_map(|prefix| reason.strip_prefix(prefix));
    of_agent.or(of_other)?.parse().ok().filter(|pid| *pid > 0)
}

/// Reads any agent's payload, and says whose it is. Gives `None` for an event or a tool that is none of our business.
pub fn read_hook_call(
    text: &[u8],
    our_cwd: &WorkingDir,
) -> Result<Option<(&'static dyn Agent, HookCall)>> {
    let envelope = Fields::of_payload(text)?;
    let marked = agents().find(|agent| agent.has_sent(&envelope));
    let likeliest = marked.unwrap_or(&Claude);
    let header = match likeliest.read_header(&envelope) {
        // A new release of a known agent may change the shape of its payloads, and that must not stop all its work.
        Err(_) if marked.is_some() => return Ok(None),
        other => other?,
    };
    let Some(moment) = moment_of(header.event.as_deref()) else {
        return Ok(None);
    };
    if likeliest.is_beside_the_point(&envelope) {
        return Ok(None);
    }
    let resolve = |folder: &str| {
        (folder.len() <= LONGEST_PATH).then(|| our_cwd.resolve(Path::new(folder)).ok())?
    };
    let cwd = header
        .cwd
        .as_deref()
        .and_then(resolve)
        .or_else(|| our_cwd.get().map(Path::to_owned));
    let payload = Payload {
        envelope: &envelope,
        moment,
        tool: header.tool.as_deref().unwrap_or_default(),
        raw_input: header
            .input
            .as_deref()
            .or(envelope.raw(&["tool_input"]))
            .unwrap_or_default(),
        cwd: cwd.as_deref(),
    };
    let found = match moment {
        Moment::BeforeTool => read_call_before(&payload, marked)?,
        // A tool that has run must not be reported as failed.
        Moment::AfterTool | Moment::AfterFailure => read_call(&payload, marked).unwrap_or_default(),
        Moment::SubagentEnd => cwd
            .clone()
            .map(|folder| (likeliest, ToolCall::SubagentReturned(folder))),
        Moment::Start | Moment::SubagentStart | Moment::EndOfTurn => {
            Some((likeliest, ToolCall::None))
        }
    };
    let Some((agent, call)) = found else {
        return Ok(None);
    };
    let open_folders: Vec<PathBuf> = header
        .open_folders
        .iter()
        .filter_map(|folder| resolve(folder))
        .collect();
    let hook = HookCall {
        agent: agent.name(),
        event: header.event.unwrap_or_default(),
        moment,
        session: header.session,
        subagent: header.subagent,
        call_id: header.call_id,
        cwd,
        open_folders,
        tool: header.tool.unwrap_or_default(),
        call,
    };
    Ok(Some((agent, hook)))
}

fn moment_of(event: Option<&str>) -> Option<Moment> {
    let Some(event) = event else {
        return Some(Moment::BeforeTool);
    };
    let mut known = agents().flat_map(|agent| agent.events());
    known
        .find(|(name, _)| *name == event)
        .map(|(_, moment)| *moment)
}

type ReadCall = Option<(&'static dyn Agent, ToolCall)>;

/// A payload that is plainly damaged is an error. One in a shape that we do not know must not stop all work, so it is
/// judged by the folder that the agent is in.
fn read_call_before(payload: &Payload, marked: Option<&'static dyn Agent>) -> Result<ReadCall> {
    if payload.tool.is_empty() {
        if payload.envelope.has_other_keys_than(&Header::USUAL_KEYS) {
            return Ok(None);
        }
        return Err(unreadable("it names no tool"));
    }
    match read_call(payload, marked) {
        Err(_) if has_unknown_shape(payload) => Ok(payload
            .cwd
            .map(|folder| (marked.unwrap_or(&Claude), ToolCall::Unknown(folder.into())))),
        other => other,
    }
}

/// Whether a tool's input has something in it, and none of the keys under which we look for a target.
fn has_unknown_shape(payload: &Payload) -> bool {
    const TARGETS: [&str; 6] = [
        "file_path",
        "notebook_path",
        "filePath",
        "path",
        "command",
        "patchText",
    ];
    match payload.input() {
        Ok(input) => {
            let is_text = |key: &&str| {
                input
                    .raw(&[key])
                    .is_some_and(|json| !json.starts_with(['[', '{']))
            };
            input.has_other_keys_than(&[]) && !TARGETS.iter().any(is_text)
        }
        Err(_) => !payload.raw_input.is_empty(),
    }
}

/// A marked payload is read as its sender's. Any other goes to each agent in turn, until one can read its tool.
fn read_call(payload: &Payload, marked: Option<&'static dyn Agent>) -> Result<ReadCall> {
    let mut first_error = None;
    for reader in marked.into_iter().chain(agents()) {
        match reader.read_call(payload) {
            Ok(Some(call)) => return Ok(Some((marked.unwrap_or(reader), call))),
            Ok(None) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(None), Err)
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
