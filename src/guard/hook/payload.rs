//! The payloads of Claude Code, Codex and Gemini CLI.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::shell;
use crate::error::{Error, Result};
use crate::guard::{json, real};
use crate::sys::paths;

const DEEPEST: usize = 128;
/// No system takes a longer path, and judging one would take long enough for the agent to give up on us.
const LONGEST_PATH: usize = 4096;

/// All paths are real.
pub enum Call {
    Write(Vec<PathBuf>),
    /// The directories that a command runs in; none for one that only recovers.
    Shell(Vec<PathBuf>),
    SubagentReturned(PathBuf),
    Other,
}

pub struct Payload {
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    pub tool: String,
    /// The tool has run already.
    pub is_after: bool,
    pub call: Call,
}

impl Call {
    /// Each path that the call touches, with the folder that decides about it.
    pub fn places(&self) -> Vec<(&Path, &Path)> {
        let mut places: Vec<(&Path, &Path)> = match self {
            Self::Write(files) => files
                .iter()
                .map(|file| (file.as_path(), paths::parent(file)))
                .collect(),
            Self::Shell(dirs) => dirs
                .iter()
                .map(|dir| (dir.as_path(), dir.as_path()))
                .collect(),
            Self::SubagentReturned(root) => vec![(root, root)],
            Self::Other => Vec::new(),
        };
        let mut dirs = std::collections::HashSet::new();
        places.retain(|(_, dir)| dirs.insert(*dir));
        places
    }
}

// A file's content is passed over without being decoded: it may be huge, or hold half of a surrogate pair.
#[derive(Deserialize)]
struct Envelope<'a> {
    hook_event_name: Option<String>,
    tool_name: Option<String>,
    session_id: Option<String>,
    cwd: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct WriteInput {
    file_path: Option<String>,
    notebook_path: Option<String>,
    #[serde(default)]
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    file_path: Option<String>,
}

#[derive(Deserialize)]
struct CommandInput {
    command: bstr::BString,
    dir_path: Option<String>,
    workdir: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentResponse {
    worktree_path: String,
}

fn unreadable(why: impl std::fmt::Display) -> Error {
    Error::new(format!("the payload is unreadable: {:.200}", why.to_string().escape_debug().to_string()))
        .hint("it must be the JSON of one tool call; to test a path by hand, run `git wt-guard check PATH`")
}

fn object<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T> {
    // serde would read a list as the fields in their order.
    if text.trim_ascii_start().starts_with(b"{") {
        serde_json::from_slice(text).map_err(unreadable)
    } else {
        Err(unreadable("no JSON object is there"))
    }
}

pub fn parse(text: &[u8]) -> Result<Payload> {
    if json::depth(text) > DEEPEST {
        return Err(unreadable(format!("it is nested more than {DEEPEST} deep")));
    }
    let envelope: Envelope = object(text)?;
    let (is_before, is_after) = match envelope.hook_event_name.as_deref() {
        None | Some("PreToolUse" | "BeforeTool") => (true, false),
        Some(event) => (false, matches!(event, "PostToolUse" | "AfterTool")),
    };
    let tool = match envelope.tool_name.clone() {
        None if is_before => return Err(unreadable("it names no tool")),
        tool => tool.unwrap_or_default(),
    };
    let cwd = envelope
        .cwd
        .as_deref()
        .filter(|cwd| cwd.len() <= LONGEST_PATH)
        .unwrap_or(".");
    let cwd = real(Path::new(cwd)).ok();
    let call = match call(&envelope, &tool, cwd.as_deref(), is_after) {
        _ if !is_before && !is_after => Call::Other,
        Err(_) if is_after => Call::Other,
        call => call?,
    };
    Ok(Payload {
        session: envelope.session_id,
        cwd,
        tool,
        is_after,
        call,
    })
}

fn call(envelope: &Envelope, tool: &str, cwd: Option<&Path>, is_after: bool) -> Result<Call> {
    let input = envelope
        .tool_input
        .map_or(&b""[..], |raw| raw.get().as_bytes());
    let place = |from: Option<&Path>, path: &Path| match from {
        _ if paths::bytes(path).len() > LONGEST_PATH || paths::bytes(path).contains(&0) => {
            Err(unreadable("it has an impossible path"))
        }
        _ if path.is_absolute() => Ok(path.to_owned()),
        Some(from) => Ok(from.join(path)),
        None => Err(unreadable(
            "it has a relative path and no working directory",
        )),
    };
    let targets: Vec<PathBuf> = match tool {
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "write_file" | "replace" => {
            let WriteInput {
                file_path,
                notebook_path,
                edits,
            } = object(input)?;
            let named = [file_path, notebook_path]
                .into_iter()
                .chain(edits.into_iter().map(|edit| edit.file_path));
            named
                .flatten()
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
                .collect()
        }
        "apply_patch" => patch_targets(&object::<CommandInput>(input)?.command),
        "Bash" | "run_shell_command" => {
            let CommandInput {
                command,
                dir_path,
                workdir,
            } = object(input)?;
            let dir = place(
                cwd,
                Path::new(dir_path.or(workdir).as_deref().unwrap_or(".")),
            )?;
            let dirs = match shell::read(&command) {
                shell::Command::Recovery => Vec::new(),
                shell::Command::Ordinary(None) => vec![dir],
                shell::Command::Ordinary(Some(next)) => vec![place(Some(&dir), &next)?, dir],
            };
            return Ok(Call::Shell(
                dirs.iter().map(|dir| paths::resolve(dir)).collect(),
            ));
        }
        "Agent" | "Task" if is_after => {
            let response: AgentResponse = object(
                envelope
                    .tool_response
                    .map_or(&b""[..], |raw| raw.get().as_bytes()),
            )?;
            return Ok(Call::SubagentReturned(paths::resolve(&place(
                cwd,
                Path::new(&response.worktree_path),
            )?)));
        }
        _ => return Ok(Call::Other),
    };
    if targets.is_empty() {
        return Err(unreadable(format!("the {tool} call names no file")));
    }
    let mut real = Vec::new();
    for target in targets {
        // Some agents fold `..` before they write and some leave it to the system; behind a symlink the two differ.
        let full = place(cwd, &target)?;
        real.extend([paths::resolve(&full), paths::resolve(&paths::fold(&full))]);
    }
    real.dedup();
    Ok(Call::Write(real))
}

/// Codex accepts a header with blanks around it. A line that starts with `+` is content.
fn patch_targets(patch: &[u8]) -> Vec<PathBuf> {
    const HEADERS: [&[u8]; 4] = [
        b"*** Add File:",
        b"*** Update File:",
        b"*** Delete File:",
        b"*** Move to:",
    ];
    let lines = patch
        .split(|byte| *byte == b'\n')
        .map(bstr::ByteSlice::trim);
    let named =
        lines.filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(*header)));
    named
        .map(|name| paths::from_bytes(bstr::ByteSlice::trim(name)))
        .collect()
}
