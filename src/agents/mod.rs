//! The coding agents, one file each: its payloads, its replies, its settings file, where it keeps worktrees and how it
//! locks them. `shell` reads the commands that they run.

mod agent;
mod call;
mod claude;
mod codex;
pub mod codex_patch;
mod copilot;
mod cursor;
mod envelope;
mod first_words;
#[cfg(fuzzing)]
pub mod fuzz;
mod gemini;
mod hook_entry;
mod json;
mod known;
mod opencode;
mod payload;
mod places;
mod plugin_file;
mod reply;
mod settings_file;
pub mod shell;
mod wiring;

pub use agent::Agent;
pub use call::{FileChange, HookCall, Moment, ShellCall, ToolCall, WrittenFile};
pub use claude::sample_write;
pub use hook_entry::{Features, HookCommand};
pub use known::{AgentName, pid_in_lock_reason, read_hook_call};
pub use places::{places_of_tools, worktree_places};
pub use reply::{Answer, Reply};
pub use wiring::Wiring;
