//! Changing files so that a crash loses nothing. No function here follows a symlink at the end of a path.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{input, paths};
use crate::error::{Context, Error, Result};

/// Starts the name of each temporary file of ours. `git gc` clears old `tmp_` files among the objects.
pub const TEMP_PREFIX: &str = "tmp_upkeep_";

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// What is at `path`; `None` only if we know that nothing is.
pub fn stat(path: &Path) -> Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Err(error) if input::is_absent(&error) => Ok(None),
        other => other.map(Some).at("look at", path),
    }
}

/// As [`stat`] for `relative` below `root`, where a file or symlink on the way means that nothing is there.
pub fn stat_below(root: &Path, relative: &Path) -> Result<Option<Metadata>> {
    match obstacle(root, relative)? {
        Some(found) if found == relative => stat(&root.join(relative)),
        _ => Ok(None),
    }
}

/// What stands in the way of creating `relative` below `root`: itself, or a non-folder above it.
pub fn obstacle(root: &Path, relative: &Path) -> Result<Option<PathBuf>> {
    let mut walked = PathBuf::new();
    for part in relative {
        walked.push(part);
        match stat(&root.join(&walked))? {
            None => return Ok(None),
            Some(meta) if meta.is_dir() => {}
            Some(_) => break,
        }
    }
    Ok(Some(walked))
}

pub fn modified(meta: &Metadata) -> Timestamp {
    Timestamp::new(meta.mtime(), meta.mtime_nsec() as i32).unwrap_or(Timestamp::MAX)
}

/// When the inode last changed; unlike the modification time, no program can set it back.
pub fn changed(meta: &Metadata) -> Timestamp {
    Timestamp::new(meta.ctime(), meta.ctime_nsec() as i32).unwrap_or(Timestamp::MAX)
}

pub fn identity(meta: &Metadata) -> (u64, u64) {
    (meta.dev(), meta.ino())
}

/// The sorted entries of a folder; none if it is absent.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(dir) {
        Err(error) if input::is_absent(&error) => return Ok(Vec::new()),
        other => other.at("list", dir)?,
    };
    let mut found = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()
        .at("list", dir)?;
    found.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(found)
}

/// Calls `visit` for `root` and all below it, parents first. It returns whether to enter a folder.
pub fn walk(root: &Path, mut visit: impl FnMut(&Path, &Metadata) -> Result<bool>) -> Result<()> {
    let Some(meta) = stat(root)? else {
        return Ok(());
    };
    let mut ahead = if visit(root, &meta)? && meta.is_dir() {
        vec![root.to_owned()]
    } else {
        Vec::new()
    };
    while let Some(dir) = ahead.pop() {
        for entry in fs::read_dir(&dir).at("list", &dir)? {
            let entry = entry.at("list", &dir)?;
            let path = entry.path();
            let meta = match entry.metadata() {
                Err(error) if input::is_absent(&error) => continue,
                other => other.at("look at", &path)?,
            };
            if visit(&path, &meta)? && meta.is_dir() {
                ahead.push(path);
            }
        }
    }
    Ok(())
}

pub fn disk_used(meta: &Metadata) -> u64 {
    meta.blocks() * 512
}

/// The disk that a tree takes, as far as it can be read.
pub fn tree_size(root: &Path) -> u64 {
    let mut total = 0;
    let _ = walk(root, |_, meta| {
        total += disk_used(meta);
        Ok(true)
    });
    total
}

pub fn free_space(path: &Path) -> Result<u64> {
    rustix::fs::statvfs(path)
        .map(|fs| fs.f_bavail.saturating_mul(fs.f_frsize))
        .at("measure the free space at", path)
}

pub fn make_dirs(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).at("create", dir)
}

/// Creates a folder that only its owner can enter, and ordinary ones above it.
pub fn make_private_dir(dir: &Path) -> Result<()> {
    make_dirs(paths::parent(dir))?;
    DirBuilder::new()
        .mode(0o700)
        .recursive(true)
        .create(dir)
        .at("create", dir)
}

pub fn temp_dir() -> Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .prefix("git-upkeep-")
        .tempdir()
        .cannot("create a temporary folder")
}

