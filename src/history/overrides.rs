//! The permission of a ticket or a branch to bring back deleted paths.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ticket::Ticket;
use crate::error::Result;
use crate::git::digest;
use crate::git::head::Head;
use crate::git::repo::Repo;
use crate::sys::paths;
use crate::sys::stored::{self, StoredPath};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Override {
    pub paths: Vec<StoredPath>,
    pub who: String,
    pub when: Timestamp,
    pub why: String,
    /// Where it was recorded. It holds in every worktree of the repository, since a ticket or branch may go to any.
    pub worktree: StoredPath,
}

impl Override {
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.iter().any(|allowed| **allowed == path)
    }
}

/// Whom an override holds for.
#[derive(Clone, Debug)]
pub enum Grantee {
    /// The hash of a ticket's text.
    Ticket(String),
    Branch(String),
    /// The key of a worktree whose HEAD is detached.
    Worktree(PathBuf),
}

impl Grantee {
    pub fn of_ticket(ticket: &Ticket) -> Self {
        Self::Ticket(ticket.hash.clone())
    }

    /// Gives the branch that is checked out, or else the worktree.
    pub fn of_checkout(repo: &Repo) -> Self {
        match Head::from_files(&repo.git_dir).branch {
            Some(branch) => Self::Branch(branch),
            None => Self::Worktree(repo.worktree_key().into()),
        }
    }

    fn log(&self, repo: &Repo) -> PathBuf {
        let name = match self {
            Self::Ticket(hash) => hash.clone(),
            Self::Branch(branch) => format!("branch-{}", digest(branch.as_bytes())),
            Self::Worktree(key) => format!("worktree-{}", digest(paths::bytes(key))),
        };
        repo.own_path("overrides").join(format!("{name}.jsonl"))
    }
}

pub fn load(repo: &Repo, grantee: &Grantee) -> Result<Vec<Override>> {
    stored::load_log(&grantee.log(repo))
}

/// Gives those that hold with no ticket.
pub fn of_checkout(repo: &Repo) -> Result<Vec<Override>> {
    load(repo, &Grantee::of_checkout(repo))
}

pub fn record(repo: &Repo, grantee: &Grantee, permission: &Override) -> Result<()> {
    stored::append(&grantee.log(repo), permission, repo.sharing()?)
}
