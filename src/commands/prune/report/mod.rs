//! A run as log lines, as a table for a terminal, or as JSON.

mod closing;
mod repo;
mod rows;
mod run;
mod table;

pub use repo::{Notice, RepoReport, in_repository};
pub use run::{Failure, RunReport};
pub use table::show_table;
