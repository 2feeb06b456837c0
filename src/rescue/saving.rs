//! A rescue while it is being made. Nothing may be discarded before it is sealed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::capture::{Allowance, Capture, Keeper, Selection, Wanted, pins, stash};
use super::entry::{Entry, Storage};
use super::folder::RescueFolder;
use super::lifetime::Terms;
use super::record::{Cause, Kind, Record, VERSION};
use super::snapshot::{self, Extent, Role, Snapshot};
use super::{ids, worktree_id};
use crate::error::{Hint, Result};
use crate::git::objects::Objects;
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, StoredId, refs};
use crate::sys::{access, stored, write};

pub struct Rescue {
    /// The worktree that it is of.
    worktree: Repo,
    pub record: Record,
    pub(super) folder: RescueFolder,
    pub(super) checkouts: Vec<Snapshot>,
    /// What the repository is to keep for the worktree itself, besides HEAD and the stash.
    pub(super) pins: BTreeSet<ObjectId>,
}

impl Rescue {
    /// Claims an id and a folder for the worktree whose own place is `root`.
    pub fn begin(worktree: &Repo, root: &Path, cause: Cause, terms: Terms) -> Result<Self> {
        if matches!(cause, Cause::Reset | Cause::Undo { .. }) {
            worktree_id::ensure(worktree)?;
        }
        write::make_shared_folders(&worktree.own_path("rescues"), worktree.sharing()?)?;
        let folder = loop {
            let folder = RescueFolder::of(worktree, &ids::next(worktree, terms.now)?);
            if write::make_private_folder(&folder.path)? {
                break folder;
            }
        };
        // Whoever owns the worktree could read all that goes in here, and another member of a group may not.
        if let Some(owner) = access::owner_of(root).or(access::owner_of(&worktree.git_dir)) {
            access::give(&folder.path, owner);
        }
        let mut record = Record::new(folder.id.clone(), worktree, root, cause, terms.now);
        record.expires = terms.lifetime.end(terms.now);
        Ok(Self {
            worktree: worktree.clone(),
            record,
            folder,
            checkouts: Vec::new(),
            pins: BTreeSet::new(),
        })
    }

    /// Makes a whole rescue with `fill`, or leaves none. Nothing of the user's has changed when this returns.
    pub(super) fn make(
        worktree: &Repo,
        root: &Path,
        cause: Cause,
        terms: Terms,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let mut rescue = Self::begin(worktree, root, cause, terms)
            .map_err(|error| error.hint(Hint::NothingChanged))?;
        if let Err(error) = fill(&mut rescue).and_then(|()| rescue.seal()) {
            // If this fails too, a later run drops the unfinished rescue.
            let _ = rescue.folder.delete(worktree);
            return Err(error.hint(Hint::NothingChanged));
        }
        Ok(rescue)
    }

    pub fn id(&self) -> &str {
        &self.record.id
    }

    /// Gives the folder into which a removal moves the admin directory.
    pub fn admin(&self) -> PathBuf {
        self.folder.admin()
    }

    pub(super) fn store(&self) -> PrivateStore {
        self.folder.store(&self.worktree)
    }

    /// Starts the snapshot of the worktree itself, or after that of the submodule at `path`.
    pub(super) fn new_snapshot(&self, checkout: &Repo, path: &Path) -> Snapshot {
        let git_dir = checkout.git_dir.strip_prefix(&self.worktree.git_dir).ok();
        Snapshot {
            path: path.into(),
            git_dir: git_dir
                .filter(|_| !self.checkouts.is_empty())
                .map(Into::into),
            saved_in: self.folder.saved_in(self.checkouts.len(), path),
            ..Snapshot::default()
        }
    }

    /// Keeps the objects that a snapshot of the worktree itself needs, and writes its changes as a stash.
    pub(super) fn pin(
        &mut self,
        checkout: &Repo,
        status: &Status,
        snapshot: &mut Snapshot,
    ) -> Result<()> {
        let is_saved = |path: &Path| {
            snapshot.absent.contains(path)
                || path
                    .ancestors()
                    .any(|above| snapshot.files.contains_key(above))
        };
        let stash = match self.record.kind {
            // Nobody has asked for these changes to be discarded, so they get no commit that a push could publish.
            Kind::Undo => stash::only_index(checkout, status)?,
            _ => stash::write(
                checkout,
                status,
                is_saved,
                snapshot.head_commit(),
                self.record.created,
            )?,
        };
        self.record.commit = stash.commit.map(StoredId);
        self.record.object_bytes = stash.bytes;
        self.pins
            .extend(pins::state_objects(checkout, &status.index)?);
        self.pins
            .extend(snapshot.refs.values().flatten().map(|id| id.0));
        self.keep_privately(checkout, snapshot, stash.withheld_index)
    }

