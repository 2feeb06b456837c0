//! The search for the hook, which has a moment for a file that is no resurrection and a second for one that may be.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::by_content::{NewFile, NewFileContent};
use super::found::{Origin, Resemblance, Resurrection};
use super::search::{Leads, Search};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::blob_id;
use crate::git::repo::Repo;
use crate::history::deletions::{DeletionTable, Known};
use crate::history::fingerprints::{Fingerprints, Key};
use crate::history::likeness::SAME;
use crate::history::overrides;

/// Counted from the start, commits that are not stored yet are read for so long, and the files that they have deleted
/// for so long.
const TIME_FOR_COMMITS: Duration = Duration::from_millis(300);
const TIME_FOR_FILES: Duration = Duration::from_millis(450);

pub struct Lookup<'a> {
    repo: &'a Repo,
    head: ObjectId,
    fingerprints: Fingerprints,
    /// The table is read only once it is needed.
    table: Option<DeletionTable>,
    /// All deletions behind `head` are stored, as far as we have seen.
    pub is_whole: bool,
}

impl<'a> Lookup<'a> {
    /// Reads the history that is not stored yet, newest first and for a short time.
    pub fn open(repo: &'a Repo, head: ObjectId) -> Result<Self> {
        let began = Instant::now();
        let mut lookup = Self {
            repo,
            head,
            fingerprints: Fingerprints::read(repo),
            table: None,
            is_whole: true,
        };
        if lookup.fingerprints.cover(head) && DeletionTable::is_cached(repo) {
            return Ok(lookup);
        }
        let Known { table, is_whole } =
            DeletionTable::read_until(repo, head, began + TIME_FOR_COMMITS)?;
        lookup.is_whole =
            lookup
                .fingerprints
                .add(repo, &table.rows, Some(began + TIME_FOR_FILES))?
                && is_whole;
        if lookup.is_whole {
            lookup.fingerprints.note_covered(head);
            // The look-up works without the cache, as it has to in a read-only repository.
            let _ = lookup.fingerprints.write(repo);
        }
        lookup.table = Some(table);
        Ok(lookup)
    }

    /// Gives those of some new files that `git fresh` would fault. One that is a copy is reported as that, also at its
    /// old path. `moved_away` are the files that go in the same change.
    pub fn find(
        mut self,
        new: &[(PathBuf, Vec<u8>)],
        moved_away: &HashSet<&Path>,
    ) -> Result<Vec<Resurrection>> {
        let mut leads = HashSet::new();
        let mut files = Vec::new();
        for (path, content) in new {
            let own_leads = self
                .fingerprints
                .leads(path, content, blob_id(self.repo, content)?);
            if !own_leads.is_empty()
                || self
                    .table
                    .as_ref()
                    .is_some_and(|table| table.last(path).is_some())
            {
                files.push(NewFile {
                    path,
                    origin: Origin::Planned,
                    content: NewFileContent::Bytes(content),
                });
            }
            leads.extend(own_leads);
        }
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let mut table = match self.table.take() {
            Some(table) => table,
            None => {
                DeletionTable::read_until(self.repo, self.head, Instant::now() + TIME_FOR_COMMITS)?
                    .table
            }
        };
        let paths: HashSet<_> = files.iter().map(|file| file.path).collect();
        table.rows.retain(|row| {
            paths.contains(row.path.as_path()) || leads.contains(&Key::new(&row.path, row.blob))
        });
        self.confirm(table, &files, moved_away)
    }

    fn confirm(
        &self,
        table: DeletionTable,
        files: &[NewFile],
        moved_away: &HashSet<&Path>,
    ) -> Result<Vec<Resurrection>> {
        let mut search = Search::with_table(self.repo, self.head, table, Leads::AllRows)?;
        let mut absent = Vec::new();
        for file in files {
            if search.objects.entry(search.tree, file.path)?.is_none() {
                absent.push(file);
            }
        }
        search.check_contents(search.tree, &absent, moved_away)?;
        for file in absent {
            let is_copy = matches!(
                search.notes.resemblance_of(file.path),
                Some(Resemblance::Content { percent: SAME.. })
            );
            if let Some(row) = search
                .table
                .last(file.path)
                .filter(|row| !is_copy && row.path == file.path)
            {
                search.notes.add(
                    file.path,
                    file.origin,
                    Resemblance::SamePath,
                    file.path,
                    row,
                );
            }
        }
        let mut found = search.finish(&overrides::of_checkout(self.repo)?)?.found;
        found.retain(|one| one.resemblance.is_decisive() && one.allowed.is_none());
        Ok(found)
    }
}

/// Stores all deletions behind `head` and their fingerprints, however long that takes.
pub fn build_in_full(repo: &Repo, head: ObjectId) -> Result<()> {
    let mut fingerprints = Fingerprints::read(repo);
    let table = DeletionTable::load_in_parts(repo, head, true, |so_far| {
        fingerprints.add(repo, &so_far.rows, None)?;
        fingerprints.write(repo)
    })?;
    fingerprints.add(repo, &table.rows, None)?;
    fingerprints.note_covered(head);
    fingerprints.write(repo)
}
