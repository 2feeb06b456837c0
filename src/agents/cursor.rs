//! Cursor.

use std::path::PathBuf;

use serde::Serialize;

use super::agent::Agent;
use super::call::{FileChange, HookCall, Moment, ToolCall, WrittenFile};
use super::envelope::Fields;
use super::hook_entry::{HookCommand, HookEntry};
use super::payload::{Header, Payload};
use super::reply::{Answer, Reply};
use super::settings_file::Dialect;
use super::wiring::Wiring;
use crate::error::Result;
use crate::sys::paths;

const BEFORE_SHELL: &str = "beforeShellExecution";
const TOOLS: &str = "Write|Delete|Shell";
const PATH_KEYS: [&str; 2] = ["file_path", "path"];
const TIMEOUT_SECONDS: u32 = 60;

pub struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn users_folder(&self) -> Option<PathBuf> {
        Some(paths::home()?.join(".cursor"))
    }

    fn project_folder(&self) -> &'static str {
        ".cursor"
    }

    fn wiring(&self) -> Wiring {
        Wiring::Settings {
            file: "hooks.json",
            dialect: Dialect::Flat,
            entries,
        }
    }

    fn left_to_do(&self) -> &'static str {
        "Cursor: restart it"
    }

    fn has_sent(&self, envelope: &Fields) -> bool {
        envelope.has("cursor_version") || envelope.has("workspace_roots")
    }

    /// It starts a user's hook in its folder of settings, so only the payload tells where the agent is.
    fn read_header(&self, envelope: &Fields) -> Result<Header> {
        let mut header = Header::usual(envelope)?;
        header.session = envelope.text(&["conversation_id", "session_id"])?;
        header.open_folders = envelope.get(&["workspace_roots"])?.unwrap_or_default();
        header.cwd = header.cwd.or(header.open_folders.first().cloned());
        if header.event.as_deref() == Some(BEFORE_SHELL) {
            header.tool = Some("Shell".into());
            header.input = envelope
                .raw(&["command"])
                .map(|command| format!("{{\"command\":{command}}}"));
        }
        Ok(header)
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("sessionStart", Moment::Start),
            ("preToolUse", Moment::BeforeTool),
            (BEFORE_SHELL, Moment::BeforeTool),
            ("postToolUse", Moment::AfterTool),
            ("postToolUseFailure", Moment::AfterFailure),
        ]
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        let call = match payload.tool {
            "Write" => payload.one_file_call(&PATH_KEYS, &["content", "contents"]),
            "Delete" => {
                let path = payload.input()?.text(&PATH_KEYS)?;
                payload.write_call(path.map(|path| WrittenFile::new(path, FileChange::Remove)))
            }
            "Shell" => payload.shell_call(),
            _ => return Ok(None),
        };
        call.map(Some)
    }

    fn can_ask(&self, call: &HookCall) -> bool {
        call.event == BEFORE_SHELL
    }

    fn listens_before_a_tool(&self) -> bool {
        false
    }

    fn reply(&self, _event: &str, answer: &Answer) -> Reply {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Document<'a> {
            Context {
                additional_context: &'a str,
            },
            Question {
                permission: &'static str,
                user_message: &'a str,
                agent_message: &'a str,
            },
        }
        match answer {
            Answer::Tell(text) => Reply::of_json(&Document::Context {
                additional_context: text,
            }),
            Answer::Ask(reason) => Reply::of_json(&Document::Question {
                permission: "ask",
                user_message: reason,
                agent_message: reason,
            }),
            Answer::Deny(reason) => Reply::denial(reason),
        }
    }

    fn worktree_places(&self) -> Vec<PathBuf> {
        Vec::from_iter(
            self.users_folder()
                .map(|folder| folder.join("worktrees/*/*")),
        )
    }
}

/// It does not fail closed, since it would then take our silence for a denial.
fn entries(command: &HookCommand) -> Vec<HookEntry> {
    let entry = |event| HookEntry::new(event, command, TIMEOUT_SECONDS);
    vec![
        entry("preToolUse").for_tools(TOOLS),
        entry("postToolUse").for_tools(TOOLS),
        entry("postToolUseFailure").for_tools("Shell"),
        entry("sessionStart"),
    ]
}
