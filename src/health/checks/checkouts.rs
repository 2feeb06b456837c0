//! What keeps git from working in a checkout: leftover locks, `core.bare`, a damaged index, and unfinished operations.

use std::io::Read;
use std::path::PathBuf;

use rayon::prelude::*;

use crate::error::{Error, GitAt, Hint, Result};
use crate::git::index::Index;
use crate::git::repo::Repo;
use crate::git::{operation, registry};
use crate::health::cure::Cure;
use crate::health::finding::{Finding, FindingKind};
use crate::sys::{files, input};
use crate::text::show;
use crate::worktree::bare::StrayBare;
use crate::worktree::{git_locks, gitlink};

/// One worktree, with the lock files that are in it.
type Locks = (Repo, Vec<PathBuf>);

pub fn check(repos: &[Repo]) -> Vec<Finding> {
    let looked_at: Vec<_> = repos.par_iter().map(look_at).collect();
    let mut findings = Vec::new();
    let mut locks = Vec::new();
    for (repo, found) in repos.iter().zip(looked_at) {
        match found {
            Ok((of_repo, locks_of_repo)) => {
                findings.extend(of_repo);
                locks.extend(locks_of_repo);
            }
            Err(error) => findings.push(Finding::unreadable(repo.home(), &error)),
        }
    }
    // This comes last, since a git that we had started ourselves would be taken for the holder.
    findings.par_extend(locks.into_par_iter().flat_map(stale_locks));
    findings
}

fn look_at(repo: &Repo) -> Result<(Vec<Finding>, Vec<Locks>)> {
    let mut worktrees = vec![repo.clone()];
    for listed in registry::list(&repo.common_dir)? {
        let root = listed
            .root
            .filter(|root| gitlink::test(root).is_linked_to(&listed.admin));
        worktrees.push(repo.sibling(&listed.admin, root.as_deref()));
    }
    let mut findings = Vec::new();
    let mut locks = Vec::new();
    for worktree in worktrees {
        findings.extend(damaged_index(&worktree));
        findings.extend(stray_bare(&worktree)?);
        findings.extend(unfinished_operation(&worktree)?);
        let files = git_locks::own_files(&worktree);
        if !files.is_empty() {
            locks.push((worktree, files));
        }
    }
    Ok((findings, locks))
}

/// A crash often leaves an empty one. To read each index whole would slow the audit of a farm.
fn damaged_index(worktree: &Repo) -> Option<Finding> {
    let root = worktree.work_tree.as_ref()?;
    let mut file = match input::open(&worktree.index_path()) {
        Ok((file, _)) => file,
        Err(error) if input::is_absent(&error) => return None,
        Err(error) => {
            let error = Error::at("read", &worktree.index_path(), error);
            return Some(Finding::fault(
                FindingKind::Unreadable,
                root,
                error.to_string(),
            ));
        }
    };
    let mut signature = [0; 4];
    let is_index = file.read_exact(&mut signature).is_ok() && signature == *b"DIRC";
    let message = || format!("its index {} is damaged", show(&worktree.index_path()));
    (!is_index).then(|| Finding::fault(FindingKind::Unreadable, root, message()))
}

fn unfinished_operation(worktree: &Repo) -> Result<Option<Finding>> {
    let Some(root) = &worktree.work_tree else {
        return Ok(None);
    };
    Ok(operation::unfinished(worktree)?.map(|operation| {
        let message = format!("a `git {operation}` is unfinished");
        let git = GitAt::Folder(root.clone());
        Finding::warning(FindingKind::UnfinishedOperation, root, message)
            .with_hint(Hint::SeeStatus { git })
    }))
}

fn stray_bare(worktree: &Repo) -> Result<Option<Finding>> {
    let Some(stray) = StrayBare::find(worktree)? else {
        return Ok(None);
    };
    let is_of_main_checkout =
        stray.mended_in == worktree.common_dir.join("config") || !worktree.is_linked();
    let root = match &worktree.work_tree {
        _ if is_of_main_checkout => worktree.home(),
        Some(root) => root,
        None => return Ok(None),
    };
    // Whoever turns a clone into a bare repository on purpose deletes its files, and may leave its index.
    if is_of_main_checkout {
        let index = Index::read(&worktree.common())?;
        if !index
            .entries()
            .any(|entry| files::exists(&root.join(entry.path)))
        {
            return Ok(None);
        }
    }
    let message = format!(
        "git does not work here, because core.bare is true in {}",
        show(&stray.set_in)
    );
    Ok(Some(
        Finding::fault(FindingKind::CoreBare, root, message).with_cure(Cure::UnsetBare {
            repo: worktree.common(),
            file: stray.mended_in,
        }),
    ))
}

fn stale_locks((worktree, files): Locks) -> Vec<Finding> {
    let judged = match git_locks::judge(&worktree, files) {
        Ok(judged) => judged,
        Err(error) => return vec![Finding::unreadable(worktree.home(), &error)],
    };
    let stale = judged.into_iter().filter(git_locks::GitLock::is_leftover);
    stale
        .map(|lock| {
            Finding::fault(
                FindingKind::StaleLock,
                &lock.path,
                "no running git can hold it",
            )
            .with_cure(Cure::ClearLock {
                worktree: worktree.clone(),
                lock: lock.path.clone(),
            })
        })
        .collect()
}
