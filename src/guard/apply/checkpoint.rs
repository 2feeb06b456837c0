//! Checkpoints: one rescue for each worktree, brought up to date after every write or shell tool.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::git::gitlink::{self, Link};
use crate::git::objects::Objects;
use crate::git::refs;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::rescue::{Id, Kind, Pins, Rescue, snapshot};
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::lock::Lock;
use crate::sys::{input, paths};

/// In the admin directory, so that a new worktree at the same path never overwrites the old one's checkpoint.
const POINTER: &str = "upkeep-checkpoint";
/// Names the checkpoint that the worktree was restored from, which is kept as it is from then on.
const ORIGIN: &str = "upkeep-restored-from";

fn named_in(repo: &Repo, admin: &Path, file: &str) -> Result<Option<Rescue>> {
    input::read_line(&admin.join(file)).map_or(Ok(None), |id| {
        Rescue::open(repo, &String::from_utf8_lossy(&id))
    })
}

/// The latest checkpoint of the worktree that has this admin directory.
pub fn of(repo: &Repo, admin: &Path) -> Result<Option<Rescue>> {
    named_in(repo, admin, POINTER)?
        .map_or_else(|| named_in(repo, admin, ORIGIN), |own| Ok(Some(own)))
}

/// Makes the next checkpoint a new one, so that whatever a restore did not bring back is still in this one.
pub fn retire(admin: &Path, checkpoint: &Rescue) -> Result<()> {
    files::write_atomic(&admin.join(ORIGIN), checkpoint.id().as_bytes())?;
    files::remove(&admin.join(POINTER))
}

/// Saves the worktree at `root`, where a tool has just `written` some files. Returns what was too large.
pub fn save(root: &Path, admin: &Path, written: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let repo = Repo::open(admin, Some(root))?.trusted()?;
    let _turn = Lock::take(
        &paths::suffixed(&repo.lock_path(), " checkpoint"),
        "git wt-guard hook",
        Duration::Seconds(20),
    )?
    .map_err(|holder| Error::new(format!("{holder} is still saving one")))?;
    let (head, status, objects) = (
        refs::head(&repo)?,
        Status::read(&repo)?,
        Objects::open(&repo)?,
    );
    let mut snapshot = snapshot::take(&repo, &objects, head.commit, &status)?;
    let still_there = || match gitlink::test(root) {
        Link::Linked { .. } => Ok(()),
        _ => Err(Error::new("the worktree is being removed")),
    };
    still_there()?;

    let mut private: BTreeSet<_> = of(&repo, admin)?
        .into_iter()
        .flat_map(|last| last.manifest.files)
        .map(|path| path.0)
        .collect();
    let mut rescue = match named_in(&repo, admin, POINTER)? {
        Some(rescue) => rescue,
        None => {
            let rescue = Rescue::begin(&repo, Kind::Checkpoint, root, &head)?;
            files::write_atomic(&admin.join(POINTER), rescue.id().as_bytes())?;
            rescue
        }
    };
    let manifest = &mut rescue.manifest;
    (manifest.created, manifest.worktree) = (Timestamp::now(), root.into());
    (manifest.branch, manifest.head) = (head.branch, head.commit.map(Id));

    // A written file that git does not list, being ignored or in a submodule, goes to the private folder.
    manifest.files.clear();
    private.extend(
        written
            .iter()
            .filter_map(|path| Some(path.strip_prefix(root).ok()?.to_owned())),
    );
    for path in private {
        let git_has_it =
            status.index.contains(&path) || status.changes.iter().any(|change| change.path == path);
        let (file, copy) = (root.join(&path), rescue.files().join(&path));
        match files::stat_below(root, &path)?
            .filter(|meta| meta.is_file() && !git_has_it && !path.starts_with(".git"))
        {
            Some(meta) if meta.len() > snapshot::LARGEST_FILE => snapshot.too_large.push(path),
            Some(_) => {
                if !files::same_content(&file, &copy) {
                    files::copy_file(&file, &copy)?;
                }
                rescue.manifest.files.insert(path.into());
            }
            None => {}
        }
    }
    still_there()?;
    let edits = rescue.pin(
        &objects,
        Pins {
            changes: snapshot.commit,
            ..Pins::default()
        },
    )?;
    rescue.seal(&edits)?;
    Ok(snapshot.too_large)
}
