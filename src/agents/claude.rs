//! Claude Code.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::agent::{Agent, Events, HookEntry};
use super::payload::{Payload, ToolCall};
use crate::error::{Cannot, Result};
use crate::sys::paths;
use crate::text::ReportPath;

const EVENTS: Events = Events {
    before: "PreToolUse",
    after: "PostToolUse",
    after_failure: Some(AFTER_FAILURE),
};
/// A shell command that exits with an error may have changed files all the same.
const AFTER_FAILURE: &str = "PostToolUseFailure";
const TOOLS: &str = "Write|Edit|MultiEdit|NotebookEdit|Bash";
const SUBAGENT_TOOLS: &str = "Agent|Task";
const TIMEOUT_SECONDS: u32 = 60;

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn moved_settings_folder(&self) -> Option<PathBuf> {
        paths::from_variable("CLAUDE_CONFIG_DIR")
    }

    fn settings_file_name(&self) -> &'static str {
        "settings.json"
    }

    fn events(&self) -> Events {
        EVENTS
    }

    fn hook_entries(&self, command: &str, with_checkpoints: bool) -> Vec<HookEntry> {
        let entry = |event, tools| HookEntry::new(event, tools, command, TIMEOUT_SECONDS);
        let mut entries = vec![
            entry(EVENTS.before, TOOLS).failing_closed(),
            entry(EVENTS.after, SUBAGENT_TOOLS),
        ];
        if with_checkpoints {
            entries.push(entry(EVENTS.after, TOOLS));
            entries.push(entry(AFTER_FAILURE, "Bash"));
        }
        entries
    }

    fn left_to_do(&self) -> &'static str {
        "Claude Code: restart the sessions that are running"
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        match payload.tool {
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
                let input: WriteInput = payload.input()?;
                let in_edits = input.edits.into_iter().map(|edit| edit.file_path);
                let named = [input.file_path, input.notebook_path]
                    .into_iter()
                    .chain(in_edits);
                payload.write_call(named.flatten()).map(Some)
            }
            "Bash" if payload.envelope.turn_id.is_none() => payload.shell_call().map(Some),
            "Agent" | "Task" if payload.has_run => {
                let response: SubagentResponse = payload.response()?;
                let root = payload.real_path(Path::new(&response.worktree_path))?;
                Ok(Some(ToolCall::SubagentReturned(root)))
            }
            _ => Ok(None),
        }
    }

    fn worktree_places(&self) -> &'static [&'static str] {
        &[".claude/worktrees/*"]
    }

    /// The reason is `claude agent NAME (pid N start TIME)` or `claude session NAME (pid N)`.
    fn pid_in_lock_reason<'a>(&self, reason: &'a str) -> Option<&'a str> {
        if !reason.starts_with("claude agent ") && !reason.starts_with("claude session ") {
            return None;
        }
        let (_, in_brackets) = reason.strip_suffix(')')?.rsplit_once("(pid ")?;
        in_brackets.split(" start ").next()
    }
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
#[serde(rename_all = "camelCase")]
struct SubagentResponse {
    worktree_path: String,
}

/// Gives the reply that adds `text` to the model's context after a tool has run. Every agent takes this form.
pub fn context_for_model(event: &str, text: &str) -> Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply<'a> {
        hook_specific_output: Output<'a>,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Output<'a> {
        hook_event_name: &'a str,
        additional_context: &'a str,
    }
    let output = Output {
        hook_event_name: event,
        additional_context: text,
    };
    serde_json::to_string(&Reply {
        hook_specific_output: output,
    })
    .cannot("encode the reply")
}

/// Gives the payload of a write to `file`, for trying a hook out.
pub fn sample_write(cwd: &Path, file: &str) -> Result<String> {
    #[derive(Serialize)]
    struct Sample<'a> {
        hook_event_name: &'a str,
        tool_name: &'a str,
        cwd: ReportPath,
        tool_input: Input<'a>,
    }
    #[derive(Serialize)]
    struct Input<'a> {
        file_path: &'a str,
    }
    let sample = Sample {
        hook_event_name: EVENTS.before,
        tool_name: "Write",
        cwd: cwd.into(),
        tool_input: Input { file_path: file },
    };
    serde_json::to_string(&sample).cannot("encode a payload")
}
