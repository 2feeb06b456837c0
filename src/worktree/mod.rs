//! What we know of worktrees: whether one is really there, where one is expected, what it holds, and its locks.

pub mod activity;
pub mod apart;
pub mod bare;
pub mod caches;
pub mod catalog;
pub mod checkout;
pub mod contents;
pub mod expected;
pub mod git_locks;
pub mod gitlink;
pub mod last_use;
mod listed_roots;
pub mod locks;
pub mod moves;
pub mod nested;
pub mod orphans;
pub mod quick_scan;
pub mod scan;
pub mod shapes;
pub mod sightings;
pub mod stashes;
pub mod users;
