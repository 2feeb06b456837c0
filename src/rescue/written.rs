//! The files that a hook has seen an agent write. They are work, even where they lie in a build cache.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::checkpoint::Checkpoints;
use super::worktree_id;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::worktree::activity;

/// The paths start at the top of the worktree. Some of the files may be gone.
pub fn by_agents(worktree: &Repo) -> Result<BTreeSet<PathBuf>> {
    let mut written = activity::written_files(&worktree.git_dir)?;
    let id = worktree_id::read(&worktree.git_dir);
    if id.is_none() && worktree.is_linked() {
        return Ok(written);
    }
    for checkpoints in Checkpoints::all(worktree)? {
        if let Some(top) = checkpoints
            .newest_snapshots(worktree, id.as_deref())?
            .first()
        {
            let files = top.files.iter().filter(|(_, file)| file.is_written);
            written.extend(files.map(|(path, _)| path.clone()));
        }
    }
    Ok(written)
}
