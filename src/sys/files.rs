//! Looking at files and folders. No function here follows a symlink at the end of a path.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use walkdir::Metadata as WalkedMetadata;
use walkdir::WalkDir;

use super::meta::Meta;
use super::{input, paths};
use crate::error::{Cannot, Error, ErrorKind, Result};
use crate::text::{show, size};

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Finder leaves such a file in any folder that it has shown. It is nobody's work.
pub(super) const FINDER_FILE: &str = ".DS_Store";

pub fn is_of_finder(path: &Path) -> bool {
    path.ends_with(FINDER_FILE)
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|meta| meta.is_dir())
}

/// Gives `None` only if we know that nothing is at `path`.
pub fn stat(path: &Path) -> Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Ok(meta) => Ok(Some(meta)),
        Err(error) if input::is_absent(&error) => Ok(None),
        Err(error) => Err(Error::at("look at", path, error)),
    }
}

/// As [`stat`] for `relative` below `root`, where a file or symlink on the way means that nothing is there.
pub fn stat_below(root: &Path, relative: &Path) -> Result<Option<Metadata>> {
    match obstacle(root, relative)? {
        Some(found) if found == relative => stat(&root.join(relative)),
        _ => Ok(None),
    }
}

/// Gives what stands in the way of creating `relative` below `root`: the path itself, or a file above it.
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

/// Gives the sorted entries of a folder. An absent folder has none.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if input::is_absent(&error) => return Ok(Vec::new()),
        other => other.at("list", folder)?,
    };
    let mut found = Vec::new();
    for entry in entries {
        found.push(entry.at("list", folder)?.path());
    }
    found.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(found)
}

/// Whether nothing is at `path`, or only an empty folder.
pub fn is_vacant(path: &Path) -> Result<bool> {
    match stat(path)? {
        None => Ok(true),
        Some(meta) => Ok(meta.is_dir() && list(path)?.is_empty()),
    }
}

/// As [`is_vacant`], where what Finder has left does not count. To its user such a folder is empty.
pub fn looks_vacant(path: &Path) -> Result<bool> {
    match stat(path)? {
        None => Ok(true),
        Some(meta) if meta.is_dir() => {
            let mut entries = list(path)?.into_iter();
            Ok(entries.all(|entry| is_of_finder(&entry) && !is_folder(&entry)))
        }
        Some(_) => Ok(false),
    }
}

/// Whether a walk goes into the folder that it has come to. For a file it makes no difference.
#[derive(PartialEq)]
pub enum Descend {
    Yes,
    No,
}

/// Gives the entries below `top` whose names `is_wanted` picks. It looks at no file, and passes over what it cannot list.
pub fn named_below(top: &Path, is_wanted: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(top).min_depth(1).into_iter().flatten();
    entries
        .filter(move |entry| is_wanted(entry.file_name().as_encoded_bytes()))
        .map(|entry| entry.into_path())
}

/// Calls `visit` for `top` and all below it, parents first. What vanishes meanwhile is passed over.
pub fn walk(
    top: &Path,
    mut visit: impl FnMut(&Path, &WalkedMetadata) -> Result<Descend>,
) -> Result<()> {
    let mut entries = WalkDir::new(top).follow_root_links(false).into_iter();
    while let Some(entry) = entries.next() {
        let (entry, meta) = match entry.and_then(|entry| entry.metadata().map(|meta| (entry, meta)))
        {
            Ok(found) => found,
            Err(error) if error.io_error().is_some_and(input::is_absent) => continue,
            Err(error) => {
                let path = error.path().unwrap_or(top).to_owned();
                let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                return Err(Error::at("list", &path, cause));
            }
        };
        if visit(entry.path(), &meta)? == Descend::No && entry.file_type().is_dir() {
            entries.skip_current_dir();
        }
    }
    Ok(())
}

/// Calls `visit` for each regular file at or below `top`.
pub fn for_each_file(top: &Path, mut visit: impl FnMut(&Path) -> Result<()>) -> Result<()> {
    walk(top, |path, meta| {
        if meta.is_file() {
            visit(path)?;
        }
        Ok(Descend::Yes)
    })
}

