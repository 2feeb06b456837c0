//! The process that builds the table of deletions while an agent goes on.

use std::path::Path;
use std::process::Command;

use crate::error::{Cannot, Result};
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id};
use crate::history::resurrection::build_in_full;
use crate::sys::duration::Duration;
use crate::sys::lock::Attempt;
use crate::sys::{child, process};
use crate::worktree::locks::{LockName, RepoLock};

/// The first argument of that process. Only we start it, so it is no part of the command line.
pub const BUILD_HISTORY: &str = "--build-history";

/// Starts it, unless one is at work in this repository.
pub fn start(repo: &Repo, head: ObjectId) -> Result<()> {
    if RepoLock::new(repo, LockName::History).holder()?.is_some() {
        return Ok(());
    }
    let mut command = Command::new(std::env::current_exe().cannot("find this program")?);
    // It stands in no worktree, so that it keeps none from being pruned.
    command
        .arg(BUILD_HISTORY)
        .arg(&repo.common_dir)
        .arg(head.to_string())
        .current_dir("/");
    child::start_and_forget(&mut command, b"").cannot("start reading the history")
}

/// Does the work of that process. `head` is a commit's id.
pub fn build_history(common_dir: &Path, head: &[u8]) -> Result<()> {
    process::give_way_to_others();
    let repo = Repo::open(common_dir, None)?.trusted()?;
    let lock = RepoLock::new(&repo, LockName::History)
        .attempt("git wt-guard hook", Duration::Seconds(0))?;
    match (&lock, parse_id(head)) {
        (Attempt::Taken(_), Some(head)) => build_in_full(&repo, head),
        _ => Ok(()),
    }
}
