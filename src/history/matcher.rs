//! Finds, for each of some new files, the blob that is most like it.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::likeness::{LARGEST, Line, LineSet, Sketch, distinct_lines, weight};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::Objects;
use crate::git::repo::Repo;

/// A search drops the matches below this.
const WORTH_REPORTING: u8 = 50;
/// A blob is not read if it is this many times larger or smaller than every new file.
const SIZE_FACTOR: u64 = 3;
/// One thread takes so many blobs at a time.
const BATCH: usize = 1024;

/// A blob that a new file may have come from.
pub struct Candidate {
    pub id: ObjectId,
    /// Any likeness to it counts as the whole.
    pub is_decisive: bool,
    /// With this, a blob that is like no new file need not be read.
    pub sketch: Option<Sketch>,
}

#[derive(Clone, Copy)]
pub struct Closest {
    /// The position among the candidates.
    pub candidate: usize,
    pub percent: u8,
}

/// The new files, indexed by line, so that each old blob is read once however many there are.
#[derive(Default)]
pub struct Matcher {
    /// Each names its file by the position in `files`.
    lines: Vec<Line>,
    /// The caller's number for each file, and its weight.
    files: Vec<(usize, u64)>,
    sizes: BTreeSet<u64>,
}

pub struct Matches {
    /// Each with the number under which its file was added.
    pub found: Vec<(usize, Closest)>,
    /// How many blobs were not there to compare, as in a partial clone.
    pub absent: usize,
}

/// What some of the candidates have given.
struct Tally {
    closest: Vec<Option<Closest>>,
    absent: usize,
}

impl Tally {
    /// Of two that are as close, the first stays.
    fn note(&mut self, file: usize, found: Closest) {
        if self.closest[file].is_none_or(|known| found.percent > known.percent) {
            self.closest[file] = Some(found);
        }
    }

    fn and(mut self, later: Self) -> Self {
        self.absent += later.absent;
        for (file, found) in later.closest.into_iter().enumerate() {
            if let Some(found) = found {
                self.note(file, found);
            }
        }
        self
    }
}

impl Matcher {
    pub fn add(&mut self, number: usize, content: &[u8]) {
        let lines = distinct_lines(self.files.len(), content);
        if lines.is_empty() {
            return;
        }
        self.files.push((number, weight(&lines)));
        self.sizes.insert(content.len() as u64);
        if self.lines.is_empty() {
            self.lines = lines;
        } else {
            self.lines.extend(lines);
        }
    }

    pub fn search(mut self, repo: &Repo, candidates: &[Candidate]) -> Result<Matches> {
        self.lines
            .sort_unstable_by_key(|line| (line.hash, line.file));
        let all_lines = LineSet::of_lines(&self.lines);
        let is_lead = |candidate: &Candidate| {
            !self.lines.is_empty()
                && candidate
                    .sketch
                    .is_none_or(|sketch| all_lines.may_have_much_of(&sketch))
        };
        let leads: Vec<_> = candidates
            .iter()
            .enumerate()
            .filter(|(_, candidate)| is_lead(candidate))
            .collect();
        let tally = leads
            .par_chunks(BATCH)
            .map(|batch| self.search_batch(repo, batch))
            .try_reduce(|| self.empty_tally(), |first, later| Ok(first.and(later)))?;
        let numbered = self.files.iter().zip(tally.closest);
        Ok(Matches {
            found: numbered
                .filter_map(|((number, _), closest)| Some((*number, closest?)))
                .collect(),
            absent: tally.absent,
        })
    }

    fn empty_tally(&self) -> Tally {
        Tally {
            closest: vec![None; self.files.len()],
            absent: 0,
        }
    }

    fn search_batch(&self, repo: &Repo, batch: &[(usize, &Candidate)]) -> Result<Tally> {
        let objects = Objects::open(repo)?;
        let mut tally = self.empty_tally();
        let mut shared = vec![0; self.files.len()];
        for &(position, candidate) in batch {
            match objects.size(candidate.id) {
                Some(size) if self.is_worth_reading(size) => {
                    self.compare(
                        &objects.blob(candidate.id)?,
                        &mut shared,
                        |file, percent| {
                            let percent = if candidate.is_decisive { 100 } else { percent };
                            tally.note(
                                file,
                                Closest {
                                    candidate: position,
                                    percent,
                                },
                            );
                        },
                    );
                }
                Some(_) => {}
                None => tally.absent += 1,
            }
        }
        Ok(tally)
    }

    fn is_worth_reading(&self, size: u64) -> bool {
        size <= LARGEST
            && self
                .sizes
                .range(size / SIZE_FACTOR..=size * SIZE_FACTOR)
                .next()
                .is_some()
    }

    /// Calls `found` for each new file that is like `content`. `shared` has a zero for each file, before and after.
    fn compare(&self, content: &[u8], shared: &mut [u32], mut found: impl FnMut(usize, u8)) {
        let old_lines = distinct_lines(0, content);
        let mut touched = Vec::new();
        for old in &old_lines {
            let first = self.lines.partition_point(|new| new.hash < old.hash);
            for new in self.lines[first..]
                .iter()
                .take_while(|new| new.hash == old.hash)
            {
                let file = new.file as usize;
                if shared[file] == 0 {
                    touched.push(file);
                }
                shared[file] += old.bytes.min(new.bytes);
            }
        }
        let old_weight = weight(&old_lines);
        for file in touched {
            let bytes = u64::from(std::mem::take(&mut shared[file]));
            let percent = (bytes * 100 / old_weight.max(self.files[file].1)) as u8;
            if percent >= WORTH_REPORTING {
                found(file, percent);
            }
        }
    }
}
