//! The entries in which one file, or one folder, has changed.

use std::path::Path;

use crate::error::Result;
use crate::git::repo::Repo;
use crate::rescue::timeline::PlacedEntry;
use crate::rescue::versions::Versions;

/// `entries` are those of one worktree, newest first. `path` starts at its top. An entry that a step has lost counts
/// too, if that step has changed the file.
pub fn changing(repo: &Repo, entries: Vec<PlacedEntry>, path: &Path) -> Result<Vec<PlacedEntry>> {
    let mut reader = Versions::of(repo, path)?;
    let mut known = Vec::new();
    for placed in entries {
        // An entry that cannot be read has no version to give.
        if let Ok(Some(version)) = reader.in_entry(&placed) {
            known.push((placed, version));
        }
    }
    let mut found = Vec::new();
    for (position, (placed, version)) in known.iter().enumerate() {
        let has_changed = match known.get(position + 1) {
            Some((_, older)) => older != version,
            None => version.is_uncommitted,
        };
        let newer = position.checked_sub(1).map(|newer| &known[newer].1);
        let is_lost = placed
            .record()
            .loss
            .as_ref()
            .is_some_and(|loss| version.is_uncommitted || loss.commits > 0)
            && newer.map_or(version.is_uncommitted, |newer| newer != version);
        if has_changed || is_lost {
            found.push(placed.clone());
        }
    }
    Ok(found)
}
