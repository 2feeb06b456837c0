//! `git wt-guard`: the hook that stops an agent's accidents, and a way back to a worktree that has vanished.

mod activity;
mod add;
mod args;
mod check;
mod checkpoints;
mod decision;
mod events;
mod ghost;
mod history_builder;
mod hook;
mod install;
mod memory;
mod restore;
mod restore_entry;
mod rules;
mod time_limit;

pub use add::Add;
pub use args::{Args, CheckArgs, VerbArgs};
pub use check::{check, check_without_verb};
pub use events::read_log;
pub use history_builder::{BUILD_HISTORY, build_history};
pub use hook::decide;
pub use install::Install;
pub use restore::Restore;
pub use restore_entry::RestoreEntry;
