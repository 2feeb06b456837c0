//! Moves a folder, and mends all that names it: worktree links, alternates entries and local remotes.
//!
//! The rename is the one step that decides. Before it, borrowers are only detached. After it, the journal lists each
//! edit that is due, and each can be made twice.

mod edits;
mod journal;
mod request;
mod steps;

pub use journal::MoveJournal;
pub use request::{Borrowers, MoveRequest};
pub use steps::{Move, finish, survey};
