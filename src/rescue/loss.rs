//! Whether a step between two checkpoints took work away. An ordinary edit, a commit, a move or a stash does not.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::snapshot::{Role, SavedFile, Snapshot};
use crate::error::Result;
use crate::git::merge::{Merged, merge_file, merge_lines};
use crate::git::objects::Objects;
use crate::git::private_store::PrivateStore;
use crate::git::reflog::{self, Move};
use crate::git::repo::Repo;
use crate::git::staging::Staged;
use crate::git::{ObjectId, refs};
use crate::sys::{files, paths};

pub const STASH: &str = "refs/stash";

/// One step makes no more stashes than this.
const NEWEST_STASHES: usize = 3;

#[derive(Default)]
pub struct Taken {
    /// Their paths start at the top of the worktree.
    pub files: Vec<PathBuf>,
    pub commits: usize,
    /// A stash that alone holds some of the work now.
    pub stash: Option<ObjectId>,
}

impl Taken {
    /// What a step has to be charged with if we cannot tell what it took.
    pub fn at_worst(before: &[Snapshot], after: &[Snapshot]) -> Self {
        let has_moved = |old: &&Snapshot| !after.iter().any(|new| new.head == old.head);
        Self {
            files: files_of_folder(before),
            commits: before.iter().filter(has_moved).count(),
            stash: None,
        }
    }
}

/// What it means if a file has other content after a step.
#[derive(Clone, Copy)]
pub enum Rewrites<'a> {
    AreEdits,
    /// The step may have discarded the file's work, and then written it anew. The store has both versions.
    MayLoseWork(&'a PrivateStore),
}

pub fn between(
    worktree: &Repo,
    before: &[Snapshot],
    after: &[Snapshot],
    rewrites: Rewrites,
) -> Result<Taken> {
    let mut taken = Taken::default();
    for old in before {
        let checkout = if old.is_of_submodule() {
            Repo::at(&worktree.root()?.join(&*old.path))?
        } else {
            Some(worktree.clone())
        };
        let (Some(checkout), Some(new)) = (checkout, after.iter().find(|new| new.path == old.path))
        else {
            taken
                .files
                .extend(files_of_folder(std::slice::from_ref(old)));
            continue;
        };
        if !old.is_alike(new) {
            let pair = SnapshotPair {
                objects: Objects::open(&checkout)?,
                checkout,
                old,
                new,
                rewrites,
            };
            pair.add_lost_files(&mut taken)?;
            taken.commits += pair.count_lost_commits()?;
        }
    }
    Ok(taken)
}

struct SnapshotPair<'a> {
    checkout: Repo,
    objects: Objects,
    old: &'a Snapshot,
    new: &'a Snapshot,
    rewrites: Rewrites<'a>,
}

/// What the commits that a step made have changed.
#[derive(Default)]
struct Committed {
    paths: HashSet<PathBuf>,
    blobs: HashSet<ObjectId>,
}

