//! What we need to know of each agent.

use std::path::PathBuf;

use serde::Serialize;

use super::payload::{Payload, ToolCall};
use crate::error::Result;

pub trait Agent {
    /// Gives the name of its program. With a dot before it, that is also the name of its folder of settings.
    fn name(&self) -> &'static str;

    /// Gives the user's folder of settings, if a variable has moved it out of the home folder.
    fn moved_settings_folder(&self) -> Option<PathBuf>;

    fn settings_file_name(&self) -> &'static str;

    /// Gives its names for the moments before and after a tool runs.
    fn events(&self) -> Events;

    /// Gives the entries that make it run `command`.
    fn hook_entries(&self, command: &str, with_checkpoints: bool) -> Vec<HookEntry>;

    /// Says what only the user can do after an install.
    fn left_to_do(&self) -> &'static str;

    /// Gives `None` for a tool that is not one of its write or shell tools.
    fn read_call(&self, payload: &Payload) -> Result<Option<ToolCall>>;

    /// Gives the shapes of the places where it keeps worktrees.
    fn worktree_places(&self) -> &'static [&'static str];

    /// Gives the pid in the reason of a `git worktree lock`, if that has this agent's format.
    fn pid_in_lock_reason<'a>(&self, _reason: &'a str) -> Option<&'a str> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Events {
    pub before: &'static str,
    pub after: &'static str,
    pub after_failure: Option<&'static str>,
}

impl Events {
    pub fn is_after(self, event: &str) -> bool {
        self.after == event || self.after_failure == Some(event)
    }
}

/// One hook in an agent's settings.
#[derive(Clone, Debug)]
pub struct HookEntry {
    pub event: &'static str,
    /// A pattern for the names of the tools.
    pub matcher: &'static str,
    pub hook: CommandHook,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename = "command", rename_all = "camelCase")]
pub struct CommandHook {
    command: String,
    timeout: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    on_failure: Option<&'static str>,
}

impl HookEntry {
    /// `timeout` is in the agent's own unit.
    pub fn new(event: &'static str, matcher: &'static str, command: &str, timeout: u32) -> Self {
        Self {
            event,
            matcher,
            hook: CommandHook {
                command: command.into(),
                timeout,
                on_failure: None,
            },
        }
    }

    /// Has the agent block the tool if the hook cannot run at all.
    pub fn failing_closed(mut self) -> Self {
        self.hook.on_failure = Some("block");
        self
    }
}
