//! Registers a leftover folder for a moment, so that it can be removed and brought back as any worktree is.
//!
//! If we are killed meanwhile, it stays as a worktree with a detached HEAD, and with all its files.

use std::path::{Path, PathBuf};

use super::restore::add_empty_worktree;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{ObjectId, layout};
use crate::sys::{files, input, write};

pub struct Adoption {
    pub worktree: Repo,
    root: PathBuf,
    old_gitlink: Option<Vec<u8>>,
}

impl Adoption {
    /// Whatever differs from `commit` then counts as a change. The caller holds the registry's lock.
    pub fn begin(repo: &Repo, root: &Path, commit: ObjectId) -> Result<Self> {
        let old_gitlink = input::read_if_there(&root.join(".git"), input::SMALL)?;
        let admin = add_empty_worktree(repo, root, Some(commit), |admin| {
            repo.sibling(admin, None)
                .git()
                .args(["read-tree", &commit.to_string()])
                .run()
                .map(drop)
        })?;
        let adoption = Self {
            worktree: repo.sibling(&admin, Some(root)),
            root: root.into(),
            old_gitlink,
        };
        if let Err(error) = write::keeping_time(root, || layout::write_gitlink(root, &admin)) {
            write::remove(&admin)?;
            return Err(error);
        }
        Ok(adoption)
    }

    /// Leaves the folder as it was, unless it has been removed.
    pub fn end(self) -> Result<()> {
        if !files::exists(&self.worktree.git_dir) || !files::exists(&self.root) {
            return Ok(());
        }
        write::remove(&self.worktree.git_dir)?;
        let gitlink = self.root.join(".git");
        write::keeping_time(&self.root, || match &self.old_gitlink {
            Some(text) => write::replace(&gitlink, text),
            None => write::remove(&gitlink),
        })
    }
}
