//! What a removed worktree leaves behind: its rescue, and a branch on commits that nothing else holds.

use std::path::Path;

use super::snapshot;
use super::store::{Pins, Rescue};
use crate::error::{Error, Hint, Result};
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::refs::{self, Reflog};
use crate::git::repo::Repo;
use crate::git::{ObjectId, branches};
use crate::sys::paths;
use crate::text::name_for_branch;
use crate::worktree::scan::Scan;

/// Saves all but the admin directory, and takes nothing from the worktree. A missing worktree has no scan.
pub fn save(
    rescue: &mut Rescue,
    worktree: &Repo,
    scan: Option<&Scan>,
    doomed_branch: Option<&str>,
) -> Result<()> {
    let objects = Objects::open(worktree)?;
    let mut pins = match scan {
        Some(Scan {
            status,
            ignored_work,
            ..
        }) => {
            let mut wanted = snapshot::unreproducible(worktree, status)?;
            wanted.extend(ignored_work.iter().cloned());
            // A checkout does not fill a submodule, so its folder is kept whole.
            wanted.extend(
                status
                    .submodules
                    .iter()
                    .map(|submodule| submodule.path.clone()),
            );
            snapshot::keep_work(rescue, worktree, &objects, status, &wanted)?
        }
        None => {
            let index = Index::read(worktree)?;
            let mut others = snapshot::state_objects(worktree, &index)?;
            others.insert(snapshot::index_tree(&objects, &index)?);
            Pins {
                changes: None,
                others,
            }
        }
    };
    pins.others
        .extend(refs::logged(&worktree.without_root(), Reflog::Head)?);
    if let Some(branch) = doomed_branch {
        pins.others
            .extend(refs::logged(&worktree.common(), Reflog::Branch(branch))?);
        rescue.manifest.settings = branches::settings_of(worktree, branch)?;
    }
    rescue.manifest.admin_name = Some(worktree.worktree_key().into());
    rescue.manifest.folder_was_missing = scan.is_none();
    rescue.seal(&objects, pins)
}

/// A rescue expires, so unmerged commits on a detached HEAD get a branch. Returns its name.
pub fn leave_branch(repo: &Repo, root: &Path, commit: ObjectId) -> Result<String> {
    let folder = name_for_branch(paths::name(root), b"");
    let name = format!("rescued-{folder:.60}-{}", commit.to_hex_with_len(12));
    match refs::branch_tip(repo, &name)? {
        None => branches::create(repo, &name, commit, "git wt-prune")?,
        Some(tip) if tip == commit => {}
        Some(_) => {
            return Err(
                Error::new(format!("the branch {name} is in the way")).hint(Hint::RenameBranch)
            );
        }
    }
    Ok(name)
}
