//! Every lock that our commands take in a repository, and who excludes whom.
//!
//! No wait can be circular. Whoever holds several takes them in the order in which they are declared here, and `add`
//! takes the path before the branch.

use std::path::PathBuf;

use crate::error::{Error, Hint, Result};
use crate::git::digest;
use crate::git::repo::Repo;
use crate::sys::duration::Duration;
use crate::sys::lock::{Attempt, Holder, Lock};
use crate::sys::paths;

#[derive(Clone, Debug, PartialEq)]
pub enum LockName {
    /// `wt-prune`, `upkeep drop` and all that may rebuild a worktree hold it, so that none is rebuilt while it or its
    /// rescue is being removed.
    Registry,
    /// `fresh run`, `fix`, `reset` and an undo hold it while the worktree is registered, and `wt-prune` while it
    /// removes that worktree.
    Worktree,
    /// `wt-guard add` holds one for its path and one for its branch, so that what a failed run takes back is its own.
    NewName(Vec<u8>),
    /// The hook holds it while it writes a worktree's checkpoint.
    Checkpoint,
    /// Whoever adds to a user's checkpoints or drops some holds it. It lies in their private folder.
    Checkpoints(PathBuf),
    /// Whoever builds the table of deletions in the background holds it, so that there is one such process.
    History,
    /// A repair holds it. It lies in the folder of objects, since several repositories may share one by a symlink.
    Objects(PathBuf),
}

/// One of the locks of one repository or worktree.
#[derive(Clone, Debug)]
pub struct RepoLock {
    repo: Repo,
    pub name: LockName,
}

impl RepoLock {
    pub fn new(repo: &Repo, name: LockName) -> Self {
        Self {
            repo: repo.clone(),
            name,
        }
    }

    /// The names that are not a worktree's have a blank in them, which that of an admin directory never has.
    pub fn path(&self) -> PathBuf {
        let locks = self.repo.own_path("locks");
        match &self.name {
            LockName::Worktree => locks.join(self.repo.worktree_key()),
            LockName::Registry => locks.join("any prune"),
            LockName::History => locks.join("any history"),
            LockName::NewName(name) => locks.join(format!("add {}", digest(name))),
            LockName::Checkpoint => {
                locks.join(paths::suffixed(self.repo.worktree_key(), " checkpoint"))
            }
            LockName::Checkpoints(folder) => folder.join("lock"),
            LockName::Objects(store) => store.join("info/upkeep.lock"),
        }
    }

    pub fn holder(&self) -> Result<Option<Holder>> {
        Lock::holder(&self.path())
    }

    /// Takes the lock in the name of `command`, waiting at most `wait`.
    pub fn attempt(&self, command: &str, wait: Duration) -> Result<Attempt> {
        Lock::take(&self.path(), self.repo.sharing()?, command, wait)
    }

    /// As [`Self::attempt`], where a lock that stays busy is an error.
    pub fn take(&self, command: &str, wait: Duration) -> Result<Lock> {
        match self.attempt(command, wait)? {
            Attempt::Taken(lock) => Ok(lock),
            Attempt::Busy(holder) => Err(self.busy(&holder)),
        }
    }

    pub fn busy(&self, holder: &Holder) -> Error {
        let doing = match self.name {
            LockName::Worktree => "holds this worktree",
            LockName::Registry => "is still at work in this repository",
            LockName::NewName(_) => "is still adding the same worktree or branch",
            LockName::Checkpoint | LockName::Checkpoints(_) => {
                "is still at work on the checkpoints"
            }
            LockName::History => "is still reading the history",
            LockName::Objects(_) => "is still repairing it",
        };
        Error::new(format!("{holder} {doing}")).hint(Hint::TryLater)
    }
}
