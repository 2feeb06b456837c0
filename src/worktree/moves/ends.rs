//! The two ends of a link that does not hold.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::{layout, registry};
use crate::sys::paths;
use crate::worktree::gitlink::{self, Flaw, RootState};

/// A folder with the gitlink of a linked worktree, whose admin directory is gone or does not point back at it.
#[derive(Clone, Debug)]
pub struct LooseFolder {
    pub root: PathBuf,
    pub flaw: Flaw,
    /// The admin directory that its gitlink names.
    pub(super) target: PathBuf,
}

impl LooseFolder {
    pub fn at(root: &Path) -> Option<Self> {
        let RootState::Broken(flaw) = gitlink::test(root) else {
            return None;
        };
        if !flaw.is_of_linked_worktree() {
            return None;
        }
        Some(Self {
            root: root.into(),
            target: flaw.admin()?.into(),
            flaw,
        })
    }

    /// Gives the place of the repository that its gitlink leads into.
    pub fn old_common_dir(&self) -> &Path {
        paths::parent(paths::parent(&self.target))
    }
}

/// An admin directory that the folder which it names does not use.
#[derive(Clone, Debug)]
pub struct LooseAdmin {
    pub admin: PathBuf,
    /// The folder that it names. A damaged one may name none.
    pub root: Option<PathBuf>,
}

impl LooseAdmin {
    pub fn at(admin: &Path) -> Option<Self> {
        let root = layout::registered_root(admin);
        let is_used = root
            .as_ref()
            .is_some_and(|root| gitlink::test(root).is_linked_to(admin));
        if is_used || !admin.is_dir() {
            return None;
        }
        Some(Self {
            admin: admin.into(),
            root,
        })
    }

    pub fn all_in(common_dir: &Path) -> Result<Vec<Self>> {
        let admins = registry::admin_dirs(common_dir)?;
        Ok(admins.iter().filter_map(|admin| Self::at(admin)).collect())
    }

    pub fn common_dir(&self) -> &Path {
        paths::parent(paths::parent(&self.admin))
    }
}
