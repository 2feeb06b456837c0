//! Five git subcommands for checkouts that are shared with coding agents, CI jobs and cron.
//!
//! The command line is the interface, and the library exports only the five entry points. The modules below are
//! layers, which `docs/architecture.md` describes: each imports only from those that follow it.

#![deny(clippy::print_stdout, clippy::print_stderr)]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used))]

mod cli;

mod commands;

mod health;

mod machine;

mod pruning;

mod agents;

mod rescue;

mod history;

mod borrowing;

mod worktree;

mod ui;

mod git;

mod sys;

mod error;

mod text;

#[cfg(fuzzing)]
pub use agents::fuzz;
#[doc(hidden)]
pub use cli::git_wt_guard_without_runtime;
pub use cli::{git_alternates_fix, git_fresh, git_upkeep, git_wt_guard, git_wt_prune};

/// Makes a property test run the same cases every time, and write no files.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
