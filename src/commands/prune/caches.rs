//! Deletes the build caches of a worktree that stays.

use super::outcome::{Outcome, not_all_deleted};
use crate::error::Result;
use crate::git::registry;
use crate::git::repo::Repo;
use crate::pruning::facts::Users;
use crate::pruning::policy::Policy;
use crate::rescue::written;
use crate::sys::duration::Duration;
use crate::sys::lock::Attempt;
use crate::sys::mounts::Mounts;
use crate::sys::process::ProcessTable;
use crate::sys::usage::{self, Usage};
use crate::sys::{files, paths, write};
use crate::worktree::contents::Cache;
use crate::worktree::gitlink;
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::scan::{self, Knowledge};

/// Leaves in `outcome` the caches that have really gone, and gives what that has freed. The plan may be minutes old, so
/// nothing goes unless the worktree is just as the plan saw it.
pub fn clear(repo: &Repo, policy: &Policy, outcome: &mut Outcome) -> Result<Usage> {
    outcome.caches.clear();
    let mut freed = Usage::default();
    let facts = &outcome.facts;
    let (root, Some(admin), Some(planned)) = (&facts.root, &facts.admin, &facts.contents) else {
        return Ok(freed);
    };
    let worktree = repo.sibling(admin, Some(root));
    let Attempt::Taken(_lock) =
        RepoLock::new(&worktree, LockName::Worktree).attempt("git wt-prune", Duration::ZERO)?
    else {
        return Ok(freed);
    };
    if !gitlink::test(root).is_linked_to(admin) {
        return Ok(freed);
    }
    let written = &written::by_agents(&worktree)?;
    let found = scan::scan(
        &worktree,
        Knowledge {
            caches: &policy.caches,
            written,
            processes: ProcessTable::read().as_ref(),
            pristine_clones: &[],
        },
    )?
    .contents;
    let processes = ProcessTable::read();
    let is_unchanged = found.fingerprint == planned.fingerprint
        && found.last_used <= planned.last_used
        && registry::lock_reason(admin)?.as_ref() == facts.lock.as_ref().map(|lock| &lock.reason);
    let is_unused =
        found.user.is_none() && Users::of(&[root, admin], processes.as_ref()).is_empty();
    let is_in_doubt = processes
        .as_ref()
        .map_or(policy.needs_process_table, ProcessTable::is_blind);
    if !is_unchanged || !is_unused || is_in_doubt {
        return Ok(freed);
    }

    let mounts = Mounts::read();
    let spared: Vec<_> = written
        .iter()
        .filter(|file| files::exists(&root.join(file)))
        .cloned()
        .collect();
    for Cache { path, .. } in found.caches {
        if mounts.below(&root.join(&path)).next().is_some() {
            continue;
        }
        let parts = files::subtract(root, [path.clone()].into(), &spared)?.rest;
        let mut of_cache = Usage::default();
        for part in parts.iter().map(|part| root.join(part)) {
            // With a new time on the folder, the worktree would look as if somebody had used it.
            let deleted = write::keeping_time(paths::parent(&part), || usage::delete(&part));
            outcome
                .leftovers
                .extend(deleted.rest.map(|rest| not_all_deleted(&part, rest)));
            of_cache.merge(deleted.freed);
        }
        if !parts.is_empty() {
            outcome.caches.push(Cache {
                path,
                freeable: of_cache.freeable(),
            });
        }
        freed.merge(of_cache);
    }
    Ok(freed)
}
