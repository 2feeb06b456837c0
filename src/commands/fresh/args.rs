//! The command line of `git fresh`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

use super::kind::{Check, FindingKind};
use crate::error::{Error, Hint, Result};
use crate::sys::duration::Duration;

/// Prove that a checkout is the tree a job believes it is (the check is read-only)
///
/// Checks that HEAD is level with its upstream, that the worktree is clean, that the catalog in .agent/index.json
/// describes HEAD, and that no planned path or new file brings back a deleted one. The check changes no file, index,
/// tag or remote-tracking ref.
///
/// Planned paths come from stdin, one a line, unless stdin is a terminal or --no-stdin, --path, --paths-from or
/// --patch is given. A verb outranks a folder of the same name, so scripts write `check ROOT`.
#[derive(Parser, Debug)]
#[command(name = "git-fresh", after_long_help = include_str!("help.txt"))]
#[command(override_usage = "git fresh [check] [ROOT] [OPTIONS]
       git fresh fix|reset|catalog [ROOT] [OPTIONS]
       git fresh undo [ID] [--list]
       git fresh allow [--ticket FILE] --reason TEXT PATH...
       git fresh run|test [ROOT] [OPTIONS] -- CMD...")]
pub struct Args {
    #[command(subcommand)]
    pub verb: Option<VerbArgs>,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Subcommand, Debug)]
pub enum VerbArgs {
    /// Check the worktree; the default, with the options above
    Check(CheckArgs),
    /// Fast-forward and rebuild the catalog; discards nothing
    Fix {
        /// A folder in the worktree [default: .]
        root: Option<PathBuf>,
        #[command(flatten)]
        network: Network,
    },
    /// Make a disposable checkout fresh, after saving all that it discards
    Reset(ResetArgs),
    /// Bring back what a reset or an undo saved
    Undo {
        /// The rescue [default: this worktree's latest]
        id: Option<String>,
        /// List the repository's rescues
        #[arg(long, conflicts_with = "id")]
        list: bool,
    },
    /// Write the catalog from git
    Catalog {
        /// A folder in the worktree [default: .]
        root: Option<PathBuf>,
    },
    /// Record that this branch, or a ticket, may bring back deleted paths
    Allow(AllowArgs),
    /// Lock the worktree, check it, run a command, and look for resurrected files
    Run {
        #[command(flatten)]
        check: CheckArgs,
        /// Reset the worktree first, as `git fresh reset` does; needs -y or a person to ask
        #[arg(long)]
        reset: bool,
        /// With --reset, take the ignored files away too
        #[arg(long, requires = "reset")]
        ignored: bool,
        /// How long to wait for the lock
        #[arg(long, value_name = "D", default_value = "0")]
        wait: Duration,
        /// The command, which runs in ROOT
        #[arg(last = true, required = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
    /// Run a command in a temporary clean clone of what `git commit -a` would commit
    Test {
        /// A folder in the worktree [default: .]
        root: Option<PathBuf>,
        /// Clone HEAD, without uncommitted changes
        #[arg(long)]
        head: bool,
        /// The command
        #[arg(last = true, required = true, value_name = "CMD")]
        command: Vec<OsString>,
    },
}

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
pub struct CheckArgs {
    /// A folder in the worktree; relative planned paths start here [default: .]
    pub root: Option<PathBuf>,
    /// A planned path
    #[arg(long = "path", value_name = "P")]
    pub paths: Vec<PathBuf>,
    /// Read planned paths from a file; - is stdin
    #[arg(long, value_name = "FILE")]
    pub paths_from: Option<PathBuf>,
    /// Planned paths end in NUL, and are taken byte for byte
    #[arg(short = 'z')]
    pub nul: bool,
    /// Check the paths and new files of a git, unified or Codex patch; - is stdin
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// Check the paths that a ticket cites, and apply its overrides
    #[arg(long, value_name = "FILE")]
    pub ticket: Option<PathBuf>,
    /// Do not read planned paths from stdin
    #[arg(long)]
    pub no_stdin: bool,
    /// Require HEAD to be this commit, in place of the upstream test
    #[arg(long, value_name = "COMMIT")]
    pub expect: Option<String>,
    /// Require HEAD to contain this ref
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    #[command(flatten)]
    pub network: Network,
    /// Fail with 15 if anything is left unchecked
    #[arg(long)]
    pub strict: bool,
    /// Make the warnings of this kind faults, such as reverted or base-moved
    #[arg(
        long,
        value_name = "KIND",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    pub fail_on: Vec<FindingKind>,
    /// The check that ends `fix` or `reset` reuses no answer of the remote.
    #[arg(skip)]
    pub must_ask: bool,
    /// Leave out a check
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    pub skip: Vec<Check>,
    /// The catalog [default: .agent/index.json at the top level]
    #[arg(long, value_name = "FILE")]
    pub catalog: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
pub struct Network {
    /// Compare with the last fetched state, and do not ask the remote
    #[arg(long)]
    pub offline: bool,
    /// How long the remote may take [default: 20s]
    #[arg(long, value_name = "D")]
    pub timeout: Option<Duration>,
}

#[derive(clap::Args, Debug)]
pub struct ResetArgs {
    /// A folder in the worktree [default: .]
    pub root: Option<PathBuf>,
    /// Check out this commit and move no branch
    #[arg(long, value_name = "COMMIT")]
    pub expect: Option<String>,
    /// Move ignored files into the rescue too, and delete build caches
    #[arg(long)]
    pub ignored: bool,
    #[command(flatten)]
    pub network: Network,
}

#[derive(clap::Args, Debug)]
pub struct AllowArgs {
    /// The ticket that the override holds for [default: it holds for this branch]
    #[arg(long, value_name = "FILE")]
    pub ticket: Option<PathBuf>,
    /// Why the paths come back
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    /// A deleted path, or the new name of its content
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

impl Args {
    pub fn into_verb(self) -> Result<VerbArgs> {
        match self.verb {
            None => Ok(VerbArgs::Check(self.check)),
            Some(verb) if self.check == CheckArgs::default() => Ok(verb),
            Some(_) => Err(
                Error::usage("ROOT and the check's options go after the verb").hint(Hint::SeeHelp),
            ),
        }
    }
}

impl VerbArgs {
    pub fn root(&self) -> Option<&Path> {
        match self {
            Self::Check(check) | Self::Run { check, .. } => check.root.as_deref(),
            Self::Fix { root, .. } | Self::Catalog { root } | Self::Test { root, .. } => {
                root.as_deref()
            }
            Self::Reset(args) => args.root.as_deref(),
            Self::Undo { .. } | Self::Allow(_) => None,
        }
    }

    /// Whether stdout belongs to a command of the user's.
    pub fn runs_a_command(&self) -> bool {
        matches!(self, Self::Run { .. } | Self::Test { .. })
    }
}

impl CheckArgs {
    pub fn for_reset(&self, ignored: bool) -> ResetArgs {
        ResetArgs {
            root: self.root.clone(),
            expect: self.expect.clone(),
            ignored,
            network: self.network.clone(),
        }
    }

    pub fn wants(&self, check: Check) -> bool {
        !self.skip.contains(&check)
    }
}
