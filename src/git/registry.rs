//! The linked worktrees that a repository lists. Each has an admin directory below `worktrees/`.

use std::path::{Path, PathBuf};

use super::layout;
use crate::error::Result;
use crate::sys::{files, identity, input};
use crate::text::show_bytes;

#[derive(Clone, Debug)]
pub struct Registration {
    pub admin: PathBuf,
    /// A damaged admin directory may not say where its worktree is.
    pub root: Option<PathBuf>,
}

impl Registration {
    pub fn is_at(&self, root: &Path) -> bool {
        self.root
            .as_ref()
            .is_some_and(|own| identity::is_same(own, root))
    }
}

pub fn admin_dirs(common_dir: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = files::list(&common_dir.join("worktrees"))?;
    entries.retain(|entry| entry.is_dir());
    Ok(entries)
}

pub fn list(common_dir: &Path) -> Result<Vec<Registration>> {
    let read = |admin: PathBuf| Registration {
        root: layout::registered_root(&admin),
        admin,
    };
    Ok(admin_dirs(common_dir)?.into_iter().map(read).collect())
}

/// Gives the registration of the worktree at `root`, whether or not its folder is there.
pub fn find(common_dir: &Path, root: &Path) -> Result<Option<Registration>> {
    Ok(list(common_dir)?
        .into_iter()
        .find(|listed| listed.is_at(root)))
}

/// Gives the reason that was given to `git worktree lock`, which may be empty.
pub fn lock_reason(admin: &Path) -> Result<Option<String>> {
    let reason = input::read_if_there(&admin.join("locked"), input::SMALL)?;
    Ok(reason.map(|reason| show_bytes(reason.trim_ascii())))
}