/// Gives the disk that a tree takes, as far as it can be read.
pub fn tree_size(top: &Path) -> u64 {
    let entries = WalkDir::new(top)
        .follow_root_links(false)
        .into_iter()
        .flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .map(|meta| meta.disk_used())
        .sum()
}

/// Whether two paths are on one volume. Of a path that does not exist, the folder above it counts.
pub fn are_on_one_volume(a: &Path, b: &Path) -> bool {
    let device = |path: &Path| {
        path.ancestors()
            .find_map(|above| above.metadata().ok())
            .map(|meta| meta.file_id().device)
    };
    device(a) == device(b)
}

pub fn free_space(path: &Path) -> Result<u64> {
    let volume = rustix::fs::statvfs(path).at("measure the free space at", path)?;
    Ok(volume.f_bavail.saturating_mul(volume.f_frsize))
}

/// Fails unless `bytes` can be written at `path`, or in the folder above it that exists.
pub fn require_room(path: &Path, bytes: u64) -> Result<()> {
    /// Small files need some disk too: an index, a journal, a ref.
    const SPARE: u64 = 256 << 10;
    let free = free_space(
        path.ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(path),
    )?;
    let needed = bytes.saturating_add(SPARE);
    if bytes == 0 || needed <= free {
        return Ok(());
    }
    let message = format!(
        "this needs {} at {}, and {} are free",
        size(needed),
        show(path),
        size(free)
    );
    Err(Error::of_kind(ErrorKind::DiskFull, message))
}

/// Whether two regular files hold the same bytes, or two symlinks the same text. Any doubt means no.
pub fn same_content(a: &Path, b: &Path) -> bool {
    compare(a, b).unwrap_or(false)
}

fn compare(a: &Path, b: &Path) -> io::Result<bool> {
    if a.is_symlink() || b.is_symlink() {
        return Ok(fs::read_link(a)? == fs::read_link(b)?);
    }
    let (mut a, a_length) = input::open(a)?;
    let (mut b, b_length) = input::open(b)?;
    if a_length != b_length {
        return Ok(false);
    }
    let mut a_block = vec![0; 1 << 16];
    let mut b_block = vec![0; 1 << 16];
    loop {
        let length = a.read(&mut a_block)?;
        if length == 0 {
            return Ok(true);
        }
        b.read_exact(&mut b_block[..length])?;
        if a_block[..length] != b_block[..length] {
            return Ok(false);
        }
    }
}

/// Gives `path`, or the first of `path.2`, `path.3` and so on that is free.
pub fn free_name(path: &Path) -> PathBuf {
    let mut name = path.to_owned();
    let mut number = 1;
    while exists(&name) {
        number += 1;
        name = paths::suffixed(path, &format!(".{number}"));
    }
    name
}

pub struct Subtraction {
    /// The fewest paths that cover what is left.
    pub rest: BTreeSet<PathBuf>,
    /// Those of the excluded paths that were met.
    pub excluded: Vec<PathBuf>,
}

/// Takes `excluded` out of `wanted`, splitting up each folder that holds one. All paths are relative to `root`.
pub fn subtract(
    root: &Path,
    wanted: BTreeSet<PathBuf>,
    excluded: &[PathBuf],
) -> Result<Subtraction> {
    let to_split: HashSet<&Path> = excluded
        .iter()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let excluded: HashSet<&Path> = excluded.iter().map(PathBuf::as_path).collect();
    let mut result = Subtraction {
        rest: BTreeSet::new(),
        excluded: Vec::new(),
    };
    // Parents are taken before their children, so that a child that is covered already is left out.
    let mut ahead: Vec<_> = wanted.into_iter().rev().collect();
    while let Some(path) = ahead.pop() {
        if excluded.contains(path.as_path()) {
            result.excluded.push(path);
        } else if to_split.contains(path.as_path()) {
            let entries = list(&root.join(&path))?;
            ahead.extend(entries.iter().map(|entry| paths::moved_into(&path, entry)));
        } else if !path.ancestors().any(|above| result.rest.contains(above)) {
            result.rest.insert(path.components().collect());
        }
    }
    Ok(result)
}
