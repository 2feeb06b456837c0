//! A fingerprint of each deleted file, stored so that a new file can be held against all of them in a moment.
//!
//! They only give leads, which the table of deletions then confirms. So none is ever taken out, and one file serves
//! all the branches of a repository.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::cache_file::{body_of, write_body};
use super::deletion::Deletion;
use super::likeness::{self, LineSet, SAMPLES, Sketch};
use crate::error::Result;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id, short_hash};
use crate::sys::{input, paths};

const FORMAT: &str = "git-upkeep fingerprints 2";
/// So many commits are remembered as having all their deletions here.
const MOST_TIPS: usize = 128;
/// A stored fingerprint is its key and the sketch's weight, in three numbers of four bytes, and the sketch's lines.
const SIZE: usize = 3 * 4 + 2 * SAMPLES;
/// This is stored as the weight of a file that was not here to be read, as in a partial clone.
const UNKNOWN: u32 = u32::MAX;

/// Stands for one content at one path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    path: u32,
    blob: u32,
}

impl Key {
    pub fn new(path: &Path, blob: ObjectId) -> Self {
        Self {
            path: short_hash(paths::bytes(path)),
            blob: short_hash(blob.as_slice()),
        }
    }
}

#[derive(Default)]
pub struct Fingerprints {
    /// The newest comes last.
    tips: Vec<ObjectId>,
    /// The content of the file, in which the fingerprints begin at `start`.
    bytes: Vec<u8>,
    start: usize,
}

fn file(repo: &Repo) -> PathBuf {
    repo.own_path("cache/fingerprints")
}

fn encode(key: Key, sketch: Sketch) -> impl Iterator<Item = u8> {
    let numbers = [key.path, key.blob, sketch.weight]
        .into_iter()
        .flat_map(u32::to_le_bytes);
    numbers.chain(sketch.lines.into_iter().flat_map(u16::to_le_bytes))
}

fn decode(bytes: &[u8; SIZE]) -> (Key, Sketch) {
    let (numbers, lines) = bytes.split_at(3 * 4);
    let number = |position: usize| u32::from_le_bytes(numbers.as_chunks().0[position]);
    let sketch = Sketch {
        weight: number(2),
        lines: std::array::from_fn(|line| u16::from_le_bytes(lines.as_chunks().0[line])),
    };
    (
        Key {
            path: number(0),
            blob: number(1),
        },
        sketch,
    )
}

impl Fingerprints {
    /// Any doubt about the file means that there are none.
    pub fn read(repo: &Repo) -> Self {
        let bytes = input::read(&file(repo), input::LARGE).unwrap_or_default();
        let Some((tips, rest)) =
            body_of(&bytes, repo, FORMAT).and_then(|body| body.split_once_str("\n"))
        else {
            return Self::default();
        };
        Self {
            tips: tips.split_str(" ").filter_map(parse_id).collect(),
            start: bytes.len() - rest.len(),
            bytes,
        }
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        let tips: Vec<_> = self.tips.iter().map(ObjectId::to_string).collect();
        let body = [tips.join(" ").as_bytes(), b"\n", &self.bytes[self.start..]].concat();
        write_body(&file(repo), &body, repo, FORMAT)
    }

    fn all(&self) -> impl Iterator<Item = (Key, Sketch)> {
        self.bytes[self.start..].as_chunks().0.iter().map(decode)
    }

    /// Whether every deletion behind `tip` is here.
    pub fn cover(&self, tip: ObjectId) -> bool {
        self.tips.contains(&tip)
    }

    pub fn note_covered(&mut self, tip: ObjectId) {
        self.tips.retain(|known| *known != tip);
        self.tips.push(tip);
        self.tips.drain(..self.tips.len().saturating_sub(MOST_TIPS));
    }

    /// Adds the deletions that are not here yet, newest first. Returns whether all were in before `deadline`.
    pub fn add(
        &mut self,
        repo: &Repo,
        deletions: &[Deletion],
        deadline: Option<Instant>,
    ) -> Result<bool> {
        const BATCH: usize = 256;
        let known: HashSet<_> = self.all().map(|(key, _)| key).collect();
        let mut new: Vec<_> = deletions
            .iter()
            .filter(|row| !known.contains(&Key::new(&row.path, row.blob)))
            .collect();
        new.sort_by_key(|row| row.rank());
        let length_if_whole = self.bytes.len() + new.len() * SIZE;
        let batches: Vec<_> = new
            .par_chunks(BATCH)
            .map(|batch| sketch_all(repo, batch, deadline))
            .collect::<Result<_>>()?;
        self.bytes.extend(batches.concat());
        Ok(self.bytes.len() == length_if_whole)
    }

    /// Gives the deletions that may have been at this path or of this content. `blob` is the content's id.
    pub fn leads(&self, path: &Path, content: &[u8], blob: ObjectId) -> Vec<Key> {
        let own = Key::new(path, blob);
        let lines = (!likeness::is_tiny(content)).then(|| LineSet::of(content));
        let is_lead = |(key, sketch): &(Key, Sketch)| {
            key.path == own.path
                || lines
                    .as_ref()
                    .is_some_and(|lines| key.blob == own.blob || lines.may_be_same(sketch))
        };
        self.all().filter(is_lead).map(|(key, _)| key).collect()
    }
}

/// Gives the sketch of each deletion whose file could be read, and stores those that were lacking.
pub fn sketches(
    repo: &Repo,
    deletions: &[Deletion],
    may_write: bool,
) -> Result<HashMap<Key, Sketch>> {
    let mut fingerprints = Fingerprints::read(repo);
    let stored = fingerprints.bytes.len();
    fingerprints.add(repo, deletions, None)?;
    if may_write && fingerprints.bytes.len() > stored {
        // The check works without the cache, as it has to in a read-only repository.
        let _ = fingerprints.write(repo);
    }
    Ok(fingerprints
        .all()
        .filter(|(_, sketch)| sketch.weight != UNKNOWN)
        .collect())
}

fn sketch_all(repo: &Repo, deletions: &[&Deletion], deadline: Option<Instant>) -> Result<Vec<u8>> {
    let has_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
    let mut bytes = Vec::new();
    if !has_time() {
        return Ok(bytes);
    }
    let objects = Objects::open(repo)?;
    for row in deletions.iter().take_while(|_| has_time()) {
        // A file that is too large, or not in this partial clone, is known by its id alone.
        let sketch = match objects.size(row.blob) {
            Some(size) if size <= likeness::LARGEST => Sketch::of(&objects.blob(row.blob)?),
            Some(_) => Sketch::default(),
            None => Sketch {
                weight: UNKNOWN,
                ..Sketch::default()
            },
        };
        bytes.extend(encode(Key::new(&row.path, row.blob), sketch));
    }
    Ok(bytes)
}
