//! Saves HEAD, refs, the index, an unfinished operation and files. No filter runs, and nothing of the user's changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::objects::{self, Allowance};
use crate::error::{ErrorKind, Result};
use crate::git::objects::{ObjectKind, TreeEntry, blob_id, read_file};
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, StoredId, operation, reflog, refs, staging};
use crate::rescue::snapshot::{Blob, Role, SavedFile, Skip, Snapshot};
use crate::sys::attributes::Attributes;
use crate::sys::copy::{self, Method};
use crate::sys::duration::Duration;
use crate::sys::meta::{Meta, Owner};
use crate::sys::{files, paths};

/// A file that has changed this recently could change again within one tick of the volume's clock.
const COARSEST_CLOCK: Duration = Duration::Seconds(2);

pub struct Capture<'a> {
    pub worktree: &'a Repo,
    pub store: &'a PrivateStore,
    pub keeper: Keeper<'a>,
}

/// How the bytes of a file are kept.
#[derive(Clone, Copy)]
pub enum Keeper<'a> {
    /// By a hard link in the snapshot's folder. The file is about to go, so one that cannot be kept is an error.
    Link,
    /// As a blob in the store. The file lives on, so one that cannot be kept is noted, and the rest goes on.
    Blob {
        previous: Option<&'a Snapshot>,
        now: Timestamp,
        /// The user who owns the store, if that is not the one who runs us.
        reader: Option<Owner>,
    },
}

/// The files to save.
#[derive(Default)]
pub struct Selection {
    pub files: BTreeMap<PathBuf, Wanted>,
    pub skipped: BTreeMap<PathBuf, Skip>,
}

#[derive(Clone, Copy)]
pub struct Wanted {
    pub role: Role,
    pub is_written: bool,
    /// The file needs no saving if it is just this.
    pub unless: Option<TreeEntry>,
}

impl Wanted {
    pub fn new(role: Role) -> Self {
        Self {
            role,
            is_written: false,
            unless: None,
        }
    }
}

impl Selection {
    /// Selects just these paths, whatever their size.
    pub fn of(paths: &BTreeSet<PathBuf>, status: &Status) -> Self {
        let mut selection = Self::default();
        for path in paths {
            let role = if status.index.contains(path) {
                Role::Converted
            } else {
                Role::Ignored
            };
            selection.files.insert(path.clone(), Wanted::new(role));
        }
        // A path that was taken out of the index is listed twice, and the untracked ones come last.
        for change in status.changes.iter().rev() {
            if let Some(wanted) = selection.files.get_mut(&change.path) {
                wanted.role = if change.is_untracked() {
                    Role::Untracked
                } else {
                    Role::Changed
                };
            }
        }
        selection
    }
}

