//! A folder of git objects that belongs to no repository, so that no push, `git log` or `git gc` meets them.
//!
//! It need not be whole: one of its commits may have a parent, or files, that only the repository holds.

use std::cell::{Cell, OnceCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix::objs::{Exists, Find, FindHeader, ObjectRef, Write, WriteTo};
use jiff::Timestamp;

use super::ids::{ObjectId, loose_path};
use super::objects::{ObjectKind, TreeEntry, our_commit};
use super::repo::Repo;
use crate::error::{Cannot, Error, Result};
use crate::sys::meta::Meta;
use crate::sys::{access, files, paths, write};

pub struct PrivateStore {
    /// A store with no folder keeps nothing, and only tells the ids.
    folder: Option<PathBuf>,
    hash: gix::hash::Kind,
    reader: OnceCell<gix::odb::Handle>,
    /// Nearly all that we write is new, and the other reader would list every pack again for each such object. To miss
    /// a pack that has come since only makes a second copy.
    reader_of_known_packs: OnceCell<gix::odb::Handle>,
    added: Cell<Added>,
}

/// The loose objects that have been written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Added {
    pub objects: u64,
    pub bytes: u64,
}

impl PrivateStore {
    /// The folder is created by the first write. The one above it has to be private.
    pub fn at(folder: PathBuf, repo: &Repo) -> Self {
        Self {
            folder: Some(folder),
            ..Self::nowhere(repo)
        }
    }

    pub fn nowhere(repo: &Repo) -> Self {
        Self {
            folder: None,
            hash: repo.format.hash,
            reader: OnceCell::new(),
            reader_of_known_packs: OnceCell::new(),
            added: Cell::default(),
        }
    }

