//! A branch that has no worktree, saved so that it can be deleted.

use std::path::Path;

use super::capture::{Capture, Keeper};
use super::entry::Entry;
use super::lifetime::Terms;
use super::record::Cause;
use super::saving::Rescue;
use super::snapshot::{Extent, Snapshot};
use crate::error::Result;
use crate::git::branches::{self, BranchUse};
use crate::git::refs::{self, Reflog};
use crate::git::repo::Repo;
use crate::git::{ObjectId, StoredId};

/// Saves a branch with its reflog and settings, and deletes it. Gives `None` if it has moved or come into use.
pub fn delete(
    repo: &Repo,
    in_use: &BranchUse,
    branch: &str,
    tip: ObjectId,
    terms: Terms,
) -> Result<Option<Entry>> {
    let cause = Cause::BranchDeletion {
        branch: branch.into(),
    };
    let rescue = Rescue::make(repo, repo.home(), cause, terms, |rescue| {
        let mut snapshot = Snapshot {
            extent: Extent::Branch,
            branch: Some(branch.into()),
            head: Some(StoredId(tip)),
            branch_settings: branches::settings_of(repo, branch)?,
            ..rescue.new_snapshot(repo, Path::new(""))
        };
        let store = rescue.store();
        Capture {
            worktree: repo,
            store: &store,
            keeper: Keeper::Link,
        }
        .branch_log(&mut snapshot)?;
        rescue
            .pins
            .extend(refs::logged(repo, Reflog::Branch(branch))?);
        rescue.checkouts.push(snapshot);
        Ok(())
    })?;
    match branches::delete(repo, in_use, branch, tip, "git wt-prune") {
        Ok(true) => {
            if !rescue.checkouts[0].branch_settings.is_empty() {
                branches::forget_settings(repo, branch);
            }
            Ok(Some(rescue.into_entry()))
        }
        // After an error that leaves any doubt about the branch, its rescue stays.
        Err(error) if !matches!(refs::branch_tip(repo, branch), Ok(Some(_))) => Err(error),
        outcome => rescue.delete().and(outcome).map(|_| None),
    }
}
