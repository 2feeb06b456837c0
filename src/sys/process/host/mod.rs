//! The reader of this platform's process table.

#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "macos"))]
mod procfs;

#[cfg(target_os = "macos")]
pub use macos::{parent, pid_space, processes, sandbox_start};
#[cfg(not(target_os = "macos"))]
pub use procfs::{parent, pid_space, processes, sandbox_start};
