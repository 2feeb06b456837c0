//! Which worktrees, caches and branches are finished: the facts about each, and the rules. It removes nothing.

pub mod facts;
pub mod plan;
pub mod policy;
pub mod reason;
pub mod survey;
