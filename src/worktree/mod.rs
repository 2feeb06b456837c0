//! What we know of worktrees: whether one is really there, where one is expected, what it holds, and its locks.

pub mod bare;
pub mod caches;
pub mod catalog;
pub mod checkout;
pub mod expected;
pub mod git_locks;
pub mod gitlink;
mod listed_roots;
pub mod locks;
pub mod nested;
pub mod scan;
pub mod shapes;
pub mod sightings;
pub mod stashes;
pub mod users;
