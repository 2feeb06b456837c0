//! How alike two texts are: the bytes of the lines that they share, as a share of the larger one.
//!
//! Indentation, line endings, blank lines and the order of lines do not count.

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use crate::git::objects::is_binary;

/// With fewer bytes of text than this, a file is too small to be anybody's copy.
const SMALLEST: usize = 50;
/// A larger file counts only when it is identical.
pub const LARGEST: u64 = 2 << 20;
/// A file that is this alike, in percent, is the other file.
pub const SAME: u8 = 90;
/// A file that is less alike than this is not worth a word.
pub const ALIKE: u8 = 60;
/// A sketch has so many lines.
pub const SAMPLES: usize = 32;

pub fn is_tiny(content: &[u8]) -> bool {
    let text = content.iter().filter(|byte| !byte.is_ascii_whitespace());
    text.take(SMALLEST).count() < SMALLEST
}

/// One distinct line of one file, with the bytes that all its occurrences make up. No input is as large as 4 GiB.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub hash: u64,
    pub file: u32,
    pub bytes: u32,
}

pub(super) fn distinct_lines(file: usize, content: &[u8]) -> Vec<Line> {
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

pub(super) fn weight(lines: &[Line]) -> u64 {
    lines.iter().map(|line| u64::from(line.bytes)).sum()
}

/// Says how alike two texts are.
pub fn percent(a: &[u8], b: &[u8]) -> u8 {
    let (a, b) = (distinct_lines(0, a), distinct_lines(0, b));
    let shared_bytes = |line: &Line| {
        let position = b
            .binary_search_by_key(&line.hash, |other| other.hash)
            .ok()?;
        Some(u64::from(line.bytes.min(b[position].bytes)))
    };
    let shared: u64 = a.iter().filter_map(shared_bytes).sum();
    (shared * 100 / weight(&a).max(weight(&b)).max(1)) as u8
}

/// A few of a text's lines, from which one can tell whether another text may be like it.
#[derive(Clone, Copy, Default)]
pub struct Sketch {
    /// The bytes that count. A binary file has none.
    pub weight: u32,
    pub lines: [u16; SAMPLES],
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
                sketch.lines[taken as usize] = line.hash as u16;
                taken += 1;
            }
        }
        sketch
    }
}

/// All the lines of some new text, to hold against sketches.
pub struct LineSet {
    weight: u64,
    /// Whether some line has that short hash.
    has_hash: Vec<bool>,
}

impl LineSet {
    pub fn of(content: &[u8]) -> Self {
        Self::of_lines(&distinct_lines(0, content))
    }

    pub(super) fn of_lines(lines: &[Line]) -> Self {
        let mut has_hash = vec![false; 1 << u16::BITS];
        for line in lines {
            has_hash[usize::from(line.hash as u16)] = true;
        }
        Self {
            weight: weight(lines),
            has_hash,
        }
    }

    fn shared_samples(&self, sketch: &Sketch) -> usize {
        sketch
            .lines
            .iter()
            .filter(|hash| self.has_hash[usize::from(**hash)])
            .count()
    }

    /// A copy has each line of the sketch with a chance of at least 90%. So it has 18 of the 32 in all but one case in
    /// five million.
    pub fn may_be_same(&self, sketch: &Sketch) -> bool {
        let other = u64::from(sketch.weight);
        let is_as_long = self.weight.min(other) * 100 >= self.weight.max(other) * u64::from(SAME);
        other > 0 && is_as_long && self.shared_samples(sketch) >= 18
    }

    /// A text that is just [`ALIKE`] has 8 of the 32 lines in all but one case in 50,000. A copy is practically never
    /// missed.
    pub fn may_have_much_of(&self, sketch: &Sketch) -> bool {
        sketch.weight > 0 && self.shared_samples(sketch) >= 8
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
    fn a_sketch_finds_every_copy_and_relative_and_no_stranger() {
        for file in 0..1000 {
            let name = format!("file {file:04}");
            let sketch = Sketch::of(text(&name, 0..100).as_bytes());
            let sharing = |lines| {
                LineSet::of((text(&name, 0..lines) + &text("something", lines..100)).as_bytes())
            };
            assert!(sharing(90).may_be_same(&sketch));
            assert!(sharing(60).may_have_much_of(&sketch));
            assert!(!sharing(0).may_be_same(&sketch) && !sharing(0).may_have_much_of(&sketch));
        }
    }
}
