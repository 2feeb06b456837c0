//! Removal: journal, rename, look again, rescue, unregister, delete.
//!
//! Until the admin directory moves into the rescue, nothing has been taken from the worktree, and any failure renames
//! it back. After that step the rescue is whole, and what is left is only to delete.

pub mod journal;
mod save;
pub mod undo;

use jiff::Timestamp;
use journal::{Journal, Task};
use rayon::prelude::*;

use super::plan::{self, Reason};
use super::policy::Policy;
use super::report::{Action, Outcome};
use super::survey::{self, Facts, Presence, folder};
use crate::error::{Error, Result};
use crate::git::gitlink::{self, Link};
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{operation, refs, registry};
use crate::rescue::{Id, Kind, Rescue};
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::lock::Lock;
use crate::sys::mounts::Mounts;
use crate::sys::process::Table;
use crate::ui::Ui;

/// So many worktrees share one look at the process table, and are away from their names at one time.
const BATCH: usize = 16;

/// A worktree that has been renamed out of everybody's way.
struct Removal {
    worktree: Repo,
    journal: Journal,
    rescue: Rescue,
    _job_lock: Lock,
}

/// A step's result: the inner error is a reason to keep that has come up since the plan.
type Step<T> = Result<Result<T, Reason>>;

pub fn remove(repo: &Repo, policy: &Policy, mut planned: Vec<&mut Outcome>, ui: &Ui) {
    let progress = ui.progress("removing worktrees", planned.len());
    for batch in planned.chunks_mut(BATCH) {
        // The plan may be minutes old, and even a short rename would disturb a process that has entered since.
        let before = Table::read();
        let begun: Vec<_> = batch
            .par_iter()
            .map(|outcome| begin(repo, outcome, before.as_ref()))
            .collect();
        let (table, mounts) = (Table::read(), Mounts::read());
        batch
            .par_iter_mut()
            .zip(begun)
            .for_each(|(outcome, begun)| {
                let step = match begun {
                    Ok(Ok(removal)) => complete(removal, outcome, policy, table.as_ref(), &mounts),
                    other => other.map(|stopped| stopped.map(drop)),
                };
                match step {
                    Ok(Ok(())) => outcome.action = Action::Removed,
                    Ok(Err(reason)) => {
                        (outcome.action, outcome.reasons) = (Action::Kept, vec![reason])
                    }
                    Err(error) => (outcome.action, outcome.error) = (Action::Failed, Some(error)),
                }
                outcome.deletes_branch &= outcome.action == Action::Removed;
                progress.step();
            });
    }
}

fn begin(repo: &Repo, outcome: &Outcome, table: Option<&Table>) -> Step<Removal> {
    let facts = &outcome.facts;
    let admin = facts
        .admin
        .as_deref()
        .ok_or_else(|| Error::new("it is not registered"))?;
    let (worktree, users) = (
        repo.sibling(admin, None),
        survey::users(table, &[&facts.root]),
    );
    if !users.is_empty() {
        return Ok(Err(Reason::Live(users.join("; "))));
    }
    let job_lock = match Lock::take(&worktree.lock_path(), "git wt-prune", Duration::Seconds(0))? {
        Ok(lock) => lock,
        Err(holder) => return Ok(Err(Reason::Live(format!("{holder} holds it")))),
    };
    let is_here = facts.presence == Presence::Sound;
    let as_planned = match gitlink::test(&facts.root) {
        Link::Linked { admin: now, .. } => is_here && now == admin,
        _ => {
            !is_here
                && !files::exists(&facts.root)
                && gitlink::registered_root(admin).as_ref() == Some(&facts.root)
        }
    };
    if !as_planned {
        return Ok(Err(Reason::Unknown(
            "it was moved or replaced during the run".into(),
        )));
    }

    let rescue = Rescue::begin(repo, Kind::Prune, &facts.root, &facts.head)?;
    let branch = facts
        .head
        .branch
        .clone()
        .zip(facts.head.commit.map(Id))
        .filter(|_| outcome.deletes_branch);
    let journal = Journal {
        id: rescue.id().into(),
        task: Task::Remove,
        root: facts.root.clone().into(),
        admin: admin.into(),
        branch,
    };
    let step_aside = || {
        journal.write(repo)?;
        // The lock keeps `git worktree prune` from the registration while the folder is away.
        if !journal.lock()?
            && registry::lock_reason(admin)? != facts.lock.as_ref().map(|lock| lock.reason.clone())
        {
            return Ok(Err(Reason::Locked(
                registry::lock_reason(admin)?.unwrap_or_default(),
            )));
        }
        is_here
            .then(|| files::rename(&facts.root, &journal.transit()))
            .transpose()
            .map(|_| Ok(()))
    };
    match step_aside() {
        Ok(Ok(())) => {
            let worktree = if is_here {
                worktree.with_root(&journal.transit())
            } else {
                worktree
            };
            Ok(Ok(Removal {
                worktree,
                journal,
                rescue,
                _job_lock: job_lock,
            }))
        }
        Ok(Err(reason)) => journal.roll_back(repo).map(|_| Err(reason)),
        Err(error) => journal.roll_back(repo).and(Err(error)),
    }
}

