//! GitHub Copilot: its CLI, and the agent in VS Code. They read the same file of hooks, and have tools of their own.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::agent::Agent;
use super::call::{HookCall, Moment, ToolCall};
use super::envelope::Fields;
use super::hook_entry::{HookCommand, HookEntry};
use super::payload::{Header, Payload, written_file};
use super::reply::{Answer, EventOutput, Output, Reply};
use super::settings_file::{Dialect, off_switch};
use super::wiring::Wiring;
use crate::error::Result;
use crate::sys::paths;

const FILE: &str = "hooks/git-upkeep.json";
/// These are the CLI's tools by both of their names. VS Code takes no notice of a matcher.
const TOOLS: &str = "Write|Edit|Bash|create|edit|apply_patch|bash";
const TIMEOUT_SECONDS: u32 = 60;

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn users_folder(&self) -> Option<PathBuf> {
        paths::from_variable_or_home("COPILOT_HOME", ".copilot")
    }

    fn project_folder(&self) -> &'static str {
        ".github"
    }

    fn wiring(&self) -> Wiring {
        Wiring::Settings {
            file: FILE,
            dialect: Dialect::Flat,
            entries,
        }
    }

    fn left_to_do(&self) -> &'static str {
        "Copilot: restart the CLI, and reload the windows of VS Code"
    }

    fn why_hooks_are_off(&self, folder: &Path) -> Option<String> {
        let mut files = [
            FILE,
            "settings.json",
            "config.json",
            "copilot/settings.json",
        ]
        .into_iter();
        files.find_map(|file| off_switch(&folder.join(file), "/disableAllHooks", true))
    }

    /// Gemini CLI sends the time too. Its tool events are told apart by their names, and it understands our reply to
    /// the start of a conversation.
    fn has_sent(&self, envelope: &Fields) -> bool {
        let is_of_cursor = envelope.has("cursor_version");
        !is_of_cursor
            && ["timestamp", "toolName", "sessionId"]
                .iter()
                .any(|key| envelope.has(key))
    }

    /// Under an event that is spelled `preToolUse`, the CLI has other keys and does not name the event.
    fn read_header(&self, envelope: &Fields) -> Result<Header> {
        let mut header = Header::usual(envelope)?;
        header.session = header.session.or(envelope.text(&["sessionId"])?);
        header.tool = header.tool.or(envelope.text(&["toolName"])?);
        header.event = header.event.or(envelope.text(&["hookEventName"])?);
        if header.event.is_none() {
            let event = match header.tool {
                Some(_) if envelope.has("toolResult") => "PostToolUse",
                Some(_) if envelope.has("error") => "PostToolUseFailure",
                Some(_) => "PreToolUse",
                None if envelope.has("source") => "SessionStart",
                None => "",
            };
            header.event = Some(event.into());
        }
        // The arguments may come as JSON inside a string.
        let input = envelope.raw(&["toolArgs", "tool_input"]);
        let unwrapped = input.and_then(|json| serde_json::from_str::<String>(json).ok());
        header.input = unwrapped
            .filter(|text| text.starts_with('{'))
            .or(envelope.raw(&["toolArgs"]).map(str::to_owned));
        Ok(header)
    }

    /// Its events have the names of Claude Code's.
    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[]
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        let call = match payload.tool {
            "Edit" if !payload.input().is_ok_and(|input| input.has("path")) => {
                payload.patch_call(&["input", "patch"])
            }
            "apply_patch" => payload.patch_call(&["input", "patch"]),
            "Write" | "Edit" | "create" | "edit" => {
                payload.one_file_call(&["path"], &["file_text", "new_str"])
            }
            "Bash" | "bash" | "powershell" | "run_in_terminal" => payload.shell_call(),
            "create_file"
            | "replace_string_in_file"
            | "insert_edit_into_file"
            | "edit_notebook_file" => {
                payload.one_file_call(&["filePath"], &["content", "newString", "code"])
            }
            "multi_replace_string_in_file" => {
                let mut files = Vec::new();
                for replacement in payload.input()?.objects("replacements")? {
                    files.extend(written_file(&replacement, &["filePath"], &["newString"])?);
                }
                payload.write_call(files)
            }
            // It changes no file, but it can make a ghost.
            "create_directory" => match payload.input()?.text(&["dirPath"])? {
                Some(folder) => payload.real_path(folder).map(ToolCall::Unknown),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        call.map(Some)
    }

    fn can_ask(&self, _call: &HookCall) -> bool {
        true
    }

    fn listens_before_a_tool(&self) -> bool {
        true
    }

    /// The CLI reads the keys at the top, and drops the reason of a denial that has any others. VS Code reads what
    /// Claude Code does.
    fn reply(&self, event: &str, answer: &Answer) -> Reply {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Document<'a> {
            #[serde(flatten)]
            output: Output<'a>,
            hook_specific_output: EventOutput<'a>,
        }
        if let Answer::Deny(reason) = answer {
            return Reply {
                stdout: Reply::of_json(&Output::new(answer)).stdout,
                ..Reply::denial(reason)
            };
        }
        let document = Document {
            output: Output::new(answer),
            hook_specific_output: EventOutput::new(event, answer),
        };
        Reply::of_json(&document)
    }

    /// It keeps its worktrees among people's own, so only their prefix tells them apart.
    fn worktree_places(&self) -> Vec<PathBuf> {
        vec!["*.worktrees/copilot-worktree-*".into()]
    }
}

/// The CLI denies a tool whenever its hook fails.
fn entries(command: &HookCommand) -> Vec<HookEntry> {
    let entry = |event| HookEntry::new(event, command, TIMEOUT_SECONDS);
    vec![
        entry("PreToolUse").for_tools(TOOLS),
        entry("PostToolUse").for_tools(TOOLS),
        entry("PostToolUseFailure").for_tools(TOOLS),
        entry("SessionStart"),
    ]
}
