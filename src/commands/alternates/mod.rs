//! `git alternates-fix`: finds and repairs clones whose borrowed objects have moved, or are about to.

mod apply;
mod args;
mod case;
mod plan;
mod report;
mod survey;
mod verb;

pub use args::Args;
pub use verb::FixAlternates;
