//! The coding agents, one file each: its payloads, its settings file, where it keeps worktrees and how it locks them.

mod agent;
mod claude;
mod codex;
pub mod codex_patch;
mod gemini;
mod json;
mod known;
mod payload;
mod removals;
mod settings_file;
mod shell;

pub use agent::{Agent, HookEntry};
pub use claude::{context_for_model, sample_write};
pub use known::{AgentName, HookCall, pid_in_lock_reason, read_hook_call, worktree_places};
pub use payload::ToolCall;
pub use removals::{Removals, removals};
pub use settings_file::SettingsFile;