/// A temporary file beside `path`, to be renamed to it.
pub fn temp_beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    let dir = paths::parent(path);
    make_dirs(dir)?;
    builder
        .prefix(TEMP_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(dir)
        .at("write", path)
}

/// Replaces a file in one step that survives a power cut, keeping its mode.
pub fn write_atomic(path: &Path, content: &[u8]) -> Result<()> {
    let mut temp = temp_beside(path)?;
    if let Some(old) = stat(path)?.filter(Metadata::is_file) {
        let _ = std::os::unix::fs::fchown(temp.as_file(), Some(old.uid()), Some(old.gid()));
        temp.as_file()
            .set_permissions(old.permissions())
            .at("write", path)?;
    }
    temp.write_all(content)
        .and_then(|()| temp.as_file().sync_all())
        .at("write", path)?;
    temp.persist(path)
        .map(drop)
        .map_err(|failed| failed.error)
        .at("write", path)
}

/// Creates a file whole, unless one is there already. Returns whether it did.
pub fn write_new(path: &Path, content: &[u8]) -> Result<bool> {
    let mut temp = temp_beside(path)?;
    temp.write_all(content).at("write", path)?;
    match temp.persist_noclobber(path) {
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        other => other
            .map(|_| true)
            .map_err(|failed| failed.error)
            .at("write", path),
    }
}

pub fn append(path: &Path, content: &[u8]) -> Result<()> {
    make_dirs(paths::parent(path))?;
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(content))
        .at("write", path)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).at(&format!("move {} to", paths::show(from)), to)
}

/// Makes a folder's entries survive a power cut, where the filesystem can.
pub fn sync_dir(dir: &Path) {
    let _ = File::open(dir).and_then(|dir| dir.sync_all());
}

