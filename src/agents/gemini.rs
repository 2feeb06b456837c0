//! Gemini CLI.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode;

use super::agent::Agent;
use super::call::{HookCall, Moment, ToolCall, WrittenFile};
use super::envelope::Fields;
use super::hook_entry::{HookCommand, HookEntry};
use super::payload::{Payload, written_file};
use super::settings_file::{Dialect, off_switch, value_in};
use super::wiring::Wiring;
use crate::error::Result;
use crate::sys::{files, paths};
use crate::text::show;

const TOOLS: &str = "write_file|replace|run_shell_command";
const TIMEOUT_MILLISECONDS: u32 = 60_000;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn users_folder(&self) -> Option<PathBuf> {
        Some(
            paths::from_variable("GEMINI_CLI_HOME")
                .or_else(paths::home)?
                .join(".gemini"),
        )
    }

    fn project_folder(&self) -> &'static str {
        ".gemini"
    }

    fn wiring(&self) -> Wiring {
        Wiring::Settings {
            file: "settings.json",
            dialect: Dialect::GroupedWithComments,
            entries,
        }
    }

    fn left_to_do(&self) -> &'static str {
        "Gemini CLI: restart it; it cannot start any hook once the folder that it was started in is gone"
    }

    fn why_hooks_are_off(&self, folder: &Path) -> Option<String> {
        let settings = folder.join("settings.json");
        if let Some(why) = off_switch(&settings, "/hooksConfig/enabled", false) {
            return Some(why);
        }
        if value_in(&settings, "/hooksConfig/disabled")
            .is_some_and(|list| list.to_string().contains("wt-guard"))
        {
            return Some(format!(
                "our hook is listed under `hooksConfig.disabled` in {}",
                show(&settings)
            ));
        }
        None
    }

    fn where_hooks_are_off(&self, folder: &Path) -> Option<String> {
        let settings = folder.join("settings.json");
        let asks_for_trust = match value_in(&settings, "/security/folderTrust/enabled") {
            Some(is_enabled) => is_enabled == true,
            None => files::exists(&folder.join("trustedFolders.json")),
        };
        asks_for_trust.then(|| {
            "no hook runs in a folder that you have not trusted, such as a worktree outside your trusted ones; \
             trust it under /permissions"
                .into()
        })
    }

    fn has_sent(&self, envelope: &Fields) -> bool {
        matches!(
            envelope.raw(&["hook_event_name"]),
            Some("\"BeforeTool\"" | "\"AfterTool\"")
        )
    }

    fn events(&self) -> &'static [(&'static str, Moment)] {
        &[
            ("BeforeTool", Moment::BeforeTool),
            ("AfterTool", Moment::AfterTool),
        ]
    }

    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>> {
        match payload.tool {
            "write_file" | "replace" => {
                let named = written_file(
                    &payload.input()?,
                    &["file_path"],
                    &["content", "new_string"],
                )?;
                payload
                    .write_call(named.into_iter().flat_map(with_mended_path))
                    .map(Some)
            }
            "run_shell_command" => payload.shell_call().map(Some),
            _ => Ok(None),
        }
    }

    /// Its undocumented `ask` hangs a run that has no person, and no payload says whether there is one.
    fn can_ask(&self, _call: &HookCall) -> bool {
        false
    }

    fn listens_before_a_tool(&self) -> bool {
        false
    }

    fn worktree_places(&self) -> Vec<PathBuf> {
        vec![".gemini/worktrees/*".into()]
    }
}

/// Gemini CLI has no way to fail closed.
fn entries(command: &HookCommand) -> Vec<HookEntry> {
    let entry = |event| HookEntry::new(event, command, TIMEOUT_MILLISECONDS);
    vec![
        entry("BeforeTool").for_tools(TOOLS),
        entry("AfterTool").for_tools(TOOLS),
        entry("SessionStart"),
    ]
}

/// After the hook has run, it may drop a leading `@` from a path and decode `%xx`. So both readings count.
fn with_mended_path(file: WrittenFile) -> Vec<WrittenFile> {
    let typed = paths::bytes(&file.path);
    let mut mended: Vec<u8> = percent_decode(typed.strip_prefix(b"@").unwrap_or(typed)).collect();
    mended.retain(|byte| *byte != 0);
    if mended == typed {
        return vec![file];
    }
    vec![
        WrittenFile::new(paths::from_bytes(&mended), file.change.clone()),
        file,
    ]
}