    /// Copies what no ref of ours can hold: a tag's own object, and an index that is not for everybody.
    pub(super) fn keep_privately(
        &self,
        checkout: &Repo,
        snapshot: &mut Snapshot,
        index: Option<ObjectId>,
    ) -> Result<()> {
        let objects = Objects::open(checkout)?;
        let mut ids: BTreeSet<_> = self
            .pins
            .iter()
            .flat_map(|id| objects.tags_around(*id))
            .collect();
        ids.extend(index);
        let store = self.store();
        let capture = Capture {
            worktree: checkout,
            store: &store,
            keeper: Keeper::Link,
        };
        capture.other_objects(snapshot, &ids, Allowance::ALL.without_commits())
    }

    /// Saves more paths below `root` into the snapshot at `position`.
    pub(super) fn add_files(
        &mut self,
        position: usize,
        root: &Path,
        paths: &BTreeSet<PathBuf>,
        role: Role,
    ) -> Result<()> {
        let store = self.store();
        let capture = Capture {
            worktree: &self.worktree,
            store: &store,
            keeper: Keeper::Link,
        };
        let files = paths
            .iter()
            .map(|path| (path.clone(), Wanted::new(role)))
            .collect();
        capture.files(
            &mut self.checkouts[position],
            root,
            Selection {
                files,
                ..Selection::default()
            },
        )
    }

    /// Starts a snapshot that is to hold only some files, and nothing of git's state.
    pub(super) fn start_partial(&mut self, extent: Extent) {
        let snapshot = Snapshot {
            extent,
            ..self.new_snapshot(&self.worktree, Path::new(""))
        };
        self.checkouts.push(snapshot);
    }

    /// Writes the refs that keep its commits from `git gc`, and then the manifest.
    pub(super) fn seal(&mut self) -> Result<()> {
        if let Some(top) = self
            .checkouts
            .first()
            .filter(|top| matches!(top.extent, Extent::Whole | Extent::Branch))
        {
            self.record.branch = top.branch.clone();
            self.record.head = top.head;
            let pins =
                pins::commit_holding(&Objects::open(&self.worktree)?, &self.pins, &self.record)?;
            let targets = [
                self.record.head_commit(),
                self.record.commit.map(|id| id.0),
                pins,
            ];
            self.folder.write_refs(&self.worktree, targets)?;
        }
        self.save()
    }

    /// Writes what it holds by now.
    pub(super) fn save(&mut self) -> Result<()> {
        self.record.files = self
            .checkouts
            .iter()
            .map(|checkout| checkout.files.len())
            .sum();
        write::replace(
            &self.folder.snapshots(),
            &snapshot::encode(&self.checkouts)?,
        )?;
        write::replace(
            &self.folder.manifest(),
            &stored::to_line_of_version(&self.record, VERSION)?,
        )?;
        write::sync_folder(&self.folder.path)
    }

    /// Says how many paths it holds, those in submodules too.
    pub fn count_paths(&self) -> usize {
        let of_each = self.checkouts.iter().map(|checkout| checkout.files.len());
        of_each.sum()
    }

    /// Whether all that it holds is a clean checkout, on the refs that the worktree has now.
    pub(super) fn holds_only_a_checkout_of(&self, worktree: &Repo) -> Result<bool> {
        for (name, id) in &self.checkouts[0].refs {
            if let Some(id) = id
                && refs::resolve(worktree, name)? != Some(id.0)
            {
                return Ok(false);
            }
        }
        let is_clean = self
            .checkouts
            .iter()
            .all(|checkout| checkout.files.is_empty() && checkout.staged.is_empty());
        Ok(is_clean && self.record.loss.is_none())
    }

    pub(super) fn delete(self) -> Result<()> {
        self.folder.delete(&self.worktree)
    }

    pub fn into_entry(self) -> Entry {
        Entry {
            record: self.record,
            storage: Storage::Rescue(self.folder),
        }
    }
}
