//! The journal of a removal or an undo, by which the next run finishes it or rolls it back.
//!
//! It records no progress. Each task has one atomic step, and the disk itself shows whether that was taken.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store::{self, Rescue};
use crate::error::{Error, Hint, Result};
use crate::git::branches::{self, BranchUse};
use crate::git::repo::Repo;
use crate::git::{StoredId, find, registry};
use crate::sys::mounts::Mounts;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{files, paths, write};
use crate::text::show;
use crate::worktree::gitlink;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// This is decided once the admin directory is in the rescue.
    Remove,
    /// This is decided once the folder has its name.
    Undo,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    /// The id of the rescue.
    pub id: String,
    pub task: Task,
    pub root: StoredPath,
    pub admin: StoredPath,
    /// The branch to delete, if it is still at this commit.
    pub branch: Option<(String, StoredId)>,
}

#[derive(Clone, Debug)]
pub enum BranchFate {
    Deleted,
    /// It was not to be deleted, or it has moved or come into use.
    Kept,
    /// Git would not delete it. It does no harm by staying, so the removal is done all the same.
    Stuck(Error),
}

/// What became of an interrupted task.
#[derive(Clone, Debug)]
pub enum Settled {
    RemovalFinished {
        root: PathBuf,
        id: String,
    },
    /// If a new worktree has taken its place, the old folder is `aside`.
    RemovalRolledBack {
        root: PathBuf,
        aside: Option<PathBuf>,
    },
    UndoFinished {
        root: PathBuf,
    },
    UndoRolledBack {
        root: PathBuf,
    },
    Failed(Error),
}

impl Settled {
    pub fn has_brought_back(&self) -> bool {
        matches!(
            self,
            Self::RemovalRolledBack { .. } | Self::UndoFinished { .. }
        )
    }
}

impl Display for Settled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemovalFinished { root, id } => {
                write!(
                    f,
                    "Finished the interrupted removal of {}; undo with `git wt-prune undo {id}`",
                    show(root)
                )
            }
            Self::RemovalRolledBack { root, aside } => {
                write!(f, "Rolled back the interrupted removal of {}", show(root))?;
                match aside {
                    Some(aside) => write!(
                        f,
                        "; a new worktree has its place, so the old folder is at {}",
                        show(aside)
                    ),
                    None => Ok(()),
                }
            }
            Self::UndoFinished { root } => {
                write!(f, "Finished the interrupted undo of {}", show(root))
            }
            Self::UndoRolledBack { root } => {
                write!(f, "Rolled back the interrupted undo of {}", show(root))
            }
            Self::Failed(error) => error.fmt(f),
        }
    }
}

fn file_of(repo: &Repo, id: &str) -> PathBuf {
    repo.own_path("journal").join(format!("{id}.json"))
}

/// While its journal is open, a rescue is still needed.
pub fn is_open(repo: &Repo, id: &str) -> bool {
    files::exists(&file_of(repo, id))
}

/// Settles what killed runs left. The caller holds the registry's lock.
pub fn recover(repo: &Repo) -> Result<Vec<Settled>> {
    let mut settled = Vec::new();
    for file in files::list(&repo.own_path("journal"))? {
        let name = String::from_utf8_lossy(paths::name(&file));
        if write::is_temporary(&file) {
            write::remove(&file)?;
        } else if name.strip_suffix(".json").is_some_and(store::is_id) {
            settled.push(settle(repo, &file).unwrap_or_else(Settled::Failed));
        }
    }
    Ok(settled)
}

fn settle(repo: &Repo, file: &Path) -> Result<Settled> {
    let journal: Journal =
        stored::load(file)?.ok_or_else(|| Error::new(format!("{} has vanished", show(file))))?;
    let root = journal.root.to_path_buf();
    Ok(match journal.task {
        Task::Remove
            if files::stat(&store::folder_of(repo, &journal.id).join("admin"))?.is_some() =>
        {
            journal.delete_folder()?;
            journal.finish_removal(repo, &BranchUse::read(repo)?)?;
            Settled::RemovalFinished {
                root,
                id: journal.id,
            }
        }
        Task::Remove => Settled::RemovalRolledBack {
            root,
            aside: journal.roll_back_removal(repo)?,
        },
        Task::Undo if journal.settle_undo(repo)? => Settled::UndoFinished { root },
        Task::Undo => Settled::UndoRolledBack { root },
    })
}

impl Journal {
    /// Gives the folder's name while it is away. That is beside its own, so the rename never crosses a filesystem.
    pub fn transit(&self) -> PathBuf {
        paths::parent(&self.root).join(format!("{}{}", find::IN_TRANSIT, self.id))
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        let file = file_of(repo, &self.id);
        stored::save(&file, self, repo.sharing()?)?;
        write::sync_folder(paths::parent(&file));
        Ok(())
    }

