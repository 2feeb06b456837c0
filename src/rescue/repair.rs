//! Puts on the timeline the file that a repair replaces.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;

use super::lifetime::Terms;
use super::record::Cause;
use super::saving::Rescue;
use super::snapshot::{Extent, Role, SavedFile};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::sys::copy::{self, Method};
use crate::sys::{files, paths};
use crate::text::show;

/// Saves `path` below the root of a worktree. The repair has to replace it, and not write into it.
pub fn save_file(worktree: &Repo, root: &Path, path: &Path, terms: Terms) -> Result<()> {
    let cause = Cause::Repair { of: path.into() };
    Rescue::make(worktree, root, cause, terms, |rescue| {
        rescue.start_partial(Extent::SomeFiles);
        rescue.add_files(0, root, &BTreeSet::from([path.to_owned()]), Role::Changed)
    })
    .map(drop)
}

/// Saves a file of the common git directory, if it is there.
pub fn save_git_file_at(repo: &Repo, file: &Path, terms: Terms) -> Result<()> {
    if !files::exists(file) {
        return Ok(());
    }
    save_git_files(repo, &[(paths::below(&repo.common_dir, file), file)], terms)
}

/// Saves each backup as what was at its path in the common git directory. The first gives the entry its name.
pub fn save_git_files(repo: &Repo, backups: &[(&Path, &Path)], terms: Terms) -> Result<()> {
    let Some((first, _)) = backups.first() else {
        return Ok(());
    };
    let cause = Cause::Repair { of: first.into() };
    Rescue::make(&repo.common(), repo.home(), cause, terms, |rescue| {
        rescue.start_partial(Extent::SomeGitFiles);
        let snapshot = &mut rescue.checkouts[0];
        for (path, backup) in backups {
            snapshot
                .files
                .insert(path.into(), SavedFile::in_folder(Role::Changed));
            copy::tree(backup, &snapshot.saved_in.files.join(path), Method::Copy)?;
        }
        Ok(())
    })
    .map(drop)
}

/// Saves the alternates file that a repair has replaced. It also stays beside the new one, so a failure loses nothing.
pub fn save_alternates(repo: &Repo, backup: &Path, now: Timestamp) -> Result<()> {
    let terms = Terms::read(repo.settings()?, now)?;
    save_git_files(
        repo,
        &[(Path::new("objects/info/alternates"), backup)],
        terms,
    )
    .map_err(|error| error.wrap(format!("cannot put {} on the timeline", show(backup))))
}
