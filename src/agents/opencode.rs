//! opencode. It runs no commands as hooks, so a plugin of ours sends the payloads and reads the replies.

use std::path::PathBuf;

use super::agent::Agent;
use super::call::{HookCall, Moment, ToolCall};
use super::envelope::Fields;
use super::payload::Payload;
use super::wiring::Wiring;
use crate::error::Result;
use crate::sys::paths;

pub struct Opencode;

impl Agent for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn users_folder(&self) -> Option<PathBuf> {
        Some(paths::from_variable_or_home("XDG_CONFIG_HOME", ".config")?.join("opencode"))
    }

    fn project_folder(&self) -> &'static str {
        ".opencode"
    }

    fn wiring(&self) -> Wiring {
        Wiring::Plugin {
            file: "plugins/git-upkeep.ts",
            source: include_str!("opencode_plugin.ts"),
        }
    }

    fn left_to_do(&self) -> &'static str {
        "opencode: restart it"
    }

    fn has_sent(&self, envelope: &Fields) -> bool {
        envelope
            .raw(&["hook_event_name"])
            .is_some_and(|event| event.starts_with("\"tool.execute."))
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("tool.execute.before", Moment::BeforeTool),
            ("tool.execute.after", Moment::AfterTool),
        ]
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        let call = match payload.tool {
            "write" | "edit" | "multiedit" => {
                payload.one_file_call(&["filePath"], &["content", "newString"])
            }
            "apply_patch" | "patch" => payload.patch_call(&["patchText"]),
            "bash" | "shell" => payload.shell_call(),
            _ => return Ok(None),
        };
        call.map(Some)
    }

    fn can_ask(&self, _call: &HookCall) -> bool {
        false
    }

    fn listens_before_a_tool(&self) -> bool {
        false
    }

    fn worktree_places(&self) -> Vec<PathBuf> {
        Vec::from_iter(
            paths::from_variable_or_home("XDG_DATA_HOME", ".local/share")
                .map(|data| data.join("opencode/worktree/*/*")),
        )
    }
}
