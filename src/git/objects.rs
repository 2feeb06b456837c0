//! Commits, trees and blobs, in process.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use bstr::{BString, ByteSlice};
use gix::diff::tree::recorder::Change;
pub use gix::objs::Kind as ObjectKind;
pub use gix::objs::tree::EntryKind;
use gix::objs::{TreeRefIter, tree::EntryMode};
use jiff::Timestamp;

use super::ids::{ObjectId, loose_path};
use super::repo::Repo;
use crate::error::{Cannot, Error, Result};
use crate::sys::meta::Meta;
use crate::sys::{input, paths};

/// One file, symlink, submodule or folder of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TreeEntry {
    pub kind: EntryKind,
    pub id: ObjectId,
}

impl TreeEntry {
    pub fn folder(id: ObjectId) -> Self {
        Self {
            kind: EntryKind::Tree,
            id,
        }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }

    pub fn is_folder(&self) -> bool {
        self.kind == EntryKind::Tree
    }

    pub fn is_submodule(&self) -> bool {
        self.kind == EntryKind::Commit
    }
}

/// A file that differs between two trees.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: PathBuf,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

impl Difference {
    pub fn is_addition(&self) -> bool {
        self.old.is_none()
    }

    pub fn is_deletion(&self) -> bool {
        self.new.is_none()
    }
}

/// How many commits only one side has, and how many only the other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Divergence {
    pub ahead: usize,
    pub behind: usize,
}

/// What a commit keeps when it is rebased or cherry-picked.
#[derive(PartialEq, Eq, Hash)]
pub struct Authorship {
    pub address: BString,
    time: i64,
    subject: String,
}

/// Who has made this very commit, and when. A rebase or an amendment changes both.
pub struct Committer {
    pub address: BString,
    pub time: i64,
}

#[derive(Clone)]
pub struct Objects(gix::Repository);

impl Objects {
    pub fn open(repo: &Repo) -> Result<Self> {
        let options = gix::open::Options::isolated()
            .with_trust(gix::sec::Trust::Full)
            .open_path_as_is(true)
            .config_overrides(["core.useReplaceRefs=false"]);
        let mut gix = options
            .open(&repo.common_dir)
            .at("open", &repo.common_dir)?;
        gix.object_cache_size(8 << 20);
        Ok(Self(gix))
    }

    /// Gives the folder of objects, and then those that it borrows from.
    pub fn stores(&self) -> Result<Vec<PathBuf>> {
        let store = self.0.objects.store_ref();
        let borrowed = store.alternate_db_paths().cannot("read the alternates")?;
        Ok([store.path().to_owned()]
            .into_iter()
            .chain(borrowed)
            .collect())
    }

    /// From now on, what is written can be read here and nowhere else.
    pub fn writing_to_memory(self) -> Self {
        Self(self.0.with_object_memory())
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.0.has_object(id)
    }

    /// Says what an object is once any tags around it are taken off. Gives `None` if it is not here.
    pub fn peel(&self, id: ObjectId) -> Option<(ObjectKind, ObjectId)> {
        match self.0.find_header(id).ok()?.kind() {
            ObjectKind::Tag => self.peel(self.0.find_tag(id).ok()?.target_id().ok()?.detach()),
            kind => Some((kind, id)),
        }
    }

    /// Gives the tag that `id` is, and each that it names in turn. For any other object there are none.
    pub fn tags_around(&self, id: ObjectId) -> Vec<ObjectId> {
        let is_tag = |id: &ObjectId| {
            self.0
                .find_header(*id)
                .is_ok_and(|header| header.kind() == ObjectKind::Tag)
        };
        let target = |id: &ObjectId| Some(self.0.find_tag(*id).ok()?.target_id().ok()?.detach());
        std::iter::successors(Some(id), target)
            .take_while(is_tag)
            .collect()
    }

    /// Gives the disk that an object takes as a file of its own. A packed one takes none.
    pub fn loose_size(&self, id: ObjectId) -> u64 {
        let file = loose_path(self.0.objects.store_ref().path(), id);
        file.metadata().map_or(0, |meta| meta.disk_used())
    }

