//! The offline proof that a worktree's commits are in the base, by ancestry or by content.

use super::base::Base;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::head::Head;
use crate::git::merge::{Merged, merge_file};
use crate::git::objects::{Difference, Objects};
use crate::git::repo::Repo;

/// So many of the base's commits after the fork are tried as the one that took the work in.
const MOST_CANDIDATES: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MergeState {
    InBase,
    /// This is a detached HEAD that some branch or tag contains.
    OnAnotherRef,
    #[default]
    Unmerged,
}

pub fn prove(repo: &Repo, objects: &Objects, head: &Head, base: &Base) -> Result<MergeState> {
    let Some(commit) = head.commit else {
        return Ok(MergeState::Unmerged);
    };
    if base.tips.contains(&commit) {
        return Ok(MergeState::InBase);
    }
    for tip in &base.tips {
        if is_in(objects, commit, *tip)? {
            return Ok(MergeState::InBase);
        }
    }
    if head.branch.is_none() && is_on_some_ref(repo, commit)? {
        return Ok(MergeState::OnAnotherRef);
    }
    Ok(MergeState::Unmerged)
}

fn is_on_some_ref(repo: &Repo, commit: ObjectId) -> Result<bool> {
    let git = repo.common().git().args([
        "for-each-ref",
        "--count=1",
        "--contains",
        &commit.to_string(),
    ]);
    Ok(!git
        .args(["refs/heads", "refs/tags", "refs/remotes"])
        .run()?
        .is_empty())
}

/// Whether `tip` descends from `commit`, or merging `commit` into `tip` or into one of its ancestors would add nothing.
/// The ancestors count because the base may have edited the same lines again after a squash or rebase merge.
pub fn is_in(objects: &Objects, commit: ObjectId, tip: ObjectId) -> Result<bool> {
    let Some(fork) = objects.merge_base(commit, tip)? else {
        return Ok(false);
    };
    if fork == commit {
        return Ok(true);
    }
    let mut changes = objects.diff_commits(fork, commit)?;
    if changes.is_empty() {
        return is_merge_of_merged_work(objects, commit, tip);
    }
    if contains(objects, tip, &mut changes)? {
        return Ok(true);
    }
    let oldest_first = objects.commits_beyond(tip, fork)?.into_iter().rev();
    for candidate in oldest_first.take(MOST_CANDIDATES) {
        // A side branch from before the fork lacks what a revert takes away, without having taken the revert in.
        if contains(objects, candidate, &mut changes)? && objects.is_ancestor(fork, candidate)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Commits that cancel each other out were never merged. A merge of the base is, if all that it was made from is.
fn is_merge_of_merged_work(objects: &Objects, commit: ObjectId, tip: ObjectId) -> Result<bool> {
    let parents = objects.parents(commit)?;
    if parents.len() < 2 {
        return Ok(false);
    }
    for parent in parents {
        if !is_in(objects, parent, tip)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Moves a change that is lacking to the front, since the next commit most likely lacks it too.
pub(super) fn contains(
    objects: &Objects,
    commit: ObjectId,
    changes: &mut [Difference],
) -> Result<bool> {
    let tree = objects.tree_of(commit)?;
    // A blob that a partial clone lacks proves nothing, so an error counts as lacking.
    let is_lacking =
        |change: &Difference| !matches!(merge_file(objects, change, tree), Ok(Merged::Contained));
    let Some(lacking) = changes.iter().position(is_lacking) else {
        return Ok(true);
    };
    changes.swap(0, lacking);
    Ok(false)
}
