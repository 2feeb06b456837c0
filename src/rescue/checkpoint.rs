//! Checkpoints: one rescue for each worktree, brought up to date after every write or shell tool.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::manifest::Cause;
use super::snapshot::{self, LARGEST_FILE};
use super::store::{Pins, Rescue};
use crate::error::{Error, Result};
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{StoredId, refs};
use crate::sys::clock::Clock;
use crate::sys::duration::Duration;
use crate::sys::{copy, files, input, write};
use crate::worktree::gitlink;
use crate::worktree::locks::{LockName, RepoLock};

/// This file names the current checkpoint. It lies in the admin directory, so that a new worktree at the same path
/// never overwrites the old one's checkpoint.
const CURRENT: &str = "upkeep-checkpoint";
/// This file names the checkpoint that the worktree was restored from, which is kept as it is from then on.
const RESTORED_FROM: &str = "upkeep-restored-from";
const WAIT_FOR_OTHER_HOOK: Duration = Duration::Seconds(20);

fn named_in(repo: &Repo, file: &Path) -> Result<Option<Rescue>> {
    match input::read_line(file) {
        Some(id) => Rescue::open(repo, &String::from_utf8_lossy(&id)),
        None => Ok(None),
    }
}

/// Gives the latest checkpoint of the worktree that has this admin directory.
pub fn latest(repo: &Repo, admin: &Path) -> Result<Option<Rescue>> {
    match named_in(repo, &admin.join(CURRENT))? {
        Some(current) => Ok(Some(current)),
        None => named_in(repo, &admin.join(RESTORED_FROM)),
    }
}

/// Makes the next checkpoint a new one, so that whatever a restore did not bring back is still in this one.
pub fn retire(admin: &Path, checkpoint: &Rescue) -> Result<()> {
    write::replace(&admin.join(RESTORED_FROM), checkpoint.id().as_bytes())?;
    write::remove(&admin.join(CURRENT))
}

/// Saves the worktree at `root`, where a tool has just `written` some files. Returns the files that were too large.
pub fn save(root: &Path, admin: &Path, written: &[PathBuf], clock: Clock) -> Result<Vec<PathBuf>> {
    let repo = Repo::open(admin, Some(root))?.trusted()?;
    let _lock = RepoLock::new(&repo, LockName::Checkpoint)
        .take("git wt-guard hook", WAIT_FOR_OTHER_HOOK)?;
    let now = clock.now();
    let head = refs::head(&repo)?;
    let status = Status::read(&repo)?;
    let objects = Objects::open(&repo)?;
    let mut snapshot = snapshot::take(&repo, &objects, &status, head.commit, now)?;
    require_still_there(root)?;

    let mut ever_written = BTreeSet::new();
    if let Some(last) = latest(&repo, admin)? {
        ever_written.extend(last.manifest.files.iter().map(|path| path.to_path_buf()));
    }
    ever_written.extend(
        written
            .iter()
            .filter_map(|file| file.strip_prefix(root).ok())
            .map(Path::to_owned),
    );

    let mut rescue = match named_in(&repo, &admin.join(CURRENT))? {
        Some(current) => current,
        None => {
            let new = Rescue::begin(&repo, Cause::Checkpoint, root, &head, now)?;
            write::replace(&admin.join(CURRENT), new.id().as_bytes())?;
            new
        }
    };
    rescue.manifest.created = now;
    rescue.manifest.worktree = root.into();
    rescue.manifest.branch = head.branch;
    rescue.manifest.head = head.commit.map(StoredId);
    snapshot.too_large.extend(keep_unlisted_files(
        &mut rescue,
        root,
        &status,
        ever_written,
    )?);
    require_still_there(root)?;
    rescue.seal(
        &objects,
        Pins {
            changes: snapshot.commit,
            ..Pins::default()
        },
    )?;
    Ok(snapshot.too_large)
}

/// A worktree that is being deleted would overwrite the last good checkpoint with its remains.
fn require_still_there(root: &Path) -> Result<()> {
    if gitlink::test(root).is_linked() {
        Ok(())
    } else {
        Err(Error::new("the worktree is being removed"))
    }
}

/// Copies the written files that git does not list, being ignored or in a submodule. Returns those that were too large.
fn keep_unlisted_files(
    rescue: &mut Rescue,
    root: &Path,
    status: &Status,
    written: BTreeSet<PathBuf>,
) -> Result<Vec<PathBuf>> {
    let mut too_large = Vec::new();
    rescue.manifest.files.clear();
    for path in written {
        let is_listed =
            status.index.contains(&path) || status.changes.iter().any(|change| change.path == path);
        if is_listed || path.starts_with(".git") {
            continue;
        }
        let Some(meta) = files::stat_below(root, &path)?.filter(|meta| meta.is_file()) else {
            continue;
        };
        if meta.len() > LARGEST_FILE {
            too_large.push(path);
            continue;
        }
        let (file, saved) = (root.join(&path), rescue.files().join(&path));
        if !files::same_content(&file, &saved) {
            copy::parent_folders(root, &rescue.files(), &path)?;
            copy::file(&file, &saved)?;
        }
        rescue.manifest.files.insert(path.into());
    }
    Ok(too_large)
}
