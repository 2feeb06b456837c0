//! Saving work before it is discarded, and bringing it back.
//!
//! A rescue is a private folder, `upkeep/rescues/<id>/` in the common git directory, and refs below
//! `refs/upkeep/<id>/`. It counts once its manifest is written, and nothing is discarded before that.

pub mod checkpoint;
pub mod discard;
pub mod expiry;
pub mod journal;
pub mod manifest;
pub mod remains;
pub mod removal;
pub mod restore;
pub mod snapshot;
pub mod store;
