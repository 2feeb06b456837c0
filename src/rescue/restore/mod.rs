//! The one restore. [`put_back`] lays a snapshot over a checkout, and the other files prepare that checkout:
//!
//! - [`in_place`] saves the present state of a sound worktree, and discards it.
//! - [`removed`] builds a removed worktree beside its place, from its own admin directory.
//! - [`rebuild`] mends or builds a worktree around whatever is in its folder.
//! - [`partial`] clears the way for some files only.
//!
//! [`Undo`] chooses among them.

pub mod comparison;
mod file_set;
mod history;
mod in_place;
mod laying;
mod merging;
mod note;
mod partial;
mod put_back;
pub mod rebuild;
mod registering;
mod removed;
mod request;
mod submodules;
mod undo;

pub(super) use file_set::FileSet;
pub use note::{Note, gaps_of};
pub use partial::is_among;
pub use registering::add_empty_worktree;
pub use request::{Request, Target};
pub use undo::{Undo, Undone};
