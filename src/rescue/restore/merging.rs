//! Carries the files of a snapshot over to a newer commit, three-way, so that they undo nothing of that commit.

use std::path::Path;

use super::file_set::{FileSet, Item, Source};
use super::note::{Clash, Note};
use crate::error::Result;
use crate::git::head::Head;
use crate::git::merge::merge_lines;
use crate::git::objects::{EntryKind, Objects, TreeEntry};
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::rescue::entry::Contents;
use crate::rescue::snapshot::{FileKind, Snapshot};

/// Gives the files to write into a checkout whose HEAD may have moved since the snapshot.
pub fn onto_head(
    checkout: &Repo,
    contents: &Contents,
    snapshot: &Snapshot,
    notes: &mut Vec<Note>,
) -> Result<FileSet> {
    let head = refs::head(checkout)?;
    if head.commit == snapshot.head_commit() {
        return Ok(FileSet::of(snapshot));
    }
    let objects = Objects::open(checkout)?;
    let saved_on = snapshot.head_commit().filter(|commit| objects.has(*commit));
    if !is_on_same_line(&snapshot.branch, saved_on, &head, &objects)? {
        notes.push(Note::CheckpointOfAnotherBranch {
            id: contents.id.clone(),
        });
        return Ok(FileSet::default());
    }
    let trees = Trees {
        base: objects.tree_or_empty(saved_on)?,
        ours: objects.tree_or_empty(head.commit)?,
        objects,
        checkout,
        contents,
    };
    let mut set = FileSet::of(snapshot);
    set.unchanged.clear();
    for (path, item) in std::mem::take(&mut set.files) {
        if let Some(merged) = trees.merge(&path, item)? {
            set.files.insert(path, merged);
        }
    }
    for path in std::mem::take(&mut set.absent) {
        let (base, ours) = trees.versions(&path)?;
        if base == ours {
            set.absent.insert(path);
        }
    }
    set.retain_folders(|folder| folder.as_os_str().is_empty());
    Ok(set)
}

fn is_on_same_line(
    branch: &Option<String>,
    saved_on: Option<ObjectId>,
    head: &Head,
    objects: &Objects,
) -> Result<bool> {
    if branch.is_some() && *branch == head.branch {
        return Ok(true);
    }
    match saved_on.zip(head.commit) {
        Some((old, new)) => objects.is_ancestor(old, new),
        None => Ok(false),
    }
}

struct Trees<'a> {
    checkout: &'a Repo,
    contents: &'a Contents,
    objects: Objects,
    /// The tree of the commit that the snapshot was taken on.
    base: ObjectId,
    /// The tree of the commit that the checkout is on.
    ours: ObjectId,
}

impl Trees<'_> {
    fn versions(&self, path: &Path) -> Result<(Option<TreeEntry>, Option<TreeEntry>)> {
        let file_in = |tree| {
            self.objects
                .entry(tree, path)
                .map(|entry| entry.filter(|entry| entry.kind != EntryKind::Tree))
        };
        Ok((file_in(self.base)?, file_in(self.ours)?))
    }

    /// Gives `None` if the newer commit has the change already.
    fn merge(&self, path: &Path, item: Item) -> Result<Option<Item>> {
        let (base, ours) = self.versions(path)?;
        if base == ours {
            return Ok(Some(item));
        }
        // A file that cannot be read goes on, and fails where that is told.
        let Ok(id) = item.id(self.checkout) else {
            return Ok(Some(item));
        };
        let theirs = Some(TreeEntry {
            kind: item.kind.into(),
            id,
        });
        if theirs == ours || theirs == base {
            return Ok(None);
        }
        if let (Some(base), Some(ours)) = (base, ours)
            && base.is_file()
            && ours.is_file()
            && item.kind != FileKind::Symlink
            && let Ok(their_text) = item.bytes(self.contents)
        {
            let our_text = self.objects.blob(ours.id)?;
            if let Some(merged) = merge_lines(&self.objects.blob(base.id)?, &our_text, &their_text)
            {
                let kind = if item.kind == base.kind.into() {
                    ours.kind.into()
                } else {
                    item.kind
                };
                let adds_something = merged != our_text || kind != ours.kind.into();
                let attributes = item
                    .attributes
                    .filter(|_| kind == item.kind)
                    .map(|attributes| attributes.without_time());
                return Ok(adds_something.then_some(Item {
                    source: Source::Bytes(merged),
                    kind,
                    attributes,
                    clash: None,
                }));
            }
        }
        Ok(Some(Item {
            clash: Some(Clash::NewerCommit),
            ..item
        }))
    }
}
