//! The repairs. They only add objects, and change the alternates file last.
//!
//! `git repack` is never run: with `-l` it leaves the borrowed objects out, and without, it drops whatever no ref
//! reaches.

mod bring;
mod claim;
mod heal;
mod mirror;
mod pack;
mod repairer;
mod repoint;

pub use bring::bytes_to_copy;
pub use claim::clear_leftovers;
pub use mirror::{fetch_time_limit, is_mirror};
pub use repairer::{Repair, RepairOptions, Repaired, Repairer, Work};
pub use repoint::repoint;
