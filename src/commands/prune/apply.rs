//! Removal: journal, rename, look again, rescue, unregister, delete.
//!
//! Until the admin directory moves into the rescue, nothing has been taken from the worktree, and any failure renames
//! it back. After that step the rescue is whole, and what is left is only to delete.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::outcome::{BranchOutcome, Fate, Outcome, not_all_deleted};
use super::{caches, orphan};
use crate::commands::context::Context;
use crate::error::{Error, Hint, Result};
use crate::git::branches::BranchUse;
use crate::git::repo::Repo;
use crate::git::{StoredId, layout, operation, refs, registry};
use crate::pruning::facts::{Doubt, Facts, FinishedBranch, MergeState, Presence, Users};
use crate::pruning::plan;
use crate::pruning::policy::Policy;
use crate::pruning::reason::Reason;
use crate::rescue::journal::{BranchFate, Journal, Task};
use crate::rescue::lifetime::Terms;
use crate::rescue::record::Cause;
use crate::rescue::removal;
use crate::rescue::saving::Rescue;
use crate::rescue::{branch, written};
use crate::sys::clock::Clock;
use crate::sys::duration::Duration;
use crate::sys::lock::{Attempt, Lock};
use crate::sys::mounts::Mounts;
use crate::sys::process::ProcessTable;
use crate::sys::usage::Usage;
use crate::sys::{disk_jobs, files, write};
use crate::text::show;
use crate::worktree::gitlink;
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::nested::Nested;
use crate::worktree::scan::{self, Knowledge, Scan};

/// So many worktrees share one look at the process table, and are away from their names at one time.
const BATCH: usize = 16;

/// So many branches share one question to git about which are in use.
const BRANCH_BATCH: usize = 64;

/// Why a removal has stopped.
enum Stop {
    Keep(Box<Reason>),
    Fail(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fail(error)
    }
}

fn keep<T>(reason: Reason) -> Result<T, Stop> {
    Err(Stop::Keep(Box::new(reason)))
}

/// A worktree that has been renamed out of everybody's way.
struct InTransit {
    worktree: Repo,
    journal: Journal,
    rescue: Rescue,
    _job_lock: Lock,
}

/// The processes and mounts at one moment.
struct HostState {
    processes: Option<ProcessTable>,
    mounts: Mounts,
}

struct Remover<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    clock: Clock,
    freed: &'a Mutex<Usage>,
}

