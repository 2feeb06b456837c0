//! `git wt-prune`: removes finished worktrees, never one that is in use.

mod apply;
mod args;
mod facts;
mod outcome;
mod plan;
mod policy;
mod reason;
mod report;
mod scope;
mod survey;
mod undo;
mod verb;

pub use args::{Args, PruneArgs, VerbArgs};
pub use report::{Failure, RunReport};
pub use scope::{Scope, scopes};
pub use undo::Undo;
pub use verb::Prune;
