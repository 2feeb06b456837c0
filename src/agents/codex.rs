//! Codex.

use std::path::PathBuf;

use bstr::{BString, ByteSlice};
use serde::Deserialize;

use super::agent::{Agent, Events, HookEntry};
use super::codex_patch::PatchLine;
use super::payload::{Payload, ToolCall};
use crate::error::Result;
use crate::sys::paths;

const EVENTS: Events = Events {
    before: "PreToolUse",
    after: "PostToolUse",
    after_failure: None,
};
const TOOLS: &str = "apply_patch|Bash";
const TIMEOUT_SECONDS: u32 = 60;

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn moved_settings_folder(&self) -> Option<PathBuf> {
        paths::from_variable("CODEX_HOME")
    }

    fn settings_file_name(&self) -> &'static str {
        "hooks.json"
    }

    fn events(&self) -> Events {
        EVENTS
    }

    fn hook_entries(&self, command: &str, with_checkpoints: bool) -> Vec<HookEntry> {
        let entry = |event| HookEntry::new(event, TOOLS, command, TIMEOUT_SECONDS);
        let mut entries = vec![entry(EVENTS.before).failing_closed()];
        if with_checkpoints {
            entries.push(entry(EVENTS.after));
        }
        entries
    }

    fn left_to_do(&self) -> &'static str {
        "Codex skips a hook until you trust it: start codex and approve it under /hooks. If the folder that it was \
         started in vanishes, it blocks every tool until you run `git wt-guard restore`"
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        match payload.tool {
            "apply_patch" => {
                let input: PatchInput = payload.input()?;
                let named = input
                    .command
                    .lines()
                    .filter_map(|line| PatchLine::read(line).path());
                payload.write_call(named).map(Some)
            }
            "Bash" => payload.shell_call().map(Some),
            _ => Ok(None),
        }
    }

    fn worktree_places(&self) -> &'static [&'static str] {
        &["~/.codex/worktrees/*/*"]
    }
}

#[derive(Deserialize)]
struct PatchInput {
    command: BString,
}
