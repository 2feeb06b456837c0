//! What the caller says the job is about to do: planned paths, a patch and a ticket.

mod edits;
mod lines;
mod list;
mod naming;
mod patch;
mod read;

pub use naming::Namer;
pub use patch::PatchContent;
pub use read::{Inputs, Stdin};