impl Capture<'_> {
    /// Saves where the checkout stands, its index, and the selected files.
    pub fn checkout(
        &self,
        snapshot: &mut Snapshot,
        status: &Status,
        selection: Selection,
    ) -> Result<()> {
        self.position(snapshot)?;
        snapshot.staged = staging::differences(status);
        self.files(snapshot, self.worktree.root()?, selection)
    }

    /// Notes HEAD, its branch, and the refs of an unfinished operation.
    pub fn position(&self, snapshot: &mut Snapshot) -> Result<()> {
        let head = refs::head(self.worktree)?;
        snapshot.head = head.commit.map(StoredId);
        if let Some(branch) = &head.branch {
            snapshot
                .refs
                .insert(refs::branch_ref(branch), snapshot.head);
        }
        snapshot.branch = head.branch;
        if let Some(branch) = operation::suspended_branch(&self.worktree.git_dir) {
            self.note_ref(snapshot, refs::branch_ref(&branch))?;
        }
        for state in operation::state_refs(self.worktree)? {
            snapshot.refs.insert(state.name, Some(StoredId(state.id)));
        }
        Ok(())
    }

    pub fn note_ref(&self, snapshot: &mut Snapshot, name: String) -> Result<()> {
        let id = refs::resolve(self.worktree, &name)?;
        snapshot.refs.insert(name, id.map(StoredId));
        Ok(())
    }

    /// Saves the reflog of the snapshot's branch.
    pub fn branch_log(&self, snapshot: &mut Snapshot) -> Result<()> {
        if let Some(branch) = &snapshot.branch {
            let log = reflog::to_text(&reflog::read(self.worktree, &refs::branch_ref(branch))?);
            snapshot.branch_log = Some(StoredId(self.store.write(ObjectKind::Blob, &log)?));
        }
        Ok(())
    }

    /// Saves the files of an unfinished operation. A rescue also gets the index as it is, to the last byte.
    pub fn state(&self, snapshot: &mut Snapshot) -> Result<()> {
        let git_dir = &self.worktree.git_dir;
        let Keeper::Blob { previous, .. } = self.keeper else {
            for file in files::list(git_dir)? {
                if operation::is_index_or_state(paths::name(&file))
                    || file == self.worktree.index_lock()
                {
                    copy::tree(
                        &file,
                        &paths::moved_into(&snapshot.saved_in.state, &file),
                        Method::Copy,
                    )?;
                }
            }
            return Ok(());
        };
        for name in operation::STATE_FILES {
            files::for_each_file(&git_dir.join(name), |file| {
                let path = paths::below(git_dir, file);
                let known = previous.and_then(|previous| previous.state.get(path));
                if let Some(meta) = files::stat(file)? {
                    let blob = self.blob(file, &meta, known, None)?;
                    snapshot.state.insert(
                        path.into(),
                        SavedFile {
                            blob,
                            ..SavedFile::in_folder(Role::Changed)
                        },
                    );
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Copies into the store what the snapshot's commits and index need, and `more`. Then `git gc` cannot take them.
    pub fn objects(
        &self,
        snapshot: &mut Snapshot,
        more: BTreeSet<ObjectId>,
        allowance: Allowance,
    ) -> Result<()> {
        let mut ids = more;
        ids.extend(snapshot.head_commit());
        ids.extend(snapshot.refs.values().flatten().map(|id| id.0));
        ids.extend(snapshot.staged.iter().flat_map(|staged| staged.blobs()));
        self.other_objects(snapshot, &ids, allowance)
    }

    /// As [`Self::objects`], for `ids` alone.
    pub fn other_objects(
        &self,
        snapshot: &mut Snapshot,
        ids: &BTreeSet<ObjectId>,
        allowance: Allowance,
    ) -> Result<()> {
        let kept = objects::keep(
            self.worktree,
            self.store,
            ids,
            snapshot.head_commit(),
            allowance,
        )?;
        snapshot.objects.extend(kept.into_iter().map(StoredId));
        Ok(())
    }

    /// Saves files below `root`, with the attributes of the folders that lead to them.
    pub fn files(&self, snapshot: &mut Snapshot, root: &Path, selection: Selection) -> Result<()> {
        snapshot.skipped.extend(selection.skipped);
        let mut folders = Folders::default();
        folders.lead_to(snapshot, root, Path::new(""))?;
        for (path, wanted) in selection.files {
            match self.file(snapshot, root, &path, wanted, &mut folders) {
                Err(error) if self.may_skip_after(error.kind()) => {
                    snapshot.skipped.insert(path, Skip::Unreadable);
                }
                saved => saved?,
            }
        }
        if let Keeper::Blob { .. } = self.keeper {
            forget_needless_folders(snapshot);
        }
        Ok(())
    }

    /// With a full disk the other files would fail too, and that is worth telling.
    fn may_skip_after(&self, failure: ErrorKind) -> bool {
        matches!(self.keeper, Keeper::Blob { .. }) && failure != ErrorKind::DiskFull
    }

    fn file(
        &self,
        snapshot: &mut Snapshot,
        root: &Path,
        path: &Path,
        wanted: Wanted,
        folders: &mut Folders,
    ) -> Result<()> {
        let file = root.join(path);
        let mut meta = None;
        if folders.lead_to(snapshot, root, paths::parent(path))? {
            meta = files::stat(&file)?;
        }
        let mut saved = SavedFile {
            is_written: wanted.is_written,
            ..SavedFile::in_folder(wanted.role)
        };
        match (meta, self.keeper) {
            (Some(_), Keeper::Link) => {
                copy::parent_folders(root, &snapshot.saved_in.files, path)?;
                copy::tree(&file, &snapshot.saved_in.files.join(path), Method::HardLink)?;
                snapshot.files.insert(path.into(), saved);
            }
            (
                Some(meta),
                Keeper::Blob {
                    previous, reader, ..
                },
            ) if meta.is_file() || meta.is_symlink() => {
                if reader.is_some_and(|reader| !is_open_to(reader, root, path)) {
                    snapshot.skipped.insert(path.into(), Skip::ClosedToOwner);
                    return Ok(());
                }
                let known = previous.and_then(|previous| previous.files.get(path));
                saved.blob = self.blob(&file, &meta, known, wanted.unless)?;
                if saved.blob.is_some() {
                    snapshot.files.insert(path.into(), saved);
                }
            }
            _ if wanted.role == Role::Changed => {
                snapshot.absent.insert(path.into());
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives `None` for a file that is just `unless`.
    fn blob(
        &self,
        file: &Path,
        meta: &Metadata,
        known: Option<&SavedFile>,
        unless: Option<TreeEntry>,
    ) -> Result<Option<Blob>> {
        let known = known.and_then(|known| known.blob.as_ref());
        if let Some(known) = known.filter(|known| known.stamp == Some(meta.stamp())) {
            return Ok((Some(known.tree_entry()) != unless).then(|| known.clone()));
        }
        let (kind, content) = read_file(file, meta)?;
        if let Some(unless) = unless
            && unless
                == (TreeEntry {
                    kind,
                    id: blob_id(self.worktree, &content)?,
                })
        {
            return Ok(None);
        }
        let has_settled = matches!(self.keeper, Keeper::Blob { now, .. } if COARSEST_CLOCK.has_passed(meta.changed_at(), now));
        Ok(Some(Blob {
            id: StoredId(self.store.write(ObjectKind::Blob, &content)?),
            kind: kind.into(),
            attributes: Some(Attributes::read(file, meta)),
            stamp: has_settled.then(|| meta.stamp()),
        }))
    }
}

/// The folders that have been looked at, and whether each is really one.
#[derive(Default)]
struct Folders(BTreeMap<PathBuf, bool>);

impl Folders {
    /// Whether `path` and all above it are folders, and no symlinks. Their attributes go into the snapshot.
    fn lead_to(&mut self, snapshot: &mut Snapshot, root: &Path, path: &Path) -> Result<bool> {
        if let Some(known) = self.0.get(path) {
            return Ok(*known);
        }
        let mut is_folder =
            path.as_os_str().is_empty() || self.lead_to(snapshot, root, paths::parent(path))?;
        if is_folder {
            is_folder = note_folder(snapshot, root, path)?;
        }
        self.0.insert(path.into(), is_folder);
        Ok(is_folder)
    }
}

/// Returns whether a folder is there. What the snapshot has of it already is older, and stays.
fn note_folder(snapshot: &mut Snapshot, root: &Path, path: &Path) -> Result<bool> {
    let folder = paths::joined(root, path);
    let Some(meta) = files::stat(&folder)?.filter(Metadata::is_dir) else {
        return Ok(false);
    };
    snapshot
        .folders
        .entry(path.into())
        .or_insert_with(|| Attributes::read(&folder, &meta));
    Ok(true)
}

/// A file that turned out to be clean must not make one checkpoint differ from the next by its folder.
fn forget_needless_folders(snapshot: &mut Snapshot) {
    let saved = snapshot
        .files
        .keys()
        .chain(snapshot.absent.iter().map(|path| &**path));
    let needed: BTreeSet<&Path> = saved.flat_map(|path| path.ancestors().skip(1)).collect();
    snapshot
        .folders
        .retain(|folder, _| folder.as_os_str().is_empty() || needed.contains(folder.as_path()));
}

fn is_open_to(reader: Owner, root: &Path, path: &Path) -> bool {
    path.ancestors().all(|part| {
        let meta = root.join(part).symlink_metadata();
        meta.is_ok_and(|meta| meta.is_open_to(reader, meta.is_dir()))
    })
}