    /// Gives `None` if the object is not here, as in a partial clone.
    pub fn size(&self, id: ObjectId) -> Option<u64> {
        Some(self.0.find_header(id).ok()?.size())
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self
            .0
            .find_blob(id)
            .cannot(&format!("read the file {id}"))?
            .take_data())
    }

    /// Gives an object of any kind, or `None` if it is not here.
    pub fn find(&self, id: ObjectId) -> Result<Option<(ObjectKind, Vec<u8>)>> {
        let found = self
            .0
            .try_find_object(id)
            .cannot(&format!("read the object {id}"))?;
        Ok(found.map(|object| (object.kind, object.detach().data)))
    }

    pub fn write(&self, kind: ObjectKind, content: &[u8]) -> Result<ObjectId> {
        gix::objs::Write::write_buf(&self.0.objects, kind, content).cannot("save an object")
    }

    /// Gives the names in one folder of a tree, each with its entry.
    pub fn entries(&self, tree: ObjectId) -> Result<BTreeMap<BString, TreeEntry>> {
        let mut entries = BTreeMap::new();
        self.for_each_entry(tree, &mut Vec::new(), |name, entry| {
            entries.insert(name.into(), entry);
        })?;
        Ok(entries)
    }

    /// As [`Self::entries`], in git's order and with nothing copied. The tree is read into `buffer`.
    pub fn for_each_entry(
        &self,
        tree: ObjectId,
        buffer: &mut Vec<u8>,
        mut visit: impl FnMut(&[u8], TreeEntry),
    ) -> Result<()> {
        if tree.is_empty_tree() {
            return Ok(());
        }
        let entries = gix::objs::FindExt::find_tree_iter(&self.0.objects, &tree, buffer)
            .map_err(|cause| Error::cannot(&format!("read the tree {tree}"), cause))?;
        for entry in entries {
            let entry = entry.cannot("read a tree")?;
            visit(
                entry.filename,
                TreeEntry {
                    kind: entry.mode.kind(),
                    id: entry.oid.to_owned(),
                },
            );
        }
        Ok(())
    }

    /// Gives the tree of a commit. With no commit, as on a branch that has none yet, that is the empty one.
    pub fn tree_or_empty(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        commit.map_or(Ok(self.empty_tree()), |commit| self.tree_of(commit))
    }

    /// Gives what a commit has changed since its first parent.
    pub fn changes_of(&self, commit: ObjectId) -> Result<Vec<Difference>> {
        let before = self.tree_or_empty(self.parents(commit)?.first().copied())?;
        self.diff(before, self.tree_of(commit)?)
    }

    /// Gives up to `most` of the commits that `tips` have and `others` lack, the nearest first.
    pub fn newest_beyond(
        &self,
        tips: &[ObjectId],
        others: &[ObjectId],
        most: usize,
    ) -> Result<Vec<ObjectId>> {
        let walk = self
            .0
            .rev_walk(tips.iter().copied())
            .with_hidden(others.iter().copied());
        let commits = walk.all().cannot("walk the history")?.take(most);
        commits
            .map(|commit| Ok(commit.cannot("walk the history")?.id))
            .collect()
    }

    fn commit(&self, id: ObjectId) -> Result<gix::Commit<'_>> {
        self.0
            .find_commit(id)
            .map_err(|cause| Error::cannot(&format!("read the commit {id}"), cause))
    }

    fn tree(&self, id: ObjectId) -> Result<gix::Tree<'_>> {
        self.0
            .find_tree(id)
            .map_err(|cause| Error::cannot(&format!("read the tree {id}"), cause))
    }

    pub fn tree_bytes(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self.tree(id)?.detach().data)
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        Ok(self
            .commit(commit)?
            .tree_id()
            .cannot("read a commit")?
            .detach())
    }

    /// Gives the first paragraph of a commit's message.
    pub fn subject(&self, commit: ObjectId) -> Result<String> {
        Ok(self
            .commit(commit)?
            .message()
            .cannot("read a commit")?
            .summary()
            .to_string())
    }

    pub fn message(&self, commit: ObjectId) -> Result<String> {
        Ok(self.commit(commit)?.message_raw_sloppy().to_string())
    }

    pub fn authorship(&self, commit: ObjectId) -> Result<Authorship> {
        let found = self.commit(commit)?;
        let author = found.author().cannot("read a commit")?;
        Ok(Authorship {
            address: author.email.into(),
            time: author.seconds(),
            subject: self.subject(commit)?,
        })
    }

    pub fn committer(&self, commit: ObjectId) -> Result<Committer> {
        let found = self.commit(commit)?;
        let committer = found.committer().cannot("read a commit")?;
        Ok(Committer {
            address: committer.email.into(),
            time: committer.seconds(),
        })
    }

    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        Ok(self
            .commit(commit)?
            .parent_ids()
            .map(|id| id.detach())
            .collect())
    }

    pub fn empty_tree(&self) -> ObjectId {
        self.0.empty_tree().id
    }

    /// Gives `None` also for a path that leads through a file or a submodule.
    pub fn entry(&self, tree: ObjectId, path: &Path) -> Result<Option<TreeEntry>> {
        // gix can look up a whole path, but then tries to read a submodule's commit as a tree.
        let mut entry = TreeEntry::folder(tree);
        for name in path {
            if entry.kind != EntryKind::Tree {
                return Ok(None);
            }
            let folder = self.tree(entry.id)?;
            let found = folder
                .lookup_entry([name.as_encoded_bytes()])
                .at("look up", path)?;
            let Some(found) = found else { return Ok(None) };
            entry = TreeEntry {
                kind: found.mode().kind(),
                id: found.object_id(),
            };
        }
        Ok(Some(entry))
    }

    pub fn has_submodule_at(&self, tree: ObjectId, path: &Path) -> Result<bool> {
        Ok(self
            .entry(tree, path)?
            .is_some_and(|entry| entry.is_submodule()))
    }

    /// Gives every file of a tree.
    pub fn files(&self, tree: ObjectId) -> Result<Vec<(PathBuf, TreeEntry)>> {
        let all = self.diff(self.empty_tree(), tree)?;
        Ok(all
            .into_iter()
            .filter_map(|file| Some((file.path, file.new?)))
            .collect())
    }

    /// Gives the files that differ, sorted by path. Renames are not looked for.
    pub fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Vec<Difference>> {
        let (old, new) = (self.tree(old)?, self.tree(new)?);
        let hash = self.0.object_hash();
        let mut recorder = gix::diff::tree::Recorder::default();
        gix::diff::tree(
            TreeRefIter::from_bytes(&old.data, hash),
            TreeRefIter::from_bytes(&new.data, hash),
            gix::diff::tree::State::default(),
            &self.0.objects,
            &mut recorder,
        )
        .cannot("compare two trees")?;
        let mut found: Vec<_> = recorder.records.into_iter().map(difference).collect();
        found.retain(|file| file.old != file.new);
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    pub fn diff_commits(&self, old: ObjectId, new: ObjectId) -> Result<Vec<Difference>> {
        self.diff(self.tree_of(old)?, self.tree_of(new)?)
    }

    pub fn merge_base(&self, a: ObjectId, b: ObjectId) -> Result<Option<ObjectId>> {
        Ok(self
            .0
            .merge_base(a, b)
            .cannot("compare two commits")?
            .map(|id| id.detach()))
    }

    pub fn is_ancestor(&self, ancestor: ObjectId, of: ObjectId) -> Result<bool> {
        self.0
            .is_ancestor(ancestor, of)
            .cannot("compare two commits")
    }

    pub fn divergence(&self, ours: ObjectId, theirs: ObjectId) -> Result<Divergence> {
        let counts = self
            .0
            .ahead_behind_counts(ours, theirs)
            .cannot("compare two commits")?;
        Ok(Divergence {
            ahead: counts.ahead,
            behind: counts.behind,
        })
    }

    /// Gives the commits that `tip` has and `other` lacks, newest first.
    pub fn commits_beyond(&self, tip: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        self.newest_beyond(&[tip], &[other], usize::MAX)
    }

    /// Stores a file or symlink with the bytes that it has on disk. No filter runs.
    pub fn write_file(&self, path: &Path, meta: &Metadata) -> Result<TreeEntry> {
        let (kind, content) = read_file(path, meta)?;
        let id = self.0.write_blob(content).at("save", path)?.detach();
        Ok(TreeEntry { kind, id })
    }

    /// Stores `base` with some paths set, and with those that have no entry removed.
    pub fn write_tree(
        &self,
        base: ObjectId,
        mut edits: Vec<(PathBuf, Option<TreeEntry>)>,
    ) -> Result<ObjectId> {
        // The lower-level editor does not insist that each blob is here, which in a partial clone it need not be.
        let mut editor = self.0.edit_tree(base).cannot("save a tree")?.detach();
        // Removals come first, since a folder may take the name of a removed file.
        edits.sort_by_key(|(_, entry)| entry.is_some());
        for (path, entry) in edits {
            let parts = path.iter().map(|part| part.as_encoded_bytes().as_bstr());
            let edited = match entry {
                Some(entry) => editor.upsert(parts, entry.kind, entry.id),
                None => editor.remove(parts),
            };
            edited.at("save", &path)?;
        }
        editor
            .write(|tree| self.0.write_object(tree).map(|id| id.detach()))
            .cannot("save a tree")
    }

    pub fn write_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
        time: Timestamp,
    ) -> Result<ObjectId> {
        let commit = our_commit(tree, parents, message, time);
        Ok(self
            .0
            .write_object(&commit)
            .cannot("save a commit")?
            .detach())
    }
}