/// Removes a file or a whole tree, read-only folders included. An absent one is no error.
pub fn remove(path: &Path) -> Result<()> {
    let Some(meta) = stat(path)? else {
        return Ok(());
    };
    if !meta.is_dir() {
        return fs::remove_file(path)
            .or_else(|e| if input::is_absent(&e) { Ok(()) } else { Err(e) })
            .at("remove", path);
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    walk(path, |dir, meta| {
        if meta.is_dir() && meta.mode() & 0o700 != 0o700 {
            fs::set_permissions(dir, Permissions::from_mode(meta.mode() | 0o700))
                .at("remove", dir)?;
        }
        Ok(true)
    })?;
    fs::remove_dir_all(path)
        .or_else(|e| if input::is_absent(&e) { Ok(()) } else { Err(e) })
        .at("remove", path)
}

/// Removes `relative` below `root`, and the folders that this leaves empty.
pub fn remove_below(root: &Path, relative: &Path) -> Result<()> {
    if stat_below(root, relative)?.is_some() {
        remove(&root.join(relative))?;
        let parents = relative
            .ancestors()
            .skip(1)
            .filter(|dir| !dir.as_os_str().is_empty());
        let cwd = std::env::current_dir().ok();
        for dir in parents.map(|dir| root.join(dir)) {
            if Some(&dir) == cwd.as_ref() || fs::remove_dir(dir).is_err() {
                break;
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Twin {
    /// Hard links where possible, for when the original is about to go. A late write to it is kept too.
    Link,
    /// Independent copies, for when both live on.
    Copy,
}

/// Makes `to` hold what `from` holds: bytes, modes, times and symlinks. Files already at `to` are replaced.
pub fn duplicate(from: &Path, to: &Path, how: Twin) -> Result<()> {
    make_dirs(paths::parent(to))?;
    let mut folders = Vec::new();
    walk(from, |source, meta| {
        let target: PathBuf = to
            .join(source.strip_prefix(from).unwrap_or(source))
            .components()
            .collect();
        if stat(&target)?.is_some_and(|old| !(old.is_dir() && meta.is_dir())) {
            remove(&target)?;
        }
        if meta.is_dir() {
            make_dirs(&target)?;
            folders.push((target, meta.permissions()));
        } else if meta.is_symlink() {
            fs::read_link(source)
                .and_then(|text| std::os::unix::fs::symlink(text, &target))
                .at("copy", source)?;
        } else if meta.is_file() {
            // A file with other names, such as one in a package store, could still be changed through them.
            let linked =
                how == Twin::Link && meta.nlink() == 1 && fs::hard_link(source, &target).is_ok();
            if !linked {
                copy_file(source, &target)?;
            }
        }
        Ok(true)
    })?;
    folders
        .into_iter()
        .rev()
        .try_for_each(|(dir, mode)| fs::set_permissions(&dir, mode).at("write", &dir))
}

/// Copies one file with its mode and time. The target appears only when it is whole and on disk.
pub fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let (mut source, _) = input::open(from).at("read", from)?;
    let mut temp = temp_beside(to)?;
    let mut fill = |target: &mut File| {
        let meta = source.metadata()?;
        target.set_permissions(meta.permissions())?;
        io::copy(&mut source, target)?;
        target.set_modified(meta.modified()?)?;
        target.sync_all()
    };
    fill(temp.as_file_mut()).at("copy", from)?;
    temp.persist(to)
        .map(drop)
        .map_err(|failed| failed.error)
        .at("write", to)
}

/// Whether two regular files hold the same bytes, or two symlinks the same text. Any doubt means no.
pub fn same_content(a: &Path, b: &Path) -> bool {
    let compare = || -> io::Result<bool> {
        if a.is_symlink() || b.is_symlink() {
            return Ok(fs::read_link(a)? == fs::read_link(b)?);
        }
        let ((mut a, length), (mut b, other_length)) = (input::open(a)?, input::open(b)?);
        let (mut left, mut right) = (vec![0; 1 << 16], vec![0; 1 << 16]);
        if length != other_length {
            return Ok(false);
        }
        loop {
            let n = a.read(&mut left)?;
            b.read_exact(&mut right[..n])?;
            if n == 0 || left[..n] != right[..n] {
                return Ok(n == 0);
            }
        }
    };
    compare().unwrap_or(false)
}

/// `path`, or the first of `path.2`, `path.3` and so on that is free.
pub fn free_name(path: &Path) -> PathBuf {
    let numbered = (2..).map(|n| paths::suffixed(path, &format!(".{n}")));
    std::iter::once(path.to_owned())
        .chain(numbered)
        .find(|name| !exists(name))
        .unwrap_or_default()
}

/// The real path of a folder that the user named.
pub fn existing_dir(path: &Path) -> Result<PathBuf> {
    let real = paths::absolute(path)?;
    match stat(&real)? {
        Some(meta) if meta.is_dir() => Ok(real),
        Some(_) => {
            Err(Error::new(format!("{} is not a folder", paths::show(path))).hint("name a folder"))
        }
        None => {
            Err(Error::new(format!("{} does not exist", paths::show(path)))
                .hint("check the spelling"))
        }
    }
}

/// Cuts `holes` out of `wanted`, all relative to `root`. Returns the fewest paths that cover the rest, and the holes met.
pub fn carve(
    root: &Path,
    wanted: BTreeSet<PathBuf>,
    holes: &[PathBuf],
) -> Result<(BTreeSet<PathBuf>, Vec<PathBuf>)> {
    let above_holes: HashSet<&Path> = holes
        .iter()
        .flat_map(|hole| hole.ancestors().skip(1))
        .collect();
    let holes: HashSet<&Path> = holes.iter().map(PathBuf::as_path).collect();
    let (mut rest, mut met) = (BTreeSet::<PathBuf>::new(), Vec::new());
    let mut ahead: Vec<_> = wanted.into_iter().rev().collect();
    while let Some(path) = ahead.pop() {
        if holes.contains(path.as_path()) {
            met.push(path);
        } else if above_holes.contains(path.as_path()) {
            ahead.extend(
                list(&root.join(&path))?
                    .iter()
                    .map(|entry| path.join(paths::from_bytes(paths::name(entry)))),
            );
        } else if !path.ancestors().any(|above| rest.contains(above)) {
            rest.insert(path.components().collect());
        }
    }
    Ok((rest, met))
}
