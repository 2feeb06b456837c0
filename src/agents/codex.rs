//! Codex.

use std::path::PathBuf;

use super::agent::Agent;
use super::call::{HookCall, Moment, ToolCall};
use super::envelope::Fields;
use super::hook_entry::{HookCommand, HookEntry};
use super::payload::Payload;
use super::settings_file::Dialect;
use super::wiring::Wiring;
use crate::error::Result;
use crate::sys::paths;

const TOOLS: &str = "apply_patch|Bash";
const TIMEOUT_SECONDS: u32 = 60;

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn users_folder(&self) -> Option<PathBuf> {
        paths::from_variable_or_home("CODEX_HOME", ".codex")
    }

    fn project_folder(&self) -> &'static str {
        ".codex"
    }

    fn wiring(&self) -> Wiring {
        Wiring::Settings {
            file: "hooks.json",
            dialect: Dialect::Grouped,
            entries,
        }
    }

    fn left_to_do(&self) -> &'static str {
        "Codex skips a hook until you trust it: start codex and approve it under /hooks. If the folder that it was \
         started in vanishes, it blocks every tool until you run `git wt-guard restore`"
    }

    fn has_sent(&self, envelope: &Fields) -> bool {
        ["turn_id", "tool_target_is_remote", "review_only"]
            .iter()
            .any(|key| envelope.has(key))
    }

    /// Its events have the names of Claude Code's.
    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[]
    }

    /// The files are on another machine, or the tool is not going to run.
    fn is_beside_the_point(&self, envelope: &Fields) -> bool {
        envelope.is_true("tool_target_is_remote") || envelope.is_true("review_only")
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        match payload.tool {
            "apply_patch" => payload.patch_call(&["command"]).map(Some),
            "Bash" => payload.shell_call().map(Some),
            _ => Ok(None),
        }
    }

    fn can_ask(&self, _call: &HookCall) -> bool {
        false
    }

    /// Its older releases take such a reply for a broken one.
    fn listens_before_a_tool(&self) -> bool {
        false
    }

    fn worktree_places(&self) -> Vec<PathBuf> {
        let homes = [
            paths::home().map(|home| home.join(".codex")),
            paths::from_variable("CODEX_HOME"),
        ];
        homes
            .into_iter()
            .flatten()
            .map(|home| home.join("worktrees/*/*"))
            .collect()
    }
}

fn entries(command: &HookCommand) -> Vec<HookEntry> {
    let entry = |event| HookEntry::new(event, command, TIMEOUT_SECONDS);
    vec![
        entry("PreToolUse").for_tools(TOOLS).failing_closed(),
        entry("PostToolUse").for_tools(TOOLS),
        entry("SessionStart"),
    ]
}
