//! What the paths mean that are typed after a verb of the timeline.

use std::path::{Path, PathBuf};

use crate::commands::context::Context;
use crate::error::{Error, Hint, Result};
use crate::git::find::{self, Unreadable};
use crate::git::repo::Repo;
use crate::rescue::timeline::has_entries;
use crate::sys::{identity, paths};
use crate::text::show;

/// Gives typed paths as they read from the top of the worktree at `root`. For a caller who stands outside that
/// worktree, a relative path that does not lead into it starts at its top.
pub fn paths_in(root: &Path, typed: &[PathBuf], context: &Context) -> Result<Vec<PathBuf>> {
    let is_inside = context
        .cwd
        .get()
        .is_some_and(|cwd| identity::is_within(cwd, root));
    let mut found = Vec::new();
    for path in typed {
        let full = resolve_keeping_symlink(path, context)?;
        let from_top: PathBuf = paths::without_dots(path).components().collect();
        match identity::relative_to(&full, root) {
            Some(relative) => found.push(relative.into()),
            None if !is_inside && paths::stays_below(&from_top) && !path.starts_with("..") => {
                found.push(from_top)
            }
            None => {
                let message = format!("{} is outside the worktree {}", show(path), show(root));
                return Err(
                    Error::usage(message).hint(Hint::NameFileInWorktree { root: root.into() })
                );
            }
        }
    }
    Ok(found)
}

/// Gives the real place of a typed path. If that is a symlink, the symlink itself is meant.
pub fn resolve_keeping_symlink(path: &Path, context: &Context) -> Result<PathBuf> {
    match path.file_name() {
        Some(name) if path.is_symlink() => Ok(context.cwd.resolve(paths::parent(path))?.join(name)),
        _ => context.cwd.resolve(path),
    }
}

/// Gives the repositories under some roots, and what could not be read there.
pub fn repos_under(roots: &[PathBuf], context: &Context) -> (Vec<Repo>, Vec<Error>) {
    let _spinner = context.activity.spinner("looking for repositories");
    let found = find::under(roots, &context.cwd);
    let mut repos = Vec::new();
    let mut errors: Vec<_> = found
        .unreadable
        .iter()
        .map(|Unreadable { error, .. }| error.clone())
        .collect();
    for repo in found.repos().into_iter().filter(has_entries) {
        match repo.trusted() {
            Ok(repo) => repos.push(repo),
            Err(error) => errors.push(error),
        }
    }
    (repos, errors)
}
