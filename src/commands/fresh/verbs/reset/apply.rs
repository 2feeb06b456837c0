//! The steps of a reset: save, discard, clear what has come to light, and do the same in each submodule.

use crate::error::{Error, Hint, Result};
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::status::{Status, Submodule};
use crate::git::{ObjectId, checkout, refs};
use crate::history::remote::Remotes;
use crate::rescue::discard::{Discard, Goal, remove_saved, without_others_property};
use crate::rescue::manifest::Cause;
use crate::rescue::store::Rescue;
use crate::sys::clock::Clock;
use crate::sys::files;
use crate::text::show;

/// Resets the worktree that `remotes` belong to, and returns its rescue.
pub fn reset(remotes: Remotes, discard: &Discard, clock: Clock) -> Result<Rescue> {
    let mut rescue = discard.save(remotes.repo, Cause::Reset, clock.now())?;
    match discard_what_is_saved(remotes, discard, &mut rescue, clock) {
        Ok(()) => Ok(rescue),
        Err(error) => Err(error.hint(Hint::UndoPartialReset {
            id: rescue.id().into(),
        })),
    }
}

fn discard_what_is_saved(
    remotes: Remotes,
    discard: &Discard,
    rescue: &mut Rescue,
    clock: Clock,
) -> Result<()> {
    let repo = remotes.repo;
    discard.carry_out(repo, rescue)?;
    if discard.status.left_out > 0 {
        // `git sparse-checkout reapply` would delete the ignored files outside the cone.
        checkout::run(repo, repo.git().args(["read-tree", "-m", "-u", "HEAD"]))?;
    }
    let status = clear_uncovered_files(repo, rescue)?;

    for submodule in &status.submodules {
        let mut entries = status.index.entries();
        if let Some(entry) = entries.find(|entry| entry.path == submodule.path)
            && let Some(saved) =
                reset_submodule(remotes, submodule, entry.id(), &discard.goal, clock)?
        {
            rescue
                .manifest
                .submodules
                .push((submodule.path.clone().into(), saved.id().into()));
            rescue.save_manifest()?;
        }
    }
    Ok(())
}

/// A submodule that has to change gets a rescue in its own repository, which is where its commits are.
fn reset_submodule(
    remotes: Remotes,
    submodule: &Submodule,
    commit: ObjectId,
    outer_goal: &Goal,
    clock: Clock,
) -> Result<Option<Rescue>> {
    let repo = &submodule.repo;
    let remotes = Remotes { repo, ..remotes };
    remotes.fetch_commit(commit)?;
    if !Objects::open(repo)?.has(commit) {
        let message = format!(
            "the submodule {} lacks the commit {commit}",
            show(&submodule.path)
        );
        return Err(Error::new(message).hint(Hint::FetchInSubmodule));
    }
    let head = refs::head(repo)?;
    let branch = if head.commit == Some(commit) {
        head.branch
    } else {
        None
    };
    let mut goal = Goal::new(branch, commit);
    goal.clears_ignored = outer_goal.clears_ignored;
    let discard = Discard::survey(repo, goal)?;
    if discard.changes_nothing() {
        return Ok(None);
    }
    reset(remotes, &discard, clock).map(Some)
}

/// Saves and removes what the old ignore rules were hiding, which may uncover more. Returns the last status.
fn clear_uncovered_files(repo: &Repo, rescue: &mut Rescue) -> Result<Status> {
    let root = repo.root()?;
    loop {
        let status = Status::read(repo)?;
        let untracked = status.untracked().map(ToOwned::to_owned).collect();
        let mut paths = without_others_property(repo, untracked)?.rest;
        // A path that is back already has a live writer, and to save it again would replace what was saved first.
        paths.retain(|path| matches!(files::obstacle(&rescue.files(), path), Ok(None)));
        if paths.is_empty() {
            return Ok(status);
        }
        for path in &paths {
            rescue.keep(root, path)?;
        }
        rescue.save_manifest()?;
        for path in &paths {
            remove_saved(root, path, rescue)?;
        }
        if !paths.iter().any(|path| path.ends_with(".gitignore")) {
            return Ok(status);
        }
    }
}
