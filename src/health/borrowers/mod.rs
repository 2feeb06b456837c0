//! Each borrower from its audit to its repair, for `git alternates-fix` and for `git upkeep` alike.

mod apply;
mod case;
mod explain;
mod options;
mod plan;
mod survey;
mod tracking_refs;

pub use apply::repair_all;
pub use case::{Case, Outcome};
pub use explain::explain;
pub use options::Options;
pub use plan::Aim;
pub use survey::{Survey, survey};
