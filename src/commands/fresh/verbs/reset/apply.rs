//! The steps of a reset: save the worktree and its submodules, discard, and clear what has come to light.

use crate::error::{Error, GitAt, Hint, Result};
use crate::git::objects::Objects;
use crate::git::refs;
use crate::history::remote::Remotes;
use crate::rescue::discard::{self, Discard, Goal};
use crate::rescue::lifetime::Terms;
use crate::rescue::record::Cause;
use crate::rescue::saving::Rescue;
use crate::text::show;

/// Resets the worktree that `remotes` belong to, and returns its rescue. The caches of its submodules are added to
/// those of `top`.
pub fn reset(remotes: Remotes, top: &mut Discard, terms: Terms, git: &GitAt) -> Result<Rescue> {
    let mut submodules = Vec::new();
    survey_submodules(remotes, top, &mut submodules)
        .map_err(|error| error.hint(Hint::NothingChanged))?;
    let mut rescue = discard::save(top, &submodules, Cause::Reset, terms)?;
    for (position, discard) in [&mut *top].into_iter().chain(&mut submodules).enumerate() {
        let done = discard.carry_out(&mut rescue, position);
        let done =
            done.and_then(|()| discard::clear_uncovered_files(discard, &mut rescue, position));
        done.map_err(|error| {
            error.hint(Hint::UndoPartialReset {
                git: git.clone(),
                id: rescue.id().into(),
            })
        })?;
    }
    for submodule in submodules {
        top.caches.extend(
            submodule
                .caches
                .iter()
                .map(|cache| submodule.path.join(cache)),
        );
    }
    Ok(rescue)
}

/// Adds each submodule of `outer` that has to change, and after it its own.
fn survey_submodules(remotes: Remotes, outer: &Discard, found: &mut Vec<Discard>) -> Result<()> {
    let objects = Objects::open(&outer.checkout)?;
    let goal_tree = objects.tree_or_empty(outer.goal.head.commit)?;
    for submodule in &outer.status.submodules {
        let Some(wanted) = objects
            .entry(goal_tree, &submodule.path)?
            .filter(|entry| entry.is_submodule())
        else {
            continue;
        };
        let (repo, path, commit) = (&submodule.repo, outer.path.join(&submodule.path), wanted.id);
        Remotes { repo, ..remotes }.fetch_commit(commit)?;
        if !Objects::open(repo)?.has(commit) {
            let message = format!("the submodule {} lacks the commit {commit}", show(&path));
            return Err(Error::new(message).hint(Hint::FetchInSubmodule));
        }
        let head = refs::head(repo)?;
        let branch = if head.commit == Some(commit) {
            head.branch
        } else {
            None
        };
        let goal = Goal {
            clears_ignored: outer.goal.clears_ignored.clone(),
            ..Goal::new(branch, commit)
        };
        let discard = Discard::survey(repo, &path, goal)?;
        if !discard.changes_nothing() {
            let mut inner = Vec::new();
            survey_submodules(remotes, &discard, &mut inner)?;
            found.push(discard);
            found.extend(inner);
        }
    }
    Ok(())
}
