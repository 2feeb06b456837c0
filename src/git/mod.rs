//! All that we know of git. gix answers what is asked often. The executable changes checkouts, uses the network, and
//! has the last word on config and on whether a branch is in use.

pub mod branches;
pub mod checkout;
pub mod config_files;
pub mod deleted_files;
pub mod find;
mod format;
pub mod handover;
pub mod head;
mod ids;
pub mod index;
pub mod layout;
pub mod local_remote;
pub mod merge;
pub mod nearby;
pub mod objects;
pub mod operation;
pub mod packing;
pub mod private_store;
pub mod reflog;
pub mod refs;
mod reftable;
pub mod registry;
pub mod repo;
pub mod run;
pub mod settings;
pub mod staging;
pub mod status;
pub mod tree_reader;

pub use ids::{ObjectId, StoredId, abbreviate, digest, for_command, parse_id, short_hash};
