//! The locks of a repair, and the clearing of what a killed one left.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;

use crate::alternates::survey::Borrower;
use crate::alternates::survey::store::is_fan_out;
use crate::error::{Error, Result};
use crate::sys::duration::Duration;
use crate::sys::lock::Lock;
use crate::sys::paths::{self, quote, show};
use crate::sys::{files, input, process};

/// The content of the lock and `.keep` files that are ours.
pub const MARK: &[u8] = b"git alternates-fix\n";

/// Keeps other repairs, git's own writers of the file, and `git gc` away.
pub struct Claim {
    store: PathBuf,
    gc_locks: Vec<PathBuf>,
    _lock: Lock,
}

fn lock_path(store: &Path) -> PathBuf {
    store.join("info/upkeep.lock")
}

fn is_ours(file: &Path) -> bool {
    input::read(file, input::SMALL).is_ok_and(|content| content == MARK)
}

impl Claim {
    pub fn take(borrower: &Borrower) -> Result<Self> {
        let store = &borrower.store;
        let was_killed = files::exists(&lock_path(store));
        let lock = Lock::take(
            &lock_path(store),
            "git alternates-fix",
            Duration::Seconds(600),
        )?
        .map_err(|holder| {
            Error::new(format!("{holder} is still repairing it")).hint("try again later")
        })?;
        let mut claim = Self {
            store: store.clone(),
            gc_locks: Vec::new(),
            _lock: lock,
        };
        if was_killed {
            clear_temporary_files(borrower)?;
        }
        let gits_lock = store.join("info/alternates.lock");
        if !files::write_new(&gits_lock, MARK)? && !is_ours(&gits_lock) {
            return Err(Error::new(format!(
                "{} exists, so git may be writing the file",
                show(&gits_lock)
            ))
            .hint(format!(
                "if no git is running there, remove {}",
                quote(&gits_lock)
            )));
        }
        for repo in &borrower.repos {
            let file = repo.common_dir.join("gc.pid");
            hold_off_gc(&file)?;
            claim.gc_locks.push(file);
        }
        Ok(claim)
    }
}

/// `git gc` stands back while this file names a live process, or one on another host for less than 12 hours.
fn hold_off_gc(file: &Path) -> Result<()> {
    let host = rustix::system::uname().nodename().to_bytes().to_vec();
    let ours = [format!("{} ", std::process::id()).as_bytes(), &host].concat();
    if files::write_new(file, &ours)? {
        return Ok(());
    }
    let theirs = input::read_line(file).unwrap_or_default();
    let is_recent = files::stat(file)?.is_some_and(|meta| {
        !Duration::Seconds(12 * 3600).has_passed(files::modified(&meta), Timestamp::now())
    });
    match theirs
        .split_once_str(" ")
        .and_then(|(pid, place)| Some((pid.to_str().ok()?.parse().ok()?, place)))
    {
        Some((pid, place)) if is_recent && (place != host || process::is_running(pid)) => Err(
            Error::new(format!("`git gc` is running there, as pid {pid}"))
                .hint("run this again when it has finished"),
        ),
        _ => files::write_atomic(file, &ours),
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        for keep in files::list(&self.store.join("pack")).unwrap_or_default() {
            if keep.extension().is_some_and(|end| end == "keep") && is_ours(&keep) {
                // A pack that never got its index is of no use to git.
                let unfinished = !files::exists(&keep.with_extension("idx"));
                let parts = ["pack", "promisor", "mtimes", "rev"]
                    .into_iter()
                    .filter(|_| unfinished);
                parts
                    .chain(["keep"])
                    .for_each(|end| drop(files::remove(&keep.with_extension(end))));
            }
        }
        let gits_lock = Some(self.store.join("info/alternates.lock")).filter(|lock| is_ours(lock));
        self.gc_locks
            .iter()
            .chain(&gits_lock)
            .for_each(|file| drop(files::remove(file)));
    }
}

fn clear_temporary_files(borrower: &Borrower) -> Result<()> {
    let store = &borrower.store;
    let mut dirs: Vec<_> = files::list(store)?
        .into_iter()
        .filter(|dir| is_fan_out(dir))
        .collect();
    dirs.extend(["", "pack", "info", "info/commit-graphs"].map(|dir| store.join(dir)));
    for repo in &borrower.repos {
        dirs.push(repo.common_dir.clone());
        files::walk(&repo.common_dir.join("lfs/objects"), |path, meta| {
            dirs.extend(meta.is_dir().then(|| path.to_owned()));
            Ok(true)
        })?;
    }
    for dir in dirs {
        let temporary = files::list(&dir)?
            .into_iter()
            .filter(|file| paths::name(file).starts_with(files::TEMP_PREFIX.as_bytes()));
        temporary
            .into_iter()
            .try_for_each(|file| files::remove(&file))?;
    }
    Ok(())
}

/// For a repository that needs no repair: clears what a run left that was killed after its work was done.
pub fn tidy(borrower: &Borrower) -> Result<()> {
    let lock = lock_path(&borrower.store);
    if files::exists(&lock) && Lock::holder(&lock)?.is_none() {
        borrower.repo().clone().trusted()?;
        Claim::take(borrower)?;
    }
    Ok(())
}
