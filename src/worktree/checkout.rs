//! The checkout that holds a path, found quickly enough for the hook. This starts no process.

use std::path::{Path, PathBuf};

use super::gitlink::{self, RootState};
use crate::error::Result;
use crate::git::layout::Dirs;
use crate::git::repo::Repo;

#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    pub root: PathBuf,
    pub dirs: Dirs,
}

impl Checkout {
    /// Gives the innermost sound checkout at or above a real path. What lies in a `.git` is in none.
    pub fn holding(path: &Path) -> Option<Self> {
        Self::holding_near(path, &[])
    }

    /// As [`Self::holding`], where `known` need not be tested again.
    pub fn holding_near(path: &Path, known: &[Self]) -> Option<Self> {
        for root in path.ancestors() {
            if let Some(checkout) = known.iter().find(|known| known.root == root) {
                return Some(checkout.clone());
            }
            if root.ends_with(".git") {
                return None;
            }
            if let RootState::Linked(dirs) | RootState::Whole(dirs) = gitlink::test_existing(root) {
                return Some(Self {
                    root: root.into(),
                    dirs,
                });
            }
        }
        None
    }

    /// Gives the outermost superproject of a submodule, and any other checkout itself.
    pub fn top(&self) -> Self {
        let may_be_submodule =
            !self.dirs.is_linked() && self.dirs.git_dir.iter().any(|part| part == "modules");
        let outer = self
            .root
            .parent()
            .filter(|_| may_be_submodule)
            .and_then(Self::holding);
        match outer {
            Some(outer)
                if self
                    .dirs
                    .git_dir
                    .starts_with(outer.dirs.git_dir.join("modules")) =>
            {
                outer.top()
            }
            _ => self.clone(),
        }
    }

    pub fn open(&self) -> Result<Repo> {
        Repo::open(&self.dirs.git_dir, Some(&self.root))?.trusted()
    }
}
