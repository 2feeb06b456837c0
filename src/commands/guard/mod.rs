//! `git wt-guard`: no write into a worktree that is not really there, and a way back.

mod add;
mod args;
mod check;
mod checkpoints;
mod decision;
mod events;
mod hook;
mod install;
mod restore;
mod restore_entry;
mod self_test;

pub use add::Add;
pub use args::{Args, CheckArgs, VerbArgs};
pub use check::{check, check_without_verb};
pub use checkpoints::Coverage;
pub use events::read_log;
pub use hook::decide;
pub use install::{Direction, Install};
pub use restore::Restore;
pub use restore_entry::RestoreEntry;