    fn close(&self, repo: &Repo) -> Result<()> {
        write::remove(&file_of(repo, &self.id))
    }

    fn lock_file(&self) -> PathBuf {
        self.admin.join("locked")
    }

    fn lock_reason(&self) -> String {
        format!(
            "git wt-prune is at work here ({}); its next run lifts this lock",
            self.id
        )
    }

    /// Takes git's own lock, which keeps `git worktree prune` from the registration while the folder is away. Returns
    /// `false` if the worktree is locked already.
    pub fn lock(&self) -> Result<bool> {
        if !self.admin.is_dir() {
            return Err(Error::new(format!(
                "{} was removed by something else during the run",
                show(&self.root)
            )));
        }
        write::create(&self.lock_file(), self.lock_reason().as_bytes())
    }

    fn holds_lock(&self) -> Result<bool> {
        Ok(registry::lock_reason(&self.admin)? == Some(self.lock_reason()))
    }

    fn unlock(&self) -> Result<()> {
        if self.holds_lock()? {
            write::remove(&self.lock_file())?;
        }
        Ok(())
    }

    /// Gives the folder its name back. If a new worktree has that name, returns the one that the folder got instead.
    pub fn roll_back_removal(&self, repo: &Repo) -> Result<Option<PathBuf>> {
        let transit = self.transit();
        let mut aside = None;
        if files::exists(&transit) {
            if files::exists(&self.root.join(".git")) {
                let name = interrupted_name(&self.root);
                write::rename(&transit, &name)?;
                aside = Some(name);
            } else {
                take_in(&self.root, &transit)?;
                write::rename(&transit, &self.root)?;
            }
        }
        self.unlock()?;
        store::delete(repo, &self.id)?;
        self.close(repo)?;
        Ok(aside)
    }

    /// Deletes the folder that is in transit.
    pub fn delete_folder(&self) -> Result<()> {
        let transit = self.transit();
        if let Some(mount) = Mounts::read().below(&transit).next() {
            let message = format!("cannot delete through the mount point {}", show(mount));
            return Err(Error::new(message).hint(Hint::Unmount));
        }
        write::remove(&transit)
    }

    /// Ends a removal whose folder has been deleted, by deleting its branch.
    pub fn finish_removal(&self, repo: &Repo, in_use: &BranchUse) -> Result<BranchFate> {
        let mut fate = BranchFate::Kept;
        if let Some((branch, tip)) = &self.branch {
            match branches::delete(repo, in_use, branch, tip.0, "git wt-prune") {
                Ok(true) => {
                    fate = BranchFate::Deleted;
                    if Rescue::open(repo, &self.id)?
                        .is_some_and(|rescue| !rescue.manifest.settings.is_empty())
                    {
                        branches::forget_settings(repo, branch);
                    }
                }
                Ok(false) => {}
                Err(error) => fate = BranchFate::Stuck(error),
            }
        }
        self.close(repo)?;
        Ok(fate)
    }

    /// Ends an undo. If the worktree is back the rescue is dropped, and else what was built. Returns whether it is back.
    pub fn settle_undo(&self, repo: &Repo) -> Result<bool> {
        let is_back =
            gitlink::test(&self.root).is_linked_to(&self.admin) && !files::exists(&self.transit());
        if is_back {
            self.unlock()?;
            store::delete(repo, &self.id)?;
        } else {
            self.delete_folder()?;
            // Git may have given the name to another worktree since. Ours has our lock, or nothing yet.
            let is_untouched =
                !files::exists(&self.lock_file()) && !files::exists(&self.admin.join("gitdir"));
            if is_untouched || self.holds_lock()? {
                write::remove(&self.admin)?;
            }
        }
        self.close(repo)?;
        Ok(is_back)
    }
}

fn interrupted_name(path: &Path) -> PathBuf {
    files::free_name(&paths::suffixed(path, ".interrupted"))
}

/// Moves what was written under the old name, while the folder was away, into the folder. Where both have a file, the
/// newer one gets the name and the older stays beside it.
fn take_in(written: &Path, folder: &Path) -> Result<()> {
    for entry in files::list(written)? {
        let place = paths::moved_into(folder, &entry);
        if files::is_folder(&entry) && files::is_folder(&place) {
            take_in(&entry, &place)?;
            continue;
        }
        if files::exists(&place) {
            write::rename(&place, &interrupted_name(&place))?;
        }
        write::rename(&entry, &place)?;
    }
    // If more has been written meanwhile, the rename that follows fails and says so.
    let _ = std::fs::remove_dir(written);
    Ok(())
}
