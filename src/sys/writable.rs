//! Whether we can change what a folder holds, and opening up the read-only ones that are ours.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD};

use super::files::{self, Descend};
use super::meta::Meta;
use super::{access, paths};
use crate::error::{Error, Result};

const OWNER_MAY_DO_ALL: u32 = 0o700;

/// Fails unless we could create, replace or remove each of `relative` below `root`.
pub fn require_changeable<'a>(
    root: &Path,
    relative: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let mut tested = HashSet::new();
    for path in relative {
        let path = root.join(path);
        let mut above = paths::parent(&path).ancestors();
        if let Some(folder) = above.find(|folder| files::is_folder(folder))
            && tested.insert(folder.to_owned())
        {
            require_open_or_ours(folder)?;
        }
    }
    Ok(())
}

/// Fails unless we could empty every folder at or below `top`.
pub fn require_removable(top: &Path) -> Result<()> {
    files::walk(top, |path, meta| {
        if meta.is_dir() && !files::list(path)?.is_empty() {
            require_open_or_ours(path)?;
        }
        Ok(Descend::Yes)
    })
}

fn require_open_or_ours(folder: &Path) -> Result<()> {
    let wanted = Access::WRITE_OK | Access::EXEC_OK;
    let Err(refusal) = rustix::fs::accessat(CWD, folder, wanted, AtFlags::EACCESS) else {
        return Ok(());
    };
    let is_ours = access::owner_of(folder).is_some_and(|owner| owner.user == access::our_user());
    if refusal == rustix::io::Errno::ACCESS && is_ours {
        return Ok(());
    }
    Err(Error::at(
        "change the files in",
        folder,
        std::io::Error::from(refusal),
    ))
}

/// Read-only folders that we have made writable. Each gets its mode back when this is dropped.
#[derive(Default)]
pub struct OpenedFolders(Vec<(PathBuf, u32)>);

impl OpenedFolders {
    /// Opens the folders that lead from `root` to `relative`.
    pub fn open_way_to(&mut self, root: &Path, relative: &Path) -> Result<()> {
        let mut folder = root.to_owned();
        for part in relative {
            if !self.open(&folder)? {
                break;
            }
            folder.push(part);
        }
        Ok(())
    }

    /// Returns whether a folder is there.
    pub fn open(&mut self, folder: &Path) -> Result<bool> {
        let Some(meta) = files::stat(folder)?.filter(|meta| meta.is_dir()) else {
            return Ok(false);
        };
        let mode = meta.mode_bits();
        if mode & OWNER_MAY_DO_ALL != OWNER_MAY_DO_ALL && meta.owner().user == access::our_user() {
            access::set_mode(folder, mode | OWNER_MAY_DO_ALL)?;
            self.0.push((folder.into(), mode));
        }
        Ok(true)
    }
}

impl Drop for OpenedFolders {
    fn drop(&mut self) {
        for (folder, mode) in self.0.iter().rev() {
            if files::is_folder(folder) {
                // A folder that stays writable to its owner does no harm.
                let _ = access::set_mode(folder, *mode);
            }
        }
    }
}
