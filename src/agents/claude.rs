//! Claude Code.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agent::Agent;
use super::call::{HookCall, Moment, ToolCall};
use super::envelope::{Fields, unreadable};
use super::hook_entry::{HookCommand, HookEntry};
use super::payload::{Payload, written_file};
use super::settings_file::{Dialect, off_switch};
use super::wiring::Wiring;
use crate::error::{Cannot, Result};
use crate::sys::paths;
use crate::text::ReportPath;

const BEFORE: &str = "PreToolUse";
const TOOLS: &str = "Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor|PowerShell|ExitWorktree";
/// These add the tools whose response names a worktree.
const TOOLS_AFTERWARDS: &str = "Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor|PowerShell|ExitWorktree|EnterWorktree|Agent|Task";
const TIMEOUT_SECONDS: u32 = 60;

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn users_folder(&self) -> Option<PathBuf> {
        paths::from_variable_or_home("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn project_folder(&self) -> &'static str {
        ".claude"
    }

    fn wiring(&self) -> Wiring {
        Wiring::Settings {
            file: "settings.json",
            dialect: Dialect::Grouped,
            entries,
        }
    }

    fn left_to_do(&self) -> &'static str {
        "Claude Code: restart the sessions that are running"
    }

    fn why_hooks_are_off(&self, folder: &Path) -> Option<String> {
        let mut files = ["settings.json", "settings.local.json"].into_iter();
        files.find_map(|file| off_switch(&folder.join(file), "/disableAllHooks", true))
    }

    /// The others have copied its payload, so it has no mark of its own.
    fn has_sent(&self, _envelope: &Fields) -> bool {
        false
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("SessionStart", Moment::Start),
            (BEFORE, Moment::BeforeTool),
            ("PostToolUse", Moment::AfterTool),
            ("PostToolUseFailure", Moment::AfterFailure),
            ("SubagentStart", Moment::SubagentStart),
            ("SubagentStop", Moment::SubagentEnd),
            ("Stop", Moment::EndOfTurn),
        ]
    }

    /// A conversation that was only made shorter has not begun anew, wherever its shell stands by now.
    fn is_beside_the_point(&self, envelope: &Fields) -> bool {
        envelope.raw(&["source"]) == Some("\"compact\"")
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        let has_run = payload.moment.is_after_tool();
        let call = match payload.tool {
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => write_call(payload)?,
            // It has no command when it watches a socket.
            "Monitor" if !payload.input()?.has("command") => return Ok(None),
            "Bash" | "Monitor" | "PowerShell" => payload.shell_call()?,
            "Agent" | "Task" if has_run => {
                ToolCall::SubagentReturned(worktree_in_response(payload)?)
            }
            "EnterWorktree" if has_run => ToolCall::EnterWorktree(worktree_in_response(payload)?),
            "ExitWorktree" => {
                let action = payload.input().and_then(|input| input.text(&["action"]));
                let removes = matches!(action, Ok(Some(action)) if action == "remove");
                ToolCall::ExitWorktree {
                    removed: payload.cwd.filter(|_| removes).map(Path::to_owned),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(call))
    }

    fn can_ask(&self, _call: &HookCall) -> bool {
        true
    }

    fn listens_before_a_tool(&self) -> bool {
        true
    }

    fn worktree_places(&self) -> Vec<PathBuf> {
        vec![".claude/worktrees/*".into()]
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

fn entries(command: &HookCommand) -> Vec<HookEntry> {
    let entry = |event| HookEntry::new(event, command, TIMEOUT_SECONDS);
    vec![
        entry(BEFORE).for_tools(TOOLS).failing_closed(),
        entry("PostToolUse").for_tools(TOOLS_AFTERWARDS),
        entry("PostToolUseFailure").for_tools("Bash|PowerShell"),
        entry("SessionStart"),
        // A subagent in the background ends with no tool call of its parent, who is told at its next event.
        entry("SubagentStart"),
        entry("SubagentStop"),
        entry("Stop"),
    ]
}

fn write_call(payload: &Payload) -> Result<ToolCall> {
    const TEXT: [&str; 3] = ["content", "new_string", "new_source"];
    let input = payload.input()?;
    let mut files = Vec::from_iter(written_file(&input, &["file_path"], &TEXT)?);
    files.extend(written_file(&input, &["notebook_path"], &TEXT)?);
    for edit in input.objects("edits")? {
        files.extend(written_file(&edit, &["file_path"], &TEXT)?);
    }
    payload.write_call(files)
}

fn worktree_in_response(payload: &Payload) -> Result<PathBuf> {
    let response = Fields::parse(
        payload
            .envelope
            .raw(&["tool_response"])
            .unwrap_or_default()
            .as_bytes(),
    )?;
    let root = response
        .text(&["worktreePath"])?
        .ok_or_else(|| unreadable("it names no worktree"))?;
    payload.real_path(root)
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
        hook_event_name: BEFORE,
        tool_name: "Write",
        cwd: cwd.into(),
        tool_input: Input { file_path: file },
    };
    serde_json::to_string(&sample).cannot("encode a payload")
}
