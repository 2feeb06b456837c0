//! `git upkeep`: the front door. It has no rules of its own, and shows and calls what the layers below know.

mod args;
mod drop;
mod file_history;
mod here;
mod log;
mod save;
mod show;
mod story;
mod undo;

pub use args::{Args, LogArgs, VerbArgs};
pub use drop::DropEntries;
pub use log::log;
pub use save::Save;
pub use show::show;
pub use undo::Undo;
