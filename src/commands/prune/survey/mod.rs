//! Reads a repository's worktrees into plain facts: the cheap ones first, and in parallel.

mod examine;
mod list;
mod missing;

pub use examine::examine;
pub use list::list;