impl SnapshotPair<'_> {
    fn add_lost_files(&self, taken: &mut Taken) -> Result<()> {
        let tree = self.objects.tree_or_empty(self.new.head_commit())?;
        let mut gone = Vec::new();
        for (path, file) in &self.old.files {
            if let Some(id) = file.id()
                && self.is_gone(path, file, id, tree)?
            {
                gone.push((path.as_path(), id));
            }
        }
        gone.extend(self.only_staged(tree)?);
        if gone.is_empty() {
            return Ok(());
        }
        let moved_to: HashSet<_> = self.written().filter_map(|(_, file)| file.id()).collect();
        let committed = self.committed(is_commit_of_files)?;
        gone.retain(|(path, id)| {
            !moved_to.contains(id)
                && !committed.blobs.contains(id)
                && !committed.paths.contains(*path)
        });
        for stash in reflog::read(&self.checkout, STASH)?
            .iter()
            .rev()
            .take(NEWEST_STASHES)
        {
            let stashed = self.blobs_in_stash(stash.to)?;
            if gone.extract_if(.., |(_, id)| stashed.contains(id)).count() > 0
                && !self.old.is_of_submodule()
            {
                taken.stash = Some(stash.to);
            }
        }
        gone.sort();
        gone.dedup_by_key(|(path, _)| *path);
        taken
            .files
            .extend(gone.into_iter().map(|(path, _)| self.old.full_path(path)));
        Ok(())
    }

    /// Whether the work in a file has left its path: it is deleted, emptied, or as git had it.
    fn is_gone(&self, path: &Path, file: &SavedFile, id: ObjectId, tree: ObjectId) -> Result<bool> {
        if file.role == Role::Converted || id.is_empty_blob() {
            return Ok(false);
        }
        if let Some(now) = self
            .new
            .files
            .get(path)
            .filter(|now| now.role != Role::Converted)
            .and_then(SavedFile::id)
        {
            let staged = self.old.staged.iter().find(|staged| *staged.path == path);
            let is_as_staged = staged.is_some_and(|staged| staged.blobs().any(|blob| blob == now));
            let is_emptied = now.is_empty_blob() && file.is_work();
            return Ok(now != id
                && (is_as_staged || is_emptied || self.is_overwritten(path, file, id, now)?));
        }
        if self.new.files.get(path).and_then(SavedFile::id) == Some(id) {
            return Ok(false);
        }
        if files::stat_below(self.checkout.root()?, path)
            .is_ok_and(|meta| meta.is_none_or(|meta| meta.is_dir()))
        {
            return Ok(file.is_work() || !self.is_output_of_build(path));
        }
        // A file that is there, and in no checkpoint, is either clean or beyond a limit.
        let in_head = self.objects.entry(tree, path)?;
        Ok(!self.new.skipped.contains_key(path) && in_head.is_some_and(|entry| entry.id != id))
    }

    /// Whether the version `now` lacks something of the work that the version `old` had.
    fn is_overwritten(
        &self,
        path: &Path,
        file: &SavedFile,
        old: ObjectId,
        now: ObjectId,
    ) -> Result<bool> {
        let Rewrites::MayLoseWork(store) = self.rewrites else {
            return Ok(false);
        };
        if !file.is_work() && !is_personal(path) {
            return Ok(false);
        }
        let (old, now) = (store.read(old)?, store.read(now)?);
        let start = self
            .old
            .head_commit()
            .filter(|commit| self.objects.has(*commit));
        let committed = self
            .objects
            .entry(self.objects.tree_or_empty(start)?, path)?;
        Ok(
            match committed.and_then(|entry| self.objects.blob(entry.id).ok()) {
                Some(base) => {
                    merge_lines(&base, &now, &old).is_none_or(|merged| merged != now)
                        && !now.contains_str(&old)
                }
                None => !now.contains_str(&old),
            },
        )
    }

    /// Gives the contents that were staged with no work on disk beside them, and are staged no longer.
    fn only_staged(&self, tree: ObjectId) -> Result<Vec<(&Path, ObjectId)>> {
        let still_staged: HashSet<_> = self.new.staged.iter().flat_map(Staged::blobs).collect();
        let mut found = Vec::new();
        for staged in self
            .old
            .staged
            .iter()
            .filter(|staged| staged.versions.len() == 1 && staged.bits.is_empty())
        {
            let path = staged.path.as_path();
            for blob in staged
                .blobs()
                .filter(|blob| !still_staged.contains(blob) && !blob.is_empty_blob())
            {
                let in_head = self.objects.entry(tree, path)?.map(|entry| entry.id);
                let on_disk = self.old.files.get(path).and_then(SavedFile::id);
                if in_head != Some(blob)
                    && (self.old.absent.contains(path) || (on_disk.is_some() && on_disk == in_head))
                {
                    found.push((path, blob));
                }
            }
        }
        Ok(found)
    }

    /// Gives the files that the step has created or changed.
    fn written(&self) -> impl Iterator<Item = (&PathBuf, &SavedFile)> {
        let files = self.new.files.iter();
        files.filter(|(path, file)| self.old.files.get(*path).and_then(SavedFile::id) != file.id())
    }

    /// Whether an ignored file lay in a folder that the step has filled anew.
    fn is_output_of_build(&self, path: &Path) -> bool {
        let Some(top) = path.iter().next().filter(|_| !is_personal(path)) else {
            return false;
        };
        self.new.has_skipped(path)
            || self
                .written()
                .any(|(other, file)| file.role == Role::Ignored && other.starts_with(top))
    }

    /// Looks at the commits that HEAD came to by such moves during the step, and that are still held.
    fn committed(&self, is_such: fn(&Move) -> bool) -> Result<Committed> {
        let moves = reflog::read(&self.checkout, "HEAD")?;
        let since = moves
            .iter()
            .skip(self.old.head_moves)
            .filter(|step| is_such(step));
        let made: Vec<_> = since
            .map(|step| step.to)
            .filter(|commit| self.objects.has(*commit))
            .collect();
        let unheld = refs::unheld_commits(&self.checkout, &made)?;
        let mut committed = Committed::default();
        for commit in made.into_iter().filter(|commit| !unheld.contains(commit)) {
            for change in self.objects.changes_of(commit)? {
                committed.blobs.extend(change.new.map(|entry| entry.id));
                committed.paths.insert(change.path);
            }
        }
        Ok(committed)
    }

    /// The parents of a stash are HEAD, the index, and the untracked files if there were any.
    fn blobs_in_stash(&self, stash: ObjectId) -> Result<HashSet<ObjectId>> {
        let mut changes = self.objects.changes_of(stash)?;
        for untracked in self.objects.parents(stash)?.into_iter().skip(2) {
            changes.extend(self.objects.changes_of(untracked)?);
        }
        Ok(changes
            .into_iter()
            .filter_map(|change| Some(change.new?.id))
            .collect())
    }

    /// An amend, a rebase and a soft reset leave commits behind too, but what those had changed is still here.
    fn count_lost_commits(&self) -> Result<usize> {
        let Some(old_head) = self
            .old
            .head_commit()
            .filter(|_| self.old.head != self.new.head)
        else {
            return Ok(0);
        };
        if !self.objects.has(old_head) {
            return Ok(1);
        }
        let mut dropped = refs::unheld_commits(&self.checkout, &[old_head])?;
        let Some(oldest) = dropped.last() else {
            return Ok(0);
        };
        let start = if self.checkout.is_shallow_at(*oldest)? {
            // That commit came from the remote, and is nobody's work.
            dropped.pop()
        } else {
            self.objects.parents(*oldest)?.first().copied()
        };
        let start = self.objects.tree_or_empty(start)?;
        let tree = self.objects.tree_or_empty(self.new.head_commit())?;
        let committed =
            self.committed(|step| is_commit_of_files(step) || is_copy_of_commit(step))?;
        for change in self.objects.diff(start, self.objects.tree_of(old_head)?)? {
            let is_still_here = self
                .new
                .files
                .get(&change.path)
                .is_some_and(SavedFile::is_work)
                || self.new.absent.contains(change.path.as_path())
                || committed.paths.contains(&change.path)
                || change
                    .new
                    .is_some_and(|entry| committed.blobs.contains(&entry.id))
                || matches!(
                    merge_file(&self.objects, &change, tree),
                    Ok(Merged::Contained)
                );
            if !is_still_here {
                return Ok(dropped.len());
            }
        }
        Ok(0)
    }
}

/// Whether an ignored file is more likely a person's than a build's.
fn is_personal(path: &Path) -> bool {
    path.iter().count() == 1 || paths::name(path).starts_with(b".")
}

/// Says what goes with the folder of a worktree that was as `checkouts` have it.
pub fn files_of_folder(checkouts: &[Snapshot]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for checkout in checkouts {
        let lost = checkout.files.iter().filter(|(path, file)| {
            file.is_work() || (file.role == Role::Ignored && is_personal(path))
        });
        files.extend(lost.map(|(path, _)| checkout.full_path(path)));
    }
    files
}

/// Git words its reflog in the same way in every language.
fn is_commit_of_files(step: &Move) -> bool {
    step.message.starts_with(b"commit") || step.message.contains_str(" (continue): ")
}

fn is_copy_of_commit(step: &Move) -> bool {
    const OF_REBASE: [&str; 6] = [
        " (pick): ",
        " (reword): ",
        " (edit): ",
        " (squash): ",
        " (fixup): ",
        " (merge): ",
    ];
    step.message.starts_with(b"cherry-pick")
        || OF_REBASE.iter().any(|mark| step.message.contains_str(mark))
}
