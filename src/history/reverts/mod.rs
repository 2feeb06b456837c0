//! Stale reverts: changes that put back what the base had before its later commits.
//!
//! They come from a `git reset --soft` onto a newer base, or from files that were copied out of an old tree.

mod intent;
mod search;
mod text;
mod tracker;

pub use intent::says_it_reverts;
pub use search::{Change, Fork, NewVersion, Revert, RevertOrigin, UndoneCommit, find};
pub use text::Hunk;
