//! Reads the deletions out of a range of commits, newest first and a round at a time.
//!
//! `git log -- <path>` is slow and wrong here: it simplifies history away and skips merges. So every commit is compared
//! with each of its parents. Git lists the commits while our threads compare the trees.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead};
use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::deletion::{Deletion, Distinct};
use crate::error::Result;
use crate::git::deleted_files::TreeComparer;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::run::Git;
use crate::git::tree_reader::{Packs, TreeReader};
use crate::git::{ObjectId, parse_id};

/// So many commits are read however little time there is. Each later round has as many as all before it.
const FIRST_ROUND: usize = 50;
/// One thread takes at most so many commits at a time. They share most of their trees.
const BATCH: usize = 2500;

/// The commits that `tips` have and `without` lacks.
pub struct Range<'a> {
    pub tips: &'a [ObjectId],
    pub without: Option<ObjectId>,
}

pub struct Commit {
    pub id: ObjectId,
    time: i64,
    tree: ObjectId,
    parents: Vec<ObjectId>,
}

/// How far a walk has come.
#[derive(Default)]
pub struct Frontier {
    read: HashSet<ObjectId>,
    /// All that is left lies behind these commits.
    unread: HashSet<ObjectId>,
}

impl Frontier {
    pub fn unread(&self) -> Vec<ObjectId> {
        self.unread.iter().copied().collect()
    }

    pub fn commits_read(&self) -> usize {
        self.read.len()
    }

    fn pass(&mut self, commit: &Commit) {
        self.read.insert(commit.id);
        self.unread.remove(&commit.id);
        // Where clocks were wrong, git lists a parent before one of its children.
        self.unread.extend(
            commit
                .parents
                .iter()
                .filter(|parent| !self.read.contains(*parent)),
        );
    }
}

/// Gives git on the history as it was committed, since replacements come and go.
pub fn git(repo: &Repo) -> Git {
    repo.git().env("GIT_NO_REPLACE_OBJECTS", "1")
}

/// Hands the deletions of each round to `take`. Returns `Break` if that has ended the walk with commits left.
pub fn walk(
    repo: &Repo,
    range: &Range,
    take: impl FnMut(Vec<Deletion>, &Frontier) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let longest_round = BATCH * rayon::current_num_threads().min(8);
    let (sender, receiver) = mpsc::sync_channel(2 * longest_round);
    std::thread::scope(|scope| {
        let lister = scope.spawn(move || list(repo, range, |commit| sender.send(commit).is_ok()));
        let outcome = read_rounds(repo, range, receiver, longest_round, take)?;
        // Git dies of the closed pipe when we stop early.
        if outcome.is_continue() {
            lister
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(outcome)
    })
}

fn read_rounds(
    repo: &Repo,
    range: &Range,
    commits: Receiver<Commit>,
    longest_round: usize,
    mut take: impl FnMut(Vec<Deletion>, &Frontier) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let mut frontier = Frontier {
        unread: range.tips.iter().copied().collect(),
        ..Frontier::default()
    };
    let mut commits = commits.into_iter().peekable();
    let packs = Packs::open(&Objects::open(repo)?.stores()?, repo.format.hash);
    while commits.peek().is_some() {
        let wanted = frontier.commits_read().clamp(FIRST_ROUND, longest_round);
        let round: Vec<_> = commits.by_ref().take(wanted).collect();
        let batch = round.len().div_ceil(longest_round / BATCH).max(FIRST_ROUND);
        let found: Vec<_> = round
            .par_chunks(batch)
            .map(|batch| deletions_in(repo, &packs, batch))
            .collect::<Result<_>>()?;
        round.iter().for_each(|commit| frontier.pass(commit));
        if take(found.into_iter().flatten().collect(), &frontier)?.is_break()
            && commits.peek().is_some()
        {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Hands over each commit, newest first, for as long as `take` returns true.
pub fn list(repo: &Repo, range: &Range, mut take: impl FnMut(Commit) -> bool) -> Result<()> {
    let mut revisions: String = range.tips.iter().map(|tip| format!("{tip}\n")).collect();
    revisions.extend(range.without.map(|id| format!("^{id}\n")));
    git(repo)
        .args([
            "rev-list",
            "--no-commit-header",
            "--encoding=none",
            "--format=%ct %H %T %P",
            "--stdin",
            "--",
        ])
        .input(revisions)
        .stream(|output| {
            for line in BufRead::split(output, b'\n') {
                let commit = parse_commit(&line?)
                    .ok_or_else(|| io::Error::other("unexpected output from git rev-list"))?;
                if !take(commit) {
                    break;
                }
            }
            Ok(())
        })
}

fn parse_commit(line: &[u8]) -> Option<Commit> {
    let (time, ids) = line.split_once_str(" ")?;
    let mut ids = ids.fields().map(parse_id);
    Some(Commit {
        // Old histories have times that fit no number.
        time: time.to_str().ok()?.parse().unwrap_or(0),
        id: ids.next()??,
        tree: ids.next()??,
        parents: ids.collect::<Option<_>>()?,
    })
}

fn deletions_in(repo: &Repo, packs: &Packs, commits: &[Commit]) -> Result<Vec<Deletion>> {
    let objects = Objects::open(repo)?;
    let trees: HashMap<_, _> = commits
        .iter()
        .map(|commit| (commit.id, commit.tree))
        .collect();
    let mut comparer = TreeComparer::new(TreeReader::new(packs, &objects));
    let mut found = Distinct::default();
    for commit in commits {
        for parent in &commit.parents {
            let old_tree = match trees.get(parent) {
                Some(tree) => *tree,
                None => objects.tree_of(*parent)?,
            };
            for (path, entry) in comparer.deleted(old_tree, commit.tree)? {
                found.add(Deletion {
                    path,
                    blob: if entry.is_file() {
                        entry.id
                    } else {
                        entry.id.kind().null()
                    },
                    commit: commit.id,
                    time: commit.time,
                    is_in_merge: commit.parents.len() > 1,
                    repeats: Vec::new(),
                });
            }
        }
    }
    Ok(found.into_rows())
}
