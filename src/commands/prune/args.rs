//! The command line of `git wt-prune`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::pruning::policy::Options;
use crate::sys::duration::Duration;

/// Remove finished worktrees, never one that is in use; every removal can be undone
///
/// Removes each linked worktree for which there is no reason to keep it: nobody stands in it or has a file open, it is
/// not locked or protected, it has been idle, it is clean, and its commits are in the base, also by a squash or rebase
/// merge. Ignored files, other than build caches, go to a rescue. It needs no network and never ends a process.
#[derive(Parser, Debug)]
#[command(name = "git-wt-prune", after_long_help = include_str!("help.txt"))]
#[command(override_usage = "git wt-prune [WORKTREE...] [OPTIONS]
       git wt-prune --all [ROOT...] [OPTIONS]
       git wt-prune undo [ID|PATH] [--list]")]
pub struct Args {
    #[command(subcommand)]
    pub verb: Option<VerbArgs>,
    #[command(flatten)]
    pub prune: PruneArgs,
}

#[derive(Subcommand, Debug)]
pub enum VerbArgs {
    /// Bring back a removed worktree with its registration, branch and ignored files
    Undo {
        /// The rescue, or the path that the worktree had [default: the latest removal]
        #[arg(value_name = "ID|PATH")]
        which: Option<PathBuf>,
        /// List the repository's rescues
        #[arg(long, conflicts_with = "which")]
        list: bool,
    },
}

#[derive(clap::Args, Debug, Default, PartialEq)]
pub struct PruneArgs {
    /// Consider only these worktrees; with --all, the roots to search [default: .]
    #[arg(value_name = "WORKTREE")]
    pub paths: Vec<PathBuf>,
    /// Work on every repository under the roots
    #[arg(long)]
    pub all: bool,
    /// Keep what was used within this time [default: 1d]
    #[arg(long, value_name = "D")]
    pub idle: Option<Duration>,
    /// What finished work is merged into [default: the remote's default branch]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Keep worktrees whose path or branch fits
    #[arg(long, value_name = "GLOB")]
    pub keep: Vec<OsString>,
    /// Remove only worktrees in the places where agents keep theirs
    #[arg(long)]
    pub managed: bool,
    /// Delete no branch
    #[arg(long)]
    pub keep_branches: bool,
    /// Also remove worktrees whose commits are not in the base, leaving a branch on them
    #[arg(long)]
    pub unmerged: bool,
    /// Also remove worktrees with changes or a person's ignored files, after rescuing those
    #[arg(long)]
    pub dirty: bool,
    /// Also delete the build caches of idle worktrees that are kept; this cannot be undone
    #[arg(long)]
    pub caches: bool,
    /// Also delete idle branches that are merged and have no worktree
    #[arg(long, conflicts_with = "keep_branches")]
    pub branches: bool,
    /// Also remove leftover folders whose registration is gone, after rescuing their files
    #[arg(long)]
    pub orphans: bool,
    /// Ask the remote for the base first; no remote-tracking ref moves
    #[arg(long)]
    pub fetch: bool,
    /// Keep whatever may have a process that we cannot see
    #[arg(long)]
    pub strict: bool,
}

impl PruneArgs {
    pub fn options(&self) -> Options<'_> {
        Options {
            idle: self.idle,
            base: self.base.as_deref(),
            keep: &self.keep,
            managed: self.managed,
            keep_branches: self.keep_branches,
            unmerged: self.unmerged,
            dirty: self.dirty,
            strict: self.strict,
            caches: self.caches,
            branches: self.branches,
            orphans: self.orphans,
            fetch: self.fetch,
        }
    }
}
