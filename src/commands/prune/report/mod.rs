//! A run as log lines, as a table for a terminal, or as JSON.

mod repo;
mod run;
mod table;

pub use repo::{Notice, RepoReport};
pub use run::{Failure, RunReport};
pub use table::show_table;
