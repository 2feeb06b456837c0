//! Copies that keep bytes, holes and [`Attributes`]. So a copy is never open to more users than its original.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use rustix::fs::SeekFrom;

use super::attributes::Attributes;
use super::files::{self, Descend};
use super::meta::Meta;
use super::{access, input, paths, write};
use crate::error::{Cannot, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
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
        let target = paths::joined(to, paths::below(from, source));
        let merges = meta.is_dir() && files::is_folder(&target);
        if !merges {
            write::remove(&target)?;
        }
        if meta.is_dir() {
            write::make_private_folder(&target)?;
            folders.push((target, Attributes::read(source, meta)));
        } else if meta.is_symlink() {
            write::symlink(&fs::read_link(source).at("copy", source)?, &target)?;
            Attributes::read(source, meta).apply(&target)?;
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
    for (folder, attributes) in folders.iter().rev() {
        attributes.apply(folder)?;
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
    let (source, _) = input::open(from).at("read", from)?;
    let attributes = Attributes::read(from, &source.metadata().at("read", from)?);
    let temp = write::private_temp_beside(to)?;
    copy_bytes(&source, temp.as_file(), attributes.has_holes).at("copy", from)?;
    attributes.apply(temp.path())?;
    write::sync_file(temp.as_file()).at("copy", from)?;
    write::persist(temp, to)
}

/// Copies the bytes of a file into an empty one.
pub fn copy_bytes(mut source: &File, mut target: &File, has_holes: bool) -> io::Result<()> {
    if !has_holes {
        return io::copy(&mut source, &mut target).map(drop);
    }
    let mut position = 0;
    loop {
        let start = match rustix::fs::seek(source, SeekFrom::Data(position)) {
            // There is no data beyond this point.
            Err(rustix::io::Errno::NXIO) => break,
            other => other?,
        };
        position = rustix::fs::seek(source, SeekFrom::Hole(start))?;
        source.seek(io::SeekFrom::Start(start))?;
        target.seek(io::SeekFrom::Start(start))?;
        io::copy(&mut source.take(position - start), &mut target)?;
    }
    target.set_len(source.metadata()?.len())
}

/// Fills an empty file. With `has_holes`, a block of zeros takes no disk.
pub fn write_bytes(content: &[u8], mut target: &File, has_holes: bool) -> io::Result<()> {
    const BLOCK: usize = 4096;
    if !has_holes {
        return target.write_all(content);
    }
    for block in content.chunks(BLOCK) {
        if block.iter().all(|byte| *byte == 0) {
            target.seek_relative(block.len() as i64)?;
        } else {
            target.write_all(block)?;
        }
    }
    target.set_len(content.len() as u64)
}