    /// Gives the folder, if anything was ever written to it.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|folder| folder.is_dir())
    }

    pub fn keeps_objects(&self) -> bool {
        self.folder.is_some()
    }

    pub fn added(&self) -> Added {
        self.added.get()
    }

    fn reader(&self) -> Result<Option<&gix::odb::Handle>> {
        if self.reader.get().is_none()
            && let Some(folder) = self.folder()
        {
            let _ = self
                .reader
                .set(gix::odb::at(folder, self.hash).at("open", folder)?);
        }
        Ok(self.reader.get())
    }

    fn reader_of_known_packs(&self) -> Result<Option<&gix::odb::Handle>> {
        let Some(reader) = self.reader()? else {
            return Ok(None);
        };
        Ok(Some(self.reader_of_known_packs.get_or_init(|| {
            let mut reader = reader.clone();
            reader.refresh_never();
            reader
        })))
    }

    pub fn has(&self, id: ObjectId) -> Result<bool> {
        self.has_by(self.reader()?, id)
    }

    fn has_by(&self, reader: Option<&gix::odb::Handle>, id: ObjectId) -> Result<bool> {
        let Some(folder) = &self.folder else {
            return Ok(false);
        };
        // A power cut can leave an empty file under an object's name.
        if let Some(loose) = files::stat(&loose_path(folder, id))? {
            return Ok(loose.len() > 0);
        }
        Ok(reader.is_some_and(|reader| reader.exists(&id)))
    }

    /// Gives the kind and the size of an object, or `None` if it is not here.
    pub fn header(&self, id: ObjectId) -> Result<Option<(ObjectKind, u64)>> {
        let Some(reader) = self.reader()? else {
            return Ok(None);
        };
        let header = reader
            .try_header(&id)
            .cannot(&format!("read the saved object {id}"))?;
        Ok(header.map(|header| (header.kind, header.size)))
    }

    pub fn find(&self, id: ObjectId) -> Result<Option<(ObjectKind, Vec<u8>)>> {
        let Some(reader) = self.reader()? else {
            return Ok(None);
        };
        let mut buffer = Vec::new();
        let found = reader
            .try_find(&id, &mut buffer)
            .cannot(&format!("read the saved object {id}"))?;
        Ok(found.map(|object| (object.kind, object.data.to_vec())))
    }

    pub fn read(&self, id: ObjectId) -> Result<Vec<u8>> {
        match self.find(id)? {
            Some((_, content)) => Ok(content),
            None => Err(Error::new(format!("the saved object {id} is gone"))),
        }
    }

    /// Gives the id of what is at `path` in the tree of one of our own commits.
    pub fn look_up(&self, commit: ObjectId, path: &Path) -> Result<Option<ObjectId>> {
        let commit = self.read(commit)?;
        let mut parts = gix::objs::CommitRefIter::from_bytes(&commit, self.hash);
        let mut id = parts.tree_id().cannot("read a saved commit")?;
        for name in path {
            let Some((ObjectKind::Tree, tree)) = self.find(id)? else {
                return Ok(None);
            };
            let mut entries = gix::objs::TreeRefIter::from_bytes(&tree, self.hash).flatten();
            match entries.find(|entry| entry.filename == name.as_encoded_bytes()) {
                Some(entry) => id = entry.oid.to_owned(),
                None => return Ok(None),
            }
        }
        Ok(Some(id))
    }

    pub fn write(&self, kind: ObjectKind, content: &[u8]) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.hash, kind, content).cannot("hash an object")?;
        let Some(folder) = &self.folder else {
            return Ok(id);
        };
        if self.has_by(self.reader_of_known_packs()?, id)? {
            return Ok(id);
        }
        let file = loose_path(folder, id);
        write::make_folders(paths::parent(&file))?;
        write::remove(&file)?;
        gix::odb::loose::Store::at(folder, self.hash)
            .write_buf_with_known_id(kind, content, id)
            .at("write in", folder)?;
        access::give_to_folder_owner(&file);
        let before = self.added.get();
        self.added.set(Added {
            objects: before.objects + 1,
            bytes: before.bytes + files::stat(&file)?.map_or(0, |meta| meta.disk_used()),
        });
        Ok(id)
    }

    fn write_encoded(&self, object: &impl WriteTo) -> Result<ObjectId> {
        let mut content = Vec::new();
        object.write_to(&mut content).cannot("encode an object")?;
        self.write(object.kind(), &content)
    }

    pub fn write_tree(
        &self,
        entries: impl IntoIterator<Item = (PathBuf, TreeEntry)>,
    ) -> Result<ObjectId> {
        // An editor that starts from nothing never reads an object.
        let no_objects = gix::objs::find::Never;
        let mut editor =
            gix::objs::tree::Editor::new(gix::objs::Tree::empty(), &no_objects, self.hash);
        for (path, entry) in entries {
            let parts = path.iter().map(|part| part.as_encoded_bytes().as_bstr());
            editor
                .upsert(parts, entry.kind, entry.id)
                .at("save", &path)?;
        }
        editor.write(|tree| self.write_encoded(tree))
    }

    pub fn write_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
        time: Timestamp,
    ) -> Result<ObjectId> {
        self.write_encoded(&our_commit(tree, parents, message, time))
    }

    /// Gives all that is here of `roots` and of what they lead to. Each object comes after the first that named it.
    pub fn reachable(&self, roots: impl IntoIterator<Item = ObjectId>) -> Result<Vec<ObjectId>> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut ahead = Vec::from_iter(roots);
        while let Some(id) = ahead.pop() {
            if !seen.insert(id) {
                continue;
            }
            let Some((kind, _)) = self.header(id)? else {
                continue;
            };
            found.push(id);
            if kind != ObjectKind::Blob {
                ahead.extend(self.links(kind, &self.read(id)?)?);
            }
        }
        Ok(found)
    }

    fn links(&self, kind: ObjectKind, content: &[u8]) -> Result<Vec<ObjectId>> {
        let object = gix::objs::Data::new(content, kind, self.hash);
        Ok(match object.decode().cannot("read a saved object")? {
            ObjectRef::Commit(commit) => commit.parents().chain([commit.tree()]).collect(),
            ObjectRef::Tree(tree) => {
                let own = tree.entries.iter().filter(|entry| !entry.mode.is_commit());
                own.map(|entry| entry.oid.to_owned()).collect()
            }
            ObjectRef::Tag(tag) => vec![tag.target()],
            ObjectRef::Blob(_) => Vec::new(),
        })
    }
}
