//! A three-way merge of one file. No merge driver runs, since a keep-ours driver would make any change look contained.

use gix::merge::blob::{Resolution, builtin_driver};

use super::ids::ObjectId;
use super::objects::{Difference, EntryKind, Objects, TreeEntry, is_binary};
use crate::error::Result;

pub enum Merged {
    /// The tree has the change already.
    Contained,
    /// The change would go in, and add something.
    Clean,
    Conflict,
}

/// Brings one change to a tree that has moved on.
pub fn merge_file(objects: &Objects, change: &Difference, tree: ObjectId) -> Result<Merged> {
    let ours = objects
        .entry(tree, &change.path)?
        .filter(|entry| entry.kind != EntryKind::Tree);
    if ours == change.new {
        return Ok(Merged::Contained);
    }
    if ours == change.old {
        return Ok(Merged::Clean);
    }
    match (change.old, ours, change.new) {
        (Some(base), Some(ours), Some(theirs))
            if base.is_file() && ours.is_file() && theirs.is_file() =>
        {
            merge_texts(objects, base, ours, theirs)
        }
        _ => Ok(Merged::Conflict),
    }
}

fn merge_texts(
    objects: &Objects,
    base: TreeEntry,
    ours: TreeEntry,
    theirs: TreeEntry,
) -> Result<Merged> {
    let our_text = objects.blob(ours.id)?;
    let merged = merge_lines(
        &objects.blob(base.id)?,
        &our_text,
        &objects.blob(theirs.id)?,
    );
    let kind = if theirs.kind == base.kind {
        ours.kind
    } else {
        theirs.kind
    };
    Ok(match merged {
        Some(merged) if merged == our_text && kind == ours.kind => Merged::Contained,
        Some(_) => Merged::Clean,
        None => Merged::Conflict,
    })
}

/// Gives `None` if the two sides conflict, as binary files always do.
pub fn merge_lines(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if is_binary(ours) || is_binary(base) || is_binary(theirs) {
        return None;
    }
    let mut merged = Vec::new();
    let (mut lines, labels, options) = Default::default();
    let resolution =
        builtin_driver::text(&mut merged, &mut lines, labels, ours, base, theirs, options);
    (resolution == Resolution::Complete).then_some(merged)
}
