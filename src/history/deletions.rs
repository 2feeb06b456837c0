//! The table of every deletion in HEAD's history.
//!
//! `git log -- <path>` is slow and wrong here: it simplifies history away and skips merges. So every commit is diffed
//! against each of its parents, once, and the table then follows HEAD.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::time::Instant;

use bstr::ByteSlice;
use rayon::prelude::*;

pub use super::deletion::Deletion;
use super::deletion::mark;
use super::deletion_cache::{self, Cached, Extent};
use crate::error::{Error, ErrorKind, Result};
use crate::git::repo::Repo;
use crate::git::run::{Git, fields};
use crate::git::{ObjectId, parse_id};
use crate::sys::paths;

/// So many commits are given to one git process.
const BATCH: usize = 2000;
/// So many commits are read however little time there is.
const FIRST_ROUND: usize = 50;

/// The rows are sorted by path, and for one path with the deletion to name first. A path may have come back since.
#[derive(Default)]
pub struct DeletionTable {
    pub rows: Vec<Deletion>,
}

/// A table that may lack the older deletions.
pub struct Known {
    pub table: DeletionTable,
    pub is_whole: bool,
}

struct Commit {
    id: ObjectId,
    time: i64,
    is_merge: bool,
}

impl DeletionTable {
    pub fn is_cached(repo: &Repo) -> bool {
        deletion_cache::exists(repo)
    }

    pub fn load(repo: &Repo, head: ObjectId, may_write: bool) -> Result<Self> {
        let start = Start::from_cache(repo, head, Extent::Whole)
            .filter(|start| start.is_exact)
            .unwrap_or_default();
        if start.tip == Some(head) {
            return Ok(start.table);
        }
        let commits = list_commits(repo, head, start.tip, None)?;
        let table = start.table.with_deletions_in(repo, &commits)?;
        if may_write {
            // The check works without the cache, as it has to in a read-only repository.
            let _ = deletion_cache::write(repo, Extent::Whole, head, &table.rows);
        }
        Ok(table)
    }

    /// As [`Self::load`], newest history first. Each part is stored and shown to `publish` before the next is read.
    pub fn build(
        repo: &Repo,
        head: ObjectId,
        mut publish: impl FnMut(&Self) -> Result<()>,
    ) -> Result<Self> {
        if deletion_cache::read(repo, Extent::Whole).is_some() {
            return Self::load(repo, head, true);
        }
        let commits = list_commits(repo, head, None, None)?;
        let mut table = Self::default();
        let mut done = 0;
        while done < commits.len() {
            let end = commits.len().min(2 * done + BATCH);
            table = table.with_deletions_in(repo, &commits[done..end])?;
            done = end;
            let extent = if done < commits.len() {
                Extent::SoFar
            } else {
                Extent::Whole
            };
            deletion_cache::write(repo, extent, head, &table.rows)?;
            publish(&table)?;
        }
        Ok(table)
    }

    /// Gives what is stored, with as much of the newest history as can be read before `deadline`.
    pub fn read_until(repo: &Repo, head: ObjectId, deadline: Instant) -> Result<Known> {
        let stored = [Extent::Whole, Extent::SoFar]
            .into_iter()
            .find_map(|extent| Start::from_cache(repo, head, extent));
        let mut is_whole = stored.as_ref().is_none_or(|start| start.is_exact);
        let Start { tip, mut table, .. } = stored.unwrap_or_default();
        if tip == Some(head) {
            return Ok(Known { table, is_whole });
        }
        let commits = list_commits(repo, head, tip, Some(2 * BATCH))?;
        let began = Instant::now();
        let mut done = 0;
        // Each round reads as many commits as all before it, and so takes about as long as they did.
        while done < commits.len() && (done == 0 || Instant::now() + began.elapsed() < deadline) {
            let end = commits.len().min(2 * done + FIRST_ROUND);
            table = table.with_deletions_in(repo, &commits[done..end])?;
            done = end;
        }
        is_whole &= done == commits.len() && done < 2 * BATCH;
        if is_whole {
            let _ = deletion_cache::write(repo, Extent::Whole, head, &table.rows);
        }
        Ok(Known { table, is_whole })
    }

