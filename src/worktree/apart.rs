//! A main checkout or a submodule that a move has parted from its git directory.
//!
//! The folder names that directory by a gitlink, if it lies apart. The directory names the folder by `core.worktree`,
//! if that is set.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::config_files;
use crate::git::index::Index;
use crate::git::layout::{self, Unusable};
use crate::git::repo::Repo;
use crate::sys::{access, identity, paths};

/// The setting `core.worktree`.
pub struct NamedFolder {
    pub file: PathBuf,
    /// A relative path starts at the git directory.
    pub spelled: PathBuf,
}

impl NamedFolder {
    pub fn of(repo: &Repo) -> Result<Option<Self>> {
        for file in ["config.worktree", "config"].map(|name| repo.common_dir.join(name)) {
            if let Some(value) = config_files::read_one(&file)?.bytes("core.worktree") {
                let spelled = paths::from_bytes(&value).into();
                return Ok(Some(Self { file, spelled }));
            }
        }
        Ok(None)
    }
}

/// Whether `core.worktree` sends git to a folder that is gone, or that is the checkout of another repository.
pub fn is_misled(checkout: &Repo) -> bool {
    match &checkout.work_tree {
        Some(root) if checkout.git_dir != root.join(".git") => {
            !root.is_dir()
                || layout::follow(root).is_ok_and(|dirs| dirs.git_dir != checkout.git_dir)
        }
        _ => false,
    }
}

/// For a folder whose gitlink is dead, gives it with the git directory that has moved along with it.
pub fn with_moved_git_dir(root: &Path) -> Option<Repo> {
    let Err(Unusable::DeadTarget { target }) = layout::follow(root) else {
        return None;
    };
    let user_of = |path: &Path| access::owner_of(path).map(|owner| owner.user);
    paths::places_after_a_move(&target, root)
        .filter(|place| place.is_dir() && user_of(place) == user_of(root))
        .filter_map(|place| Repo::open(&identity::resolve(&place), None).ok())
        // A `.git` folder has a checkout of its own around it.
        .filter(|repo| !repo.is_linked() && !repo.git_dir.ends_with(".git"))
        .map(|repo| repo.with_root(root))
        .find(|checkout| knows_its_files(checkout) && !has_another_folder(checkout))
}

/// Whether the index knows a file of the folder by its size and time, which a move keeps.
fn knows_its_files(checkout: &Repo) -> bool {
    let (Some(root), Ok(index)) = (&checkout.work_tree, Index::read(checkout)) else {
        return false;
    };
    let mut entries = index.entries();
    entries.any(|entry| {
        root.join(entry.path)
            .symlink_metadata()
            .is_ok_and(|meta| entry.has_size_and_time_of(&meta))
    })
}

/// The folder may be a copy of a submodule, whose original still uses the git directory.
fn has_another_folder(checkout: &Repo) -> bool {
    let Ok(Some(named)) = NamedFolder::of(checkout) else {
        return false;
    };
    let folder = identity::resolve(&checkout.git_dir.join(named.spelled));
    folder.exists() && checkout.work_tree.as_ref() != Some(&folder)
}
