//! Walks that need no `git status`: of a checkout that nobody has touched, and of a folder that git does not know.

use std::path::Path;

use super::contents::FolderFacts;
use super::last_use;
use super::nested::Nested;
use crate::error::{Cannot, Result};
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, layout};
use crate::sys::files::{self, Descend};
use crate::sys::meta::Meta;
use crate::sys::process::ProcessTable;
use crate::sys::usage::Usage;
use crate::sys::{mounts, paths};

/// Gives `None` unless the folder has just the files that git has last seen there, and the index is that of `head`.
/// This only speeds up a survey. Before anything is removed, git itself is asked.
pub fn if_untouched(
    worktree: &Repo,
    objects: &Objects,
    head: ObjectId,
    processes: Option<&ProcessTable>,
) -> Result<Option<FolderFacts>> {
    let root = worktree.root()?;
    let Some(index_file) = files::stat(&worktree.index_path())? else {
        return Ok(None);
    };
    let index = Index::read(worktree)?;
    let is_known = |path: &Path| {
        path == Path::new(".git") || index.contains(path) || index.has_entries_below(path)
    };
    // Most build output lies at the top, and then spares us the walk.
    if index.cached_top_tree() != Some(objects.tree_of(head)?)
        || !files::list(root)?
            .iter()
            .all(|entry| is_known(paths::below(root, entry)))
    {
        return Ok(None);
    }

    let top = root.symlink_metadata().at("look at", root)?;
    let mut contents = FolderFacts {
        last_used: last_use::by_git_or_hook(&worktree.git_dir),
        ..FolderFacts::default()
    };
    let mut usage = Usage::default();
    let (mut is_untouched, mut unchanged) = (true, 0);
    files::walk(root, |full_path, meta| {
        let path = paths::below(root, full_path);
        if meta.is_dir() {
            is_untouched &= full_path == root
                || (index.has_entries_below(path) && !mounts::is_on_other_volume(meta, &top));
        } else if path != Path::new(".git") {
            // A file that was written in the same moment as the index may have changed again unseen.
            is_untouched &= meta.modified_at() < index_file.modified_at()
                && index
                    .entries_of(path)
                    .next()
                    .is_some_and(|entry| entry.is_plainly_unchanged(meta, meta.len()));
            unchanged += 1;
        }
        contents.add(path, meta, processes);
        usage.add(meta);
        Ok(if is_untouched {
            Descend::Yes
        } else {
            Descend::No
        })
    })?;
    (contents.size, contents.freeable) = (usage.total(), usage.freeable());
    Ok((is_untouched && unchanged == index.entries().count()).then_some(contents))
}

/// With no index to go by, all of the folder counts as what may be freed.
pub fn of_plain_folder(
    root: &Path,
    processes: Option<&ProcessTable>,
) -> Result<(FolderFacts, Option<Nested>)> {
    let top = root.symlink_metadata().at("look at", root)?;
    let mut contents = FolderFacts::default();
    let mut usage = Usage::default();
    let mut nested = None;
    files::walk(root, |full_path, meta| {
        let path = paths::below(root, full_path);
        if mounts::is_on_other_volume(meta, &top) {
            nested = Some(Nested::Mount { path: path.into() });
            return Ok(Descend::No);
        }
        let folder = paths::parent(full_path);
        // The gitlink of a submodule has lost its target along with the registration.
        let is_repository =
            || layout::follow(folder).is_ok() || layout::read_gitlink(full_path).is_ok();
        if path.ends_with(".git") && folder != root && is_repository() {
            nested = Some(Nested::Repository {
                path: paths::parent(path).into(),
            });
        }
        contents.add(path, meta, processes);
        usage.add(meta);
        Ok(Descend::Yes)
    })?;
    (contents.size, contents.freeable) = (usage.total(), usage.freeable());
    Ok((contents, nested))
}
