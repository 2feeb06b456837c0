//! What the history says: which files were deleted, what is coming back, where the base is, and what is merged.

pub mod base;
mod deletion;
mod deletion_cache;
pub mod deletions;
mod fingerprints;
pub mod last_fetch;
pub mod likeness;
pub mod merged;
pub mod overrides;
pub mod remote;
pub mod resurrection;
pub mod ticket;