    fn with_deletions_in(self, repo: &Repo, commits: &[Commit]) -> Result<Self> {
        let batches: Vec<_> = commits
            .par_chunks(BATCH)
            .map(|batch| deletions_in(repo, batch))
            .collect::<Result<_>>()?;
        if batches.iter().all(Vec::is_empty) {
            return Ok(self);
        }
        let mut distinct = Distinct::default();
        for row in self.rows.into_iter().chain(batches.into_iter().flatten()) {
            distinct.add(row);
        }
        let mut rows = distinct.into_rows();
        rows.sort_by(|a, b| (&a.path, a.rank(), a.commit).cmp(&(&b.path, b.rank(), b.commit)));
        Ok(Self { rows })
    }

    /// Gives the deletions at `path` or below it.
    pub fn below(&self, path: &Path) -> &[Deletion] {
        let rest = &self.rows[self.rows.partition_point(|row| row.path.as_path() < path)..];
        &rest[..rest.partition_point(|row| row.path.starts_with(path))]
    }

    /// Gives the deletion that took away a file, or the last file of a folder.
    pub fn last(&self, path: &Path) -> Option<&Deletion> {
        self.below(path).iter().min_by_key(|row| row.rank())
    }
}

/// What a stored table says of the history behind another commit.
#[derive(Default)]
struct Start {
    /// The commits behind this one need not be read.
    tip: Option<ObjectId>,
    table: DeletionTable,
    /// It has every deletion of those commits, each with the right commit.
    is_exact: bool,
}

impl Start {
    /// Takes the commits that `head` does not have out of a stored table.
    fn from_cache(repo: &Repo, head: ObjectId, extent: Extent) -> Option<Self> {
        let Cached { tip, mut rows } = deletion_cache::read(repo, extent)?;
        let mut is_exact = extent == Extent::Whole;
        if tip != head {
            // `git gc` may have taken the old tip. If git fails for another reason, it fails again when we build anew.
            let abandoned = list_commits(repo, tip, Some(head), None).ok()?;
            let abandoned: HashSet<_> = abandoned.iter().map(|commit| mark(commit.id)).collect();
            rows.retain_mut(|row| {
                row.repeats.retain(|repeat| !abandoned.contains(repeat));
                if abandoned.is_empty() || !abandoned.contains(&mark(row.commit)) {
                    return true;
                }
                // The row may stand for a commit that `head` still has, and of that one we know too little.
                is_exact &= row.repeats.is_empty();
                !row.repeats.is_empty()
            });
        }
        Some(Self {
            tip: Some(tip),
            table: DeletionTable { rows },
            is_exact,
        })
    }
}

/// Keeps one row for each content at each path.
#[derive(Default)]
struct Distinct(HashMap<(PathBuf, ObjectId), Deletion>);

impl Distinct {
    fn add(&mut self, mut row: Deletion) {
        match self.0.entry((row.path.clone(), row.blob)) {
            Entry::Vacant(slot) => {
                slot.insert(row);
            }
            Entry::Occupied(mut slot) => {
                let kept = slot.get_mut();
                if row.rank() < kept.rank() {
                    std::mem::swap(kept, &mut row);
                }
                kept.repeats.append(&mut row.repeats);
                if kept.commit != row.commit {
                    kept.repeats.push(mark(row.commit));
                }
            }
        }
    }

    fn into_rows(self) -> Vec<Deletion> {
        self.0.into_values().collect()
    }
}

/// Gives git on the history as it was committed, since replacements come and go.
fn git(repo: &Repo) -> Git {
    repo.git().env("GIT_NO_REPLACE_OBJECTS", "1")
}

