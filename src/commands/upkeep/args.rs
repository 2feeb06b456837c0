//! The command line of `git upkeep`.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::sys::duration::Duration;

/// See what is here and what is wrong, mend it, and get back whatever was discarded
///
/// With no verb it shows every worktree: who is in it, what would be lost, what is wrong and what to run. `mend` makes
/// every repair that discards nothing, and `setup` installs the agents' hook and an hourly job.
///
/// Each repository has one timeline. Its entries are the checkpoints that the hook saves around an agent's steps, and
/// the rescues that these commands make before they discard anything. An entry is lost to a step if that step took
/// away uncommitted work or commits. `undo` saves the present first, so it can be undone too.
#[derive(Parser, Debug)]
#[command(name = "git-upkeep", after_long_help = include_str!("help.txt"))]
#[command(override_usage = "git upkeep [status] [--all [ROOT...]]
       git upkeep mend [--all [ROOT...]]
       git upkeep log [PATH] [--all [ROOT...]]
       git upkeep show ID [-- PATH...]
       git upkeep undo [ID] [--to DIR] [-- PATH...]
       git upkeep save [-m TEXT]
       git upkeep drop ID... | --older-than D [--all [ROOT...]]
       git upkeep setup [--root DIR]... [--remove]")]
pub struct Args {
    #[command(subcommand)]
    pub verb: Option<VerbArgs>,
    #[command(flatten)]
    pub status: ScopeArgs,
}

#[derive(Subcommand, Debug)]
pub enum VerbArgs {
    /// Show the worktrees and what is wrong; this is the default
    Status(ScopeArgs),
    /// Make every repair that discards nothing
    Mend(ScopeArgs),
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
    /// Install the hook for each agent and the manual, and with --root an hourly job
    Setup(SetupArgs),
}

#[derive(clap::Args, Debug, Default, PartialEq)]
pub struct ScopeArgs {
    /// With --all, the folders to search [default: .]
    #[arg(value_name = "ROOT")]
    pub roots: Vec<PathBuf>,
    /// Work on every repository under the roots
    #[arg(long)]
    pub all: bool,
}

#[derive(clap::Args, Debug)]
pub struct SetupArgs {
    /// Each hour, prune the agents' finished worktrees under DIR and audit it; replaces the roots given before
    #[arg(long = "root", value_name = "DIR")]
    pub roots: Vec<PathBuf>,
    /// Take out all that setup has added
    #[arg(long, conflicts_with = "roots")]
    pub remove: bool,
}

#[derive(clap::Args, Debug)]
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
