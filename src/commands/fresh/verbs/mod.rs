//! The verbs, one to a file.

mod allow;
mod catalog;
mod changed;
mod check;
mod fix;
mod program;
mod reset;
mod run;
mod test;
mod trial_clone;
mod undo;

pub use allow::Allow;
pub use catalog::WriteCatalog;
pub use check::{NextStep, check, next_steps};
pub use fix::Fix;
pub use reset::{Reset, ResetReport};
pub use run::RunJob;
pub use test::TestInClone;
pub use undo::Undo;
