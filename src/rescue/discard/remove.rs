//! Removes what a rescue holds, one file at a time, so that nothing goes which it does not hold.

use std::path::{Path, PathBuf};

use super::others::is_others_folder;
use crate::error::Result;
use crate::sys::copy::{self, Method};
use crate::sys::meta::Meta;
use crate::sys::writable::OpenedFolders;
use crate::sys::{files, paths, write};

/// Removes `wanted` below `root`, first saving again in `saved` whatever has been written since. Returns the folders
/// that have become somebody else's meanwhile, and stay.
pub fn remove_saved<'a>(
    root: &Path,
    wanted: impl IntoIterator<Item = &'a PathBuf>,
    saved: &Path,
) -> Result<Vec<PathBuf>> {
    let mut remover = Remover {
        root,
        saved,
        opened: OpenedFolders::default(),
        spared: Vec::new(),
    };
    for path in wanted {
        if files::stat_below(root, path)?.is_some() {
            remover.opened.open_way_to(root, path)?;
            remover.remove(path)?;
            write::remove_emptied_folders(root, path)?;
        }
    }
    Ok(remover.spared)
}

struct Remover<'a> {
    root: &'a Path,
    saved: &'a Path,
    opened: OpenedFolders,
    spared: Vec<PathBuf>,
}

impl Remover<'_> {
    fn remove(&mut self, path: &Path) -> Result<()> {
        let (file, saved) = (self.root.join(path), self.saved.join(path));
        let Some(meta) = files::stat(&file)? else {
            return Ok(());
        };
        if meta.is_dir() {
            return self.remove_folder(path);
        }
        let is_linked = files::stat(&saved)?.is_some_and(|saved| saved.file_id() == meta.file_id());
        if !is_linked && !files::same_content(&file, &saved) {
            self.opened.open_way_to(self.saved, path)?;
            copy::parent_folders(self.root, self.saved, path)?;
            copy::tree(&file, &saved, Method::HardLink)?;
        }
        write::remove(&file)
    }

    fn remove_folder(&mut self, path: &Path) -> Result<()> {
        let folder = self.root.join(path);
        // The test comes after the listing, so a worktree that is added in between has no file in the list.
        let entries = files::list(&folder)?;
        if is_others_folder(&folder) {
            self.spared.push(path.into());
            self.opened.open_way_to(self.saved, path)?;
            return write::remove(&self.saved.join(path));
        }
        self.opened.open(&folder)?;
        for entry in entries {
            self.remove(&paths::moved_into(path, &entry))?;
        }
        // A folder in which something has stayed, or has just been written, stays too.
        let _ = std::fs::remove_dir(folder);
        Ok(())
    }
}
