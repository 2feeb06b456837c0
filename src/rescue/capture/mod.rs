//! The one capture, which makes the snapshot of a checkout. Its caller says which files, and how they are kept.

mod checkout;
mod objects;
pub mod pins;
pub mod stash;

pub use checkout::{Capture, Keeper, Selection, Wanted};
pub use objects::{Allowance, LARGEST_FILE};
