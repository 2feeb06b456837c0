//! What a shell command would do, as far as its text and the files on disk tell. Nothing is run.

mod effect;
mod git;
mod options;
mod programs;
mod scope;
mod walk;
mod words;

pub use effect::{Effect, Script, StashStep};
pub use walk::{STACK_SIZE, read};

#[cfg(test)]
mod tests;
