//! Commits, trees and blobs, in process.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
pub use gix::objs::tree::EntryKind;

use super::ObjectId;
use super::repo::Repo;
use crate::error::{Context, Result};
use crate::sys::{input, paths};

/// One file, symlink, submodule or folder of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    pub id: ObjectId,
}

impl Entry {
    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }
}

/// A file that differs between two trees.
#[derive(Clone, Debug)]
pub struct Difference {
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// The outcome of bringing one [`Difference`] to a tree that has moved on.
pub enum Merged {
    /// The tree has the change already.
    Contained,
    /// The file becomes this, or goes.
    Take(Option<Entry>),
    Content(EntryKind, Vec<u8>),
    Conflict,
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

    pub fn has(&self, id: ObjectId) -> bool {
        self.0.has_object(id)
    }

    /// What an object is once any tags around it are taken off; `None` if it is not here.
    pub fn peel(&self, id: ObjectId) -> Option<(gix::objs::Kind, ObjectId)> {
        match self.0.find_header(id).ok()?.kind() {
            gix::objs::Kind::Tag => self.peel(self.0.find_tag(id).ok()?.target_id().ok()?.detach()),
            kind => Some((kind, id)),
        }
    }

    /// `None` if the object is not here, as in a partial clone.
    pub fn size(&self, id: ObjectId) -> Option<u64> {
        self.0.find_header(id).ok().map(|header| header.size())
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        Ok(self
            .0
            .find_blob(id)
            .cannot(&format!("read the file {id}"))?
            .take_data())
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        let tree = self
            .0
            .find_commit(commit)
            .and_then(|commit| Ok(commit.tree_id()?.detach()));
        tree.cannot(&format!("read the commit {commit}"))
    }

    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        let found = self
            .0
            .find_commit(commit)
            .cannot(&format!("read the commit {commit}"))?;
        Ok(found.parent_ids().map(|id| id.detach()).collect())
    }

    pub fn empty_tree(&self) -> ObjectId {
        self.0.empty_tree().id
    }

    /// `None` also for a path that leads through a file or a submodule.
    pub fn entry(&self, tree: ObjectId, path: &Path) -> Result<Option<Entry>> {
        let mut found = Entry {
            kind: EntryKind::Tree,
            id: tree,
        };
        for name in path {
            if found.kind != EntryKind::Tree {
                return Ok(None);
            }
            let folder = self
                .0
                .find_tree(found.id)
                .cannot(&format!("read the tree {}", found.id))?;
            let Some(entry) = folder.find_entry(name.as_encoded_bytes()) else {
                return Ok(None);
            };
            found = Entry {
                kind: entry.mode().kind(),
                id: entry.object_id(),
            };
        }
        Ok(Some(found))
    }

    /// Every file of a tree.
    pub fn files(&self, tree: ObjectId) -> Result<Vec<(PathBuf, Entry)>> {
        let all = self.diff(self.empty_tree(), tree)?;
        Ok(all
            .into_iter()
            .filter_map(|file| Some((file.path, file.new?)))
            .collect())
    }

