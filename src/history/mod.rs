//! What the history says: which files were deleted, what is coming back, where the base is, and what is merged.

pub mod base;
mod cache_file;
mod deletion;
mod deletion_cache;
mod deletion_walk;
pub mod deletions;
mod fingerprints;
pub mod last_fetch;
pub mod likeness;
mod matcher;
pub mod merged;
pub mod overrides;
pub mod parting;
pub mod remote;
pub mod remote_answers;
mod remote_ref;
pub mod resurrection;
pub mod reverts;
pub mod ticket;
