//! Reads a rescue or checkpoint of format 1 as a record and snapshots. Nothing writes this format any more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::folder::RescueFolder;
use super::record::{Cause, Kind, Loss, Record, Sample, Step};
use super::snapshot::{Blob, Role, SavedFile, Skip, Snapshot};
use super::{ids, worktree_id};
use crate::error::{Error, Result};
use crate::git::objects::{Objects, TreeEntry};
use crate::git::repo::Repo;
use crate::git::staging::{Staged, Version};
use crate::git::{ObjectId, StoredId};
use crate::sys::stored::{self, StoredPath};
use crate::text::show;

#[derive(Deserialize)]
pub struct Manifest {
    id: String,
    kind: Kind,
    created: Timestamp,
    worktree: StoredPath,
    branch: Option<String>,
    head: Option<StoredId>,
    /// The stash. A checkpoint has its changed and untracked files only there.
    changes: Option<StoredId>,
    files: BTreeSet<StoredPath>,
    absent: BTreeSet<StoredPath>,
    refs: BTreeMap<String, Option<StoredId>>,
    settings: Vec<(String, String)>,
    /// Each submodule, with the id of a rescue in its own repository.
    submodules: Vec<(StoredPath, String)>,
    admin_name: Option<StoredPath>,
    folder_was_missing: bool,
}

/// The rescue that was made in a submodule along with that of its superproject.
pub struct SubmoduleRescue {
    pub path: PathBuf,
    /// There is none if the submodule or its rescue is gone.
    pub found: Option<(Repo, RescueFolder)>,
}

impl Manifest {
    pub fn read(folder: &RescueFolder) -> Result<Self> {
        let file = folder.manifest();
        stored::load(&file)?.ok_or_else(|| Error::new(format!("{} has vanished", show(&file))))
    }

    pub fn into_record(self, folder: &RescueFolder) -> Record {
        let (cause, step) = match self.kind {
            Kind::Reset => (Cause::Reset, Some(Step::Reset)),
            Kind::Undo => (Cause::Undo { of: None }, Some(Step::Undo)),
            Kind::Prune => (Cause::Removal, Some(Step::Removal)),
            Kind::Checkpoint | Kind::Repair | Kind::Branch => (Cause::AfterSomeTool, None),
        };
        let files = Sample::of(self.files.iter().map(|path| path.as_path()));
        // It does not say whether a reset took commits, so every reset counts as a loss.
        let took_work = self.kind == Kind::Reset || files.count > 0 || self.changes.is_some();
        let worktree_id = match self.kind {
            Kind::Checkpoint => Some(self.id.clone()),
            Kind::Prune => worktree_id::read(&folder.admin()).or(Some(self.id.clone())),
            _ => None,
        };
        Record {
            id: self.id,
            kind: self.kind,
            created: self.created,
            expires: None,
            worktree: self.worktree,
            common_dir: None,
            admin_name: self.admin_name,
            worktree_id,
            branch: self.branch,
            head: self.head,
            cause,
            files: files.count.max(usize::from(self.changes.is_some())),
            skipped: 0,
            object_bytes: 0,
            loss: step.filter(|_| took_work).map(|step| Loss {
                step,
                files,
                commits: 0,
            }),
            commit: self.changes,
            folder_was_missing: self.folder_was_missing,
        }
    }

    /// `root` is where the worktree is now.
    pub fn submodules(&self, root: &Path) -> Result<Vec<SubmoduleRescue>> {
        let mut all = Vec::new();
        for (path, id) in &self.submodules {
            let mut found = None;
            if ids::is_id(id)
                && let Ok(Some(submodule)) = Repo::at(&root.join(path.as_path()))
            {
                let folder = RescueFolder::of(&submodule, id);
                if !folder.is_unfinished() {
                    found = Some((submodule.trusted()?, folder));
                }
            }
            all.push(SubmoduleRescue {
                path: path.to_path_buf(),
                found,
            });
        }
        Ok(all)
    }
}

