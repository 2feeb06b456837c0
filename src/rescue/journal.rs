//! The journal of a removal or a restore, by which the next run finishes it or rolls it back.
//!
//! It records no progress. A task either has one atomic step, and the disk itself shows whether that was taken, or it
//! can be done again from its start.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::folder::RescueFolder;
use super::ids;
use super::place::RepositoryMove;
use super::record::VERSION;
use crate::error::{Cannot, Error, ErrorKind, Hint, Result};
use crate::git::branches::{self, BranchUse};
use crate::git::repo::Repo;
use crate::git::{StoredId, find, registry};
use crate::sys::mounts::Mounts;
use crate::sys::stored::{self, StoredPath};
use crate::sys::usage::{self, Deleted};
use crate::sys::{files, input, paths, write};
use crate::text::show;
use crate::worktree::gitlink;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// This is decided once the admin directory is in the rescue.
    Remove,
    /// The undo of a removal, which is decided once the folder has its name.
    Undo,
    /// A worktree's files are being written around what is in its folder, so one that is absent was not deleted.
    Rebuild,
    /// An entry is taking the place of a worktree's present state.
    Replace,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    /// The id of the rescue that is being made or undone, or else one of its own.
    pub id: String,
    pub task: Task,
    pub root: StoredPath,
    pub admin: StoredPath,
    /// The branch to delete, if it is still at this commit.
    pub branch: Option<(String, StoredId)>,
    /// The entry that is being put in place.
    #[serde(default)]
    pub entry: Option<String>,
    /// An undo that cannot bring all back leaves the rescue.
    #[serde(default)]
    pub keeps_rescue: bool,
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
        id: String,
        aside: Option<PathBuf>,
    },
    UndoFinished {
        root: PathBuf,
        id: String,
    },
    UndoRolledBack {
        root: PathBuf,
    },
    Failed(Error),
}

