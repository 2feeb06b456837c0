//! The `dirty` and `catalog` checks.

use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::{Dirt, Facts};
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::Problem;
use crate::error::Hint;
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::text::age;
use crate::worktree::catalog::{self, Catalog};

pub fn judge_dirt(facts: &Facts, dirt: &Dirt) -> Vec<Finding> {
    let git = || facts.git.clone();
    let mut findings = Vec::from_iter(judge_changes(facts, dirt));
    if let Some(operation) = dirt.operation {
        let hint = match operation {
            Operation::Bisect => Hint::EndBisect { git: git() },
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
    if dirt.left_out > 0 {
        let problem = Problem::SparseCheckout {
            left_out: dirt.left_out,
        };
        findings
            .push(Finding::warning(problem).with_hint(Hint::DisableSparseCheckout { git: git() }));
    }
    if !dirt.absent_submodules.is_empty() {
        let problem = Problem::AbsentSubmodules(dirt.absent_submodules.clone());
        findings.push(Finding::warning(problem).with_hint(Hint::CheckOutSubmodules { git: git() }));
    }
    findings
}

fn judge_changes(facts: &Facts, dirt: &Dirt) -> Option<Finding> {
    if dirt.changes.is_empty() {
        return None;
    }
    let git = facts.git.clone();
    let changes = dirt.changes.clone();
    if changes.iter().all(Change::is_missing)
        && dirt.operation.is_none()
        && dirt.index_lock.is_none()
    {
        return Some(
            Finding::fault(Problem::Missing(changes)).with_hint(Hint::CommitOrRestore { git }),
        );
    }
    let hint = if changes.iter().any(|change| change.is_hidden) {
        Hint::ShowIndexBits { git }
    } else {
        Hint::CommitOrStash { git }
    };
    Some(Finding::fault(Problem::Dirty(changes)).with_hint(hint))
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
        None if facts.catalog_is_committed => Hint::UntrackStaleCatalog { git },
        None => Hint::RebuildCatalog { git },
    };
    Some(Finding::fault(problem).with_hint(hint))
}