/// Gives the snapshots of the worktree at `root` and of its submodules, and the submodules whose rescue is gone.
pub fn snapshots(
    repo: &Repo,
    folder: &RescueFolder,
    root: &Path,
) -> Result<(Vec<Snapshot>, Vec<PathBuf>)> {
    let manifest = Manifest::read(folder)?;
    let mut checkouts = vec![snapshot(repo, folder, &manifest)?];
    let mut missing = Vec::new();
    for SubmoduleRescue { path, found } in manifest.submodules(root)? {
        let Some((submodule, inner_folder)) = found else {
            missing.push(path);
            continue;
        };
        let (inner, inner_missing) = snapshots(&submodule, &inner_folder, &root.join(&path))?;
        for mut checkout in inner {
            checkout.path = path
                .iter()
                .chain(checkout.path.iter())
                .collect::<PathBuf>()
                .into();
            checkouts.push(checkout);
        }
        missing.extend(inner_missing.iter().map(|inner| path.join(inner)));
    }
    Ok((checkouts, missing))
}

fn snapshot(repo: &Repo, folder: &RescueFolder, manifest: &Manifest) -> Result<Snapshot> {
    let in_folder = |path: &StoredPath| match manifest.kind {
        // Of the files that git does not list, a checkpoint kept those that a tool had written.
        Kind::Checkpoint => (
            path.to_path_buf(),
            SavedFile {
                is_written: true,
                ..SavedFile::in_folder(Role::Ignored)
            },
        ),
        _ => (path.to_path_buf(), SavedFile::in_folder(Role::Changed)),
    };
    let mut snapshot = Snapshot {
        branch: manifest.branch.clone(),
        head: manifest.head,
        refs: manifest.refs.clone(),
        branch_settings: manifest.settings.clone(),
        files: manifest.files.iter().map(in_folder).collect(),
        absent: manifest.absent.clone(),
        saved_in: folder.saved_in(0, Path::new("")),
        ..Snapshot::default()
    };
    if let (Kind::Checkpoint, Some(stash)) = (manifest.kind, manifest.changes) {
        let objects = Objects::open(repo)?;
        if objects.has(stash.0) {
            add_stash(&mut snapshot, &objects, stash.0)?;
        } else {
            snapshot.skipped.insert(".".into(), Skip::Unreadable);
        }
    }
    Ok(snapshot)
}

/// The parents of a stash are HEAD, the index, and the untracked files if there were any.
fn add_stash(snapshot: &mut Snapshot, objects: &Objects, stash: ObjectId) -> Result<()> {
    let parents = objects.parents(stash)?;
    let [head, index, untracked @ ..] = parents.as_slice() else {
        return Err(Error::new(format!("{stash} is not a stash")));
    };
    for change in objects.diff_commits(*head, *index)? {
        let version = |entry: TreeEntry| Version {
            stage: 0,
            mode: entry.kind as u32,
            id: StoredId(entry.id),
        };
        snapshot.staged.push(Staged {
            path: change.path.into(),
            versions: Vec::from_iter(change.new.map(version)),
            bits: Vec::new(),
        });
    }
    for change in objects.diff_commits(*head, stash)? {
        match change.new {
            Some(entry) if entry.is_submodule() => {}
            Some(entry) => {
                snapshot
                    .files
                    .insert(change.path, stored_file(entry, Role::Changed));
            }
            None => {
                snapshot.absent.insert(change.path.into());
            }
        }
    }
    for commit in untracked {
        for (path, entry) in objects.files(objects.tree_of(*commit)?)? {
            snapshot.absent.remove(path.as_path());
            snapshot
                .files
                .insert(path, stored_file(entry, Role::Untracked));
        }
    }
    Ok(())
}

fn stored_file(entry: TreeEntry, role: Role) -> SavedFile {
    let blob = Blob {
        id: StoredId(entry.id),
        kind: entry.kind.into(),
        attributes: None,
        stamp: None,
    };
    SavedFile {
        role,
        is_written: false,
        blob: Some(blob),
    }
}

/// Deletes a rescue along with those in the submodules of the worktree at `root`.
pub fn delete(repo: &Repo, folder: &RescueFolder, root: &Path) -> Result<()> {
    for SubmoduleRescue { path, found } in Manifest::read(folder)?.submodules(root)? {
        if let Some((submodule, inner)) = found {
            delete(&submodule, &inner, &root.join(path))?;
        }
    }
    folder.delete(repo)
}
