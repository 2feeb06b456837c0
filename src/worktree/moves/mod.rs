//! Worktrees whose link was cut by a move or a copy: of the worktree, of its repository, or of a folder above both.
//!
//! A link has two ends. The gitlink in the worktree's folder names the admin directory, and that points back. This
//! finds out which loose ends belong together. It changes nothing and starts no process.

mod ends;
mod evidence;
mod pairing;
mod search;

pub use ends::{LooseAdmin, LooseFolder};
pub use evidence::is_original;
pub use pairing::{Pair, Pairing};
pub use search::pair_up;
