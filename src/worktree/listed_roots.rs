//! Which of some folders a repository lists as worktrees, quickly enough for the hook.
//!
//! Reading a thousand admin directories takes too long, so a long list is kept in a file. A folder can only become a
//! broken worktree by changing, or by its parent changing. So the file answers for some folders as long as it is newer
//! than all of them, and than the registry itself.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::Result;
use crate::git::layout::{self, Dirs};
use crate::git::run::{fields, nul_separated};
use crate::git::{config_files, registry};
use crate::sys::meta::Meta;
use crate::sys::{files, identity, input, paths, write};

/// A list of more worktrees than this is kept.
const WORTH_KEEPING: usize = 32;
const HEADER: &[u8] = b"git-upkeep roots 1\0";
/// The last root's NUL and one more show that the file is whole.
const ENDING: &[u8] = b"\0\0";

pub fn among<'a>(folders: &[&'a Path], repo: &Dirs, may_write: bool) -> Result<Vec<&'a Path>> {
    let registry = repo.common_dir.join("worktrees");
    if !registry.is_dir() {
        return Ok(Vec::new());
    }
    let cache = repo.common_dir.join("upkeep/cache/roots");
    if let Some(content) = read_if_current(&cache, &registry, folders) {
        let listed = matching(folders, fields(&content[HEADER.len()..]));
        // A listed folder with no `.git` may be a worktree that has since been moved, which the registry would know.
        if listed.iter().all(|root| files::exists(&root.join(".git"))) {
            return Ok(listed);
        }
    }

    let admins = registry::admin_dirs(&repo.common_dir)?;
    // The new file is made before the registry is read, so that its time, by the filesystem's clock, is not too late.
    let new_cache = if may_write && admins.len() > WORTH_KEEPING {
        begin(&cache, repo).ok()
    } else {
        None
    };
    let roots: Vec<_> = admins
        .iter()
        .filter_map(|admin| layout::registered_root(admin))
        .collect();
    if let Some(new_cache) = new_cache {
        // The answer stands without the cache.
        let _ = finish(new_cache, &cache, &roots);
    }
    Ok(matching(
        folders,
        roots.iter().map(|root| paths::bytes(root)),
    ))
}

fn read_if_current(cache: &Path, registry: &Path, folders: &[&Path]) -> Option<Vec<u8>> {
    let made = cache.metadata().ok()?.modified_at();
    for folder in folders.iter().chain([&registry]) {
        if files::stat(folder)
            .ok()?
            .is_some_and(|meta| meta.changed_at() >= made)
        {
            return None;
        }
    }
    let content = input::read(cache, input::LARGE).ok()?;
    (content.starts_with(HEADER) && content.ends_with(ENDING)).then_some(content)
}

fn matching<'a, 'r>(folders: &[&'a Path], roots: impl Iterator<Item = &'r [u8]>) -> Vec<&'a Path> {
    let are_all_ascii = folders.iter().all(|folder| paths::bytes(folder).is_ascii());
    let mut listed = Vec::new();
    for root in roots {
        // There may be ten thousand roots, and ASCII names are much quicker to compare.
        let is_ascii = are_all_ascii && root.is_ascii();
        for folder in folders {
            let name = paths::bytes(folder);
            let may_be_same = !is_ascii || name.eq_ignore_ascii_case(root);
            if may_be_same && identity::is_same_name(folder, paths::from_bytes(root)) {
                listed.push(*folder);
            }
        }
    }
    listed
}

fn begin(cache: &Path, repo: &Dirs) -> Result<NamedTempFile> {
    write::temp_beside(cache, config_files::sharing(repo)?)
}

fn finish(mut file: NamedTempFile, cache: &Path, roots: &[PathBuf]) -> io::Result<()> {
    let begun = file.as_file().metadata()?.modified()?;
    file.write_all(&[HEADER, &nul_separated(roots), b"\0"].concat())?;
    file.as_file().set_modified(begun)?;
    file.persist(cache)?;
    Ok(())
}
