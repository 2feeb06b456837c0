//! The files of a snapshot, one by one, whether their bytes are in a store or in a rescue's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::note::Clash;
use crate::error::{Cannot, Error, Result};
use crate::git::ObjectId;
use crate::git::objects::{self, read_file};
use crate::git::repo::Repo;
use crate::rescue::entry::Contents;
use crate::rescue::snapshot::{FileKind, SavedFile, Snapshot};
use crate::sys::attributes::Attributes;
use crate::sys::files::{self, Descend};
use crate::sys::meta::Meta;
use crate::sys::paths;

#[derive(Default)]
pub struct FileSet {
    pub files: BTreeMap<PathBuf, Item>,
    /// The paths that are not to be on disk.
    pub absent: BTreeSet<PathBuf>,
    pub folders: BTreeMap<PathBuf, Attributes>,
    /// The files that git writes, and that then get these attributes.
    pub unchanged: BTreeMap<PathBuf, Attributes>,
    /// The paths that the entry lists and cannot give.
    pub damaged: Vec<(PathBuf, Error)>,
}

/// One file or symlink.
pub struct Item {
    pub source: Source,
    pub kind: FileKind,
    /// With none, it gets those of any new file.
    pub attributes: Option<Attributes>,
    /// Why it is known in advance not to take its own place.
    pub clash: Option<Clash>,
}

pub enum Source {
    Blob(ObjectId),
    File(PathBuf),
    Bytes(Vec<u8>),
}

impl FileSet {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut set = Self {
            absent: snapshot
                .absent
                .iter()
                .map(|path| path.to_path_buf())
                .collect(),
            folders: snapshot.folders.clone(),
            unchanged: snapshot.unchanged.clone(),
            ..Self::default()
        };
        for (path, file) in &snapshot.files {
            set.add(path, file, &snapshot.saved_in.files);
        }
        set
    }

    /// `folder` is where a rescue has the files that have no blob.
    pub fn add(&mut self, path: &Path, file: &SavedFile, folder: &Path) {
        if let Some(blob) = &file.blob {
            let item = Item {
                source: Source::Blob(blob.id.0),
                kind: blob.kind,
                attributes: blob.attributes.clone(),
                clash: None,
            };
            self.files.insert(path.into(), item);
        } else if let Err(error) = self.add_tree(path, folder) {
            self.damaged.push((path.into(), error));
        }
    }

    fn add_tree(&mut self, top: &Path, folder: &Path) -> Result<()> {
        // Version 1 noted the folders that lead to a file only by making their like.
        for above in top
            .ancestors()
            .skip(1)
            .filter(|above| !above.as_os_str().is_empty())
        {
            if !self.folders.contains_key(above)
                && let Some(meta) = files::stat(&folder.join(above))?
            {
                self.folders.insert(
                    above.into(),
                    Attributes::read(&folder.join(above), &meta).without_time(),
                );
            }
        }
        files::walk(&paths::joined(folder, top), |saved, meta| {
            let path = paths::below(folder, saved).to_owned();
            let attributes = Attributes::read(saved, meta);
            if meta.is_dir() {
                self.folders.insert(path, attributes);
            } else {
                let kind = FileKind::of(meta.is_symlink(), meta);
                self.files.insert(
                    path,
                    Item {
                        source: Source::File(saved.into()),
                        kind,
                        attributes: Some(attributes),
                        clash: None,
                    },
                );
            }
            Ok(Descend::Yes)
        })
    }

    /// Takes in the set of the checkout that lies at `place`.
    pub fn add_below(&mut self, place: &Path, inner: Self) {
        let moved = |path: PathBuf| paths::joined(place, &path);
        self.files.extend(
            inner
                .files
                .into_iter()
                .map(|(path, item)| (moved(path), item)),
        );
        self.absent.extend(inner.absent.into_iter().map(moved));
        self.folders.extend(
            inner
                .folders
                .into_iter()
                .map(|(path, attributes)| (moved(path), attributes)),
        );
        self.damaged.extend(
            inner
                .damaged
                .into_iter()
                .map(|(path, error)| (moved(path), error)),
        );
    }

    /// Keeps the wanted files, and the folders that are wanted or lead to one of them.
    pub fn retain(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        self.files.retain(|path, _| is_wanted(path));
        self.absent.retain(|path| is_wanted(path));
        self.unchanged.retain(|path, _| is_wanted(path));
        self.damaged.retain(|(path, _)| is_wanted(path));
        self.retain_folders(is_wanted);
    }

    /// Keeps the folders that are wanted or lead to a file.
    pub fn retain_folders(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        let leading: BTreeSet<&Path> = self
            .files
            .keys()
            .flat_map(|path| path.ancestors().skip(1))
            .collect();
        self.folders
            .retain(|folder, _| is_wanted(folder) || leading.contains(folder.as_path()));
    }

    /// Gives the disk that it takes to write the files.
    pub fn size(&self, contents: &Contents) -> Result<u64> {
        self.files.values().map(|item| item.size(contents)).sum()
    }
}

impl Item {
    pub fn size(&self, contents: &Contents) -> Result<u64> {
        match &self.source {
            Source::Blob(id) => contents.blob_size(*id),
            Source::File(file) => Ok(files::stat(file)?.map_or(0, |meta| meta.disk_used())),
            Source::Bytes(bytes) => Ok(bytes.len() as u64),
        }
    }

    /// Gives a file's bytes, or the target of a symlink.
    pub fn bytes(&self, contents: &Contents) -> Result<Vec<u8>> {
        match &self.source {
            Source::Blob(id) => contents.blob(*id),
            Source::File(file) => {
                Ok(read_file(file, &file.symlink_metadata().at("read", file)?)?.1)
            }
            Source::Bytes(bytes) => Ok(bytes.clone()),
        }
    }

    pub fn id(&self, repo: &Repo) -> Result<ObjectId> {
        match &self.source {
            Source::Blob(id) => Ok(*id),
            Source::File(file) => objects::blob_id_on_disk(repo, file),
            Source::Bytes(bytes) => objects::blob_id(repo, bytes),
        }
    }

    /// Whether `file` is of this kind and has these bytes. Any doubt means no.
    pub fn is_at(&self, file: &Path, repo: &Repo) -> bool {
        let Ok(meta) = file.symlink_metadata() else {
            return false;
        };
        if meta.is_dir() || FileKind::of(meta.is_symlink(), &meta) != self.kind {
            return false;
        }
        match &self.source {
            Source::File(saved) => {
                saved
                    .symlink_metadata()
                    .is_ok_and(|saved| saved.file_id() == meta.file_id())
                    || files::same_content(saved, file)
            }
            _ => {
                matches!((self.id(repo), objects::blob_id_on_disk(repo, file)), (Ok(a), Ok(b)) if a == b)
            }
        }
    }
}
