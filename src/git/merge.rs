//! A three-way merge of one file. No merge driver runs, since a keep-ours driver would make any change look contained.

use gix_diff::blob::Algorithm;
use gix_merge::blob::{Resolution, builtin_driver};

use super::ids::{ObjectId, parse_id};
use super::objects::{Difference, EntryKind, Objects, TreeEntry, is_binary};
use super::repo::Repo;
use crate::error::Result;
use crate::sys::write;

const FAILING_DRIVER: &str = "GIT_UPKEEP_MERGE_DRIVER";

#[derive(Clone, Copy, Debug, PartialEq)]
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
    merge_entry(objects, change, ours)
}

/// Whether to merge `changes` into `commit` would add nothing.
pub fn contains(objects: &Objects, commit: ObjectId, changes: &[Difference]) -> Result<bool> {
    let tree = objects.tree_of(commit)?;
    Ok(changes
        .iter()
        .all(|change| matches!(merge_file(objects, change, tree), Ok(Merged::Contained))))
}

/// Whether to cherry-pick `other` onto `commit` would add nothing.
pub fn has_change_of(objects: &Objects, commit: ObjectId, other: ObjectId) -> Result<bool> {
    contains(objects, commit, &objects.changes_of(other)?)
}

/// As [`merge_file`], where `ours` is the file in that tree.
pub fn merge_entry(
    objects: &Objects,
    change: &Difference,
    ours: Option<TreeEntry>,
) -> Result<Merged> {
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
    // Where lines repeat, the two may line them up differently. Git's own merge uses the first.
    [Algorithm::Histogram, Algorithm::Myers]
        .into_iter()
        .find_map(|diff_algorithm| {
            let mut merged = Vec::new();
            let (mut lines, labels) = Default::default();
            let options = builtin_driver::text::Options {
                diff_algorithm,
                ..Default::default()
            };
            let resolution =
                builtin_driver::text(&mut merged, &mut lines, labels, ours, base, theirs, options);
            (resolution == Resolution::Complete).then_some(merged)
        })
}

/// Gives the tree that git's own merge of two commits makes, renames included, or `None` if they conflict. A file for
/// which the settings name a merge driver is a conflict. Nothing is written into the repository.
pub fn merge_by_git(repo: &Repo, ours: ObjectId, theirs: ObjectId) -> Result<Option<ObjectId>> {
    let scratch = write::scratch_folder()?;
    let mut git = repo
        .common()
        .git()
        .writing_objects_to(scratch.path(), &[repo.objects_folder()]);
    for setting in repo
        .settings()?
        .in_section("merge")
        .filter(|setting| setting.key.ends_with(".driver"))
    {
        git = git.config_from(&setting.key, FAILING_DRIVER);
    }
    let git = git
        .env(FAILING_DRIVER, "false")
        .env("GIT_NO_REPLACE_OBJECTS", "1");
    let tree = git
        .args([
            "merge-tree",
            "--write-tree",
            "--no-messages",
            &ours.to_string(),
            &theirs.to_string(),
        ])
        .ask()?;
    Ok(tree.and_then(|tree| parse_id(&tree)))
}
