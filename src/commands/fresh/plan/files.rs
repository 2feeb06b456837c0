//! The `dirty` and `catalog` checks.

use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::{Dirt, Facts};
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::Problem;
use crate::error::{Arguments, Hint};
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::text::age;
use crate::worktree::catalog::{self, Catalog};

pub fn judge_dirt(facts: &Facts, dirt: &Dirt) -> Vec<Finding> {
    let git = || facts.git.clone();
    let mut findings = Vec::from_iter(judge_changes(facts, dirt));
    if let Some(operation) = dirt.operation {
        let hint = match operation {
            Operation::Bisect => facts
                .keep_detached_commits()
                .unwrap_or(Hint::EndBisect { git: git() }),
            _ if dirt.changes.iter().any(Change::is_conflicted) => Hint::ResolveAndContinue {
                git: git(),
                operation: operation.into(),
            },
            _ => Hint::Continue {
                git: git(),
                operation: operation.into(),
            },
        };
        findings.push(Finding::fault(Problem::Operation(operation)).with_hint(hint));
    }
    if let Some((lock, since)) = &dirt.index_lock {
        let problem = Problem::IndexLock {
            age: age(*since, facts.now),
        };
        findings
            .push(Finding::fault(problem).with_hint(Hint::RemoveIndexLock { lock: lock.into() }));
    }
    if !dirt.leftover_locks.is_empty() {
        let hint = Hint::RemoveLeftoverLocks {
            locks: dirt.leftover_locks.iter().collect(),
        };
        findings.push(
            Finding::fault(Problem::LeftoverLocks(dirt.leftover_locks.clone())).with_hint(hint),
        );
    }
    if dirt.left_out > 0 {
        let problem = Problem::SparseCheckout {
            left_out: dirt.left_out,
        };
        findings
            .push(Finding::warning(problem).with_hint(Hint::DisableSparseCheckout { git: git() }));
    }
    if !dirt.absent_submodules.is_empty() {
        let problem = Problem::AbsentSubmodules(dirt.absent_submodules.clone());
        findings.push(
            Finding::warning(problem).with_hint(Hint::CheckOutSubmodules {
                git: facts.git_at_top.clone(),
                paths: Arguments::of_paths(&dirt.absent_submodules),
            }),
        );
    }
    findings
}

fn judge_changes(facts: &Facts, dirt: &Dirt) -> Option<Finding> {
    if dirt.changes.is_empty() {
        return None;
    }
    let git = facts.git.clone();
    let changes = dirt.changes.clone();
    let is_blocked = dirt.operation.is_some() || dirt.index_lock.is_some();
    let are_only_missing = changes.iter().all(Change::is_missing) && !is_blocked;
    let hint = if changes.iter().any(|change| change.is_hidden) {
        Some(Hint::ShowIndexBits { git })
    } else if are_only_missing {
        Some(restore(facts, &changes))
    } else {
        // A stash would take the changes out of an operation, and git makes none of these two kinds.
        let stops_a_stash = |change: &Change| change.is_conflicted() || change.is_only_intended();
        let is_busy = dirt.operation.is_some() || changes.iter().any(stops_a_stash);
        (!is_busy).then_some(Hint::CommitOrStash { git })
    };
    let problem = if are_only_missing {
        Problem::Missing(changes)
    } else {
        Problem::Dirty(changes)
    };
    Some(Finding {
        hint,
        ..Finding::fault(problem)
    })
}

fn restore(facts: &Facts, missing: &[Change]) -> Hint {
    let git = facts.git_at_top.clone();
    if missing.len() > Arguments::MOST_PATHS {
        return Hint::CommitOrRestoreAll { git };
    }
    Hint::CommitOrRestore {
        git,
        paths: Arguments::of_paths(missing.iter().map(|change| &change.path)),
    }
}

pub fn judge_catalog(facts: &Facts, args: &CheckArgs) -> Option<Finding> {
    let problem = match facts.catalog.clone() {
        Catalog::Absent => return None,
        Catalog::Unreadable(why) => Problem::CatalogUnreadable(why),
        Catalog::Read { head, mismatch } if !catalog::names(&head, facts.head) => {
            Problem::CatalogHead {
                named: head,
                head: facts.head,
                mismatch,
            }
        }
        Catalog::Read { mismatch, .. } if mismatch.is_empty() => return None,
        Catalog::Read { mismatch, .. } => Problem::CatalogFiles(mismatch),
    };
    let git = facts.git.clone();
    let hint = match &args.catalog {
        Some(file) => Hint::RewriteCatalog { file: file.into() },
        None if facts.catalog_is_committed => Hint::UntrackStaleCatalog {
            git: facts.git_at_top.clone(),
        },
        None => Hint::RebuildCatalog { git },
    };
    Some(Finding::fault(problem).with_hint(hint))
}
