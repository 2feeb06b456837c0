//! Copies objects from a repository into a private store, so that `git gc` cannot take them from an entry.
//!
//! A ref would keep them too, but it would show in `git log --all`, and a mirror push would publish a commit that its
//! author has taken back. Of each commit we copy what it adds to its parent.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::git::objects::{EntryKind, ObjectKind, Objects};
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};

/// A larger file goes into no checkpoint and no stash.
pub const LARGEST_FILE: u64 = 32 << 20;

/// How much may be copied at one time. Beyond that, a commit is as safe as git's reflog makes it.
#[derive(Clone, Copy)]
pub struct Allowance {
    commits: usize,
    objects: usize,
    bytes: u64,
    largest: u64,
    /// A commit that the repository is sure to keep, besides the default branch of `origin`.
    safe: Option<ObjectId>,
}

impl Allowance {
    /// An agent is waiting.
    pub const QUICK: Self = Self {
        commits: 100,
        objects: 2_000,
        bytes: 16 << 20,
        largest: LARGEST_FILE,
        safe: None,
    };

    pub const ALL: Self = Self {
        commits: usize::MAX,
        objects: usize::MAX,
        bytes: u64::MAX,
        largest: u64::MAX,
        safe: None,
    };

    /// Copies none of the commits that `safe` has.
    pub fn beyond(self, safe: Option<ObjectId>) -> Self {
        Self { safe, ..self }
    }

    /// Copies no commit.
    pub fn without_commits(self) -> Self {
        Self { commits: 0, ..self }
    }
}

/// Returns those of `ids` that the store now has. Of a tree it gets only what the commit `head` lacks.
pub fn keep(
    repo: &Repo,
    store: &PrivateStore,
    ids: &BTreeSet<ObjectId>,
    head: Option<ObjectId>,
    allowance: Allowance,
) -> Result<Vec<ObjectId>> {
    if !store.keeps_objects() {
        return Ok(Vec::new());
    }
    let mut copier = Copier {
        objects: Objects::open(repo)?,
        store,
        left: allowance,
    };
    let mut tips = Vec::new();
    for &id in ids {
        if !store.has(id)? {
            tips.extend(copier.copy_unless_commit(id, head)?);
        }
    }
    if !tips.is_empty() && allowance.commits > 0 {
        let mut safe = Vec::from_iter(allowance.safe);
        safe.extend(refs::remote_default(repo, "origin")?.map(|default| default.id));
        safe.retain(|commit| copier.objects.has(*commit));
        copier.copy_commits(&tips, &safe)?;
    }
    let mut kept = Vec::new();
    for &id in ids {
        if store.has(id)? {
            kept.push(id);
        }
    }
    Ok(kept)
}

struct Copier<'a> {
    objects: Objects,
    store: &'a PrivateStore,
    left: Allowance,
}

impl Copier<'_> {
    /// Gives back a commit, since those are walked together.
    fn copy_unless_commit(
        &mut self,
        id: ObjectId,
        head: Option<ObjectId>,
    ) -> Result<Option<ObjectId>> {
        let Some((kind, peeled)) = self.objects.peel(id) else {
            return Ok(None);
        };
        if kind == ObjectKind::Tree {
            let mut new = Vec::new();
            if self.list_new(peeled, self.objects.tree_or_empty(head)?, &mut new)? {
                self.copy(&new)?;
            }
        } else if kind != ObjectKind::Commit && self.objects.size(peeled) <= Some(self.left.largest)
        {
            self.copy(&[peeled])?;
        }
        self.copy(&self.objects.tags_around(id))?;
        Ok((kind == ObjectKind::Commit).then_some(peeled))
    }

    /// The newest commits get the allowance first, but parents are written first: the store never has a commit
    /// without all that it is going to get of that commit's history.
    fn copy_commits(&mut self, tips: &[ObjectId], safe: &[ObjectId]) -> Result<()> {
        let mut batches = Vec::new();
        for commit in self.objects.newest_beyond(tips, safe, self.left.commits)? {
            if self.store.has(commit)? {
                continue;
            }
            let parent = self.objects.parents(commit)?.first().copied();
            // A shallow clone lacks the parent, and a partial one may lack a tree.
            let (Ok(before), Ok(tree)) = (
                self.objects.tree_or_empty(parent),
                self.objects.tree_of(commit),
            ) else {
                continue;
            };
            let allowance = self.left;
            let mut new = Vec::new();
            if self.list_new(tree, before, &mut new).unwrap_or(false) {
                new.push(commit);
                batches.push(new);
            } else {
                self.left = allowance;
            }
        }
        batches.iter().rev().try_for_each(|batch| self.copy(batch))
    }

    /// Adds what `tree` has and `before` lacks, each folder after its files. Returns `false` if that is too much.
    fn list_new(
        &mut self,
        tree: ObjectId,
        before: ObjectId,
        new: &mut Vec<ObjectId>,
    ) -> Result<bool> {
        if tree == before {
            return Ok(true);
        }
        let old_entries = self.objects.entries(before)?;
        for (name, entry) in self.objects.entries(tree)? {
            let old = old_entries.get(&name);
            if entry.is_submodule() || old.is_some_and(|old| old.id == entry.id) {
                continue;
            }
            let fits = if entry.kind == EntryKind::Tree {
                let old_folder = old.filter(|old| old.kind == EntryKind::Tree);
                self.list_new(
                    entry.id,
                    old_folder.map_or(self.objects.empty_tree(), |old| old.id),
                    new,
                )?
            } else {
                self.spend_on(entry.id, new)
            };
            if !fits {
                return Ok(false);
            }
        }
        Ok(self.spend_on(tree, new))
    }

    fn spend_on(&mut self, id: ObjectId, new: &mut Vec<ObjectId>) -> bool {
        let size = self.objects.size(id).unwrap_or_default();
        if self.left.objects == 0 || size > self.left.bytes {
            return false;
        }
        self.left.objects -= 1;
        self.left.bytes -= size;
        new.push(id);
        true
    }

    fn copy(&self, ids: &[ObjectId]) -> Result<()> {
        for &id in ids {
            if !self.store.has(id)?
                && let Some((kind, content)) = self.objects.find(id)?
            {
                self.store.write(kind, &content)?;
            }
        }
        Ok(())
    }
}
