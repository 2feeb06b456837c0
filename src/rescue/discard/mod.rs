//! Takes a worktree to a clean checkout of another commit, for a reset or an undo.
//!
//! Nothing is forced. We delete only what the rescue holds, and with `--ignored` the build caches. Git then refuses to
//! overwrite anything else.

mod carry_out;
mod others;
mod remove;
mod survey;

pub use carry_out::{clear_uncovered_files, save};
pub use others::ForeignPaths;
pub use remove::remove_saved;
pub use survey::{Discard, Goal, unreproducible};
