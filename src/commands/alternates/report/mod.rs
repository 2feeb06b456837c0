//! The audit and the repairs as plain lines, as a tree for a terminal, or as JSON.

mod json;
mod lines;
mod summary;
mod tree;
mod wording;

pub use lines::AuditReport;
pub use tree::show_overview;
pub use wording::Wording;
