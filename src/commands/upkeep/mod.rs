//! `git upkeep`: the front door. It has no rules of its own, and shows and calls what the layers below know.

mod args;
mod drop;
mod extent;
mod file_history;
mod findings;
mod here;
mod log;
mod mend;
mod operands;
mod save;
mod setup;
mod show;
mod status;
mod story;
mod undo;

pub use args::{Args, ScopeArgs, VerbArgs};
pub use drop::DropEntries;
pub use log::log;
pub use mend::Mend;
pub use save::Save;
pub use setup::Setup;
pub use show::show;
pub use status::{raise_alarm, status};
pub use undo::Undo;
