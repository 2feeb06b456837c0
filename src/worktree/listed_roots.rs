//! Which of some folders a repository lists as worktrees, quickly enough for the hook.
//!
//! Reading a thousand admin directories takes too long, so a long list is kept in a file. A folder can only become a
//! broken worktree by changing, or by its parent changing. So the file answers for some folders as long as it is newer
//! than all of them, and than the registry itself.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::gitlink;
use crate::error::Result;
use crate::git::layout::{self, Dirs};
use crate::git::{config_files, registry, short_hash};
use crate::sys::meta::Meta;
use crate::sys::{files, identity, input, paths, write};

/// A list of more worktrees than this is kept.
const WORTH_KEEPING: usize = 8;
/// The hash of each root follows, in order. The count before them shows that the file is whole.
const HEADER: &[u8] = b"git-upkeep roots 2\n";

type Hash = [u8; 4];

/// Each of `folders` lies directly in the next.
pub fn among<'a>(folders: &[&'a Path], repo: &Dirs, may_write: bool) -> Result<Vec<&'a Path>> {
    let registry = repo.common_dir.join("worktrees");
    if !registry.is_dir() {
        return Ok(Vec::new());
    }
    let cache = repo.common_dir.join("upkeep/cache/roots");
    if let Some(content) = read_if_current(&cache, &registry, folders)
        && let Some(hashes) = hashes_in(&content)
    {
        let mut listed = folders.to_vec();
        listed.retain(|folder| hashes.binary_search(&hash(folder)).is_ok());
        // A hash is only a lead. Where it would make a folder a broken worktree, the registry has the last word.
        if listed.iter().all(|root| gitlink::test(root).is_linked()) {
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
    let mut listed = folders.to_vec();
    listed.retain(|folder| {
        roots
            .iter()
            .any(|root| identity::is_same_name(folder, root))
    });
    Ok(listed)
}

fn read_if_current(cache: &Path, registry: &Path, folders: &[&Path]) -> Option<Vec<u8>> {
    let made = cache.metadata().ok()?.modified_at();
    let above = folders.last().and_then(|outermost| outermost.parent());
    for folder in folders.iter().copied().chain(above).chain([registry]) {
        if files::stat(folder)
            .ok()?
            .is_some_and(|meta| meta.changed_at() >= made)
        {
            return None;
        }
    }
    input::read(cache, input::LARGE).ok()
}

fn hashes_in(content: &[u8]) -> Option<&[Hash]> {
    let (count, hashes) = content.strip_prefix(HEADER)?.as_chunks().0.split_first()?;
    (u32::from_le_bytes(*count) as usize == hashes.len()).then_some(hashes)
}

/// Every spelling of a name has the same one.
fn hash(root: &Path) -> Hash {
    short_hash(&identity::fold(paths::bytes(root))).to_le_bytes()
}

fn begin(cache: &Path, repo: &Dirs) -> Result<NamedTempFile> {
    write::temp_beside(cache, config_files::sharing(repo)?)
}

fn finish(mut file: NamedTempFile, cache: &Path, roots: &[PathBuf]) -> io::Result<()> {
    let begun = file.as_file().metadata()?.modified()?;
    let mut hashes: Vec<_> = roots.iter().map(|root| hash(root)).collect();
    hashes.sort_unstable();
    file.write_all(
        &[
            HEADER,
            &(hashes.len() as u32).to_le_bytes(),
            hashes.as_flattened(),
        ]
        .concat(),
    )?;
    file.as_file().set_modified(begun)?;
    file.persist(cache)?;
    Ok(())
}
