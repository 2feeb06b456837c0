//! How alike two texts are: the bytes of the lines that they share, as a share of the larger one.
//!
//! Indentation, line endings, blank lines and the order of lines do not count.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Objects, is_binary};
use crate::git::repo::Repo;

/// With fewer bytes of text than this, a file is too small to be anybody's copy.
const TINY: u64 = 50;
/// A larger file counts only when it is identical.
pub const LARGEST: u64 = 2 << 20;
/// Less alike than this, in percent, is not worth a word.
pub const ALIKE: u8 = 60;

pub fn is_tiny(content: &[u8]) -> bool {
    content
        .iter()
        .filter(|byte| !byte.is_ascii_whitespace())
        .nth(TINY as usize - 1)
        .is_none()
}

/// The bytes that each distinct line makes up, and their sum.
fn lines(content: &[u8]) -> (HashMap<u64, u64>, u64) {
    let mut lines = HashMap::new();
    if !is_binary(content) {
        for line in content
            .lines()
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty())
        {
            let mut hasher = DefaultHasher::new();
            hasher.write(line);
            *lines.entry(hasher.finish()).or_default() += line.len() as u64;
        }
    }
    let weight = lines.values().sum();
    (lines, weight)
}

/// The new files, indexed by line, so that each old blob is read once however many there are.
#[derive(Default)]
pub struct Matcher {
    by_line: HashMap<u64, Vec<(usize, u64)>>,
    weights: HashMap<usize, u64>,
    sizes: std::collections::BTreeSet<u64>,
}

/// New file `file` is `percent` alike to the blob at `blob` in the list that was searched.
pub struct Match {
    pub file: usize,
    pub blob: usize,
    pub percent: u8,
}

impl Matcher {
    pub fn add(&mut self, file: usize, content: &[u8]) {
        let (lines, weight) = lines(content);
        if weight > 0 {
            lines.into_iter().for_each(|(line, bytes)| {
                self.by_line.entry(line).or_default().push((file, bytes))
            });
            self.weights.insert(file, weight);
            self.sizes.insert(content.len() as u64);
        }
    }

    fn compare(&self, blob: usize, content: &[u8]) -> Vec<Match> {
        let (lines, weight) = lines(content);
        let mut shared = HashMap::<usize, u64>::new();
        for (line, bytes) in lines {
            for (file, theirs) in self.by_line.get(&line).into_iter().flatten() {
                *shared.entry(*file).or_default() += bytes.min(*theirs);
            }
        }
        let percent = |file, shared: u64| (shared * 100 / weight.max(self.weights[&file])) as u8;
        let matches = shared.into_iter().map(|(file, shared)| Match {
            file,
            blob,
            percent: percent(file, shared),
        });
        matches
            .filter(|found| found.percent >= ALIKE - 10)
            .collect()
    }

    /// All matches of 50% or more, and how many blobs were not there to compare.
    pub fn search(&self, repo: &Repo, blobs: &[ObjectId]) -> Result<(Vec<Match>, usize)> {
        const BATCH: usize = 1024;
        if self.sizes.is_empty() {
            return Ok((Vec::new(), 0));
        }
        let batch = |(number, batch): (usize, &[ObjectId])| {
            let (objects, mut matches, mut absent) = (Objects::open(repo)?, Vec::new(), 0);
            for (blob, id) in (number * BATCH..).zip(batch) {
                match objects.size(*id) {
                    None => absent += 1,
                    Some(size)
                        if size <= LARGEST
                            && self.sizes.range(size / 3..=size * 3).next().is_some() =>
                    {
                        matches.extend(self.compare(blob, &objects.blob(*id)?));
                    }
                    Some(_) => {}
                }
            }
            Ok((matches, absent))
        };
        let found = blobs
            .par_chunks(BATCH)
            .enumerate()
            .map(batch)
            .collect::<Result<Vec<_>>>()?;
        let absent = found.iter().map(|(_, absent)| absent).sum();
        Ok((
            found.into_iter().flat_map(|(matches, _)| matches).collect(),
            absent,
        ))
    }
}