impl Settled {
    /// Gives the worktree that is back, and the id of the rescue that it needs no more.
    pub fn brought_back(&self) -> Option<(&Path, &str)> {
        match self {
            Self::RemovalRolledBack { root, id, .. } | Self::UndoFinished { root, id } => {
                Some((root, id))
            }
            _ => None,
        }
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
            Self::RemovalRolledBack { root, aside, .. } => {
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
            Self::UndoFinished { root, .. } => {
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

fn all(repo: &Repo) -> Result<Vec<Result<Journal>>> {
    let mut journals = Vec::new();
    for file in files::list(&repo.own_path("journal"))? {
        let name = String::from_utf8_lossy(paths::name(&file));
        if name.strip_suffix(".json").is_some_and(ids::is_id) {
            journals.push(load(&file));
        }
    }
    Ok(journals)
}

fn load(file: &Path) -> Result<Journal> {
    stored::from_line_of_version(
        &input::read(file, input::SMALL).at("read", file)?,
        VERSION,
        file,
    )
}

/// Whether an interrupted removal, or the undo of one, still needs this rescue.
pub fn needs(repo: &Repo, id: &str) -> bool {
    let file = file_of(repo, id);
    files::exists(&file) && !load(&file).is_ok_and(|journal| journal.task == Task::Replace)
}

/// Closes the journal of a rescue that is being dropped.
pub fn forget(repo: &Repo, id: &str) -> Result<()> {
    write::remove(&file_of(repo, id))
}

/// Gives the interrupted tasks of this kind at `root`, oldest first.
pub fn interrupted(repo: &Repo, task: Task, root: &Path) -> Result<Vec<Journal>> {
    let journals = all(repo)?.into_iter().flatten();
    Ok(journals
        .filter(|journal| journal.task == task && *journal.root == root)
        .collect())
}

/// Notes that the files of the worktree with this admin directory are being written, unless a killed run has.
pub fn open_rebuild(repo: &Repo, root: &Path, admin: &Path, now: Timestamp) -> Result<()> {
    if is_rebuilding(repo, root, admin)? {
        return Ok(());
    }
    Journal::new(&ids::next(repo, now)?, Task::Rebuild, root, admin).write(repo)
}

pub fn is_rebuilding(repo: &Repo, root: &Path, admin: &Path) -> Result<bool> {
    Ok(interrupted(repo, Task::Rebuild, root)?
        .iter()
        .any(|journal| *journal.admin == admin))
}

/// Gives the last undo in place that was interrupted at `root`: the rescue that it made, and the entry that it was of.
pub fn interrupted_undo(repo: &Repo, root: &Path) -> Result<Option<(String, String)>> {
    let last = interrupted(repo, Task::Replace, root)?.pop();
    Ok(last.and_then(|journal| Some((journal.id, journal.entry?))))
}

/// Whether [`recover`] has something to settle.
pub fn has_interrupted_removal(repo: &Repo) -> bool {
    let mut journals = all(repo).unwrap_or_default().into_iter().flatten();
    journals.any(|journal| matches!(journal.task, Task::Remove | Task::Undo))
}

/// Closes the journals of a task that has now been done to its end.
pub fn close_all(repo: &Repo, task: Task, root: &Path) -> Result<()> {
    interrupted(repo, task, root)?
        .iter()
        .try_for_each(|journal| journal.close(repo))
}

/// Settles the removals that killed runs left, and their undos. The caller holds the registry's lock.
pub fn recover(repo: &Repo) -> Result<Vec<Settled>> {
    let mut settled = Vec::new();
    for journal in all(repo)? {
        settled.extend(
            journal
                .and_then(|journal| settle(repo, journal))
                .unwrap_or_else(|error| Some(Settled::Failed(error))),
        );
    }
    // An undo in place holds another lock, and may be writing one of these at this moment. It then fails unharmed.
    for file in files::list(&repo.own_path("journal"))?
        .iter()
        .filter(|file| write::is_temporary(file))
    {
        write::remove(file)?;
    }
    Ok(settled)
}

fn settle(repo: &Repo, mut journal: Journal) -> Result<Option<Settled>> {
    if !journal.follow_repository(repo) {
        journal.close(repo)?;
        return Ok(None);
    }
    let root = journal.root.to_path_buf();
    Ok(Some(match journal.task {
        Task::Remove if files::stat(&RescueFolder::of(repo, &journal.id).admin())?.is_some() => {
            journal.delete_removed_folder()?;
            journal.finish_removal(repo, &BranchUse::read(repo)?)?;
            Settled::RemovalFinished {
                root,
                id: journal.id,
            }
        }
        Task::Remove => Settled::RemovalRolledBack {
            root,
            aside: journal.roll_back_removal(repo)?,
            id: journal.id,
        },
        Task::Undo if journal.settle_undo(repo)? => Settled::UndoFinished {
            root,
            id: journal.id,
        },
        Task::Undo => Settled::UndoRolledBack { root },
        // Somebody may have worked there since, so only they can say whether to go on.
        Task::Rebuild | Task::Replace => return Ok(None),
    }))
}

impl Journal {
    pub fn new(id: &str, task: Task, root: &Path, admin: &Path) -> Self {
        Self {
            id: id.into(),
            task,
            root: root.into(),
            admin: admin.into(),
            branch: None,
            entry: None,
            keeps_rescue: false,
        }
    }

    /// Takes its paths along if the repository has moved. Returns `false` if this is a copy, and the folder is still
    /// the original's.
    fn follow_repository(&mut self, repo: &Repo) -> bool {
        if matches!(self.task, Task::Rebuild | Task::Replace) {
            return true;
        }
        let old_common_dir = paths::parent(paths::parent(&self.admin)).to_owned();
        let Some(root) = RepositoryMove::of(Some(&old_common_dir), repo).follow(&self.root) else {
            return false;
        };
        self.root = root.into();
        self.admin = paths::moved_into(&repo.common_dir.join("worktrees"), &self.admin).into();
        true
    }

    /// Gives the folder's name while it is away. That is beside its own, so the rename never crosses a filesystem.
    pub fn transit(&self) -> PathBuf {
        paths::parent(&self.root).join(format!("{}{}", find::IN_TRANSIT, self.id))
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        let file = file_of(repo, &self.id);
        write::replace_shared(
            &file,
            &stored::to_line_of_version(self, VERSION)?,
            repo.sharing()?,
        )?;
        write::sync_folder(paths::parent(&file))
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
        RescueFolder::of(repo, &self.id).delete(repo)?;
        self.close(repo)?;
        Ok(aside)
    }

    /// Gives the folder that is in transit, if it can be deleted without harm to a mount.
    fn deletable_transit(&self) -> Result<PathBuf> {
        let transit = self.transit();
        if let Some(mount) = Mounts::read().below(&transit).next() {
            let message = format!("cannot delete through the mount point {}", show(mount));
            return Err(Error::new(message).hint(Hint::Unmount));
        }
        Ok(transit)
    }

    /// Another user's files stay, since no later run could do better. Any other failure is left to the next run.
    pub fn delete_removed_folder(&self) -> Result<Deleted> {
        match usage::delete(&self.deletable_transit()?) {
            Deleted {
                rest: Some((_, error)),
                ..
            } if error.kind() != ErrorKind::PermissionDenied => Err(error),
            deleted => Ok(deleted),
        }
    }

    /// Ends a removal whose folder has been deleted, by deleting its branch.
    pub fn finish_removal(&self, repo: &Repo, in_use: &BranchUse) -> Result<BranchFate> {
        let mut fate = BranchFate::Kept;
        if let Some((branch, tip)) = &self.branch {
            match branches::delete(repo, in_use, branch, tip.0, "git wt-prune") {
                Ok(true) => {
                    fate = BranchFate::Deleted;
                    if self.has_saved_settings(repo)? {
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

    fn has_saved_settings(&self, repo: &Repo) -> Result<bool> {
        let Some(entry) = Entry::of_rescue(repo, &self.id)? else {
            return Ok(false);
        };
        Ok(!entry
            .contents(repo, &self.root)?
            .top()
            .branch_settings
            .is_empty())
    }

    /// Ends an undo. If the worktree is back the rescue is dropped, and else what was built. Returns whether it is back.
    pub fn settle_undo(&self, repo: &Repo) -> Result<bool> {
        let is_back =
            gitlink::test(&self.root).is_linked_to(&self.admin) && !files::exists(&self.transit());
        if is_back {
            self.unlock()?;
            if !self.keeps_rescue {
                RescueFolder::of(repo, &self.id).delete(repo)?;
            }
        } else {
            write::remove(&self.deletable_transit()?)?;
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
