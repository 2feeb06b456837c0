//! Processes: ours, and those that use the paths we ask about.

mod entry;
mod family;
mod host;
mod table;

pub use family::{ancestors, give_way_to_others, host_name, is_running};
pub use host::pid_space;
pub use table::{ProcessTable, ProcessUse};
