//! Gathers the changes that may undo work of the base.

use std::collections::BTreeMap;

use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::facts::Distance;
use crate::commands::fresh::inputs::Inputs;
use crate::error::Result;
use crate::git::status::Status;
use crate::git::{operation, refs};
use crate::history::last_fetch;
use crate::history::remote::Tip;
use crate::history::reverts::{self, Change, Fork, NewVersion, Revert, RevertOrigin};
use crate::sys::files;

/// With more untracked files than this, none of them is looked at.
const MOST_UNTRACKED: usize = 1000;

/// Without `base`, that is as it was last fetched.
pub fn before_job(
    checkout: &Checkout,
    base: Option<&Distance>,
    status: &Status,
    inputs: &Inputs,
) -> Result<Option<Revert>> {
    let fork = match base {
        Some(Distance {
            tip,
            fork: Some(commit),
            ..
        }) => Some(Fork {
            base: tip.name.clone(),
            commit: *commit,
        }),
        _ => fork_as_last_fetched(checkout)?,
    };
    find(checkout, fork, status, inputs)
}

/// The job may have fetched a newer base, and have moved HEAD onto it.
pub fn after_job(
    checkout: &Checkout,
    named_base: Option<&str>,
    status: &Status,
) -> Result<Option<Revert>> {
    let repo = &checkout.repo;
    let fork = match named_base {
        Some(name) if let Some(commit) = refs::commit_named(repo, name)? => {
            Fork::of(repo, checkout.head()?, Tip::of_revision(name, commit))?
        }
        _ => fork_as_last_fetched(checkout)?,
    };
    find(checkout, fork, status, &Inputs::default())
}

fn fork_as_last_fetched(checkout: &Checkout) -> Result<Option<Fork>> {
    match last_fetch::base(&checkout.repo, checkout.branch()?.as_deref())? {
        Some(base) => Fork::of(&checkout.repo, checkout.head()?, base),
        None => Ok(None),
    }
}

fn find(
    checkout: &Checkout,
    fork: Option<Fork>,
    status: &Status,
    inputs: &Inputs,
) -> Result<Option<Revert>> {
    let (repo, head) = (&checkout.repo, checkout.head()?);
    // Halfway through an operation, the files are not what anybody means to commit.
    let (Some(fork), None) = (fork, operation::unfinished(repo)?) else {
        return Ok(None);
    };
    let mut changes = BTreeMap::new();
    // Files that are only new are the business of the search for resurrections, and those only missing of exit 13.
    if status
        .changes
        .iter()
        .any(|change| !change.is_new() && !change.is_missing())
    {
        let takes_untracked = status.untracked().count() <= MOST_UNTRACKED;
        for change in status
            .changes
            .iter()
            .filter(|change| takes_untracked || !change.is_untracked())
        {
            let is_there = files::exists(&checkout.root.join(&change.path));
            let version = if is_there {
                NewVersion::OnDisk(&[])
            } else {
                NewVersion::Absent
            };
            changes.insert(
                change.path.clone(),
                Change {
                    origin: RevertOrigin::Worktree,
                    version,
                },
            );
        }
    }
    if inputs.edits.touch_old_files {
        for (path, hunks) in &inputs.edits.by_path {
            let version = hunks
                .as_deref()
                .map_or(NewVersion::Absent, NewVersion::OnDisk);
            changes.insert(
                path.clone(),
                Change {
                    origin: RevertOrigin::Patch,
                    version,
                },
            );
        }
    }
    reverts::find(repo, &fork, head, changes)
}
