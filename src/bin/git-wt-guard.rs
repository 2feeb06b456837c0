//! Rust's own start-up reads the map of the process's memory, only to word a stack overflow well. That is nearly a
//! tenth of the static hook's time, so we start without it on glibc, which gives `std` the arguments itself.

#![cfg_attr(target_env = "gnu", no_main)]

#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    git_upkeep::git_wt_guard_without_runtime()
}

#[cfg(not(target_env = "gnu"))]
fn main() -> std::process::ExitCode {
    git_upkeep::git_wt_guard()
}
