//! An index as its differences from HEAD, which are far smaller than its file, and how to make it again from those.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::ids::{ObjectId, StoredId};
use super::index::IndexEntry;
use super::repo::Repo;
use super::run::nul_separated;
use super::status::Status;
use crate::error::Result;
use crate::sys::stored::StoredPath;
use crate::sys::{files, paths};

const SUBMODULE_MODE: u32 = 0o160_000;

/// All that the index has for one path. With no versions, the path was taken out of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    pub path: StoredPath,
    pub versions: Vec<Version>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bits: Vec<Bit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// This is 0, or in a conflict the number of the side.
    pub stage: u32,
    pub mode: u32,
    pub id: StoredId,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bit {
    IntentToAdd,
    AssumeUnchanged,
    SkipWorktree,
}

impl Staged {
    /// Gives the contents that the index holds for this path.
    pub fn blobs(&self) -> impl Iterator<Item = ObjectId> {
        let has_content = !self.bits.contains(&Bit::IntentToAdd);
        let versions = self.versions.iter();
        versions
            .filter(move |version| has_content && version.mode != SUBMODULE_MODE)
            .map(|version| version.id.0)
    }
}

/// Gives the paths for which the index is not what `git read-tree HEAD` would make.
pub fn differences(status: &Status) -> Vec<Staged> {
    let index = &status.index;
    // The bits of a sparse checkout follow from its patterns.
    let is_sparse = status.left_out > 0;
    let mut differing: BTreeSet<&Path> = BTreeSet::new();
    for change in status.changes.iter().filter(|change| change.is_staged()) {
        differing.insert(&change.path);
    }
    for entry in index.entries() {
        if !bits_of(entry, is_sparse).is_empty() {
            differing.insert(entry.path);
        }
    }
    let describe = |path: &Path| Staged {
        path: path.into(),
        versions: index.entries_of(path).map(version_of).collect(),
        bits: index
            .entries_of(path)
            .flat_map(|entry| bits_of(entry, is_sparse))
            .collect(),
    };
    differing.into_iter().map(describe).collect()
}

fn version_of(entry: IndexEntry) -> Version {
    Version {
        stage: entry.stage(),
        mode: entry.to_tree_entry().kind as u32,
        id: StoredId(entry.id()),
    }
}

fn bits_of(entry: IndexEntry, is_sparse: bool) -> Vec<Bit> {
    let mut bits = Vec::new();
    if entry.is_intent_to_add() {
        bits.push(Bit::IntentToAdd);
    }
    if entry.is_assumed_unchanged() {
        bits.push(Bit::AssumeUnchanged);
    }
    if entry.skips_worktree() && !is_sparse {
        bits.push(Bit::SkipWorktree);
    }
    bits
}

/// Makes `differences` in an index that is at HEAD. The files have to be in place.
pub fn apply(worktree: &Repo, differences: &[Staged]) -> Result<()> {
    if differences.is_empty() {
        return Ok(());
    }
    let mut listing = Vec::new();
    let mut add = |start: String, path: &Path| {
        listing.extend([start.as_bytes(), b"\t", paths::bytes(path), b"\0"].concat());
    };
    // Every removal comes first, since a folder may take the name of a file.
    for staged in differences {
        add(
            format!("0 {}", ObjectId::null(worktree.format.hash)),
            &staged.path,
        );
    }
    for staged in differences
        .iter()
        .filter(|staged| !staged.bits.contains(&Bit::IntentToAdd))
    {
        for Version { stage, mode, id } in &staged.versions {
            add(format!("{mode:o} {} {stage}", id.0), &staged.path);
        }
    }
    worktree
        .git()
        .args(["update-index", "-z", "--index-info"])
        .input(listing)
        .run()?;

    let with_bit = |bit| {
        let marked = differences
            .iter()
            .filter(move |staged| staged.bits.contains(&bit));
        marked.map(|staged| staged.path.as_path())
    };
    let root = worktree.root()?;
    let intended =
        nul_separated(with_bit(Bit::IntentToAdd).filter(|path| files::exists(&root.join(path))));
    if !intended.is_empty() {
        let git = worktree.git().env("GIT_LITERAL_PATHSPECS", "1");
        let git = git.args(["add", "--intent-to-add", "--force", "--sparse"]);
        git.args(["--pathspec-from-file=-", "--pathspec-file-nul"])
            .input(intended)
            .run()?;
    }
    for (bit, flag) in [
        (Bit::AssumeUnchanged, "--assume-unchanged"),
        (Bit::SkipWorktree, "--skip-worktree"),
    ] {
        let marked = nul_separated(with_bit(bit));
        if !marked.is_empty() {
            worktree
                .git()
                .args(["update-index", flag, "-z", "--stdin"])
                .input(marked)
                .run()?;
        }
    }
    Ok(())
}