/// Makes a commit in our own name, which needs no `user.name`.
pub(super) fn our_commit(
    tree: ObjectId,
    parents: &[ObjectId],
    message: &str,
    time: Timestamp,
) -> gix::objs::Commit {
    let us = gix::actor::Signature {
        name: "git-upkeep".into(),
        email: "git-upkeep@localhost".into(),
        time: gix::date::Time::new(time.as_second(), 0),
    };
    gix::objs::Commit {
        tree,
        parents: parents.into(),
        author: us.clone(),
        committer: us,
        encoding: None,
        message: format!("{message}\n").into(),
        extra_headers: Vec::new(),
    }
}

/// Gives what git would store of a file or symlink if no filter ran.
pub fn read_file(path: &Path, meta: &Metadata) -> Result<(EntryKind, Vec<u8>)> {
    if meta.is_symlink() {
        let target = std::fs::read_link(path).at("read", path)?;
        return Ok((EntryKind::Link, paths::bytes(&target).to_vec()));
    }
    let kind = if meta.is_executable() {
        EntryKind::BlobExecutable
    } else {
        EntryKind::Blob
    };
    Ok((kind, input::read(path, input::LARGE).at("read", path)?))
}

/// gix also tells of the folders that differ. Those come out with neither side.
fn difference(change: Change) -> Difference {
    let side = |mode: EntryMode, id| {
        (!mode.is_tree()).then(|| TreeEntry {
            kind: mode.kind(),
            id,
        })
    };
    let (path, old, new) = match change {
        Change::Addition {
            path,
            entry_mode,
            oid,
            ..
        } => (path, None, side(entry_mode, oid)),
        Change::Deletion {
            path,
            entry_mode,
            oid,
            ..
        } => (path, side(entry_mode, oid), None),
        Change::Modification {
            path,
            previous_entry_mode,
            previous_oid,
            entry_mode,
            oid,
        } => (
            path,
            side(previous_entry_mode, previous_oid),
            side(entry_mode, oid),
        ),
    };
    Difference {
        path: paths::from_bytes(&path).into(),
        old,
        new,
    }
}

/// This is git's own test: a NUL near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}

/// Gives the id that these bytes have as a blob.
pub fn blob_id(repo: &Repo, content: &[u8]) -> Result<ObjectId> {
    gix::objs::compute_hash(repo.format.hash, ObjectKind::Blob, content).cannot("hash a file")
}

/// As [`blob_id_of_file`], also for a symlink.
pub fn blob_id_on_disk(repo: &Repo, path: &Path) -> Result<ObjectId> {
    match std::fs::read_link(path) {
        Ok(target) => blob_id(repo, paths::bytes(&target)),
        Err(_) => blob_id_of_file(repo, path),
    }
}

/// Gives the id that a file's bytes on disk have as a blob.
pub fn blob_id_of_file(repo: &Repo, path: &Path) -> Result<ObjectId> {
    let (file, length) = input::open(path).at("read", path)?;
    let is_interrupted = AtomicBool::new(false);
    gix::objs::compute_stream_hash(
        repo.format.hash,
        ObjectKind::Blob,
        &mut file.take(length),
        length,
        &mut gix::progress::Discard,
        &is_interrupted,
    )
    .at("read", path)
}
