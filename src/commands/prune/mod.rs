//! `git wt-prune`: removes finished worktrees, never one that is in use.

mod apply;
mod args;
mod caches;
mod orphan;
mod outcome;
mod report;
mod scope;
mod undo;
mod verb;

pub use args::{Args, PruneArgs, VerbArgs};
pub use report::{Failure, RunReport, in_repository};
pub use scope::{Scope, scopes};
pub use undo::Undo;
pub use verb::Prune;
