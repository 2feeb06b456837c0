//! When root works in another user's repository, what git creates for it is given to that user afterwards.
//!
//! Otherwise one `sudo git fresh` would leave folders of objects and refs in which the owner can no longer write. We
//! stay root while we work, because only root sees every process and can clear what a container has left.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use jiff::{SignedDuration, Timestamp};

use super::layout;
use crate::error::Result;
use crate::sys::access::{self, ROOT};
use crate::sys::files::{self, Descend};
use crate::sys::meta::Meta;
use crate::sys::paths;

// These are global so that no command can forget a repository: each one is included as it is found to be trusted.
static START: OnceLock<Timestamp> = OnceLock::new();
static COMMON_DIRS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Hands over when it is dropped. A run that writes nothing starts none.
pub struct Handover(());

impl Handover {
    pub fn start(now: Timestamp) -> Self {
        // The times of files come from a coarser clock than ours.
        let _ = START.set(now - SignedDuration::from_millis(50));
        Self(())
    }
}

impl Drop for Handover {
    fn drop(&mut self) {
        for common_dir in COMMON_DIRS
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
        {
            hand_over_git_dir(common_dir);
        }
    }
}

/// Whether we are root, and another user owns `path`.
pub fn is_needed(path: &Path) -> bool {
    access::our_user() == ROOT && access::owner_of(path).is_some_and(|owner| owner.user != ROOT)
}

pub fn include(common_dir: &Path) {
    if is_needed(common_dir) {
        let mut common_dirs = COMMON_DIRS.lock().unwrap_or_else(PoisonError::into_inner);
        common_dirs.insert(common_dir.into());
    }
}

/// Gives a path to the owner of its folder, if root has made it during this run.
pub fn hand_over_if_new(path: &Path, meta: &impl Meta) {
    // A folder also changes when it gets a new entry, so its birth is the better sign where the volume records it.
    let made = meta.born_at().unwrap_or(meta.changed_at());
    let is_new = START.get().is_some_and(|start| made >= *start);
    // A hard link to a lender's object is the lender's file too.
    if is_new && meta.owner().user == ROOT && !meta.has_other_names() {
        access::give_to_folder_owner(path);
    }
}

fn hand_over_git_dir(common_dir: &Path) {
    let admin_dirs = common_dir.join("worktrees");
    // The work is done by now, and a file that we miss here is no reason to call it failed.
    let _ = files::walk(common_dir, |path, meta| {
        // Each submodule's git directory has such a folder too.
        if path.ends_with("upkeep") && layout::is_git_dir(paths::parent(path)) {
            hand_over_own_files(path)?;
            return Ok(Descend::No);
        }
        let is_checkout = meta.is_dir() && path != common_dir && files::exists(&path.join(".git"));
        if is_checkout || (paths::parent(path) == admin_dirs && is_of_roots_worktree(path)) {
            return Ok(Descend::No);
        }
        if meta.is_dir()
            && meta.owner().user == ROOT
            && is_made_in_passing(paths::below(common_dir, path))
        {
            access::give_to_folder_owner(path);
        }
        hand_over_if_new(path, meta);
        Ok(Descend::Yes)
    });
}

/// Git makes these folders as it needs them. One that a killed run has left to root would stop the owner's commits or
/// their `git gc`, so it is handed over whatever its age. `folder` starts in the common directory.
fn is_made_in_passing(folder: &Path) -> bool {
    let holds_loose_objects =
        paths::parent(folder) == Path::new("objects") && paths::name(folder).len() == 2;
    holds_loose_objects
        || folder.starts_with("refs/upkeep")
        || folder.starts_with("logs/refs/upkeep")
}

/// Whatever an earlier run as root has left in our own folder is handed over too.
fn hand_over_own_files(folder: &Path) -> Result<()> {
    files::walk(folder, |path, meta| {
        if is_saved_work(paths::below(folder, path)) {
            return Ok(Descend::No);
        }
        if meta.owner().user == ROOT {
            access::give_to_folder_owner(path);
        }
        Ok(Descend::Yes)
    })
}

/// Saved bytes keep the owner that they had. `path` starts in our own folder.
fn is_saved_work(path: &Path) -> bool {
    let holds_no_work = ["cache", "locks", "overrides", "journal"];
    // The checkpoints of root's own worktrees are in a folder that has its number.
    let is_roots = paths::name(path).ends_with(format!("-{ROOT}").as_bytes());
    is_roots
        || (path.iter().count() > 1 && !holds_no_work.iter().any(|folder| path.starts_with(folder)))
}

/// Git refuses a worktree whose admin directory has another owner, so one that root made for itself stays root's.
fn is_of_roots_worktree(admin: &Path) -> bool {
    let owner = layout::registered_root(admin).and_then(|root| access::owner_of(&root));
    owner.is_some_and(|owner| owner.user == ROOT)
}
