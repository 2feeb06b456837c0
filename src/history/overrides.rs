//! A ticket's permission to bring back deleted paths.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ticket::Ticket;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::sys::stored::{self, StoredPath};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Override {
    pub paths: Vec<StoredPath>,
    pub who: String,
    pub when: Timestamp,
    pub why: String,
    /// Where it was recorded. It holds in every worktree of the repository, since a ticket may go to any.
    pub worktree: StoredPath,
}

impl Override {
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.iter().any(|allowed| **allowed == path)
    }
}

fn log(repo: &Repo, ticket: &Ticket) -> PathBuf {
    repo.own_path("overrides")
        .join(format!("{}.jsonl", ticket.hash))
}

pub fn load(repo: &Repo, ticket: &Ticket) -> Result<Vec<Override>> {
    stored::load_log(&log(repo, ticket))
}

pub fn record(repo: &Repo, ticket: &Ticket, permission: &Override) -> Result<()> {
    stored::append(&log(repo, ticket), permission, repo.sharing()?)
}
