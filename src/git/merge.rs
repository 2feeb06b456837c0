//! A three-way merge of one file. No merge driver runs, since a keep-ours driver would make any change look contained.

use gix::merge::blob::{Resolution, builtin_driver};

use super::ids::ObjectId;
use super::objects::{Difference, EntryKind, Objects, TreeEntry, is_binary};
use crate::error::Result;

pub enum Merged {
    /// The tree has the change already.
    Contained,
    /// Only the change has touched the file, so the file becomes this, or goes.
    Take(Option<TreeEntry>),
    Content(EntryKind, Vec<u8>),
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
        return Ok(Merged::Take(change.new));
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
    let base_text = objects.blob(base.id)?;
    let their_text = objects.blob(theirs.id)?;
    if is_binary(&our_text) || is_binary(&base_text) || is_binary(&their_text) {
        return Ok(Merged::Conflict);
    }
    let mut merged = Vec::new();
    let (mut lines, labels, options) = Default::default();
    let resolution = builtin_driver::text(
        &mut merged,
        &mut lines,
        labels,
        &our_text,
        &base_text,
        &their_text,
        options,
    );
    let kind = if theirs.kind == base.kind {
        ours.kind
    } else {
        theirs.kind
    };
    Ok(match resolution {
        Resolution::Complete if merged == our_text && kind == ours.kind => Merged::Contained,
        Resolution::Complete => Merged::Content(kind, merged),
        _ => Merged::Conflict,
    })
}
