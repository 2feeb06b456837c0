//! The locks of a repair, and the clearing of what a killed one left.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;

use crate::borrowing::borrower::Borrower;
use crate::borrowing::store::is_fan_out;
use crate::error::{Error, Hint, Result};
use crate::sys::duration::Duration;
use crate::sys::files::{self, Descend};
use crate::sys::lock::Lock;
use crate::sys::meta::Meta;
use crate::sys::{input, process, write};
use crate::text::show;
use crate::worktree::git_locks::{self, GitLock, MAINTENANCE_LOCK, REPAIR_MARK};
use crate::worktree::locks::{LockName, RepoLock};

const WAIT_FOR_OTHER_REPAIR: Duration = Duration::Seconds(600);
/// `git gc` believes a `gc.pid` for this long.
const GC_PID_LIFETIME: Duration = Duration::Seconds(12 * 3600);

/// Keeps other repairs, git's own writers of the alternates file, `git gc` and `git maintenance` away, until it is dropped.
pub struct Claim {
    store: PathBuf,
    gc_pid_files: Vec<PathBuf>,
    _lock: Lock,
}

fn our_lock(borrower: &Borrower) -> RepoLock {
    RepoLock::new(borrower.repo(), LockName::Objects(borrower.store.clone()))
}

fn gits_lock(store: &Path) -> PathBuf {
    store.join("info/alternates.lock")
}

fn is_ours(file: &Path) -> bool {
    input::read(file, input::SMALL).is_ok_and(|content| content == REPAIR_MARK)
}

impl Claim {
    pub fn take(borrower: &Borrower, now: Timestamp) -> Result<Self> {
        let lock = our_lock(borrower);
        let was_killed = files::exists(&lock.path());
        let mut claim = Self {
            store: borrower.store.clone(),
            gc_pid_files: Vec::new(),
            _lock: lock.take("git alternates-fix", WAIT_FOR_OTHER_REPAIR)?,
        };
        if was_killed {
            clear_temporary_files(borrower)?;
        }
        let lock = gits_lock(&borrower.store);
        if !write::create(&lock, REPAIR_MARK)? && !is_ours(&lock) {
            let message = format!("{} exists, so git may be writing the file", show(&lock));
            return Err(Error::new(message).hint(Hint::RemoveAlternatesLock { lock: lock.into() }));
        }
        for repo in &borrower.repos {
            let file = repo.common_dir.join("gc.pid");
            hold_off_gc(&file, now)?;
            claim.gc_pid_files.push(file);
        }
        hold_off_maintenance(borrower)?;
        Ok(claim)
    }
}

/// `git maintenance run` stands back while its lock is there, be that ours or a leftover. It does not read `gc.pid`.
fn hold_off_maintenance(borrower: &Borrower) -> Result<()> {
    let lock = borrower.store.join(MAINTENANCE_LOCK);
    if write::create(&lock, REPAIR_MARK)? || is_ours(&lock) {
        return Ok(());
    }
    match git_locks::judge(borrower.repo(), vec![lock.clone()])?.pop() {
        Some(GitLock {
            why_in_use: Some(why),
            ..
        }) => Err(
            Error::new(format!("`git maintenance` may be at work there: {why}"))
                .hint(Hint::WaitForGc),
        ),
        Some(_leftover) => Ok(()),
        None => write::create(&lock, REPAIR_MARK).map(drop),
    }
}

/// `git gc` stands back while this file names a live process, or one on another host.
fn hold_off_gc(file: &Path, now: Timestamp) -> Result<()> {
    let ours = [
        format!("{} ", std::process::id()).into_bytes(),
        process::host_name(),
    ]
    .concat();
    if write::create(file, &ours)? {
        return Ok(());
    }
    let is_recent =
        files::stat(file)?.is_some_and(|meta| !GC_PID_LIFETIME.has_passed(meta.modified_at(), now));
    if is_recent && let Some(pid) = running_gc(file) {
        return Err(
            Error::new(format!("`git gc` is running there, as pid {pid}")).hint(Hint::WaitForGc),
        );
    }
    write::replace(file, &ours)
}

fn running_gc(file: &Path) -> Option<u32> {
    let line = input::read_line(file)?;
    let (pid, host) = line.split_once_str(" ")?;
    let pid = pid.to_str().ok()?.parse().ok()?;
    (host != process::host_name() || process::is_running(pid)).then_some(pid)
}

impl Drop for Claim {
    /// Nobody is left to tell of a failure here. What stays is cleared by the next repair.
    fn drop(&mut self) {
        for keep in files::list(&self.store.join("pack")).unwrap_or_default() {
            if keep.extension().is_none_or(|extension| extension != "keep") || !is_ours(&keep) {
                continue;
            }
            // A pack that never got its index is of no use to git.
            if !files::exists(&keep.with_extension("idx")) {
                for part in ["pack", "promisor", "mtimes", "rev"] {
                    let _ = write::remove(&keep.with_extension(part));
                }
            }
            let _ = write::remove(&keep);
        }
        for file in &self.gc_pid_files {
            let _ = write::remove(file);
        }
        for lock in [self.store.join(MAINTENANCE_LOCK), gits_lock(&self.store)] {
            if is_ours(&lock) {
                let _ = write::remove(&lock);
            }
        }
    }
}

fn clear_temporary_files(borrower: &Borrower) -> Result<()> {
    let store = &borrower.store;
    let mut folders = files::list(store)?;
    folders.retain(|folder| is_fan_out(folder));
    folders.extend(["", "pack", "info", "info/commit-graphs"].map(|folder| store.join(folder)));
    for repo in &borrower.repos {
        folders.push(repo.common_dir.clone());
        files::walk(&repo.common_dir.join("lfs/objects"), |path, meta| {
            if meta.is_dir() {
                folders.push(path.into());
            }
            Ok(Descend::Yes)
        })?;
    }
    for folder in folders {
        for file in files::list(&folder)?
            .iter()
            .filter(|file| write::is_temporary(file))
        {
            write::remove(file)?;
        }
    }
    Ok(())
}

/// For a repository that needs no repair, clears what a run left that was killed after its work was done.
pub fn clear_leftovers(borrower: &Borrower, now: Timestamp) -> Result<()> {
    let lock = our_lock(borrower);
    if files::exists(&lock.path()) && lock.holder()?.is_none() {
        borrower.repo().clone().trusted()?;
        drop(Claim::take(borrower, now)?);
    }
    Ok(())
}
