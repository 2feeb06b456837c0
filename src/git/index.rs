//! The index, read in process. Only git writes it.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;
use std::sync::OnceLock;

use bstr::ByteSlice;
use gix::index::entry::{Flags, Mode};
use jiff::Timestamp;

use super::ids::{ObjectId, parse_id};
use super::objects::{EntryKind, TreeEntry};
use super::repo::Repo;
use super::run::{Git, fields};
use crate::error::{Cannot, Error, Result};
use crate::sys::meta::Meta;
use crate::sys::{identity, input, paths};
use crate::text::show;

pub struct Index {
    state: gix::index::State,
    /// The position of each path by its folded name, once that has been asked for.
    by_folded_path: OnceLock<HashMap<Vec<u8>, usize>>,
}

#[derive(Clone, Copy)]
pub struct IndexEntry<'a> {
    pub path: &'a Path,
    raw: &'a gix::index::Entry,
}

impl IndexEntry<'_> {
    pub fn id(&self) -> ObjectId {
        self.raw.id
    }

    pub fn to_tree_entry(self) -> TreeEntry {
        let kind = self
            .raw
            .mode
            .to_tree_entry_mode()
            .map_or(EntryKind::Blob, |mode| mode.kind());
        TreeEntry {
            kind,
            id: self.raw.id,
        }
    }

    /// Whether this is one side of a conflict.
    pub fn is_conflicted(&self) -> bool {
        self.raw.stage_raw() != 0
    }

    /// Gives 0, or in a conflict 1 for the base, 2 for our side and 3 for theirs.
    pub fn stage(&self) -> u32 {
        self.raw.stage_raw()
    }

    pub fn is_assumed_unchanged(&self) -> bool {
        self.raw.flags.contains(Flags::ASSUME_VALID)
    }

    /// Whether this is the only version of its path, or our side of a conflict.
    pub fn is_ours(&self) -> bool {
        matches!(self.raw.stage_raw(), 0 | 2)
    }

    pub fn is_theirs(&self) -> bool {
        self.raw.stage_raw() == 3
    }

    pub fn is_submodule(&self) -> bool {
        self.raw.mode == Mode::COMMIT
    }

    /// Whether this is from `git add --intent-to-add`, and so has no content yet.
    pub fn is_intent_to_add(&self) -> bool {
        self.raw.flags.contains(Flags::INTENT_TO_ADD)
    }

    pub fn skips_worktree(&self) -> bool {
        self.raw.flags.contains(Flags::SKIP_WORKTREE)
    }

    /// Whether a bit keeps `git status` from looking at the file.
    pub fn is_hidden(&self) -> bool {
        self.raw
            .flags
            .intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
            && self.raw.mode != Mode::DIR
    }

    /// Whether git would call this file clean without reading it. No bit is set, and the file is as git last saw it.
    pub fn is_plainly_unchanged(&self, meta: &impl Meta, length: u64) -> bool {
        let seen = &self.raw.stat;
        let is_at = |seen: gix::index::entry::stat::Time, time: Timestamp| {
            seen.secs == time.as_second() as u32 && seen.nsecs == time.subsec_nanosecond() as u32
        };
        !(self.is_hidden()
            || self.is_conflicted()
            || self.is_intent_to_add()
            || self.is_submodule())
            && seen.ino == meta.file_id().inode as u32
            && u64::from(seen.size) == length
            && is_at(seen.mtime, meta.modified_at())
            && is_at(seen.ctime, meta.changed_at())
            && (self.raw.mode == Mode::SYMLINK
                || (self.raw.mode == Mode::FILE_EXECUTABLE) == meta.is_executable())
    }

    /// Whether this is the very file that git last saw. The index keeps only the low 32 bits of each number.
    pub fn is_same_file(&self, meta: &Metadata) -> bool {
        self.raw.stat.ino == meta.file_id().inode as u32 && self.has_size_and_time_of(meta)
    }

    /// As [`Self::is_same_file`], where the file may have come from another volume since.
    pub fn has_size_and_time_of(&self, meta: &Metadata) -> bool {
        let seen = &self.raw.stat;
        let modified = meta.modified_at();
        // Some builds of git record no fractions of a second.
        let same_fraction =
            seen.mtime.nsecs == 0 || seen.mtime.nsecs == modified.subsec_nanosecond() as u32;
        seen.size == meta.len() as u32
            && seen.mtime.secs == modified.as_second() as u32
            && same_fraction
    }
}

