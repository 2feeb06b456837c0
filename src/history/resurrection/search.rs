//! The history behind one commit, and what has been found against it so far.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::found::{Gap, Origin, Resemblance, Resurrection, Resurrections};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::history::deletions::{self, Deletion, DeletionTable};
use crate::history::overrides::Override;

/// A list of millions of paths in one deleted folder would otherwise fill the memory with warnings.
const MOST_NEAR_MISSES: usize = 1000;
/// Asking about renames takes a process for each commit, and a report of more is not read that closely.
const MOST_COMMITS_ASKED: usize = 100;

pub struct Search<'a> {
    pub(super) repo: &'a Repo,
    pub(super) objects: Objects,
    pub(super) table: DeletionTable,
    /// The tree of the commit.
    pub(super) tree: ObjectId,
    pub(super) leads: Leads,
    pub(super) notes: Notes,
}

/// Which of the deleted files are read, to be compared with the new ones.
#[derive(Clone, Copy)]
pub(super) enum Leads {
    ByFingerprint {
        may_write: bool,
    },
    /// The table has been cut down to the leads already.
    AllRows,
}

/// Keeps the weightiest finding for each path, in the order in which those were made.
#[derive(Default)]
pub(super) struct Notes {
    by_path: HashMap<PathBuf, (usize, Resurrection)>,
    made: usize,
    near_misses: usize,
    gaps: Vec<Gap>,
}

impl<'a> Search<'a> {
    /// Gives `None` for a partial clone that lacks the trees of its history.
    pub fn open(repo: &'a Repo, head: ObjectId, may_write: bool) -> Result<Option<Self>> {
        let table = match DeletionTable::load(repo, head, may_write) {
            Err(_) if repo.format.is_partial => return Ok(None),
            other => other?,
        };
        Self::with_table(repo, head, table, Leads::ByFingerprint { may_write }).map(Some)
    }

    /// Searches only the deletions in `table`.
    pub(super) fn with_table(
        repo: &'a Repo,
        head: ObjectId,
        table: DeletionTable,
        leads: Leads,
    ) -> Result<Self> {
        let objects = Objects::open(repo)?;
        let mut search = Self {
            repo,
            tree: objects.tree_of(head)?,
            objects,
            table,
            leads,
            notes: Notes::default(),
        };
        if repo.is_shallow() {
            search.note_gap(Gap::ShallowHistory);
        }
        Ok(search)
    }

    pub fn note_gap(&mut self, gap: Gap) {
        if !self.notes.gaps.contains(&gap) {
            self.notes.gaps.push(gap);
        }
    }

    /// Adds to each finding whether the file was really renamed, and whether an override allows it.
    pub fn finish(self, overrides: &[Override]) -> Result<Resurrections> {
        let mut numbered: Vec<_> = self.notes.by_path.into_values().collect();
        numbered.sort_by_key(|(number, _)| *number);
        let mut found: Vec<_> = numbered.into_iter().map(|(_, one)| one).collect();

        let mut renames = HashMap::new();
        for one in &mut found {
            if renames.len() < MOST_COMMITS_ASKED
                && let Entry::Vacant(slot) = renames.entry(one.deleted_in)
            {
                slot.insert(deletions::renames(self.repo, one.deleted_in)?);
            }
            one.renamed_to = renames
                .get(&one.deleted_in)
                .and_then(|renames| renames.get(&one.deleted))
                .cloned();
            let applies = |permission: &&Override| {
                permission.covers(&one.path) || permission.covers(&one.deleted)
            };
            one.allowed = overrides.iter().rfind(applies).cloned();
        }
        let mut gaps = self.notes.gaps;
        gaps.sort_by_key(Gap::to_string);
        Ok(Resurrections { found, gaps })
    }
}

impl Notes {
    pub fn resemblance_of(&self, path: &Path) -> Option<Resemblance> {
        Some(self.by_path.get(path)?.1.resemblance)
    }

    /// `deleted` is the path of the deletion, or a folder above it.
    pub fn add(
        &mut self,
        path: &Path,
        origin: Origin,
        resemblance: Resemblance,
        deleted: &Path,
        deletion: &Deletion,
    ) {
        let new = Resurrection {
            path: path.into(),
            origin,
            resemblance,
            deleted: deleted.into(),
            deleted_in: deletion.commit,
            deleted_at: Timestamp::from_second(deletion.time).unwrap_or_default(),
            renamed_to: None,
            allowed: None,
        };
        if self
            .by_path
            .get(path)
            .is_some_and(|(_, known)| !new.outranks(known))
        {
            return;
        }
        if matches!(
            resemblance,
            Resemblance::NearPath | Resemblance::InDeletedFolder
        ) {
            self.near_misses += 1;
            if self.near_misses > MOST_NEAR_MISSES {
                return;
            }
        }
        self.made += 1;
        self.by_path.insert(path.into(), (self.made, new));
    }
}
