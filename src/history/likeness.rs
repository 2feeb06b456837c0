//! How alike two texts are: the bytes of the lines that they share, as a share of the larger one.
//!
//! Indentation, line endings, blank lines and the order of lines do not count.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Objects, is_binary};
use crate::git::repo::Repo;

/// With fewer bytes of text than this, a file is too small to be anybody's copy.
const SMALLEST: usize = 50;
/// A larger file counts only when it is identical.
pub const LARGEST: u64 = 2 << 20;
/// A file that is this alike, in percent, is the other file.
pub const SAME: u8 = 90;
/// A file that is less alike than this is not worth a word.
pub const ALIKE: u8 = 60;
/// A search drops the matches below this.
const WORTH_REPORTING: u8 = 50;
/// A blob is not read if it is this many times larger or smaller than every new file.
const SIZE_FACTOR: u64 = 3;

pub fn is_tiny(content: &[u8]) -> bool {
    let text = content.iter().filter(|byte| !byte.is_ascii_whitespace());
    text.take(SMALLEST).count() < SMALLEST
}

/// One distinct line of one file, with the bytes that all its occurrences make up. No input is as large as 4 GiB.
#[derive(Clone, Copy)]
struct Line {
    hash: u64,
    file: u32,
    bytes: u32,
}

fn distinct_lines(file: usize, content: &[u8]) -> Vec<Line> {
    let mut lines = Vec::new();
    if is_binary(content) {
        return lines;
    }
    for text in content
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|text| !text.is_empty())
    {
        // Folding before the list grows keeps it small for a file of a few lines that repeat.
        if lines.len() == lines.capacity() && lines.len() >= 1 << 16 {
            fold_repeats(&mut lines);
            lines.reserve(lines.len());
        }

        lines.push(Line {
            hash: xxh3_64(text),
            file: file as u32,
            bytes: text.len() as u32,
        });
    }
    fold_repeats(&mut lines);
    lines
}

fn fold_repeats(lines: &mut Vec<Line>) {
    lines.sort_unstable_by_key(|line| line.hash);
    lines.dedup_by(|repeat, first| {
        let is_repeat = repeat.hash == first.hash;
        if is_repeat {
            first.bytes += repeat.bytes;
        }
        is_repeat
    });
}

fn weight(lines: &[Line]) -> u64 {
    lines.iter().map(|line| u64::from(line.bytes)).sum()
}

/// A few of a text's lines, from which one can tell whether another text may be [`SAME`] as it.
#[derive(Clone, Copy, Default)]
pub struct Sketch {
    /// The bytes that count. A binary file has none.
    pub weight: u32,
    pub lines: [u32; 8],
}

impl Sketch {
    /// Takes the lines at equal steps through the text's weight, in the order of their hashes.
    pub fn of(content: &[u8]) -> Self {
        let lines = distinct_lines(0, content);
        let total = weight(&lines);
        let mut sketch = Self {
            weight: total as u32,
            ..Self::default()
        };
        let steps = sketch.lines.len() as u64;
        let (mut taken, mut passed) = (0, 0);
        for line in lines {
            passed += u64::from(line.bytes);
            while taken < steps && (2 * taken + 1) * total < 2 * steps * passed {
                sketch.lines[taken as usize] = line.hash as u32;
                taken += 1;
            }
        }
        sketch
    }
}

/// All the lines of a new text, to hold against sketches.
pub struct LineSet {
    weight: u64,
    hashes: Vec<u32>,
}

impl LineSet {
    pub fn of(content: &[u8]) -> Self {
        let lines = distinct_lines(0, content);
        let mut hashes: Vec<_> = lines.iter().map(|line| line.hash as u32).collect();
        hashes.sort_unstable();
        Self {
            weight: weight(&lines),
            hashes,
        }
    }

    /// A copy has each line of the sketch with a chance of at least 90%. So it has half of them in all but 1 case in 2,000.
    pub fn may_be_same(&self, sketch: &Sketch) -> bool {
        let other = u64::from(sketch.weight);
        if other == 0 || self.weight.min(other) * 100 < self.weight.max(other) * u64::from(SAME) {
            return false;
        }
        let shared = sketch
            .lines
            .iter()
            .filter(|line| self.hashes.binary_search(line).is_ok());
        shared.count() >= sketch.lines.len() / 2
    }
}

