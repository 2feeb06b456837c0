//! How much of a change to a text a third version takes back.
//!
//! A text counts as its pairs of neighbouring lines. So a line that is only moved or reworded is not back: its old
//! neighbours have to be too. Indentation, line endings and blank lines do not count.

use std::collections::HashMap;

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use crate::git::objects::is_binary;

/// A change is undone if so many in ten of the pairs that it added are gone, and of those that it removed are back.
const TENTHS_UNDONE: usize = 9;

/// The hashes of the lines that count. A binary file has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Vec<u64>);

/// One part of a patch, as the lines that it looks for and those that it leaves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hunk {
    old: Text,
    new: Text,
}

/// Each number counts pairs of lines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Undoing {
    added: usize,
    gone: usize,
    removed: usize,
    pub back: usize,
}

impl Undoing {
    pub fn is_whole(&self) -> bool {
        let is_most = |part: usize, all: usize| part * 10 >= all * TENTHS_UNDONE;
        self.removed > 0 && is_most(self.gone, self.added) && is_most(self.back, self.removed)
    }

    pub fn size(&self) -> usize {
        self.gone + self.back
    }

    pub fn leaves_all_in_place(&self) -> bool {
        self.size() == 0 && self.added + self.removed > 0
    }
}

impl Hunk {
    /// Takes a line of a hunk with its first character, which is a blank, `+` or `-`.
    pub fn push(&mut self, line: &[u8]) {
        if let [b' ' | b'-', text @ ..] = line {
            self.old.push(text);
        }
        if let [b' ' | b'+', text @ ..] = line {
            self.new.push(text);
        }
    }
}

impl Text {
    pub fn of(content: &[u8]) -> Self {
        let mut text = Self::default();
        if !is_binary(content) {
            content.lines().for_each(|line| text.push(line));
        }
        text
    }

    fn push(&mut self, line: &[u8]) {
        let line = line.trim_ascii();
        if !line.is_empty() {
            self.0.push(xxh3_64(line));
        }
    }

    /// Gives `None` if a hunk has no place, as one without context that only adds.
    pub fn patched(mut self, hunks: &[Hunk]) -> Option<Self> {
        let mut from = 0;
        for Hunk { old, new } in hunks.iter().filter(|hunk| hunk.old != hunk.new) {
            if old.0.is_empty() && !self.0.is_empty() {
                return None;
            }
            // A later patch of a series starts at the top again.
            let mut places = (from..=self.0.len()).chain(0..from);
            from = places.find(|place| self.0[*place..].starts_with(&old.0))?;
            self.0
                .splice(from..from + old.0.len(), new.0.iter().copied());
        }
        Some(self)
    }

    /// The start and the end of the text count as a line.
    fn pairs(&self) -> impl Iterator<Item = (u64, u64)> {
        let lines = || self.0.iter().copied();
        [0].into_iter().chain(lines()).zip(lines().chain([0]))
    }

    /// Says how much of the change from `older` to `base` this text takes back.
    pub fn undoing(&self, older: &Self, base: &Self) -> Undoing {
        let mut counts = HashMap::<_, [usize; 3]>::new();
        for (position, text) in [older, base, self].into_iter().enumerate() {
            for pair in text.pairs() {
                counts.entry(pair).or_default()[position] += 1;
            }
        }
        let mut undoing = Undoing::default();
        for [in_older, in_base, in_new] in counts.into_values() {
            let (added, removed) = (
                in_base.saturating_sub(in_older),
                in_older.saturating_sub(in_base),
            );
            undoing.added += added;
            undoing.gone += added.min(in_base.saturating_sub(in_new));
            undoing.removed += removed;
            undoing.back += removed.min(in_new.saturating_sub(in_base));
        }
        undoing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(letters: &str) -> Text {
        Text::of(letters.replace(' ', "\n").as_bytes())
    }

    #[test]
    fn only_a_text_that_is_as_before_around_the_change_undoes_it() {
        let is_undone = |new| {
            text(new)
                .undoing(&text("a b c d e"), &text("a fix b c d e"))
                .is_whole()
        };
        assert!(is_undone("a b c d e"));
        assert!(is_undone("a b c own e"));
        assert!(!is_undone("a fix b c own e"));
        assert!(!is_undone("a reworded b c d e"));
    }

    #[test]
    fn hunks_apply_where_their_lines_are() {
        let hunk = |lines: &[&str]| {
            let mut hunk = Hunk::default();
            lines.iter().for_each(|line| hunk.push(line.as_bytes()));
            hunk
        };
        let patched = |hunks: &[Hunk]| text("a b c").patched(hunks);
        assert_eq!(
            patched(&[hunk(&[" b", "-c", "+d"]), hunk(&["-a"])]),
            Some(text("b d"))
        );
        assert_eq!(patched(&[hunk(&["-x"])]), None);
        assert_eq!(patched(&[hunk(&["+x"])]), None);
    }
}
