//! The offline proof that a worktree's commits are in the base, by ancestry or by content.

use super::Merge;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Difference, Merged, Objects};
use crate::git::refs::Head;
use crate::git::repo::Repo;
use crate::prune::policy::Base;

/// How many of the base's commits after the fork are tried as the one that took the work in.
const REACH: usize = 2000;

pub fn prove(repo: &Repo, objects: &Objects, head: &Head, base: &Base) -> Result<Merge> {
    let Some(commit) = head.commit else {
        return Ok(Merge::Unmerged);
    };
    if base.tips.contains(&commit) {
        return Ok(Merge::InBase);
    }
    for tip in &base.tips {
        if is_in(objects, commit, *tip)? {
            return Ok(Merge::InBase);
        }
    }
    if head.branch.is_some() {
        return Ok(Merge::Unmerged);
    }
    let holders = repo.common().git().args([
        "for-each-ref",
        "--count=1",
        "--contains",
        &commit.to_string(),
    ]);
    Ok(
        if holders
            .args(["refs/heads", "refs/tags", "refs/remotes"])
            .run()?
            .is_empty()
        {
            Merge::Unmerged
        } else {
            Merge::Held
        },
    )
}

/// True if `tip` descends from `commit`, or if merging `commit` into `tip` or into one of its ancestors would add nothing.
/// The ancestors count because the base may have edited the same lines again after a squash or rebase merge.
fn is_in(objects: &Objects, commit: ObjectId, tip: ObjectId) -> Result<bool> {
    let fork = match objects.merge_base(commit, tip)? {
        None => return Ok(false),
        Some(fork) if fork == commit => return Ok(true),
        Some(fork) => fork,
    };
    let mut changes = objects.diff_commits(fork, commit)?;
    if changes.is_empty() {
        // Commits that cancel out were never merged. A merge of the base is, if what it was made on is.
        let parents = objects.parents(commit)?;
        let is_merge = parents.len() > 1;
        return parents.into_iter().try_fold(is_merge, |all, parent| {
            Ok(all && is_in(objects, parent, tip)?)
        });
    }
    if contains(objects, tip, &mut changes)? {
        return Ok(true);
    }
    let later = objects.commits_beyond(tip, fork)?;
    for candidate in later.into_iter().rev().take(REACH) {
        // A side branch from before the fork lacks what a revert takes away, without having taken the revert in.
        if contains(objects, candidate, &mut changes)? && objects.is_ancestor(fork, candidate)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Moves a change that is lacking to the front, since the next commit most likely lacks it too.
fn contains(objects: &Objects, commit: ObjectId, changes: &mut [Difference]) -> Result<bool> {
    let tree = objects.tree_of(commit)?;
    for index in 0..changes.len() {
        // A blob that a partial clone lacks proves nothing.
        if !matches!(objects.merge(&changes[index], tree), Ok(Merged::Contained)) {
            changes.swap(0, index);
            return Ok(false);
        }
    }
    Ok(true)
}
