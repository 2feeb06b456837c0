//! The table of every deletion in HEAD's history. It is read once, and then follows HEAD.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub use super::deletion::Deletion;
use super::deletion::{Distinct, mark};
use super::deletion_cache::{self, Cached, Coverage};
use super::deletion_walk::{self, Range, git};
use crate::error::{ErrorKind, Result};
use crate::git::ObjectId;
use crate::git::repo::Repo;
use crate::git::run::fields;
use crate::sys::paths;

/// A shorter history is read before it would be worth storing a part of it.
const FEWEST_COMMITS_STORED: usize = 1000;
/// A first run works at least so many times as long as it takes to store what it has read.
const WORK_PER_STORE: u32 = 20;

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

/// Adds what is not stored yet to a table.
struct Reader<'a> {
    repo: &'a Repo,
    head: ObjectId,
    may_write: bool,
    deadline: Option<Instant>,
    /// It is shown each part of a first run that is stored.
    publish: &'a mut dyn FnMut(&DeletionTable) -> Result<()>,
}

impl DeletionTable {
    pub fn is_cached(repo: &Repo) -> bool {
        deletion_cache::exists(repo)
    }

    pub fn load(repo: &Repo, head: ObjectId, may_write: bool) -> Result<Self> {
        Self::load_in_parts(repo, head, may_write, |_| Ok(()))
    }

    /// As [`Self::load`], where each part of a first run is shown to `publish` once it is stored.
    pub fn load_in_parts(
        repo: &Repo,
        head: ObjectId,
        may_write: bool,
        mut publish: impl FnMut(&Self) -> Result<()>,
    ) -> Result<Self> {
        let start = Start::stored(repo, head)
            .find(|start| start.is_exact)
            .unwrap_or_default();
        let reader = Reader {
            repo,
            head,
            may_write,
            deadline: None,
            publish: &mut publish,
        };
        Ok(reader.read(start)?.table)
    }

    /// Gives what is stored, with as much of the newest history as can be read before `deadline`.
    pub fn read_until(repo: &Repo, head: ObjectId, deadline: Instant) -> Result<Known> {
        let start = Start::stored(repo, head).next().unwrap_or_default();
        let reader = Reader {
            repo,
            head,
            may_write: start.is_exact,
            deadline: Some(deadline),
            publish: &mut |_| Ok(()),
        };
        reader.read(start)
    }

    fn add(&mut self, new: &mut Vec<Deletion>) {
        if new.is_empty() {
            return;
        }
        let mut distinct = Distinct::default();
        for row in self.rows.drain(..).chain(new.drain(..)) {
            distinct.add(row);
        }
        self.rows = distinct.into_rows();
        self.rows
            .sort_by(|a, b| (&a.path, a.rank(), a.commit).cmp(&(&b.path, b.rank(), b.commit)));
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

impl Reader<'_> {
    fn read(mut self, start: Start) -> Result<Known> {
        let Start {
            tip,
            mut unread,
            mut table,
            is_exact,
        } = start;
        if tip == Some(self.head) && unread.is_empty() {
            return Ok(Known {
                table,
                is_whole: is_exact,
            });
        }
        let head = [self.head];
        let mut outcome = ControlFlow::Continue(());
        match tip {
            None => unread.push(self.head),
            Some(tip) if tip == self.head => {}
            Some(_) => {
                outcome = self.read_range(
                    &Range {
                        tips: &head,
                        without: tip,
                    },
                    &mut table,
                )?
            }
        }
        if outcome.is_continue() && !unread.is_empty() {
            outcome = self.read_range(
                &Range {
                    tips: &unread,
                    without: None,
                },
                &mut table,
            )?;
        }
        if outcome.is_continue() {
            self.store(&[], &table);
        }
        Ok(Known {
            table,
            is_whole: is_exact && outcome.is_continue(),
        })
    }

    fn read_range(&mut self, range: &Range, table: &mut DeletionTable) -> Result<ControlFlow<()>> {
        let repo = self.repo;
        let began = Instant::now();
        let mut next_store = began;
        let mut new = Vec::new();
        // The hook leaves the storing of parts to the process that it starts in the background.
        let stores_parts = self.may_write && self.deadline.is_none() && range.without.is_none();
        let outcome = deletion_walk::walk(repo, range, |found, frontier| {
            new.extend(found);
            let now = Instant::now();
            if stores_parts && frontier.commits_read() >= FEWEST_COMMITS_STORED && now >= next_store
            {
                table.add(&mut new);
                self.store(&frontier.unread(), table);
                next_store = now + now.elapsed() * WORK_PER_STORE;
                (self.publish)(table)?;
            }
            // The next round takes about as long as all before it.
            if self
                .deadline
                .is_some_and(|deadline| now + began.elapsed() > deadline)
            {
                return Ok(ControlFlow::Break(()));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        table.add(&mut new);
        Ok(outcome)
    }

    fn store(&self, unread: &[ObjectId], table: &DeletionTable) {
        if self.may_write {
            // The check works without the cache, as it has to in a read-only repository.
            let _ = deletion_cache::write(self.repo, self.head, unread, &table.rows);
        }
    }
}

/// What a stored table says of the history behind another commit.
struct Start {
    /// The commits behind this one need not be read, unless they are also behind one of `unread`.
    tip: Option<ObjectId>,
    unread: Vec<ObjectId>,
    table: DeletionTable,
    /// It has every deletion of the commits that were read, each with the right commit.
    is_exact: bool,
}

impl Default for Start {
    fn default() -> Self {
        Self {
            tip: None,
            unread: Vec::new(),
            table: DeletionTable::default(),
            is_exact: true,
        }
    }
}

impl Start {
    /// Gives the whole table first.
    fn stored(repo: &Repo, head: ObjectId) -> impl Iterator<Item = Self> {
        let cached = [Coverage::Whole, Coverage::SoFar]
            .into_iter()
            .filter_map(|extent| deletion_cache::read(repo, extent));
        cached.filter_map(move |cached| Self::for_head(cached, repo, head))
    }

    /// Takes the commits that `head` does not have out of a stored table.
    fn for_head(cached: Cached, repo: &Repo, head: ObjectId) -> Option<Self> {
        let Cached {
            tip,
            unread,
            mut rows,
        } = cached;
        let mut abandoned = HashSet::new();
        if tip != head {
            let range = Range {
                tips: &[tip],
                without: Some(head),
            };
            let listed = deletion_walk::list(repo, &range, |commit| {
                abandoned.insert(mark(commit.id));
                true
            });
            // `git gc` may have taken the old tip. If git fails for another reason, it fails again when we build anew.
            listed.ok()?;
        }
        if unread
            .iter()
            .any(|commit| abandoned.contains(&mark(*commit)))
        {
            return None;
        }
        let mut is_exact = true;
        if !abandoned.is_empty() {
            rows.retain_mut(|row| {
                row.repeats.retain(|repeat| !abandoned.contains(repeat));
                if !abandoned.contains(&mark(row.commit)) {
                    return true;
                }
                // The row may stand for a commit that `head` still has, and of that one we know too little.
                is_exact &= row.repeats.is_empty();
                !row.repeats.is_empty()
            });
        }
        Some(Self {
            tip: Some(tip),
            unread,
            table: DeletionTable { rows },
            is_exact,
        })
    }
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
