//! Reads a repository's worktrees and branches into plain facts: the cheap ones first, and in parallel.

mod branches;
mod examine;
mod list;
mod missing;
mod surveyor;

pub use surveyor::Surveyor;
