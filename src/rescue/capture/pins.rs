//! The objects that a rescue keeps from `git gc` by a ref.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::error::Result;
use crate::git::index::Index;
use crate::git::objects::{EntryKind, ObjectKind, Objects, TreeEntry};
use crate::git::repo::Repo;
use crate::git::{ObjectId, operation, refs};
use crate::rescue::record::Record;

/// Stores the index as a tree, with our side of each conflict.
pub fn index_tree(objects: &Objects, index: &Index) -> Result<ObjectId> {
    let entries = index
        .entries()
        .filter(|entry| entry.is_ours() && !entry.is_intent_to_add());
    let edits = entries.map(|entry| (entry.path.to_owned(), Some(entry.to_tree_entry())));
    objects.write_tree(objects.empty_tree(), edits.collect())
}

/// Gives the objects that only the index, an operation's state or the worktree's own refs may be holding.
pub fn state_objects(worktree: &Repo, index: &Index) -> Result<BTreeSet<ObjectId>> {
    let conflicts = index
        .entries()
        .filter(|entry| entry.is_conflicted() && !entry.is_submodule());
    let mut ids: BTreeSet<_> = conflicts.map(|entry| entry.id()).collect();
    ids.extend(index.resolved_conflicts(worktree.git())?);
    ids.extend(operation::mentioned_ids(worktree)?);
    ids.extend(
        operation::state_refs(worktree)?
            .iter()
            .map(|state| state.id),
    );
    ids.extend(refs::private(worktree)?.iter().map(|private| private.id));
    Ok(ids)
}

/// Makes one commit with the commits among `ids` as its parents, and the other objects in its tree. Those that are not
/// there are passed over. Of a tag it can hold only what the tag names.
pub fn commit_holding(
    objects: &Objects,
    ids: &BTreeSet<ObjectId>,
    record: &Record,
) -> Result<Option<ObjectId>> {
    let mut parents = BTreeSet::new();
    let mut entries = Vec::new();
    let others = ids.iter().filter(|id| Some(**id) != record.head_commit());
    for (kind, id) in others.filter_map(|id| objects.peel(*id)) {
        let kind = match kind {
            ObjectKind::Commit => {
                parents.insert(id);
                continue;
            }
            ObjectKind::Tree => EntryKind::Tree,
            ObjectKind::Blob | ObjectKind::Tag => EntryKind::Blob,
        };
        entries.push((PathBuf::from(id.to_string()), Some(TreeEntry { kind, id })));
    }
    if parents.is_empty() && entries.is_empty() {
        return Ok(None);
    }
    let tree = objects.write_tree(objects.empty_tree(), entries)?;
    let message = format!("Objects held for rescue {}", record.id);
    objects
        .write_commit(tree, &Vec::from_iter(parents), &message, record.created)
        .map(Some)
}
