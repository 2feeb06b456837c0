//! The small repairs. Each looks again before it acts, and puts on the timeline what it replaces.

use std::path::Path;

use jiff::Timestamp;

use crate::error::{Error, Hint, Result};
use crate::git::layout::{self, Unusable};
use crate::git::local_remote;
use crate::git::repo::Repo;
use crate::rescue::lifetime::Terms;
use crate::rescue::remains::Remains;
use crate::rescue::restore::rebuild::Restoration;
use crate::rescue::{relink, repair};
use crate::sys::duration::Duration;
use crate::sys::lock::Lock;
use crate::sys::{identity, paths, write};
use crate::text::show;
use crate::worktree::apart::NamedFolder;
use crate::worktree::git_locks;
use crate::worktree::gitlink::{self, Flaw, RootState};
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::moves::{LooseAdmin, LooseFolder};

const WAIT_FOR_PRUNE: Duration = Duration::Seconds(60);

fn terms(repo: &Repo, now: Timestamp) -> Result<Terms> {
    Terms::read(repo.common().settings()?, now)
}

/// Keeps `wt-prune` from removing a registration while we mend it.
fn lock_registry(repo: &Repo) -> Result<Lock> {
    RepoLock::new(repo, LockName::Registry).take("git upkeep mend", WAIT_FOR_PRUNE)
}

fn has_changed(path: &Path) -> Error {
    Error::new(format!("{} has changed meanwhile", show(path))).hint(Hint::RunAgain)
}

/// `worktree` has the admin directory and the folder that belong together.
pub fn relink(worktree: &Repo, now: Timestamp) -> Result<()> {
    let _lock = lock_registry(worktree)?;
    let (root, admin) = (worktree.root()?, &worktree.git_dir);
    // A link that is relative may still hold, while those of the submodules do not.
    let holds = gitlink::test(root).is_linked_to(admin);
    if !holds && (LooseAdmin::at(admin).is_none() || LooseFolder::at(root).is_none()) {
        return Err(has_changed(root));
    }
    relink::relink(worktree, terms(worktree, now)?)
}

/// Makes a main checkout or a submodule and its git directory name each other again.
pub fn rejoin(checkout: &Repo, now: Timestamp) -> Result<()> {
    let (root, git_dir) = (checkout.root()?, &checkout.git_dir);
    let terms = terms(checkout, now)?;
    if let Some(NamedFolder { file, spelled }) = NamedFolder::of(checkout)?
        && identity::resolve(&git_dir.join(spelled)) != root
    {
        repair::save_git_file_at(checkout, &file, terms)?;
        let git = checkout.git().args(["config", "--file"]).arg(file);
        git.args(["--replace-all", "core.worktree"])
            .arg(paths::way_between(git_dir, root))
            .run()?;
    }
    if let Err(Unusable::DeadTarget { .. }) = layout::follow(root) {
        repair::save_file(checkout, root, Path::new(".git"), terms)?;
        layout::write_gitlink(root, git_dir)?;
    }
    Ok(())
}

/// Does what `git wt-guard restore` does. Fails also if some of the saved work has not come back.
pub fn restore(worktree: &Repo, now: Timestamp) -> Result<()> {
    let _lock = lock_registry(worktree)?;
    let (root, admin) = (worktree.root()?, &worktree.git_dir);
    let flaw = match gitlink::test(root) {
        state if state.is_linked_to(admin) => return Ok(()),
        RootState::Broken(flaw) if admin.is_dir() => flaw,
        RootState::Whole(dirs) if !dirs.git_dir.starts_with(root) => Flaw::Foreign {
            git_dir: dirs.git_dir,
        },
        _ => return Err(has_changed(root)),
    };
    let remains = Remains::in_repo(&worktree.common(), root, flaw, Some(admin.clone()))?;
    let restored = Restoration::plan(remains, None)?.carry_out(terms(worktree, now)?)?;
    match restored.notes.iter().find(|note| note.is_failure()) {
        Some(note) => Err(Error::new(note.to_string())),
        None => Ok(()),
    }
}

/// A lock may hold what its git was about to write, so it is saved like any other file.
pub fn clear_lock(worktree: &Repo, lock: &Path, now: Timestamp) -> Result<()> {
    let terms = terms(worktree, now)?;
    let Some(judged) = git_locks::judge(worktree, vec![lock.into()])?.pop() else {
        return Ok(());
    };
    if let Some(why) = judged.why_in_use {
        return Err(Error::new(format!("it may be in use: {why}")).hint(Hint::TryLater));
    }
    repair::save_git_file_at(worktree, lock, terms)?;
    write::remove(lock)
}

pub fn unset_bare(repo: &Repo, file: &Path, now: Timestamp) -> Result<()> {
    repair::save_git_file_at(repo, file, terms(repo, now)?)?;
    let git = repo.common().git().args(["config", "--file"]).arg(file);
    git.args(["--replace-all", "core.bare", "false"])
        .run()
        .map(drop)
}

pub fn set_url(repo: &Repo, key: &str, old: &[u8], new: &[u8], now: Timestamp) -> Result<()> {
    // Git would add a second URL beside the one that somebody has set meanwhile.
    if !local_remote::is_in_own_config(repo, key, old)? {
        return Ok(());
    }
    repair::save_git_file_at(repo, &repo.common_dir.join("config"), terms(repo, now)?)?;
    local_remote::set_url(repo, key, old, new)
}
