//! Four git subcommands for checkouts that are shared with coding agents, CI jobs and cron.
//!
//! The command line is the interface; the library exports only the four entry points.
//!
//! Imports point one way, and commands never import each other:
//!
//! ```text
//! bin → cli → fresh, guard, prune, alternates → rescue → ui → git → sys
//! ```

#![deny(clippy::print_stdout, clippy::print_stderr)]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used))]

mod alternates;
mod cli;
mod error;
mod fresh;
mod git;
mod guard;
mod prune;
mod rescue;
mod sys;
mod ui;

pub use cli::{git_alternates_fix, git_fresh, git_wt_guard, git_wt_prune};

/// The same cases on every run, and no files written.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
