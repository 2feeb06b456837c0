//! The journal of a removal or an undo, by which the next run finishes it or rolls it back.
//!
//! It records no progress. Each task has one atomic step, and the disk itself shows whether that was taken.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::gitlink::{self, Link};
use crate::git::refs::{self, Edit};
use crate::git::repo::Repo;
use crate::git::{find, registry};
use crate::rescue::{self, Id, Rescue};
use crate::sys::files;
use crate::sys::mounts::Mounts;
use crate::sys::paths::{self, show};
use crate::sys::stored::{self, AnyPath};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// Done once the admin directory is in the rescue.
    Remove,
    /// Done once the folder has its name.
    Undo,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    /// That of the rescue.
    pub id: String,
    pub task: Task,
    pub root: AnyPath,
    pub admin: AnyPath,
    /// The branch to delete, if it is still at this commit.
    pub branch: Option<(String, Id)>,
}

/// What became of an interrupted task.
pub struct Settled {
    /// The worktree is at its place again.
    pub is_back: bool,
    pub note: String,
}

/// Settles what killed runs left, and says what became of each. The caller holds the repository's turn.
pub fn recover(repo: &Repo) -> Result<Vec<Result<Settled>>> {
    let mut journals = files::list(&repo.ours("journal"))?;
    for temp in journals.extract_if(.., |file| {
        paths::name(file).starts_with(files::TEMP_PREFIX.as_bytes())
    }) {
        files::remove(&temp)?;
    }
    let settle = |file: &PathBuf| {
        let journal: Journal = stored::load(file)?
            .ok_or_else(|| Error::new(format!("{} has vanished", show(file))))?;
        let (root, id) = (show(&journal.root), &journal.id);
        let (is_back, note) = match journal.task {
            Task::Remove if rescue::folder(repo, id).join("admin").exists() => {
                journal.finish(repo)?;
                (
                    false,
                    format!(
                        "Finished the interrupted removal of {root}; undo with `git wt-prune undo {id}`"
                    ),
                )
            }
            Task::Remove => (
                true,
                format!(
                    "Rolled back the interrupted removal of {root}{}",
                    journal.roll_back(repo)?
                ),
            ),
            Task::Undo if journal.settle_undo(repo)? => {
                (true, format!("Finished the interrupted undo of {root}"))
            }
            Task::Undo => (false, format!("Rolled back the interrupted undo of {root}")),
        };
        Ok(Settled { is_back, note })
    };
    Ok(journals.iter().map(settle).collect())
}

impl Journal {
    /// The folder's name while it is away: beside its own, so that the rename never crosses a filesystem.
    pub fn transit(&self) -> PathBuf {
        paths::parent(&self.root).join(format!("{}{}", find::IN_TRANSIT, self.id))
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        stored::save(&rescue::journal_path(repo, &self.id), self)?;
        files::sync_dir(&repo.ours("journal"));
        Ok(())
    }

    fn close(&self, repo: &Repo) -> Result<()> {
        files::remove(&rescue::journal_path(repo, &self.id))
    }

    fn lock_reason(&self) -> String {
        format!(
            "git wt-prune is at work here ({}); its next run lifts this lock",
            self.id
        )
    }

    /// Takes git's own lock on the worktree, unless it is locked already.
    pub fn lock(&self) -> Result<bool> {
        if !self.admin.is_dir() {
            return Err(Error::new(format!(
                "{} was removed by something else during the run",
                show(&self.root)
            )));
        }
        files::write_new(&self.admin.join("locked"), self.lock_reason().as_bytes())
    }

    fn holds_lock(&self) -> Result<bool> {
        Ok(registry::lock_reason(&self.admin)? == Some(self.lock_reason()))
    }

    fn unlock(&self) -> Result<()> {
        if self.holds_lock()? {
            files::remove(&self.admin.join("locked"))
        } else {
            Ok(())
        }
    }

    /// Gives the folder its name back. Returns a remark to add to the report, which is mostly empty.
    pub fn roll_back(&self, repo: &Repo) -> Result<String> {
        let (transit, mut remark) = (self.transit(), String::new());
        if files::exists(&transit) && files::exists(&self.root.join(".git")) {
            let aside = files::free_name(&paths::suffixed(&self.root, ".interrupted"));
            files::rename(&transit, &aside)?;
            remark = format!(
                "; a new worktree has its place, so the old folder is at {}",
                show(&aside)
            );
        } else if files::exists(&transit) {
            take_in(&self.root, &transit)?;
            files::rename(&transit, &self.root)?;
        }
        self.unlock()?;
        rescue::delete(repo, &self.id)?;
        self.close(repo).map(|()| remark)
    }

    /// Deletes the folder and the branch. Returns whether the branch went.
    pub fn finish(&self, repo: &Repo) -> Result<bool> {
        let mut deleted = false;
        if let Some((branch, tip)) = &self.branch {
            let name = refs::branch_ref(branch);
            // The check and the deletion are git's one step, so a commit in between keeps the branch.
            deleted = !registry::branches_in_use(repo)?
                .iter()
                .any(|(used, _)| used == branch)
                && refs::update(repo, "git wt-prune", &[Edit::DeleteAt(name, tip.0)]).is_ok();
            if deleted
                && Rescue::open(repo, &self.id)?
                    .is_some_and(|rescue| !rescue.manifest.settings.is_empty())
            {
                refs::forget_branch_settings(repo, branch);
            }
        }
        self.delete_transit()?;
        self.close(repo).map(|()| deleted)
    }

    fn delete_transit(&self) -> Result<()> {
        match Mounts::read().all_below(&self.transit()).first() {
            Some(mount) => Err(Error::new(format!(
                "cannot delete through the mount point {}",
                show(mount)
            ))
            .hint("unmount it")),
            None => files::remove(&self.transit()),
        }
    }

    /// Ends an undo: drops the rescue if the worktree is back, else drops what was built. Returns which.
    pub fn settle_undo(&self, repo: &Repo) -> Result<bool> {
        let is_back = matches!(gitlink::test(&self.root), Link::Linked { admin, .. } if admin == self.admin.0)
            && !files::exists(&self.transit());
        if is_back {
            self.unlock()?;
            rescue::delete(repo, &self.id)?;
        } else {
            self.delete_transit()?;
            // Git may have given the name to another worktree since; ours has our lock, or nothing yet.
            if self.holds_lock()?
                || !files::exists(&self.admin.join("locked"))
                    && !files::exists(&self.admin.join("gitdir"))
            {
                files::remove(&self.admin)?;
            }
        }
        self.close(repo).map(|()| is_back)
    }
}

/// Moves what was written under the old name, while the folder was away, into the folder. Where both have a file,
/// the newer one gets the name and the older stays beside it.
fn take_in(ghost: &Path, folder: &Path) -> Result<()> {
    for entry in files::list(ghost)? {
        let place = folder.join(paths::from_bytes(paths::name(&entry)));
        let is_dir = |path: &Path| path.symlink_metadata().is_ok_and(|meta| meta.is_dir());
        if is_dir(&entry) && is_dir(&place) {
            take_in(&entry, &place)?;
        } else {
            if files::exists(&place) {
                files::rename(
                    &place,
                    &files::free_name(&paths::suffixed(&place, ".interrupted")),
                )?;
            }
            files::rename(&entry, &place)?;
        }
    }
    let _ = std::fs::remove_dir(ghost);
    Ok(())
}
