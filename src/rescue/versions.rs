//! What one path was in each entry. For a checkpoint this reads only a few trees, since there may be thousands.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::entry::Storage;
use super::restore::FileSet;
use super::snapshot::Extent;
use super::timeline::PlacedEntry;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{EntryKind, ObjectKind, Objects};
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;

pub struct Versions<'a> {
    repo: &'a Repo,
    path: &'a Path,
    objects: Objects,
    stores: HashMap<PathBuf, PrivateStore>,
}

/// Two are equal if the path was the same, committed or not.
pub struct Version {
    /// A file has one id. A folder has those of its committed, its saved and its deleted files.
    ids: Vec<ObjectId>,
    pub is_uncommitted: bool,
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.ids == other.ids
    }
}

/// What an entry itself holds at the path.
#[derive(Default)]
struct Held {
    saved: Vec<ObjectId>,
    deleted: Vec<ObjectId>,
    is_one_file: bool,
}

impl<'a> Versions<'a> {
    pub fn of(repo: &'a Repo, path: &'a Path) -> Result<Self> {
        Ok(Self {
            repo,
            path,
            objects: Objects::open(repo)?,
            stores: HashMap::new(),
        })
    }

    /// Gives `None` for an entry that is only about other files.
    pub fn in_entry(&mut self, placed: &PlacedEntry) -> Result<Option<Version>> {
        let held = match (&placed.entry.storage, placed.record().commit) {
            (Storage::Checkpoints(checkpoints), Some(commit)) => {
                let store = self
                    .stores
                    .entry(checkpoints.objects_folder())
                    .or_insert_with(|| checkpoints.store(self.repo));
                Some(in_checkpoint(store, commit.0, self.path)?)
            }
            _ => self.in_rescue(placed)?,
        };
        let Some(Held {
            saved,
            deleted,
            is_one_file,
        }) = held
        else {
            return Ok(None);
        };
        let head = placed
            .record()
            .head_commit()
            .filter(|commit| self.objects.has(*commit));
        let committed = self
            .objects
            .entry(self.objects.tree_or_empty(head)?, self.path)?;
        let is_uncommitted = !saved.is_empty() || !deleted.is_empty();
        let is_deleted_file =
            !deleted.is_empty() && committed.is_some_and(|entry| entry.kind != EntryKind::Tree);
        let ids = if is_one_file || is_deleted_file {
            saved
        } else {
            [
                Vec::from_iter(committed.map(|entry| entry.id)),
                saved,
                deleted,
            ]
            .concat()
        };
        Ok(Some(Version {
            ids,
            is_uncommitted,
        }))
    }

    fn in_rescue(&self, placed: &PlacedEntry) -> Result<Option<Held>> {
        let contents = placed.entry.contents(self.repo, &placed.place.root)?;
        let mut set = FileSet::default();
        for snapshot in contents
            .checkouts
            .iter()
            .filter(|snapshot| matches!(snapshot.extent, Extent::Whole | Extent::SomeFiles))
        {
            let mut narrowed = snapshot.clone();
            let is_related = |own: &Path| {
                let full = snapshot.full_path(own);
                full.starts_with(self.path) || self.path.starts_with(&full)
            };
            narrowed.files.retain(|own, _| is_related(own));
            set.add_below(&snapshot.path, FileSet::of(&narrowed));
        }
        set.retain(|path| path.starts_with(self.path));
        let mut held = Held {
            is_one_file: set.files.contains_key(self.path),
            ..Held::default()
        };
        for item in set.files.values() {
            held.saved.push(item.id(self.repo)?);
        }
        held.deleted
            .extend(set.absent.iter().map(|_| self.objects.empty_tree()));
        let is_about_it = contents.top().extent == Extent::Whole
            || !set.files.is_empty()
            || !set.absent.is_empty();
        Ok((is_about_it && !placed.record().folder_was_missing).then_some(held))
    }
}

fn in_checkpoint(store: &PrivateStore, commit: ObjectId, path: &Path) -> Result<Held> {
    let saved = store.look_up(commit, &Path::new("files").join(path))?;
    let mut is_one_file = false;
    if let Some(id) = saved {
        is_one_file = store
            .header(id)?
            .is_some_and(|(kind, _)| kind == ObjectKind::Blob);
    }
    let deleted = store.look_up(commit, &Path::new("deleted").join(path))?;
    Ok(Held {
        saved: Vec::from_iter(saved),
        deleted: Vec::from_iter(deleted),
        is_one_file,
    })
}
