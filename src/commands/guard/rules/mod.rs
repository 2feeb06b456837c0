//! The rules beside the ghost rule, one file each. Each gathers facts from the shared modules, and has a pure function
//! that turns those into findings. All of them fail open.

mod consent;
mod examine;
mod finding;
mod lender;
mod live;
mod resurrection;
mod situation;
mod stale;
mod stash;
mod stray;
mod verdict;

pub use examine::{Examined, examine};
pub use situation::Situation;
pub use verdict::Verdict;
