//! Gemini CLI.

use std::path::PathBuf;

use serde::Deserialize;

use super::agent::{Agent, Events, HookEntry};
use super::payload::{Payload, ToolCall};
use crate::error::Result;
use crate::sys::paths;

const EVENTS: Events = Events {
    before: "BeforeTool",
    after: "AfterTool",
    after_failure: None,
};
const TOOLS: &str = "write_file|replace|run_shell_command";
const TIMEOUT_MILLISECONDS: u32 = 60_000;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn moved_settings_folder(&self) -> Option<PathBuf> {
        Some(paths::from_variable("GEMINI_CLI_HOME")?.join(".gemini"))
    }

    fn settings_file_name(&self) -> &'static str {
        "settings.json"
    }

    fn events(&self) -> Events {
        EVENTS
    }

    /// Gemini CLI has no way to fail closed.
    fn hook_entries(&self, command: &str, with_checkpoints: bool) -> Vec<HookEntry> {
        let entry = |event| HookEntry::new(event, TOOLS, command, TIMEOUT_MILLISECONDS);
        let mut entries = vec![entry(EVENTS.before)];
        if with_checkpoints {
            entries.push(entry(EVENTS.after));
        }
        entries
    }

    fn left_to_do(&self) -> &'static str {
        "Gemini CLI: restart it; it cannot start any hook once the folder that it was started in is gone"
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        match payload.tool {
            "write_file" | "replace" => {
                let input: WriteInput = payload.input()?;
                payload.write_call(input.file_path).map(Some)
            }
            "run_shell_command" => payload.shell_call().map(Some),
            _ => Ok(None),
        }
    }

    fn worktree_places(&self) -> &'static [&'static str] {
        &[".gemini/worktrees/*"]
    }
}

#[derive(Deserialize)]
struct WriteInput {
    file_path: Option<String>,
}
