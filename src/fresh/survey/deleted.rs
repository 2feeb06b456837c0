//! The table of every deletion in HEAD's history.
//!
//! `git log -- <path>` is slow and wrong here: it simplifies history away and skips merges. So every commit is diffed
//! against each of its parents, once, and the table then follows HEAD.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::cache;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::run::Git;
use crate::git::{ObjectId, fields, parse_id};
use crate::sys::paths;

const MARK: usize = 16;

fn mark(commit: ObjectId) -> String {
    commit.to_hex_with_len(MARK).to_string()
}

/// One content that went away from one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Deletion {
    pub path: PathBuf,
    /// Null for a submodule or symlink.
    pub blob: ObjectId,
    pub commit: ObjectId,
    pub time: i64,
    /// A merge also "deletes", against one parent, all that the other side deleted; so it is named last.
    pub in_merge: bool,
    /// The other commits that made the same deletion, each by its first [`MARK`] hex digits.
    pub repeats: String,
}

impl Deletion {
    fn rank(&self) -> (bool, i64) {
        // Of merges, the first one did it and the later ones carry it along.
        (
            self.in_merge,
            if self.in_merge { self.time } else { -self.time },
        )
    }
}

/// Sorted by path, and for one path with the deletion to name first. A path in it may have come back since.
#[derive(Default)]
pub struct Table(pub Vec<Deletion>);

struct Commit {
    id: ObjectId,
    time: i64,
    is_merge: bool,
}

impl Table {
    pub fn load(repo: &Repo, head: ObjectId, may_write: bool) -> Result<Self> {
        let (mut known, mut from) = (Vec::new(), None);
        if let Some((tip, mut cached)) = cache::read(repo) {
            if tip == head {
                return Ok(Self(cached));
            }
            if commits(repo, tip, Some(head))
                .is_ok_and(|abandoned| take_out(&mut cached, &abandoned))
            {
                (known, from) = (cached, Some(tip));
            }
        }
        let commits = commits(repo, head, from)?;
        let found = commits
            .par_chunks(2000)
            .map(|chunk| deletions(repo, chunk))
            .collect::<Result<Vec<_>>>()?;
        let mut all = Unique::default();
        known
            .into_iter()
            .chain(found.into_iter().flatten())
            .for_each(|deletion| all.add(deletion));
        let mut table: Vec<_> = all.0.into_values().collect();
        table.sort_by(|a, b| (&a.path, a.rank(), a.commit).cmp(&(&b.path, b.rank(), b.commit)));
        if may_write {
            cache::write(repo, head, &table);
        }
        Ok(Self(table))
    }

    /// The deletions at `path` or below it.
    pub fn below(&self, path: &Path) -> &[Deletion] {
        let rest = &self.0[self
            .0
            .partition_point(|deletion| deletion.path.as_path() < path)..];
        &rest[..rest.partition_point(|deletion| deletion.path.starts_with(path))]
    }

    /// The deletion that took away a file, or the last file of a folder.
    pub fn last(&self, path: &Path) -> Option<&Deletion> {
        self.below(path)
            .iter()
            .min_by_key(|deletion| deletion.rank())
    }
}

/// Takes out the commits that HEAD no longer has. Fails if one of them stood for a commit that HEAD still has.
fn take_out(table: &mut Vec<Deletion>, abandoned: &[Commit]) -> bool {
    if abandoned.is_empty() {
        return true;
    }
    let marks: Vec<_> = abandoned.iter().map(|commit| mark(commit.id)).collect();
    let marks: HashSet<_> = marks.iter().map(String::as_bytes).collect();
    for deletion in table.iter_mut() {
        let left = deletion
            .repeats
            .as_bytes()
            .chunks(MARK)
            .filter(|repeat| !marks.contains(repeat));
        deletion.repeats = left.flatten().map(|digit| char::from(*digit)).collect();
    }
    let mut gone = table.extract_if(.., |deletion| {
        marks.contains(mark(deletion.commit).as_bytes())
    });
    gone.all(|deletion| deletion.repeats.is_empty())
}