/// The new files, indexed by line, so that each old blob is read once however many there are.
#[derive(Default)]
pub struct Matcher {
    lines: Vec<Line>,
    weights: HashMap<u32, u64>,
    sizes: BTreeSet<u64>,
}

pub struct Match {
    /// The number under which the new file was added.
    pub file: usize,
    /// The position of the blob in the list that was searched.
    pub blob: usize,
    pub percent: u8,
}

#[derive(Default)]
pub struct Matches {
    pub found: Vec<Match>,
    /// How many blobs were not there to compare, as in a partial clone.
    pub absent: usize,
}

impl Matcher {
    pub fn add(&mut self, file: usize, content: &[u8]) {
        let lines = distinct_lines(file, content);
        if lines.is_empty() {
            return;
        }
        self.weights.insert(file as u32, weight(&lines));
        self.sizes.insert(content.len() as u64);
        if self.lines.is_empty() {
            self.lines = lines;
        } else {
            self.lines.extend(lines);
        }
    }

    pub fn search(mut self, repo: &Repo, blobs: &[ObjectId]) -> Result<Matches> {
        const BATCH: usize = 1024;
        let mut all = Matches::default();
        if self.lines.is_empty() {
            return Ok(all);
        }
        self.lines.sort_unstable_by_key(|line| line.hash);
        let batches = blobs.par_chunks(BATCH).enumerate();
        let results: Vec<_> = batches
            .map(|(number, batch)| self.search_batch(repo, batch, number * BATCH))
            .collect();
        for result in results {
            let matches = result?;
            all.found.extend(matches.found);
            all.absent += matches.absent;
        }
        Ok(all)
    }

    fn search_batch(&self, repo: &Repo, blobs: &[ObjectId], first: usize) -> Result<Matches> {
        let objects = Objects::open(repo)?;
        let mut matches = Matches::default();
        for (position, id) in (first..).zip(blobs) {
            match objects.size(*id) {
                Some(size) if self.is_worth_reading(size) => {
                    matches
                        .found
                        .extend(self.compare(position, &objects.blob(*id)?));
                }
                Some(_) => {}
                None => matches.absent += 1,
            }
        }
        Ok(matches)
    }

    fn is_worth_reading(&self, size: u64) -> bool {
        size <= LARGEST
            && self
                .sizes
                .range(size / SIZE_FACTOR..=size * SIZE_FACTOR)
                .next()
                .is_some()
    }

    fn compare(&self, blob: usize, content: &[u8]) -> Vec<Match> {
        let old_lines = distinct_lines(blob, content);
        let mut shared = HashMap::<u32, u64>::new();
        for old in &old_lines {
            let first = self.lines.partition_point(|new| new.hash < old.hash);
            for new in self.lines[first..]
                .iter()
                .take_while(|new| new.hash == old.hash)
            {
                *shared.entry(new.file).or_default() += u64::from(old.bytes.min(new.bytes));
            }
        }
        let old_weight = weight(&old_lines);
        let mut matches = Vec::new();
        for (file, bytes) in shared {
            let percent = (bytes * 100 / old_weight.max(self.weights[&file])) as u8;
            if percent >= WORTH_REPORTING {
                matches.push(Match {
                    file: file as usize,
                    blob,
                    percent,
                });
            }
        }
        matches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(name: &str, lines: std::ops::Range<usize>) -> String {
        lines
            .map(|number| format!("line {number:03} of {name}\n"))
            .collect()
    }

    #[test]
    fn a_sketch_finds_nearly_every_copy_and_no_stranger() {
        let mut missed = 0;
        for file in 0..2000 {
            let name = format!("file {file:04}");
            let sketch = Sketch::of(text(&name, 0..100).as_bytes());
            let barely_a_copy = text(&name, 0..90) + &text("something", 0..10);
            missed += usize::from(!LineSet::of(barely_a_copy.as_bytes()).may_be_same(&sketch));
            assert!(!LineSet::of(text("something", 0..100).as_bytes()).may_be_same(&sketch));
        }
        assert!(missed <= 2, "{missed}");
    }
}
