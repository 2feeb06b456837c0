//! Puts on the timeline the file that a repair replaces.

use std::collections::BTreeSet;
use std::path::Path;

use super::lifetime::Terms;
use super::record::Cause;
use super::saving::Rescue;
use super::snapshot::{Extent, Role, SavedFile};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::sys::copy::{self, Method};

/// Saves `path` below the root of a worktree. The repair has to replace it, and not write into it.
pub fn save_file(worktree: &Repo, root: &Path, path: &Path, terms: Terms) -> Result<()> {
    let cause = Cause::Repair { of: path.into() };
    Rescue::make(worktree, root, cause, terms, |rescue| {
        rescue.start_partial(Extent::SomeFiles);
        rescue.add_files(0, root, &BTreeSet::from([path.to_owned()]), Role::Changed)
    })
    .map(drop)
}

/// Saves `backup` as what was at `path` in the common git directory.
pub fn save_git_file(repo: &Repo, path: &Path, backup: &Path, terms: Terms) -> Result<()> {
    let cause = Cause::Repair { of: path.into() };
    Rescue::make(&repo.common(), repo.home(), cause, terms, |rescue| {
        rescue.start_partial(Extent::SomeGitFiles);
        let snapshot = &mut rescue.checkouts[0];
        snapshot
            .files
            .insert(path.into(), SavedFile::in_folder(Role::Changed));
        copy::tree(backup, &snapshot.saved_in.files.join(path), Method::Copy)
    })
    .map(drop)
}
