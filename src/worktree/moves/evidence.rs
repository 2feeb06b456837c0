//! What shows that a folder and an admin directory belong together.
//!
//! Their names are not enough, since many clones of one project have worktrees of the same name.

use std::fs::Metadata;
use std::path::Path;

use super::ends::{LooseAdmin, LooseFolder};
use crate::git::index::{Index, IndexEntry};
use crate::git::layout::{self, home_of};
use crate::git::repo::Repo;
use crate::sys::{access, identity, paths};
use crate::worktree::gitlink::Flaw;

/// The weakest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// The admin directory has the name that the gitlink gives.
    SameName,
    /// Its index knows files of the folder by their size and time, which a move keeps.
    SameFiles,
    /// It still names the folder, so only the repository has moved.
    SamePlace,
    /// The gitlink still names it, so only the folder has moved.
    OwnLink,
    /// The two lie to each other as they did before, so they were moved or copied together.
    SameWay,
}

impl Evidence {
    /// This looks only at the paths. The two have the same name.
    pub fn of_paths(folder: &LooseFolder, admin: &LooseAdmin) -> Option<Self> {
        if admin.admin == folder.target {
            return matches!(folder.flaw, Flaw::Moved { .. }).then_some(Self::OwnLink);
        }
        let Some(old_root) = &admin.root else {
            return Some(Self::SameName);
        };
        let old_way = paths::way_between(home_of(folder.old_common_dir()), old_root);
        let way = paths::way_between(home_of(admin.common_dir()), &folder.root);
        if identity::is_same_name(old_root, &folder.root) {
            Some(Self::SamePlace)
        } else if way == old_way {
            Some(Self::SameWay)
        } else {
            Some(Self::SameName)
        }
    }

    /// Reads the files where the paths tell no more than the name.
    pub fn of_files(folder: &LooseFolder, admin: &LooseAdmin) -> Self {
        // A relative link has to be read from where its end used to be.
        let old_target = admin.root.as_ref().and_then(|old_root| {
            layout::read_gitlink_from(&folder.root.join(".git"), old_root).ok()
        });
        if old_target.as_ref() == Some(&admin.admin) {
            return Self::OwnLink;
        }
        let old_root = layout::registered_root_from(&admin.admin, &folder.target);
        if old_root.as_ref() == Some(&folder.root) {
            return Self::SamePlace;
        }
        let is_of_these_files = index_of(admin).is_some_and(|index| {
            index.entries().next().is_none()
                || knows_a_file(&index, &folder.root, IndexEntry::has_size_and_time_of)
        });
        if is_of_these_files {
            Self::SameFiles
        } else {
            Self::SameName
        }
    }

    /// Whether we may link the two although nobody has told us to.
    pub fn is_proof(self, folder: &LooseFolder, admin: &LooseAdmin) -> bool {
        let user_of = |path: &Path| access::owner_of(path).map(|owner| owner.user);
        if admin.admin != folder.target && user_of(&folder.root) != user_of(&admin.admin) {
            return false;
        }
        match self {
            Self::SameName => false,
            // While a repository stands where the gitlink leads, the other one may only be its backup.
            Self::SameFiles | Self::SamePlace => !layout::is_git_dir(folder.old_common_dir()),
            Self::OwnLink | Self::SameWay => true,
        }
    }
}

/// Whether the folder has a file that git itself last saw there. That tells a moved folder from a copy of it.
pub fn is_original(root: &Path, admin: &LooseAdmin) -> bool {
    index_of(admin).is_some_and(|index| knows_a_file(&index, root, IndexEntry::is_same_file))
}

fn index_of(admin: &LooseAdmin) -> Option<Index> {
    let repo = Repo::open(admin.common_dir(), None).ok()?;
    Index::read(&repo.sibling(&admin.admin, None)).ok()
}

fn knows_a_file<'a>(
    index: &'a Index,
    root: &Path,
    is_known: fn(&IndexEntry<'a>, &Metadata) -> bool,
) -> bool {
    /// Few changes touch all of so many files.
    const MOST_LOOKED_AT: usize = 1000;
    let mut entries = index
        .entries()
        .filter(|entry| !entry.skips_worktree())
        .take(MOST_LOOKED_AT);
    entries.any(|entry| {
        let meta = root.join(entry.path).symlink_metadata();
        meta.is_ok_and(|meta| is_known(&entry, &meta))
    })
}
