//! What a removed worktree leaves behind: its rescue, and a branch on commits that nothing else holds.

use std::collections::HashSet;
use std::path::Path;

use super::capture::{Capture, Keeper, Selection, pins};
use super::discard::unreproducible;
use super::record::{Loss, Sample, Step};
use super::saving::Rescue;
use super::snapshot::{Role, Snapshot};
use crate::error::{Error, Hint, Result};
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::refs::{self, Reflog};
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, branches};
use crate::sys::attributes::Attributes;
use crate::sys::files::{self, Descend};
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
    let store = rescue.store();
    let capture = Capture {
        worktree,
        store: &store,
        keeper: Keeper::Link,
    };
    let mut snapshot = rescue.new_snapshot(worktree, Path::new(""));
    rescue
        .pins
        .extend(refs::logged(&worktree.without_root(), Reflog::Head)?);
    if let Some(branch) = doomed_branch {
        rescue
            .pins
            .extend(refs::logged(&worktree.common(), Reflog::Branch(branch))?);
        snapshot.branch_settings = branches::settings_of(worktree, branch)?;
    }
    if let Some(scan) = scan {
        let status = &scan.status;
        let mut wanted = unreproducible(worktree, status, |_| true)?;
        wanted.extend(scan.ignored_work.iter().cloned());
        // A checkout does not fill a submodule, so its folder is kept whole.
        wanted.extend(
            status
                .submodules
                .iter()
                .map(|submodule| submodule.path.clone()),
        );
        capture.checkout(&mut snapshot, status, Selection::of(&wanted, status))?;
        note_attributes(&mut snapshot, worktree.root()?, status)?;
        rescue.pin(worktree, status, &mut snapshot)?;
    } else {
        let index = Index::read(worktree)?;
        capture.position(&mut snapshot)?;
        rescue.pins.extend(pins::state_objects(worktree, &index)?);
        rescue
            .pins
            .insert(pins::index_tree(&Objects::open(worktree)?, &index)?);
        rescue.keep_privately(worktree, &mut snapshot, None)?;
    }
    if doomed_branch.is_some() {
        capture.branch_log(&mut snapshot)?;
    }
    // Its commits are in the base, or keep a branch.
    let taken = snapshot
        .files
        .iter()
        .filter(|(_, file)| file.role != Role::Converted);
    rescue.record.loss = Loss::of(Step::Removal, Sample::of(taken.map(|(path, _)| path)), 0);
    // A later worktree at the same path must not be taken for this one.
    rescue
        .record
        .worktree_id
        .get_or_insert(rescue.record.id.clone());
    rescue.record.folder_was_missing = scan.is_none();
    rescue.checkouts.push(snapshot);
    rescue.seal()
}

/// Notes what a checkout would not give back of the rest: empty folders, modes, owners, times and attributes.
fn note_attributes(snapshot: &mut Snapshot, root: &Path, status: &Status) -> Result<()> {
    let ignored: HashSet<&Path> = status.ignored.iter().map(|path| path.as_path()).collect();
    files::walk(root, |full_path, meta| {
        let path = paths::below(root, full_path);
        if ignored.contains(path) || snapshot.files.contains_key(path) {
            return Ok(Descend::No);
        }
        if meta.is_dir() {
            snapshot
                .folders
                .insert(path.into(), Attributes::read(full_path, meta));
        } else if status.index.contains(path) {
            snapshot
                .unchanged
                .insert(path.into(), Attributes::read(full_path, meta));
        }
        Ok(Descend::Yes)
    })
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
