//! What the survey finds out about one worktree, as plain data.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::Error;
use crate::git::ObjectId;
use crate::git::head::Head;
use crate::git::operation::Operation;
use crate::history::merged::Proof;
use crate::sys::lock::Holder;
use crate::sys::process::{ProcessTable, ProcessUse};
use crate::worktree::contents::FolderFacts;
use crate::worktree::gitlink::Flaw;
use crate::worktree::nested::Nested;

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub root: PathBuf,
    /// A folder that only looks like a worktree has none.
    pub admin: Option<PathBuf>,
    pub head: Head,
    pub presence: Presence,
    pub is_current: bool,
    pub users: Users,
    pub lock: Option<WorktreeLock>,
    /// It lies where agents keep their worktrees.
    pub is_agent_owned: bool,
    pub operation: Option<Operation>,
    pub nested: Option<Nested>,
    pub merge: MergeState,
    /// The git directories of the worktrees that hold its branch, its own included.
    pub branch_holders: Vec<PathBuf>,
    /// The files are read only if nothing else speaks for keeping it.
    pub contents: Option<FolderFacts>,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Presence {
    #[default]
    Sound,
    Unsound(Flaw),
    /// The folder is where agents keep worktrees, and the repository does not list it.
    Unlisted {
        /// Its `.git` leads to a registration of this repository that is gone, or it has none.
        is_orphan: bool,
    },
    /// `since` is `None` while the folder above is gone too, as on a volume that is not mounted.
    Missing {
        since: Option<Timestamp>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MergeState {
    InBase(Proof),
    /// This is a detached HEAD that some branch or tag contains.
    OnAnotherRef,
    #[default]
    Unmerged,
}

impl MergeState {
    pub fn is_in_base(self) -> bool {
        matches!(self, Self::InBase(_))
    }
}

/// An idle local branch that is proved merged, and has no worktree.
#[derive(Clone, Debug)]
pub struct FinishedBranch {
    pub name: String,
    pub tip: ObjectId,
    pub proof: Proof,
}

/// A lock of `git worktree lock`.
#[derive(Clone, Debug, PartialEq)]
pub struct WorktreeLock {
    pub reason: String,
    /// An agent took it, and that agent is gone.
    pub is_abandoned: bool,
}

/// Why we cannot tell whether a worktree is finished.
#[derive(Clone, Debug, strum::Display)]
pub enum Doubt {
    #[strum(to_string = "its admin directory does not say where it is")]
    NoRoot,
    #[strum(to_string = "this host has no process table, and --strict was given")]
    NoProcessTable,
    #[strum(
        to_string = "we cannot see what your other processes are using, as in an agent's sandbox"
    )]
    Blind,
    #[strum(to_string = "it is older than the sandbox that we run in, and --strict was given")]
    OutOfSight,
    #[strum(to_string = "another user owns it, and we may not see all that user's processes")]
    AnotherUsers,
    #[strum(to_string = "git is at work in it, or has left an index.lock")]
    IndexLock,
    #[strum(to_string = "its HEAD names no commit")]
    NoCommit,
    #[strum(to_string = "its settings make git work on another folder")]
    Redirected,
    #[strum(to_string = "it was not examined")]
    NotExamined,
    #[strum(to_string = "it was moved or replaced during the run")]
    Replaced,
    #[strum(to_string = "the process table could not be read")]
    LostProcessTable,
    #[strum(to_string = "{error}")]
    Failed { error: Error },
}

/// Who is using a worktree.
#[derive(Clone, Debug, Default)]
pub struct Users {
    pub processes: Vec<ProcessUse>,
    /// The holder of our own lock on it.
    pub job: Option<Holder>,
}

impl Users {
    pub fn of(folders: &[&Path], table: Option<&ProcessTable>) -> Self {
        Self {
            processes: table
                .map(|table| table.users_of(folders))
                .unwrap_or_default(),
            job: None,
        }
    }

    /// Names the first, and counts the rest.
    pub fn briefly(&self) -> String {
        match (&self.processes[..], &self.job) {
            ([only], _) => format!("{} ({})", only.command, only.pid),
            ([first, rest @ ..], _) => format!("{} ({}) +{}", first.command, first.pid, rest.len()),
            ([], Some(_)) => "a job".into(),
            ([], None) => String::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.processes.is_empty() && self.job.is_none()
    }
}

impl Display for Users {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_NAMED: usize = 3;
        let mut parts: Vec<_> = self
            .processes
            .iter()
            .take(MOST_NAMED)
            .map(ToString::to_string)
            .collect();
        if self.processes.len() > MOST_NAMED {
            parts.push(format!("and {} more", self.processes.len() - MOST_NAMED));
        }
        if let Some(holder) = &self.job {
            parts.push(format!("{holder} holds it"));
        }
        f.write_str(&parts.join("; "))
    }
}
