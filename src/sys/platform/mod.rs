//! All that differs between Linux and macOS. Each has one file that implements [`Platform`], and `Host` is ours.

mod interface;
pub mod process;

#[cfg(not(target_os = "macos"))]
mod linux;
#[cfg(not(target_os = "macos"))]
mod procfs;
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
mod static_glibc;

#[cfg(target_os = "macos")]
mod libproc;
#[cfg(target_os = "macos")]
mod macos;
// Its tests run on Linux too.
#[cfg(any(target_os = "macos", test))]
mod portable;

pub use interface::Platform;
#[cfg(not(target_os = "macos"))]
pub use linux::Linux as Host;
#[cfg(target_os = "macos")]
pub use macos::MacOs as Host;
