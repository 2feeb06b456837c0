//! One entry of the timeline, wherever and in whichever format it is stored.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::checkpoint::Checkpoints;
use super::folder::RescueFolder;
use super::lifetime::{Expiry, Lifetime};
use super::record::{Kind, Record, VERSION};
use super::snapshot::{self, Role, SavedFile, Skip, Snapshot};
use super::{ids, version_1};
use crate::error::{Cannot, Error, Result};
use crate::git::ObjectId;
use crate::git::objects::Objects;
use crate::git::operation;
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::sys::{files, input, paths, stored};

#[derive(Clone, Debug)]
pub struct Entry {
    pub record: Record,
    pub(super) storage: Storage,
}

#[derive(Clone, Debug)]
pub(super) enum Storage {
    Rescue(RescueFolder),
    Version1(RescueFolder),
    Checkpoints(Checkpoints),
}

/// All that an entry holds.
pub struct Contents {
    pub id: String,
    /// The worktree comes first, and each submodule after its superproject.
    pub checkouts: Vec<Snapshot>,
    pub store: PrivateStore,
    /// The submodules whose rescue of version 1 is gone.
    pub missing_submodules: Vec<PathBuf>,
    /// Version 1 kept a checkpoint's bytes among the repository's own objects.
    objects: Objects,
}

impl Entry {
    /// Gives `None` for an id that names no finished rescue.
    pub(super) fn of_rescue(repo: &Repo, id: &str) -> Result<Option<Self>> {
        let folder = RescueFolder::of(repo, id);
        let file = folder.manifest();
        let Some(text) = input::read_if_there(&file, input::LARGE)? else {
            return Ok(None);
        };
        let (mut record, storage) = if stored::version_of(&text, VERSION, &file)? == VERSION {
            (
                serde_json::from_slice(&text).at("read", &file)?,
                Storage::Rescue(folder),
            )
        } else {
            let manifest: version_1::Manifest = serde_json::from_slice(&text).at("read", &file)?;
            (manifest.into_record(&folder), Storage::Version1(folder))
        };
        // The folder's name is what its refs and its journal go by.
        record.id = id.into();
        Ok(Some(Self { record, storage }))
    }

    pub fn id(&self) -> &str {
        &self.record.id
    }

    /// Gives the entry's place in the timeline. Version 1 wrote a checkpoint again and again under its first id.
    pub fn order(&self) -> Cow<'_, str> {
        match (&self.storage, self.record.kind) {
            (Storage::Version1(_), Kind::Checkpoint) => ids::at(self.record.created).into(),
            _ => self.id().into(),
        }
    }

    pub(super) fn folder(&self) -> Option<&RescueFolder> {
        match &self.storage {
            Storage::Rescue(folder) | Storage::Version1(folder) => Some(folder),
            Storage::Checkpoints(_) => None,
        }
    }

    /// Gives the admin directory that a removal has saved.
    pub fn saved_admin(&self) -> Option<PathBuf> {
        Some(
            self.folder()
                .filter(|_| self.record.kind == Kind::Prune)?
                .admin(),
        )
    }

    /// Whether a checkpoint's store has this object, which the repository may have lost.
    pub fn has_copy_of(&self, repo: &Repo, id: ObjectId) -> bool {
        matches!(&self.storage, Storage::Checkpoints(checkpoints) if checkpoints.store(repo).has(id).unwrap_or(false))
    }

    /// Gives the ref of a rescue's stash, if it has one.
    pub fn changes_ref(&self) -> Option<String> {
        self.record.commit?;
        Some(self.folder()?.changes_ref())
    }

    /// Gives the commit that holds a checkpoint, and the private store in which that is.
    pub fn stored_commit(&self) -> Option<(ObjectId, PathBuf)> {
        match &self.storage {
            Storage::Checkpoints(checkpoints) => {
                Some((self.record.commit?.0, checkpoints.objects_folder()))
            }
            _ => None,
        }
    }

    /// Gives the disk that the entry has added.
    pub fn bytes(&self) -> u64 {
        self.record.object_bytes
            + self
                .folder()
                .map_or(0, |folder| files::tree_size(&folder.path))
    }

    pub fn expiry(&self, lifetime: Lifetime) -> Expiry {
        match self.storage {
            Storage::Version1(_) => Expiry(lifetime.end(self.record.created)),
            _ => lifetime.expiry_of(&self.record),
        }
    }

    pub fn has_expired(&self, lifetime: Lifetime, now: Timestamp) -> bool {
        match self.storage {
            Storage::Version1(_) => lifetime.duration().has_passed(self.record.created, now),
            _ => lifetime.has_ended(&self.record, now),
        }
    }

    /// `root` is where the worktree is now.
    pub fn contents(&self, repo: &Repo, root: &Path) -> Result<Contents> {
        let mut missing_submodules = Vec::new();
        let (mut checkouts, store) = match &self.storage {
            Storage::Checkpoints(checkpoints) => (
                checkpoints.snapshots(repo, &self.record)?,
                checkpoints.store(repo),
            ),
            Storage::Rescue(folder) => (snapshots_in(folder)?, folder.store(repo)),
            Storage::Version1(folder) => {
                let (checkouts, missing) = version_1::snapshots(repo, folder, root)?;
                snapshot::require_sane(&checkouts, &folder.manifest())?;
                missing_submodules = missing;
                (checkouts, PrivateStore::nowhere(repo))
            }
        };
        if self.folder().is_some() {
            checkouts.iter_mut().try_for_each(add_saved_state)?;
        }
        Ok(Contents {
            id: self.id().into(),
            checkouts,
            store,
            missing_submodules,
            objects: Objects::open(repo)?,
        })
    }
}

fn snapshots_in(folder: &RescueFolder) -> Result<Vec<Snapshot>> {
    let file = folder.snapshots();
    let mut checkouts =
        snapshot::decode(&input::read(&file, input::LARGE).at("read", &file)?, &file)?;
    for (position, checkout) in checkouts.iter_mut().enumerate() {
        checkout.saved_in = folder.saved_in(position, &checkout.path);
    }
    Ok(checkouts)
}

/// A rescue does not list its index and the files of an operation, since a removal moves them there in one step.
fn add_saved_state(snapshot: &mut Snapshot) -> Result<()> {
    for file in files::list(&snapshot.saved_in.state)? {
        if operation::is_index_or_state(paths::name(&file)) {
            let name = paths::below(&snapshot.saved_in.state, &file);
            snapshot
                .state
                .insert(name.into(), SavedFile::in_folder(Role::Changed));
        }
    }
    Ok(())
}

impl Contents {
    /// Gives the snapshot of the worktree itself.
    pub fn top(&self) -> &Snapshot {
        &self.checkouts[0]
    }

    /// Says why the entry does not hold a path of the worktree.
    pub fn why_skipped(&self, path: &Path) -> Option<Skip> {
        self.checkouts.iter().find_map(|checkout| {
            let own = path.strip_prefix(&*checkout.path).ok()?;
            own.ancestors()
                .find_map(|above| checkout.skipped.get(above))
                .copied()
        })
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        let found = match self.store.find(id)? {
            None => self.objects.find(id)?,
            found => found,
        };
        match found {
            Some((_, content)) => Ok(content),
            None => Err(Error::new("its saved bytes are gone")),
        }
    }

    pub fn blob_size(&self, id: ObjectId) -> Result<u64> {
        let size = self.store.header(id)?.map(|(_, size)| size);
        Ok(size.or_else(|| self.objects.size(id)).unwrap_or_default())
    }
}
