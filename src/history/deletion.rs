//! One row of the table of deletions.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use crate::git::ObjectId;

/// One content that went away from one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    pub path: PathBuf,
    /// This is null for a submodule or symlink.
    pub blob: ObjectId,
    pub commit: ObjectId,
    /// The commit's time, in seconds.
    pub time: i64,
    pub is_in_merge: bool,
    /// The other commits that made the same deletion.
    pub repeats: Vec<CommitMark>,
}

impl Deletion {
    /// Of several deletions, the one with the lowest rank is the one to name.
    pub fn rank(&self) -> (bool, i64) {
        // Against one of its parents a merge also "deletes" all that the other side deleted, so merges come last. Of
        // those, the first one did it and the later ones carry it along.
        if self.is_in_merge {
            (true, self.time)
        } else {
            (false, -self.time)
        }
    }
}

/// The first 16 hex digits of a commit's id. Merges repeat so many deletions that whole ids would bloat the table.
pub type CommitMark = [u8; 16];

pub fn mark(commit: ObjectId) -> CommitMark {
    let mut mark = CommitMark::default();
    mark.copy_from_slice(
        commit
            .to_hex_with_len(size_of::<CommitMark>())
            .to_string()
            .as_bytes(),
    );
    mark
}

/// Keeps one row for each content at each path.
#[derive(Default)]
pub struct Distinct(HashMap<(PathBuf, ObjectId), Deletion>);

impl Distinct {
    pub fn add(&mut self, mut row: Deletion) {
        match self.0.entry((row.path.clone(), row.blob)) {
            Entry::Vacant(slot) => {
                slot.insert(row);
            }
            Entry::Occupied(mut slot) => {
                let kept = slot.get_mut();
                if row.rank() < kept.rank() {
                    std::mem::swap(kept, &mut row);
                }
                kept.repeats.append(&mut row.repeats);
                if kept.commit != row.commit {
                    kept.repeats.push(mark(row.commit));
                }
            }
        }
    }

    pub fn into_rows(self) -> Vec<Deletion> {
        self.0.into_values().collect()
    }
}