impl Index {
    /// An absent index is an empty one, as it is for git.
    pub fn read(repo: &Repo) -> Result<Self> {
        let path = repo.index_path();
        let hash = repo.format.hash;
        let state = match input::open(&path) {
            Err(error) if input::is_absent(&error) => gix::index::State::new(hash),
            Err(error) => return Err(Error::at("read", &path, error)),
            Ok(_) => {
                let options = gix::index::decode::Options {
                    thread_limit: Some(1),
                    ..Default::default()
                };
                let skip_checksum = true;
                // A damaged index can make gix panic.
                match std::panic::catch_unwind(|| {
                    gix::index::File::at(&path, hash, skip_checksum, options)
                }) {
                    Ok(file) => file.at("read", &path)?.into(),
                    Err(_) => return Err(Error::new(format!("{} is damaged", show(&path)))),
                }
            }
        };
        Ok(Self {
            state,
            by_folded_path: OnceLock::new(),
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = IndexEntry<'_>> {
        let entries = self.state.entries().iter();
        entries.map(|raw| IndexEntry {
            path: paths::from_bytes(raw.path(&self.state)),
            raw,
        })
    }

    /// Gives the entry of a path, or in a conflict each of its sides.
    pub fn entries_of(&self, path: &Path) -> impl Iterator<Item = IndexEntry<'_>> {
        let range = self.state.entry_range(paths::bytes(path).as_bstr());
        self.state.entries()[range.unwrap_or_default()]
            .iter()
            .map(|raw| IndexEntry {
                path: paths::from_bytes(raw.path(&self.state)),
                raw,
            })
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.state
            .entry_range(paths::bytes(path).as_bstr())
            .is_some()
    }

    /// Whether some entry lies in `folder`.
    pub fn has_entries_below(&self, folder: &Path) -> bool {
        let prefix = [paths::bytes(folder), b"/"].concat();
        self.state
            .prefixed_entries_range(prefix.as_bstr())
            .is_some()
    }

    /// Whether a file that was found on disk is tracked. The volume may spell it in another way than the index does.
    pub fn tracks_file(&self, root: &Path, path: &Path) -> bool {
        if self.contains(path) {
            return true;
        }
        let by_folded_path = self.by_folded_path.get_or_init(|| {
            let folded = self
                .entries()
                .map(|entry| identity::fold(paths::bytes(entry.path)));
            folded.zip(0..).collect()
        });
        let Some(position) = by_folded_path.get(&identity::fold(paths::bytes(path))) else {
            return false;
        };
        let tracked = paths::from_bytes(self.state.entry(*position).path(&self.state));
        identity::is_same_name(&root.join(path), &root.join(tracked))
    }

    /// Gives the tree that the whole index would make, if it remembers that.
    pub fn cached_top_tree(&self) -> Option<ObjectId> {
        self.state
            .tree()
            .filter(|tree| tree.num_entries.is_some())
            .map(|tree| tree.id)
    }

    /// Gives the trees that the index remembers.
    pub fn cached_trees(&self) -> Vec<ObjectId> {
        let mut ids = Vec::new();
        let mut ahead = Vec::from_iter(self.state.tree());
        while let Some(tree) = ahead.pop() {
            // A tree that has been changed since has no count, and no id that means anything.
            if tree.num_entries.is_some() {
                ids.push(tree.id);
            }
            ahead.extend(&tree.children);
        }
        ids
    }

    /// Gives the sides of conflicts that git remembers after a resolution. gix does not expose them.
    pub fn resolved_conflicts(&self, git: Git) -> Result<Vec<ObjectId>> {
        const SUBMODULE_MODE: &[u8] = b"160000";
        if self.state.resolve_undo().is_none() {
            return Ok(Vec::new());
        }
        let listed = git
            .args(["ls-files", "--resolve-undo", "--sparse", "-z"])
            .run()?;
        let files = fields(&listed).filter(|line| !line.starts_with(SUBMODULE_MODE));
        Ok(files
            .filter_map(|line| parse_id(line.fields().nth(1)?))
            .collect())
    }
}
