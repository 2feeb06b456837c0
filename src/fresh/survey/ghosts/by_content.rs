//! New files that carry a deleted file's content, under whatever name.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::{Origin, Search, Tie};
use crate::error::Result;
use crate::fresh::survey::likeness::{self, ALIKE, Matcher};
use crate::git::ObjectId;
use crate::git::objects::{blob_id, file_id};
use crate::sys::{files, input, words};

/// The most new text that is compared line by line; beyond it only identical files count.
const BUDGET: u64 = 32 << 20;

pub struct NewFile<'a> {
    pub path: &'a Path,
    pub origin: Origin,
    pub source: Source<'a>,
}

pub enum Source<'a> {
    Bytes(&'a [u8]),
    Blob(ObjectId),
    Disk,
}

/// How alike a new file is to something, and to which entry of the list that was searched.
type Best = BTreeMap<usize, (u8, usize)>;

impl Search<'_> {
    /// `live` is the tree that the files are new to, and `moved` what leaves it in the same change.
    pub(super) fn new_files(
        &mut self,
        new: &[NewFile],
        live: ObjectId,
        moved: &HashSet<&Path>,
    ) -> Result<()> {
        let mut fresh = Vec::new();
        for file in new {
            // Lines put at the top of a live file look like a new one in a patch without context.
            if self.objects.entry(live, file.path)?.is_some() {
                continue;
            }
            match self
                .table
                .last(file.path)
                .filter(|deletion| deletion.path == file.path)
                .cloned()
            {
                Some(deletion) => {
                    self.note(file.path, file.origin, Tie::SamePath, file.path, deletion)
                }
                None => fresh.push(file),
            }
        }
        let deletions: Vec<_> = self
            .table
            .0
            .iter()
            .filter(|deletion| !deletion.blob.is_null())
            .cloned()
            .collect();
        if fresh.is_empty() || deletions.is_empty() {
            return Ok(());
        }
        let blobs: Vec<_> = deletions.iter().map(|deletion| deletion.blob).collect();
        let copies = self.best_matches(&fresh, &blobs, &|_| false)?;
        let (suspects, likeness): (Vec<_>, Vec<_>) = copies
            .into_iter()
            .filter(|(_, (percent, _))| *percent >= ALIKE)
            .map(|(file, best)| (fresh[file], best))
            .unzip();
        if suspects.is_empty() {
            return Ok(());
        }

        // What is as much like a live file, or comes from one that is moved away, has another source.
        let live: Vec<_> = self
            .objects
            .files(live)?
            .into_iter()
            .filter(|(_, entry)| entry.is_file())
            .collect();
        let blobs: Vec<_> = live.iter().map(|(_, entry)| entry.id).collect();
        let sources = self.best_matches(&suspects, &blobs, &|blob| {
            moved.contains(live[blob].0.as_path())
        })?;
        for (index, (file, (percent, blob))) in suspects.into_iter().zip(likeness).enumerate() {
            if sources
                .get(&index)
                .is_none_or(|(alive, _)| *alive < percent)
            {
                self.note(
                    file.path,
                    file.origin,
                    Tie::Content(percent),
                    &deletions[blob].path,
                    deletions[blob].clone(),
                );
            }
        }
        Ok(())
    }

    /// For each file, the most alike of `blobs`. Any match with a `decisive` one counts as 100%.
    fn best_matches(
        &mut self,
        new: &[&NewFile],
        blobs: &[ObjectId],
        decisive: &dyn Fn(usize) -> bool,
    ) -> Result<Best> {
        let by_id: HashMap<_, _> = blobs
            .iter()
            .enumerate()
            .rev()
            .map(|(index, id)| (*id, index))
            .collect();
        let (mut best, mut matcher, mut spent, mut passed_over) =
            (Best::new(), Matcher::default(), 0, 0);
        let mut large_sizes = None;
        for (index, file) in new.iter().enumerate() {
            let id = match self.content(file)? {
                Some(content) if likeness::is_tiny(&content) => continue,
                Some(content) => {
                    spent += content.len() as u64;
                    if spent <= BUDGET {
                        matcher.add(index, &content)
                    } else {
                        passed_over += 1
                    }
                    Some(blob_id(&self.checkout.repo, &content)?)
                }
                None => {
                    self.id_of_large(file, large_sizes.get_or_insert_with(|| self.sizes(blobs)))?
                }
            };
            best.extend(
                id.and_then(|id| by_id.get(&id))
                    .map(|blob| (index, (100, *blob))),
            );
        }
        let (matches, absent) = matcher.search(&self.checkout.repo, blobs)?;
        for found in matches {
            let percent = if decisive(found.blob) {
                100
            } else {
                found.percent
            };
            let known = best.entry(found.file).or_insert((0, 0));
            if percent > known.0 {
                *known = (percent, found.blob);
            }
        }
        for (number, which) in [(passed_over, "new file"), (absent, "absent old file")] {
            if number > 0 {
                self.ghosts.unchecked.push(format!(
                    "{} could be compared only for being identical",
                    words::count(number, which)
                ));
            }
        }
        Ok(best)
    }

    /// `None` for what is too large to hold, is not here, or is no regular file.
    fn content<'a>(&self, file: &NewFile<'a>) -> Result<Option<Cow<'a, [u8]>>> {
        Ok(match file.source {
            Source::Bytes(bytes) => Some(bytes.into()),
            Source::Blob(id)
                if self
                    .objects
                    .size(id)
                    .is_some_and(|size| size <= likeness::LARGEST) =>
            {
                Some(self.objects.blob(id)?.into())
            }
            Source::Blob(_) => None,
            Source::Disk => {
                let path = self.checkout.root.join(file.path);
                input::read(&path, likeness::LARGEST)
                    .ok()
                    .filter(|_| !path.is_symlink())
                    .map(Cow::from)
            }
        })
    }

    fn sizes(&self, blobs: &[ObjectId]) -> HashSet<u64> {
        blobs
            .iter()
            .filter_map(|id| self.objects.size(*id))
            .filter(|size| *size > likeness::LARGEST)
            .collect()
    }

    /// A huge file is hashed only if some blob has its size.
    fn id_of_large(&self, file: &NewFile, sizes: &HashSet<u64>) -> Result<Option<ObjectId>> {
        let path = self.checkout.root.join(file.path);
        match file.source {
            Source::Blob(id) => Ok(Some(id)),
            _ if files::stat(&path)?
                .is_some_and(|meta| meta.is_file() && sizes.contains(&meta.len())) =>
            {
                file_id(&self.checkout.repo, &path).map(Some)
            }
            _ => Ok(None),
        }
    }
}