#[derive(Default)]
struct Unique(HashMap<(PathBuf, ObjectId), Deletion>);

impl Unique {
    fn add(&mut self, mut new: Deletion) {
        match self.0.entry((new.path.clone(), new.blob)) {
            Entry::Vacant(slot) => drop(slot.insert(new)),
            Entry::Occupied(mut slot) => {
                let old = slot.get_mut();
                if new.rank() < old.rank() {
                    std::mem::swap(old, &mut new);
                }
                old.repeats += &new.repeats;
                if old.commit != new.commit {
                    old.repeats += &mark(new.commit);
                }
            }
        }
    }
}

/// Git on the history as it was committed, since replacements come and go.
fn git(repo: &Repo) -> Git {
    repo.git().env("GIT_NO_REPLACE_OBJECTS", "1")
}

fn commits(repo: &Repo, tip: ObjectId, without: Option<ObjectId>) -> Result<Vec<Commit>> {
    let walk = git(repo).args(["rev-list", "--timestamp", "--parents", &tip.to_string()]);
    let listed = walk
        .args(without.map(|id| format!("^{id}")))
        .arg("--")
        .run()?;
    let commit = |line: &[u8]| {
        let mut words = line.split_str(" ");
        let time = words.next()?.to_str().ok()?.parse().unwrap_or(0);
        Some(Commit {
            time,
            id: parse_id(words.next()?)?,
            is_merge: words.count() > 1,
        })
    };
    Ok(ByteSlice::lines(listed.as_slice())
        .filter_map(commit)
        .collect())
}

fn deletions(repo: &Repo, commits: &[Commit]) -> Result<Vec<Deletion>> {
    let by_id: HashMap<_, _> = commits.iter().map(|commit| (commit.id, commit)).collect();
    let options = [
        "--stdin",
        "-m",
        "-r",
        "-z",
        "--raw",
        "--no-renames",
        "--no-abbrev",
        "--diff-filter=D",
        "--ignore-submodules=none",
    ];
    let ids: String = commits
        .iter()
        .map(|commit| format!("{}\n", commit.id))
        .collect();
    git(repo)
        .arg("diff-tree")
        .args(options)
        .input(ids)
        .stream(|output| {
            let (mut found, mut current) = (Unique::default(), None);
            let mut fields = BufRead::split(output, 0);
            while let Some(field) = fields.next().transpose()? {
                if !field.starts_with(b":") {
                    current = parse_id(&field).and_then(|id| by_id.get(&id));
                    continue;
                }
                let blob = field.split_str(" ").nth(2).and_then(parse_id);
                let (Some(commit), Some(blob), Some(path)) =
                    (current, blob, fields.next().transpose()?)
                else {
                    return Err(std::io::Error::other(
                        "unexpected output from git diff-tree",
                    ));
                };
                found.add(Deletion {
                    path: paths::from_bytes(&path),
                    blob: if field.starts_with(b":100") {
                        blob
                    } else {
                        blob.kind().null()
                    },
                    commit: commit.id,
                    time: commit.time,
                    in_merge: commit.is_merge,
                    repeats: String::new(),
                });
            }
            Ok(found.0.into_values().collect())
        })
}

/// The old and new names of the files that a commit renamed; none if git cannot tell.
pub fn renames(repo: &Repo, commit: ObjectId) -> HashMap<PathBuf, PathBuf> {
    let options = [
        "-m",
        "-r",
        "-z",
        "-M",
        "--name-status",
        "--no-commit-id",
        "--diff-filter=R",
    ];
    let listed = git(repo)
        .arg("diff-tree")
        .args(options)
        .arg(commit.to_string())
        .run()
        .unwrap_or_default();
    let fields: Vec<_> = fields(&listed).map(paths::from_bytes).collect();
    fields
        .as_chunks()
        .0
        .iter()
        .map(|[_, old, new]| (old.clone(), new.clone()))
        .collect()
}