/// Carries out what was planned for each worktree, and gives what that has freed.
pub fn carry_out(
    repo: &Repo,
    policy: &Policy,
    outcomes: &mut [Outcome],
    context: &Context,
) -> Usage {
    let freed = Mutex::default();
    let remover = Remover {
        repo,
        policy,
        clock: context.clock,
        freed: &freed,
    };
    let due = outcomes
        .iter_mut()
        .filter(|outcome| outcome.goes() || !outcome.caches.is_empty());
    let (going, staying): (Vec<_>, Vec<_>) = due.partition(|outcome| outcome.goes());
    let progress = context
        .activity
        .bar("removing", going.len() + staying.len());
    let (mut registered, orphans): (Vec<_>, Vec<_>) = going
        .into_iter()
        .partition(|outcome| outcome.facts.admin.is_some());

    let mut journals = Vec::new();
    for batch in registered.chunks_mut(BATCH) {
        journals.extend(remover.remove_batch(batch));
        batch.iter().for_each(|_| progress.step());
    }
    // This comes last, since a branch may have been held by several of the worktrees.
    for (outcomes, journals) in registered
        .chunks_mut(BRANCH_BATCH)
        .zip(journals.chunks(BRANCH_BATCH))
    {
        remover.finish(outcomes, journals);
    }
    for outcome in orphans {
        if let Err(error) = remover.remove_orphan(outcome) {
            outcome.fate = Fate::Failed(error);
            outcome.caches.clear();
        }
        progress.step();
    }
    staying.into_par_iter().for_each(|outcome| {
        match caches::clear(repo, policy, outcome) {
            Ok(usage) => remover.count(usage),
            Err(error) => outcome.leftovers.push(error.wrap(format!(
                "cannot delete the caches of {}",
                show(&outcome.facts.root)
            ))),
        }
        progress.step();
    });
    freed.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the branches that have gone, and the errors of those that could not.
pub fn delete_branches(
    repo: &Repo,
    finished: &[FinishedBranch],
    terms: Terms,
) -> Vec<Result<BranchOutcome>> {
    let mut outcomes = Vec::new();
    for batch in finished.chunks(BRANCH_BATCH) {
        let in_use = BranchUse::read_for(repo, batch.iter().map(|branch| branch.name.as_str()));
        for branch in batch {
            let in_use = in_use.as_ref().map_err(Error::clone);
            match in_use
                .and_then(|in_use| branch::delete(repo, in_use, &branch.name, branch.tip, terms))
            {
                Ok(None) => {}
                Ok(rescue) => outcomes.push(Ok(BranchOutcome {
                    branch: branch.clone(),
                    rescue,
                })),
                Err(error) => outcomes.push(Err(
                    error.wrap(format!("cannot delete the branch {}", branch.name))
                )),
            }
        }
    }
    outcomes
}

impl Remover<'_> {
    fn count(&self, usage: Usage) {
        self.freed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .merge(usage);
    }

    fn remove_orphan(&self, outcome: &mut Outcome) -> Result<()> {
        let planned = outcome.facts.clone();
        // It has been found idle already, and all that differs from its commit goes to the rescue.
        let mut policy = Policy {
            idle: Duration::ZERO,
            remove_dirty: true,
            ..self.policy.clone()
        };
        let Some(adoption) = orphan::adopt(self.repo, &mut policy, &mut outcome.facts)? else {
            outcome.fate = Fate::KeptAfterAll(Reason::Recent {
                last_used: self.clock.now(),
            });
            return Ok(());
        };
        let remover = Remover {
            policy: &policy,
            ..*self
        };
        let batch = &mut [&mut *outcome];
        let journals = remover.remove_batch(batch);
        remover.finish(batch, &journals);
        (
            outcome.facts.presence,
            outcome.facts.head,
            outcome.facts.merge,
        ) = (planned.presence, planned.head, planned.merge);
        adoption.end()
    }

    /// Gives the journal of each worktree whose folder has gone.
    fn remove_batch(&self, batch: &mut [&mut Outcome]) -> Vec<Option<Journal>> {
        // The plan may be minutes old, and even a short rename would disturb a process that has entered since.
        let before = ProcessTable::read();
        let begun: Vec<_> = batch
            .par_iter()
            .map(|outcome| self.begin(outcome, before.as_ref()))
            .collect();
        let after = HostState {
            processes: ProcessTable::read(),
            mounts: Mounts::read(),
        };
        let mut journals: Vec<_> = batch.iter().map(|_| None).collect();
        disk_jobs::scope(batch.len(), |deletions| {
            let all = batch.par_iter_mut().zip(begun).zip(&mut journals);
            all.for_each(|((outcome, begun), journal)| {
                let saved = begun.and_then(|moved| self.save_or_put_back(moved, outcome, &after));
                deletions.spawn(move |_| {
                    let done = saved.and_then(|moved| self.delete(moved, outcome));
                    *journal = record_fate(outcome, done);
                });
            });
        });
        journals
    }

    fn begin(
        &self,
        outcome: &Outcome,
        processes: Option<&ProcessTable>,
    ) -> Result<InTransit, Stop> {
        let facts = &outcome.facts;
        let admin = facts
            .admin
            .as_deref()
            .ok_or_else(|| Error::new("it is not registered"))?;
        let mut worktree = self.repo.sibling(admin, None);
        let users = Users::of(&[&facts.root], processes);
        if !users.is_empty() {
            return keep(Reason::Live(users));
        }
        let job_lock = match RepoLock::new(&worktree, LockName::Worktree)
            .attempt("git wt-prune", Duration::ZERO)?
        {
            Attempt::Taken(lock) => lock,
            Attempt::Busy(holder) => {
                return keep(Reason::Live(Users {
                    job: Some(holder),
                    ..users
                }));
            }
        };
        if !is_where_it_was(facts, admin) {
            return keep(Reason::Unknown(Doubt::Replaced));
        }

        let terms = Terms {
            now: self.clock.now(),
            lifetime: self.policy.rescue_lifetime,
        };
        let rescue = Rescue::begin(&worktree, &facts.root, Cause::Removal, terms)?;
        let journal = Journal {
            branch: branch_to_delete(outcome),
            ..Journal::new(rescue.id(), Task::Remove, &facts.root, admin)
        };
        if let Err(stop) = self.move_aside(facts, &journal) {
            journal.roll_back_removal(self.repo)?;
            return Err(stop);
        }
        if facts.presence == Presence::Sound {
            worktree = worktree.with_root(&journal.transit());
        }
        Ok(InTransit {
            worktree,
            journal,
            rescue,
            _job_lock: job_lock,
        })
    }

    fn move_aside(&self, facts: &Facts, journal: &Journal) -> Result<(), Stop> {
        journal.write(self.repo)?;
        if !journal.lock()? {
            // An abandoned lock that the plan has seen serves as well as ours.
            let reason = registry::lock_reason(&journal.admin)?;
            if reason.as_ref() != facts.lock.as_ref().map(|lock| &lock.reason) {
                return keep(Reason::Locked {
                    reason: reason.unwrap_or_default(),
                });
            }
        }
        if facts.presence == Presence::Sound {
            write::rename(&facts.root, &journal.transit())?;
        }
        Ok(())
    }

    fn save_or_put_back(
        &self,
        mut moved: InTransit,
        outcome: &mut Outcome,
        host: &HostState,
    ) -> Result<InTransit, Stop> {
        if let Err(stop) = self.save_and_unregister(&mut moved, outcome, host) {
            moved.journal.roll_back_removal(self.repo)?;
            return Err(match stop {
                Stop::Fail(error) => Stop::Fail(error.hint(Hint::WorktreeUntouched)),
                keep => keep,
            });
        }
        Ok(moved)
    }

    fn delete(&self, moved: InTransit, outcome: &mut Outcome) -> Result<Journal, Stop> {
        outcome.rescue = Some(moved.rescue.into_entry());
        let deleted = moved
            .journal
            .delete_removed_folder()
            .map_err(|error| error.hint(Hint::NextRunFinishes))?;
        self.count(deleted.freed);
        outcome.leftovers.extend(
            deleted
                .rest
                .map(|rest| not_all_deleted(&moved.journal.transit(), rest)),
        );
        Ok(moved.journal)
    }

    fn save_and_unregister(
        &self,
        moved: &mut InTransit,
        outcome: &mut Outcome,
        host: &HostState,
    ) -> Result<(), Stop> {
        let facts = &outcome.facts;
        let scan = self.look_again(moved, facts, host)?;
        // The branch may go with another worktree that holds it, and either can be brought back first.
        let may_lose_branch = facts.merge.is_in_base() && !self.policy.keep_branches;
        let doomed_branch = if may_lose_branch {
            facts.head.branch.as_deref()
        } else {
            None
        };
        removal::save(
            &mut moved.rescue,
            &moved.worktree,
            scan.as_ref(),
            doomed_branch,
        )?;

        // The last look is for a commit since the plan, or a write under the old name.
        if refs::head(&moved.worktree.without_root())? != facts.head || files::exists(&facts.root) {
            return keep(Reason::Recent {
                last_used: self.clock.now(),
            });
        }
        if let (None, Some(commit)) = (&facts.head.branch, facts.head.commit)
            && facts.merge == MergeState::Unmerged
        {
            outcome.new_branch = Some(removal::leave_branch(self.repo, &facts.root, commit)?);
        }
        Ok(write::rename(&moved.journal.admin, &moved.rescue.admin())?)
    }

    /// Surveys once more, now that nothing new can enter. A missing worktree has no folder to scan.
    fn look_again(
        &self,
        moved: &InTransit,
        planned: &Facts,
        host: &HostState,
    ) -> Result<Option<Scan>, Stop> {
        let worktree = &moved.worktree;
        let transit = moved.journal.transit();
        let processes = host.processes.as_ref();
        let mut facts = planned.clone();
        facts.users = Users::of(&[&transit, &planned.root, &worktree.git_dir], processes);
        facts.operation = operation::unfinished(worktree)?;
        if processes.is_none() && self.policy.needs_process_table {
            facts.doubt = Some(Doubt::LostProcessTable);
        } else if processes.is_some_and(ProcessTable::is_blind) {
            facts.doubt = Some(Doubt::Blind);
        }
        let mut scan = None;
        if worktree.work_tree.is_some() {
            let written = &written::by_agents(worktree)?;
            let found = scan::scan(
                worktree,
                Knowledge {
                    caches: &self.policy.caches,
                    written,
                    processes,
                    pristine_clones: planned
                        .contents
                        .as_ref()
                        .map_or(&[], |contents| &contents.pristine_clones),
                },
            )?;
            facts.contents = Some(found.contents.clone());
            facts.nested = found.nested.clone();
            scan = Some(found);
        }
        if host.mounts.below(&transit).next().is_some() {
            facts.nested = Some(Nested::NewMount);
        }

        let now = self.clock.now();
        if let Some(reason) = plan::reasons_to_keep(&facts, self.policy, now)
            .into_iter()
            .next()
        {
            return keep(reason);
        }
        let fingerprint =
            |facts: &Facts| facts.contents.as_ref().map(|contents| contents.fingerprint);
        if fingerprint(&facts) != fingerprint(planned) {
            return keep(Reason::Recent { last_used: now });
        }
        Ok(scan)
    }

    /// Deletes the branches of the worktrees that have gone, and closes their journals.
    fn finish(&self, outcomes: &mut [&mut Outcome], journals: &[Option<Journal>]) {
        if journals.iter().all(Option::is_none) {
            return;
        }
        let doomed = journals
            .iter()
            .flatten()
            .filter_map(|journal| Some(journal.branch.as_ref()?.0.as_str()));
        let in_use = BranchUse::read_for(self.repo, doomed);
        outcomes
            .par_iter_mut()
            .zip(journals)
            .for_each(|(outcome, journal)| {
                let Some(journal) = journal else { return };
                let in_use = in_use.as_ref().map_err(Error::clone);
                match in_use.and_then(|in_use| journal.finish_removal(self.repo, in_use)) {
                    Ok(BranchFate::Deleted) => outcome.is_branch_deleted = true,
                    Ok(BranchFate::Kept) => {}
                    Ok(BranchFate::Stuck(error)) => outcome.branch_error = Some(error),
                    Err(error) => outcome.fate = Fate::Failed(error.hint(Hint::NextRunFinishes)),
                }
            });
    }
}

/// Notes how a removal has ended, and gives its journal if the folder has gone.
fn record_fate(outcome: &mut Outcome, done: Result<Journal, Stop>) -> Option<Journal> {
    let (fate, journal) = match done {
        Ok(journal) => (Fate::Removed, Some(journal)),
        Err(Stop::Keep(reason)) => (Fate::KeptAfterAll(*reason), None),
        Err(Stop::Fail(error)) => (Fate::Failed(error), None),
    };
    outcome.fate = fate;
    outcome.is_branch_deleted = false;
    outcome.caches = match (&journal, &outcome.facts.contents) {
        (Some(_), Some(contents)) => contents.caches.clone(),
        _ => Vec::new(),
    };
    journal
}

fn branch_to_delete(planned: &Outcome) -> Option<(String, StoredId)> {
    if !planned.is_branch_deleted {
        return None;
    }
    let head = &planned.facts.head;
    Some((head.branch.clone()?, StoredId(head.commit?)))
}

fn is_where_it_was(facts: &Facts, admin: &Path) -> bool {
    if facts.presence == Presence::Sound {
        return gitlink::test(&facts.root).is_linked_to(admin);
    }
    !files::exists(&facts.root) && layout::registered_root(admin).as_ref() == Some(&facts.root)
}
