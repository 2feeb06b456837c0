//! The command line of `git wt-guard`.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::agents::AgentName;

/// Stop a coding agent's accidents in a shared checkout, and bring a vanished worktree back
///
/// When a worktree vanishes under a coding agent, the agent's next write recreates the folder without its .git. Git
/// then climbs to the repository above, and the agent's commits and hard resets land there. Installed as a hook, this
/// command denies that write and tells the agent how to recover. No variable, flag or setting turns that denial off.
///
/// The hook also asks you before an agent brings back a deleted file, strays from its worktree into another checkout,
/// removes a worktree that is in use or a repository that clones borrow from, or takes another worktree's stash. It
/// tells an agent that its checkout is stale. It is a guard against accidents, not a sandbox.
#[derive(Parser, Debug)]
#[command(name = "git-wt-guard", after_long_help = include_str!("help.txt"))]
#[command(
    override_usage = "git wt-guard [check] [PATH...] [--linked] [--branch B]
       git wt-guard install|uninstall [--agent AGENT]... [--project] [--checkpoints]
       git wt-guard add PATH [-b BRANCH] [START]
       git wt-guard restore PATH [--branch B]
       git wt-guard hook|log"
)]
pub struct Args {
    #[command(subcommand)]
    pub verb: Option<VerbArgs>,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Subcommand, Debug)]
pub enum VerbArgs {
    /// Test that paths lie in sound worktrees; the default, with the options above
    Check(CheckArgs),
    /// Judge an agent's tool call, given as JSON on stdin
    Hook {
        /// Apply the rules resurrection, stray, live, lender, stash and stale too
        #[arg(long)]
        rules: bool,
        /// Save checkpoints in every checkout, before and after a shell command, and tell the agent of a loss
        #[arg(long)]
        checkpoints: bool,
    },
    /// Add the hook to the agents' settings
    Install(InstallArgs),
    /// Take the hook out of the agents' settings
    Uninstall(InstallArgs),
    /// Create a worktree, verify it and print its path; or fail and leave nothing
    Add {
        /// Where the worktree goes
        path: PathBuf,
        /// The new branch [default: as `git worktree add` chooses]
        #[arg(short, long, value_name = "BRANCH")]
        branch: Option<String>,
        /// The commit or branch to start from [default: HEAD]
        start: Option<String>,
    },
    /// Repair or rebuild a worktree; deletes nothing
    Restore {
        /// The worktree, or a path in it; or the id of an entry to undo
        path: PathBuf,
        /// The branch to rebuild from; one that does not exist is created
        #[arg(long, value_name = "B")]
        branch: Option<String>,
    },
    /// Show what was stopped, and the checkpoints and rules that failed, oldest first
    Log,
}

#[derive(clap::Args, Debug, Default, PartialEq)]
pub struct CheckArgs {
    /// The paths to test [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Insist on a sound linked worktree, as before a dispatch
    #[arg(long)]
    pub linked: bool,
    /// Insist that this branch is checked out
    #[arg(long, value_name = "B")]
    pub branch: Option<String>,
}

#[derive(clap::Args, Debug)]
pub struct InstallArgs {
    /// The agent [default: each one that is set up here, or else claude, codex and gemini]
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',')]
    pub agents: Vec<AgentName>,
    /// Edit this project's settings, which vanish with its worktree, in place of the user's
    #[arg(long)]
    pub project: bool,
    /// Save a checkpoint after each write, and before and after each shell command; with `uninstall`, stop only that
    #[arg(long)]
    pub checkpoints: bool,
}
