//! Start-up, the one driver of all verbs, and the manual.

mod completions;
mod definition;
mod dispatch;
mod driver;
mod man;
mod manual;
mod output;
mod start;

pub use start::{
    git_alternates_fix, git_fresh, git_upkeep, git_wt_guard, git_wt_guard_without_runtime,
    git_wt_prune,
};
