//! Bringing a worktree back: after a reset, after a removal, or after it has vanished.

mod fill;
mod note;
pub mod removed;
pub mod reset;
pub mod vanished;

pub use note::Note;
