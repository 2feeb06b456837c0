//! The timeline: saving work before it is discarded, and bringing it back.
//!
//! Each entry is a [`record::Record`], which is all that a list needs, and a [`snapshot::Snapshot`] of each checkout,
//! which [`capture`] makes and [`restore`] puts back. There are two places for an entry:
//!
//! - A *rescue* holds what we are about to discard. It is a private folder of hard links, with refs that keep its
//!   commits. It counts once its manifest is written, and nothing is discarded before that.
//! - A *checkpoint* holds files that live on. It is a line in a private log, and a commit in a private store.

pub mod adoption;
pub mod branch;
mod capture;
pub mod checkpoint;
pub mod discard;
pub mod entry;
pub mod expiry;
mod folder;
mod ids;
pub mod journal;
pub mod lifetime;
mod loss;
pub mod place;
pub mod record;
pub mod relink;
pub mod remains;
pub mod removal;
pub mod repair;
pub mod restore;
pub mod saving;
pub mod snapshot;
pub mod timeline;
mod version_1;
pub mod versions;
mod worktree_id;
pub mod written;

pub use ids::is_id;
