//! Scenarios on real repositories, with real git and real child processes.

mod alternates;
mod architecture;
mod common;
mod core;
mod formats;
mod fresh;
mod guard;
#[cfg(target_os = "linux")]
mod harness;
mod hints;
mod lab;
mod manual;
mod picture;
mod prune;
mod rules;
mod timeline;
mod upkeep;
