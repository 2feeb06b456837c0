//! Copies that keep bytes, modes, times and, where we may, owners. So a copy is never open to more users than its
//! original.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::access::{self, Sharing};
use super::files::{self, Descend};
use super::meta::Meta;
use super::{input, paths, write};
use crate::error::{Cannot, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// Make hard links where possible. This is for an original that is about to go: a late write to it is kept too.
    HardLink,
    /// Make independent copies, for when both live on.
    Copy,
}

/// Makes `to` hold what `from` holds, be that a file, a symlink or a folder. Files already at `to` are replaced.
pub fn tree(from: &Path, to: &Path, method: Method) -> Result<()> {
    write::make_folders(paths::parent(to))?;
    let mut folders = Vec::new();
    files::walk(from, |source, meta| {
        let target: PathBuf = to.iter().chain(paths::below(from, source)).collect();
        let merges = meta.is_dir() && files::is_folder(&target);
        if !merges {
            write::remove(&target)?;
        }
        if meta.is_dir() {
            write::make_folders(&target)?;
            folders.push((target, meta.owner(), meta.mode_bits()));
        } else if meta.is_symlink() {
            write::symlink(&fs::read_link(source).at("copy", source)?, &target)?;
        } else if meta.is_file() {
            // A file with other names, such as one in a package store, could still be changed through them.
            let may_link = method == Method::HardLink && !meta.has_other_names();
            if !may_link || fs::hard_link(source, &target).is_err() {
                file(source, &target)?;
            }
        }
        Ok(Descend::Yes)
    })?;
    // A read-only folder gets its mode only once it is filled.
    for (folder, owner, mode) in folders.iter().rev() {
        access::give(folder, *owner);
        access::set_mode(folder, *mode)?;
    }
    Ok(())
}

/// Creates the folders that lead to `relative` below `to_root`, closed to others as those below `from_root` are.
pub fn parent_folders(from_root: &Path, to_root: &Path, relative: &Path) -> Result<()> {
    let mut folder = PathBuf::new();
    for part in paths::parent(relative) {
        folder.push(part);
        let new = to_root.join(&folder);
        if !files::exists(&new)
            && let Some(original) = files::stat(&from_root.join(&folder))?
        {
            write::make_private_folder(&new)?;
            access::give(&new, original.owner());
            // We have yet to fill it.
            access::set_mode(&new, original.mode_bits() | 0o700)?;
        }
    }
    Ok(())
}

/// Copies one file. The copy appears only when it is whole and on disk.
pub fn file(from: &Path, to: &Path) -> Result<()> {
    let (mut source, _) = input::open(from).at("read", from)?;
    let mut temp = write::temp_beside(to, Sharing::Umask)?;
    access::give(temp.path(), source.metadata().at("read", from)?.owner());
    fill(&mut source, temp.as_file_mut()).at("copy", from)?;
    write::persist(temp, to)
}

fn fill(source: &mut File, target: &mut File) -> io::Result<()> {
    let meta = source.metadata()?;
    target.set_permissions(meta.permissions())?;
    io::copy(source, target)?;
    target.set_modified(meta.modified()?)?;
    target.sync_all()
}