fn complete(
    mut removal: Removal,
    outcome: &mut Outcome,
    policy: &Policy,
    table: Option<&Table>,
    mounts: &Mounts,
) -> Step<()> {
    let repo = removal.worktree.common();
    let mut unregister = || {
        let scan = match look_again(&removal, &outcome.facts, policy, table, mounts)? {
            Ok(scan) => scan,
            Err(reason) => return Ok(Err(reason)),
        };
        save::fill(
            &mut removal.rescue,
            &removal.worktree,
            &Objects::open(&repo)?,
            scan.as_ref(),
            outcome.deletes_branch,
        )?;
        if let Some(reason) = moved_on(&removal, &outcome.facts)? {
            return Ok(Err(reason));
        }
        outcome.left_branch = save::leave_branch(&repo, &outcome.facts)?;
        files::rename(&removal.journal.admin, &removal.rescue.admin()).map(Ok)
    };
    match unregister() {
        Ok(Ok(())) => {
            outcome.rescue = Some(removal.rescue.clone());
            let finished = removal.journal.finish(&repo);
            outcome.deletes_branch = finished.map_err(|error| {
                error.hint("the rescue is whole, and the next run deletes the rest")
            })?;
            Ok(Ok(()))
        }
        Ok(Err(reason)) => removal.journal.roll_back(&repo).map(|_| Err(reason)),
        Err(error) => removal
            .journal
            .roll_back(&repo)
            .and(Err(error.hint("the worktree is as it was"))),
    }
}

/// The survey once more, now that nothing new can enter. A missing worktree has no folder to scan.
fn look_again(
    removal: &Removal,
    planned: &Facts,
    policy: &Policy,
    table: Option<&Table>,
    mounts: &Mounts,
) -> Step<Option<folder::Scan>> {
    let (worktree, transit) = (&removal.worktree, removal.journal.transit());
    let mut facts = Facts {
        users: survey::users(table, &[&transit, &planned.root, &worktree.git_dir]),
        operation: operation::unfinished(worktree)?,
        nested: (!mounts.all_below(&transit).is_empty())
            .then(|| "something was mounted in it".into()),
        failure: (table.is_none() && policy.strict)
            .then(|| "the process table could not be read".into()),
        ..planned.clone()
    };
    let scan = worktree
        .work_tree
        .as_ref()
        .map(|_| folder::scan(worktree, policy, table))
        .transpose()?;
    if let Some(scan) = &scan {
        (facts.contents, facts.nested) = (
            Some(scan.contents.clone()),
            facts.nested.or(scan.nested.clone()),
        );
    }
    let now = Timestamp::now();
    let fingerprint = |facts: &Facts| facts.contents.as_ref().map(|contents| contents.fingerprint);
    let touched = (fingerprint(&facts) != fingerprint(planned)).then_some(Reason::Recent(now));
    Ok(plan::reasons_to_keep(&facts, policy, now)
        .into_iter()
        .next()
        .or(touched)
        .map_or(Ok(scan), Err))
}

/// The last look: a commit since the plan, or a write under the old name.
fn moved_on(removal: &Removal, planned: &Facts) -> Result<Option<Reason>> {
    let changed = refs::head(&removal.worktree.sibling(&removal.journal.admin, None))?
        != planned.head
        || files::exists(&planned.root);
    Ok(changed.then(|| Reason::Recent(Timestamp::now())))
}