    /// The files that differ, by path. Renames are not looked for.
    pub fn diff(&self, old: ObjectId, new: ObjectId) -> Result<Vec<Difference>> {
        let mut found = Vec::new();
        let mut ahead = vec![(PathBuf::new(), [Some(old), Some(new)])];
        while let Some((dir, trees)) = ahead.pop() {
            let mut pairs = BTreeMap::<PathBuf, [Option<Entry>; 2]>::new();
            for (side, id) in trees.into_iter().enumerate() {
                let Some(id) = id else { continue };
                let tree = self
                    .0
                    .find_tree(id)
                    .cannot(&format!("read the tree {id}"))?;
                for entry in tree
                    .decode()
                    .cannot(&format!("read the tree {id}"))?
                    .entries
                {
                    let name = paths::from_bytes(entry.filename);
                    pairs.entry(name).or_default()[side] = Some(Entry {
                        kind: entry.mode.kind(),
                        id: entry.oid.into(),
                    });
                }
            }
            for (name, pair) in pairs.into_iter().filter(|(_, [old, new])| old != new) {
                let trees = pair.map(|entry| {
                    entry
                        .filter(|entry| entry.kind == EntryKind::Tree)
                        .map(|entry| entry.id)
                });
                let [old, new] =
                    pair.map(|entry| entry.filter(|entry| entry.kind != EntryKind::Tree));
                if trees != [None, None] {
                    ahead.push((dir.join(&name), trees));
                }
                if old != new {
                    found.push(Difference {
                        path: dir.join(name),
                        old,
                        new,
                    });
                }
            }
        }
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

    /// How many commits only `ours` has, and how many only `theirs`.
    pub fn ahead_behind(&self, ours: ObjectId, theirs: ObjectId) -> Result<(usize, usize)> {
        let counts = self
            .0
            .ahead_behind_counts(ours, theirs)
            .cannot("compare two commits")?;
        Ok((counts.ahead, counts.behind))
    }

    /// The commits that `tip` has and `other` lacks, newest first.
    pub fn commits_beyond(&self, tip: ObjectId, other: ObjectId) -> Result<Vec<ObjectId>> {
        let walk = self
            .0
            .rev_walk([tip])
            .with_hidden([other])
            .all()
            .cannot("walk the history")?;
        walk.map(|commit| commit.map(|commit| commit.id).cannot("walk the history"))
            .collect()
    }

    /// A three-way merge of one file. No merge driver runs: a keep-ours driver would make any change look contained.
    pub fn merge(&self, change: &Difference, tree: ObjectId) -> Result<Merged> {
        use gix::merge::blob::{Resolution, builtin_driver};
        let ours = self
            .entry(tree, &change.path)?
            .filter(|entry| entry.kind != EntryKind::Tree);
        let (base, ours, theirs) = match (change.old, ours, change.new) {
            (_, ours, theirs) if ours == theirs => return Ok(Merged::Contained),
            (base, ours, theirs) if ours == base => return Ok(Merged::Take(theirs)),
            (Some(base), Some(ours), Some(theirs))
                if [base, ours, theirs].iter().all(Entry::is_file) =>
            {
                (base, ours, theirs)
            }
            _ => return Ok(Merged::Conflict),
        };
        let kind = if theirs.kind == base.kind {
            ours.kind
        } else {
            theirs.kind
        };
        let texts = [
            self.blob(ours.id)?,
            self.blob(base.id)?,
            self.blob(theirs.id)?,
        ];
        if texts.iter().any(|text| is_binary(text)) {
            return Ok(Merged::Conflict);
        }
        let (mut out, mut lines) = (Vec::new(), Default::default());
        let [current, ancestor, other] = &texts;
        Ok(
            match builtin_driver::text(
                &mut out,
                &mut lines,
                Default::default(),
                current,
                ancestor,
                other,
                Default::default(),
            ) {
                Resolution::Complete if out == *current && kind == ours.kind => Merged::Contained,
                Resolution::Complete => Merged::Content(kind, out),
                _ => Merged::Conflict,
            },
        )
    }

    /// Stores a file or symlink with the bytes that it has on disk. No filter runs.
    pub fn write_file(&self, path: &Path, meta: &std::fs::Metadata) -> Result<Entry> {
        use std::os::unix::fs::MetadataExt;
        let (kind, content) = if meta.is_symlink() {
            (
                EntryKind::Link,
                paths::bytes(&std::fs::read_link(path).at("read", path)?).to_vec(),
            )
        } else {
            let kind = if meta.mode() & 0o100 == 0 {
                EntryKind::Blob
            } else {
                EntryKind::BlobExecutable
            };
            (kind, input::read(path, input::LARGE).at("read", path)?)
        };
        Ok(Entry {
            kind,
            id: self.0.write_blob(content).at("save", path)?.detach(),
        })
    }

    /// `base` with some paths set or removed.
    pub fn write_tree(
        &self,
        base: ObjectId,
        edits: impl IntoIterator<Item = (PathBuf, Option<Entry>)>,
    ) -> Result<ObjectId> {
        // The lower-level editor does not insist that each blob is here, which in a partial clone it need not be.
        let mut editor = self.0.edit_tree(base).cannot("save a tree")?.detach();
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|(_, entry)| entry.is_some());
        for (path, entry) in edits {
            let parts = path.iter().map(|part| part.as_encoded_bytes().as_bstr());
            match entry {
                Some(entry) => editor.upsert(parts, entry.kind, entry.id),
                None => editor.remove(parts),
            }
            .at("save", &path)?;
        }
        editor
            .write(|tree| self.0.write_object(tree).map(|id| id.detach()))
            .cannot("save a tree")
    }

    /// A commit in our own name, which needs no `user.name`.
    pub fn write_commit(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        let time = gix::date::Time::now_utc();
        let us = gix::actor::Signature {
            name: "git-upkeep".into(),
            email: "git-upkeep@localhost".into(),
            time,
        };
        let commit = gix::objs::Commit {
            tree,
            parents: parents.into(),
            author: us.clone(),
            committer: us,
            encoding: None,
            message: format!("{message}\n").into(),
            extra_headers: Vec::new(),
        };
        Ok(self
            .0
            .write_object(&commit)
            .cannot("save a commit")?
            .detach())
    }
}

/// Git's own test: a NUL near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}

/// The id that these bytes have as a blob.
pub fn blob_id(repo: &Repo, content: &[u8]) -> Result<ObjectId> {
    gix::objs::compute_hash(repo.format.hash, gix::objs::Kind::Blob, content).cannot("hash a file")
}

/// The id that a file's bytes on disk have as a blob.
pub fn file_id(repo: &Repo, path: &Path) -> Result<ObjectId> {
    let (file, length) = input::open(path).at("read", path)?;
    let (kind, never) = (
        gix::objs::Kind::Blob,
        std::sync::atomic::AtomicBool::new(false),
    );
    gix::objs::compute_stream_hash(
        repo.format.hash,
        kind,
        &mut file.take(length),
        length,
        &mut gix::progress::Discard,
        &never,
    )
    .at("read", path)
}
