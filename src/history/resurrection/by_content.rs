//! New files that carry a deleted file's content, under whatever name.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::found::{Gap, Origin, Resemblance};
use super::search::{Leads, Search};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Difference, blob_id, blob_id_of_file};
use crate::history::fingerprints::{self, Key};
use crate::history::likeness::{self, ALIKE};
use crate::history::matcher::{Candidate, Closest, Matcher};
use crate::sys::{files, input};

/// At most so many bytes of new text are compared line by line. Beyond that only identical files count.
const TEXT_BUDGET: usize = 32 << 20;

pub struct NewFile<'a> {
    pub path: &'a Path,
    pub origin: Origin,
    pub content: NewFileContent<'a>,
}

pub enum NewFileContent<'a> {
    Bytes(&'a [u8]),
    Blob(ObjectId),
    OnDisk,
}

impl Search<'_> {
    /// `moved_away` are the files that leave HEAD's tree in the same change.
    pub fn check_new_files(&mut self, new: &[NewFile], moved_away: &HashSet<&Path>) -> Result<()> {
        self.check_against(self.tree, new, moved_away)
    }

    /// Holds the files that the commits from `fork` to `head` added against the deletions before those commits. The
    /// table is cut down for that, so this has to be the last check.
    pub fn check_commits(
        &mut self,
        fork: ObjectId,
        head: ObjectId,
        changes: &[Difference],
    ) -> Result<()> {
        let own_commits: HashSet<_> = self
            .objects
            .commits_beyond(head, fork)?
            .into_iter()
            .collect();
        self.table
            .rows
            .retain(|row| !own_commits.contains(&row.commit));
        let mut added = Vec::new();
        let mut moved_away = HashSet::new();
        for change in changes {
            match (change.old, change.new) {
                (None, Some(new)) if new.is_file() => added.push(NewFile {
                    path: &change.path,
                    origin: Origin::Committed,
                    content: NewFileContent::Blob(new.id),
                }),
                (_, None) => {
                    moved_away.insert(change.path.as_path());
                }
                _ => {}
            }
        }
        self.check_against(self.objects.tree_of(fork)?, &added, &moved_away)
    }

    /// `tree` is the one to which the files are new.
    fn check_against(
        &mut self,
        tree: ObjectId,
        new: &[NewFile],
        moved_away: &HashSet<&Path>,
    ) -> Result<()> {
        let mut at_new_paths = Vec::new();
        for file in new {
            // Lines put at the top of a live file look like a new one in a patch without context.
            if self.objects.entry(tree, file.path)?.is_some() {
                continue;
            }
            match self.table.last(file.path) {
                Some(row) if row.path == file.path => {
                    self.notes.add(
                        file.path,
                        file.origin,
                        Resemblance::SamePath,
                        file.path,
                        row,
                    );
                }
                _ => at_new_paths.push(file),
            }
        }

        self.check_contents(tree, &at_new_paths, moved_away)
    }

    /// Judges files by their content alone, whatever their paths.
    pub(super) fn check_contents(
        &mut self,
        tree: ObjectId,
        new: &[&NewFile],
        moved_away: &HashSet<&Path>,
    ) -> Result<()> {
        let suspects = self.like_deleted_files(new)?;
        if suspects.is_empty() {
            return Ok(());
        }
        let live = self.live_files(tree, moved_away)?;
        let files: Vec<_> = suspects.iter().map(|(file, _)| *file).collect();
        let closest_live = self.closest(&files, &live)?;
        for (position, (file, deleted)) in suspects.into_iter().enumerate() {
            // What is as much like a live file, or comes from one that is moved away, has another source.
            if closest_live
                .get(&position)
                .is_none_or(|live| live.percent < deleted.percent)
            {
                let row = &self.table.rows[deleted.candidate];
                let resemblance = Resemblance::Content {
                    percent: deleted.percent,
                };
                self.notes
                    .add(file.path, file.origin, resemblance, &row.path, row);
            }
        }
        Ok(())
    }

    fn live_files(&self, tree: ObjectId, moved_away: &HashSet<&Path>) -> Result<Vec<Candidate>> {
        let mut live = Vec::new();
        for (path, entry) in self.objects.files(tree)? {
            if entry.is_file() {
                live.push(Candidate {
                    id: entry.id,
                    is_decisive: moved_away.contains(path.as_path()),
                    sketch: None,
                });
            }
        }
        Ok(live)
    }

    /// Gives the files that are like a deleted one, each with that one's row in the table.
    fn like_deleted_files<'f, 'p>(
        &mut self,
        new: &[&'f NewFile<'p>],
    ) -> Result<Vec<(&'f NewFile<'p>, Closest)>> {
        let mut suspects = Vec::new();
        if new.is_empty() {
            return Ok(suspects);
        }
        let sketches = match self.leads {
            Leads::ByFingerprint { may_write } => {
                fingerprints::sketches(self.repo, &self.table.rows, may_write)?
            }
            Leads::AllRows => HashMap::new(),
        };
        let mut rows = Vec::new();
        let mut candidates = Vec::new();
        for (position, row) in self.table.rows.iter().enumerate() {
            if !row.blob.is_null() {
                rows.push(position);
                candidates.push(Candidate {
                    id: row.blob,
                    is_decisive: false,
                    sketch: sketches.get(&Key::new(&row.path, row.blob)).copied(),
                });
            }
        }
        if candidates.is_empty() {
            return Ok(suspects);
        }
        for (file, closest) in self.closest(new, &candidates)? {
            if closest.percent >= ALIKE {
                suspects.push((
                    new[file],
                    Closest {
                        candidate: rows[closest.candidate],
                        ..closest
                    },
                ));
            }
        }
        Ok(suspects)
    }

    /// Gives the closest candidate for each file that has one, by the file's position.
    fn closest(
        &mut self,
        new: &[&NewFile],
        candidates: &[Candidate],
    ) -> Result<BTreeMap<usize, Closest>> {
        let blobs: Vec<_> = candidates.iter().map(|candidate| candidate.id).collect();
        let mut first_with_id = HashMap::new();
        for (position, id) in blobs.iter().enumerate() {
            first_with_id.entry(*id).or_insert(position);
        }
        let objects = &self.objects;
        let sizes = LazyCell::new(|| {
            blobs
                .iter()
                .filter_map(|id| objects.size(*id))
                .collect::<HashSet<_>>()
        });

        let mut closest = BTreeMap::new();
        let mut matcher = Matcher::default();
        let (mut spent, mut beyond_budget) = (0, 0);
        for (position, file) in new.iter().enumerate() {
            let id = match self.read(file)? {
                Some(content) if likeness::is_tiny(&content) => continue,
                Some(content) => {
                    spent += content.len();
                    if spent <= TEXT_BUDGET {
                        matcher.add(position, &content);
                    } else {
                        beyond_budget += 1;
                    }
                    Some(blob_id(self.repo, &content)?)
                }
                None => self.id_of_large_file(file, &sizes)?,
            };
            if let Some(candidate) = id.and_then(|id| first_with_id.get(&id)) {
                closest.insert(
                    position,
                    Closest {
                        candidate: *candidate,
                        percent: 100,
                    },
                );
            }
        }

        let matches = matcher.search(self.repo, candidates)?;
        for (file, found) in matches.found {
            closest.entry(file).or_insert(found);
        }
        if beyond_budget > 0 {
            self.note_gap(Gap::TooMuchNewText(beyond_budget));
        }
        if matches.absent > 0 {
            self.note_gap(Gap::AbsentOldFiles(matches.absent));
        }
        Ok(closest)
    }

    /// Gives `None` for what is too large to hold, is not here, or is no regular file.
    fn read<'f>(&self, file: &NewFile<'f>) -> Result<Option<Cow<'f, [u8]>>> {
        match file.content {
            NewFileContent::Bytes(bytes) => Ok(Some(bytes.into())),
            NewFileContent::Blob(id) => match self.objects.size(id) {
                Some(size) if size <= likeness::LARGEST => Ok(Some(self.objects.blob(id)?.into())),
                _ => Ok(None),
            },
            NewFileContent::OnDisk => {
                let path = self.repo.root()?.join(file.path);
                if path.is_symlink() {
                    return Ok(None);
                }
                Ok(input::read(&path, likeness::LARGEST).ok().map(Cow::from))
            }
        }
    }

    /// A huge file is hashed only if some candidate has its size.
    fn id_of_large_file(&self, file: &NewFile, sizes: &HashSet<u64>) -> Result<Option<ObjectId>> {
        if let NewFileContent::Blob(id) = file.content {
            return Ok(Some(id));
        }
        let path = self.repo.root()?.join(file.path);
        match files::stat(&path)? {
            Some(meta)
                if meta.is_file()
                    && meta.len() > likeness::LARGEST
                    && sizes.contains(&meta.len()) =>
            {
                blob_id_of_file(self.repo, &path).map(Some)
            }
            _ => Ok(None),
        }
    }
}
