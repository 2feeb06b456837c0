//! What a patch does to the lines of each file, as far as the search for reverts takes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::history::reverts::{Hunk, says_it_reverts};

/// A file with more hunks or lines than these is left out, and so is all that comes after so many files or lines.
const MOST_HUNKS: usize = 1000;
const MOST_LINES: usize = 500_000;
const MOST_FILES: usize = 20_000;

/// The hunks of one file, while a patch is read.
#[derive(Debug, Default, PartialEq)]
pub struct Hunks {
    list: Vec<Hunk>,
    lines: usize,
}

impl Hunks {
    fn is_too_large(&self) -> bool {
        self.list.len() > MOST_HUNKS || self.lines > MOST_LINES
    }

    pub fn start(&mut self) {
        if !self.is_too_large() {
            self.list.push(Hunk::default());
        }
    }

    pub fn push(&mut self, line: &[u8]) {
        // In Codex's format the first hunk needs no header.
        if self.list.is_empty() {
            self.start();
        }
        self.lines += 1;
        if !self.is_too_large()
            && let Some(hunk) = self.list.last_mut()
        {
            hunk.push(line);
        }
    }
}

#[derive(Default)]
pub struct Edits {
    /// A file that the patch deletes has no hunks.
    pub by_path: BTreeMap<PathBuf, Option<Vec<Hunk>>>,
    pub touch_old_files: bool,
    lines: usize,
}

impl Edits {
    /// A file that is renamed is left out.
    pub fn add(&mut self, old: Option<&Path>, new: Option<&Path>, hunks: Hunks) {
        self.lines += hunks.lines;
        if hunks.is_too_large() || self.lines > MOST_LINES || self.by_path.len() >= MOST_FILES {
            return;
        }
        self.touch_old_files |= old.is_some();
        match (old, new) {
            (Some(old), None) => drop(self.by_path.insert(old.into(), None)),
            (_, Some(new)) if old.is_none_or(|old| old == new) => {
                let known = self
                    .by_path
                    .entry(new.into())
                    .or_default()
                    .get_or_insert_default();
                known.extend(hunks.list.into_iter().take(MOST_HUNKS - known.len()));
            }
            _ => {}
        }
    }
}

/// Whether a patch is a mail, as `git format-patch` writes it, whose message says that it reverts.
pub fn is_declared_revert(patch: &[u8]) -> bool {
    let mut message = patch
        .lines()
        .take(200)
        .take_while(|line| !line.starts_with(b"diff ") && !line.starts_with(b"---"));
    message.any(|line| {
        (line.starts_with(b"Subject:") || line.starts_with(b"This reverts "))
            && says_it_reverts(&line.to_str_lossy())
    })
}
