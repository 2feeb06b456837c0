//! Processes: ours, and those that use the paths we ask about.

mod family;
mod table;

pub use family::{ancestors, give_way_to_others, host_name, is_running, pid_space};
pub use table::{ProcessTable, ProcessUse};
