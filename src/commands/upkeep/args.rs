//! The command line of `git upkeep`.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::sys::duration::Duration;

/// Get back whatever an agent, a reset or a removal has discarded
///
/// Each repository has one timeline. Its entries are the checkpoints that the hook saves around an agent's steps, and
/// the rescues that these commands make before they discard anything. An entry is lost to a step if that step took
/// away uncommitted work or commits. `undo` saves the present first, so it can be undone too.
#[derive(Parser, Debug)]
#[command(name = "git-upkeep", after_long_help = include_str!("help.txt"))]
#[command(override_usage = "git upkeep log [PATH] [--all [ROOT...]]
       git upkeep show ID [-- PATH...]
       git upkeep undo [ID] [--to DIR] [-- PATH...]
       git upkeep save [-m TEXT]
       git upkeep drop ID... | --older-than D [--all [ROOT...]]")]
pub struct Args {
    #[command(subcommand)]
    pub verb: Option<VerbArgs>,
}

#[derive(Subcommand, Debug)]
pub enum VerbArgs {
    /// Show the timeline, newest first
    Log(LogArgs),
    /// Show what undoing an entry would change, as a diff
    Show {
        /// The entry, or as much of the end of its id as tells it from the others
        id: String,
        /// Show only these files
        #[arg(last = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Put a worktree back as an entry has it, after saving the present
    Undo(UndoArgs),
    /// Save a checkpoint now
    Save {
        /// What the timeline is to say of it
        #[arg(short, long, value_name = "TEXT")]
        message: Option<String>,
    },
    /// Delete entries for good
    Drop(DropArgs),
}

#[derive(clap::Args, Debug, Default)]
pub struct LogArgs {
    /// Only the entries of this worktree, or those in which this file changed; with --all, the roots to search
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Show every entry of every repository under the roots [default: .]
    #[arg(long)]
    pub all: bool,
}

#[derive(clap::Args, Debug)]
pub struct UndoArgs {
    /// The entry [default: the newest that was lost to a step]
    pub id: Option<String>,
    /// Make a new worktree here, and change nothing else
    #[arg(long, value_name = "DIR")]
    pub to: Option<PathBuf>,
    /// Bring back only these files
    #[arg(last = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(clap::Args, Debug)]
pub struct DropArgs {
    /// The entries; with --all, the roots to search
    #[arg(value_name = "ID", required_unless_present = "older_than")]
    pub words: Vec<PathBuf>,
    /// Drop those of the entries that `log` shows which are older than this
    #[arg(long, value_name = "D")]
    pub older_than: Option<Duration>,
    /// With --older-than, work on every entry of every repository under the roots [default: .]
    #[arg(long, requires = "older_than")]
    pub all: bool,
}
