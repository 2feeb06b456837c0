//! `git alternates-fix`: finds and repairs clones whose borrowed objects have moved, or are about to.

mod args;
mod cases;
mod report;
mod survey;
mod verb;

pub use args::Args;
pub use verb::FixAlternates;