/// Gives the newest first.
fn list_commits(
    repo: &Repo,
    tip: ObjectId,
    without: Option<ObjectId>,
    most: Option<usize>,
) -> Result<Vec<Commit>> {
    let listed = git(repo)
        .args(["rev-list", "--timestamp", "--parents", &tip.to_string()])
        .args(most.map(|most| format!("--max-count={most}")))
        .args(without.map(|id| format!("^{id}")))
        .arg("--")
        .run()?;
    let commits: Option<_> = ByteSlice::lines(listed.as_slice())
        .map(parse_commit)
        .collect();
    commits.ok_or_else(|| Error::new("git rev-list printed something unexpected"))
}

fn parse_commit(line: &[u8]) -> Option<Commit> {
    let mut words = line.split_str(" ");
    // Old histories have times that fit no number.
    let time = words.next()?.to_str().ok()?.parse().unwrap_or(0);
    let id = parse_id(words.next()?)?;
    Some(Commit {
        time,
        id,
        is_merge: words.count() > 1,
    })
}

fn deletions_in(repo: &Repo, commits: &[Commit]) -> Result<Vec<Deletion>> {
    let ids: String = commits
        .iter()
        .map(|commit| format!("{}\n", commit.id))
        .collect();
    git(repo)
        .args([
            "diff-tree",
            "--stdin",
            "-m",
            "-r",
            "-z",
            "--raw",
            "--no-abbrev",
        ])
        .args([
            "--no-renames",
            "--diff-filter=D",
            "--ignore-submodules=none",
        ])
        .input(ids)
        .stream(|output| parse_diffs(output, commits))
}

/// A commit's id is followed by two fields for each file: `:<old mode> <new mode> <old id> …`, and the path.
fn parse_diffs(output: &mut dyn BufRead, commits: &[Commit]) -> io::Result<Vec<Deletion>> {
    let by_id: HashMap<_, _> = commits.iter().map(|commit| (commit.id, commit)).collect();
    let mut found = Distinct::default();
    let mut current = None;
    let mut fields = BufRead::split(output, 0);
    while let Some(field) = fields.next().transpose()? {
        if !field.starts_with(b":") {
            current = parse_id(&field).and_then(|id| by_id.get(&id));
            continue;
        }
        let blob = field.split_str(" ").nth(2).and_then(parse_id);
        let (Some(commit), Some(blob), Some(path)) = (current, blob, fields.next().transpose()?)
        else {
            return Err(io::Error::other("unexpected output from git diff-tree"));
        };
        let is_regular_file = field.starts_with(b":100");
        found.add(Deletion {
            path: paths::from_bytes(&path).into(),
            blob: if is_regular_file {
                blob
            } else {
                blob.kind().null()
            },
            commit: commit.id,
            time: commit.time,
            is_in_merge: commit.is_merge,
            repeats: Vec::new(),
        });
    }
    Ok(found.into_rows())
}

/// Gives the new name of each file that a commit renamed, by its old name.
pub fn renames(repo: &Repo, commit: ObjectId) -> Result<HashMap<PathBuf, PathBuf>> {
    let asked = git(repo)
        .args([
            "diff-tree",
            "-m",
            "-r",
            "-z",
            "-M",
            "--name-status",
            "--no-commit-id",
            "--diff-filter=R",
        ])
        .arg(commit.to_string())
        .run();
    let listed = match asked {
        // A partial clone lacks the contents that would tell, so there a renamed file is called deleted.
        Err(error) if repo.format.is_partial && error.kind() == ErrorKind::Git => {
            return Ok(HashMap::new());
        }
        other => other?,
    };
    let fields: Vec<_> = fields(&listed).map(paths::from_bytes).collect();
    let (renames, _) = fields.as_chunks();
    Ok(renames
        .iter()
        .map(|[_status, old, new]| (old.into(), new.into()))
        .collect())
}
