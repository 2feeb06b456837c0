//! Fills a worktree's folder from its commit and its last checkpoint. What is on disk is newest, and always stays.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::note::{Clash, Note};
use crate::error::Result;
use crate::git::head::Head;
use crate::git::merge::{Merged, merge_file};
use crate::git::objects::{Difference, EntryKind, Objects};
use crate::git::repo::Repo;
use crate::git::{ObjectId, checkout};
use crate::rescue::store::Rescue;
use crate::sys::copy::{self, Method};
use crate::sys::files::{self, Descend};
use crate::sys::{access, paths, write};

/// Ends the name of a checkpoint's version of a file that could not take its place.
const BESIDE: &str = ".checkpoint";

/// Makes the index of a new worktree: what was staged if HEAD has not moved since the checkpoint, and else HEAD.
pub fn make_index(worktree: &Repo, head: &Head, checkpoint: Option<&Rescue>) -> Result<()> {
    let tree = if let Some(checkpoint) = checkpoint
        && checkpoint.manifest.commit() == head.commit
        && let Some(stash) = checkpoint.manifest.changes
    {
        // The second parent of a stash is the index.
        format!("{}^2", stash.0)
    } else if let Some(commit) = head.commit {
        commit.to_string()
    } else {
        return Ok(());
    };
    worktree
        .git()
        .may_fetch()
        .args(["read-tree", &tree])
        .run()?;
    Ok(())
}

pub fn make_files(worktree: &Repo, head: &Head, checkpoint: Option<&Rescue>) -> Result<Vec<Note>> {
    let root = worktree.root()?;
    let found_in_folder = count_files(root)?;
    let mut tally = Tally::default();
    if let (Some(checkpoint), Some(commit)) = (checkpoint, head.commit) {
        let objects = Objects::open(worktree)?;
        if is_on_same_line(checkpoint, head, commit, &objects)? {
            let tree = objects.tree_of(commit)?;
            Merger {
                root,
                objects,
                tree,
                checkpoint,
                tally: &mut tally,
            }
            .merge()?;
        } else {
            tally.notes.push(Note::CheckpointOfAnotherBranch {
                id: checkpoint.id().into(),
            });
        }
    }
    checkout::write_absent_files(worktree, |path| !tally.deleted.contains(path))?;

    let mut notes = Vec::new();
    let merged = tally.written + tally.deleted.len();
    if merged > 0 {
        notes.push(Note::ChangesBroughtBack(merged));
    }
    if found_in_folder > 0 {
        notes.push(Note::FilesKept(found_in_folder));
    }
    notes.extend(tally.notes);
    Ok(notes)
}

/// Counts the files in the folder, and removes those that a killed run of ours had half written.
fn count_files(root: &Path) -> Result<usize> {
    let mut number = 0;
    files::walk(root, |path, meta| {
        if path.ends_with(".git") {
            return Ok(Descend::No);
        }
        if meta.is_file() && write::is_temporary(path) {
            write::remove(path)?;
        } else if !meta.is_dir() {
            number += 1;
        }
        Ok(Descend::Yes)
    })?;
    Ok(number)
}

fn is_on_same_line(
    checkpoint: &Rescue,
    head: &Head,
    commit: ObjectId,
    objects: &Objects,
) -> Result<bool> {
    let saved = checkpoint.manifest.head();
    if saved.branch.is_some() && saved.branch == head.branch {
        return Ok(true);
    }
    match saved.commit {
        Some(saved) => objects.is_ancestor(saved, commit),
        None => Ok(false),
    }
}

#[derive(Default)]
struct Tally {
    written: usize,
    deleted: HashSet<PathBuf>,
    notes: Vec<Note>,
}

struct Merger<'a> {
    root: &'a Path,
    objects: Objects,
    /// The tree of the commit that the worktree is rebuilt on.
    tree: ObjectId,
    checkpoint: &'a Rescue,
    tally: &'a mut Tally,
}

impl Merger<'_> {
    fn merge(&mut self) -> Result<()> {
        let manifest = &self.checkpoint.manifest;
        if let Some(stash) = manifest.changes {
            for change in changes_in(&self.objects, stash.0)? {
                self.merge_change(&change)?;
            }
        }
        for path in &manifest.files {
            self.put_back_unlisted(path)?;
        }
        Ok(())
    }

    fn merge_change(&mut self, change: &Difference) -> Result<()> {
        let (kind, content) = match merge_file(&self.objects, change, self.tree)? {
            Merged::Contained => return Ok(()),
            Merged::Conflict => return self.put_beside(change, Clash::NewerCommit),
            Merged::Take(None) => {
                self.tally.deleted.insert(change.path.clone());
                return Ok(());
            }
            Merged::Take(Some(entry)) => (entry.kind, self.objects.blob(entry.id)?),
            Merged::Content(kind, content) => (kind, content),
        };
        let file = self.root.join(&change.path);
        if files::obstacle(self.root, &change.path)?.is_none() {
            self.tally.written += 1;
            return create(&file, kind, &content);
        }
        if file.is_file() && std::fs::read(&file).is_ok_and(|on_disk| on_disk == content) {
            return Ok(());
        }
        self.put_beside(change, Clash::NewerFile)
    }

    /// The checkpoint's version of a file must not stay only in a rescue that expires.
    fn put_beside(&mut self, change: &Difference, why: Clash) -> Result<()> {
        let Some(entry) = change.new else {
            return Ok(());
        };
        let obstacle = files::obstacle(self.root, paths::parent(&change.path))?;
        let has_file_for_a_folder = obstacle.is_some_and(|above| !self.root.join(above).is_dir());
        let place = if has_file_for_a_folder {
            self.checkpoint.changes_ref().into()
        } else {
            let beside = self.name_beside(&change.path);
            create(
                &self.root.join(&beside),
                entry.kind,
                &self.objects.blob(entry.id)?,
            )?;
            beside
        };
        self.tally.notes.push(Note::KeptBeside {
            path: change.path.clone(),
            why,
            place,
        });
        Ok(())
    }

    fn name_beside(&self, path: &Path) -> PathBuf {
        let free = files::free_name(&paths::suffixed(&self.root.join(path), BESIDE));
        paths::below(self.root, &free).into()
    }

    /// Puts back an ignored file, or one in a submodule.
    fn put_back_unlisted(&mut self, path: &Path) -> Result<()> {
        let saved = self.checkpoint.files().join(path);
        let mut place = path.to_owned();
        let mut clash = None;
        // `git submodule update` would overwrite a file in a submodule that is not checked out.
        if let Some(submodule) = self.absent_submodule_above(path)? {
            place = paths::suffixed(submodule, BESIDE).join(paths::below(submodule, path));
            clash = Some(Clash::AbsentSubmodule);
        }
        if files::same_content(&saved, &self.root.join(&place)) {
            return Ok(());
        }
        if let Some(obstacle) = files::obstacle(self.root, &place)? {
            place = self.name_beside(&obstacle);
            clash.get_or_insert(Clash::NewerFile);
        }
        copy::parent_folders(&self.checkpoint.files(), self.root, &place)?;
        copy::tree(&saved, &self.root.join(&place), Method::Copy)?;
        match clash {
            Some(why) => self.tally.notes.push(Note::KeptBeside {
                path: path.into(),
                why,
                place,
            }),
            None => self.tally.written += 1,
        }
        Ok(())
    }

    fn absent_submodule_above<'p>(&self, path: &'p Path) -> Result<Option<&'p Path>> {
        for folder in path.ancestors() {
            if self.objects.has_submodule_at(self.tree, folder)?
                && !files::exists(&self.root.join(folder).join(".git"))
            {
                return Ok(Some(folder));
            }
        }
        Ok(None)
    }
}

/// Gives a stash's changes to its first parent, with its untracked files, which are in its third.
fn changes_in(objects: &Objects, stash: ObjectId) -> Result<Vec<Difference>> {
    let parents = objects.parents(stash)?;
    let Some(base) = parents.first() else {
        return Ok(Vec::new());
    };
    let mut changes = objects.diff_commits(*base, stash)?;
    if let Some(untracked) = parents.get(2) {
        for (path, entry) in objects.files(objects.tree_of(*untracked)?)? {
            match changes.binary_search_by(|change| change.path.cmp(&path)) {
                // The file was taken out of the index and left on disk.
                Ok(position) => changes[position].new = Some(entry),
                Err(position) => changes.insert(
                    position,
                    Difference {
                        path,
                        old: None,
                        new: Some(entry),
                    },
                ),
            }
        }
    }
    changes.retain(|change| {
        change.old != change.new && !change.new.is_some_and(|new| new.is_submodule())
    });
    Ok(changes)
}

/// Creates a file or symlink. One that has appeared meanwhile stays.
fn create(file: &Path, kind: EntryKind, content: &[u8]) -> Result<()> {
    write::make_folders(paths::parent(file))?;
    if kind == EntryKind::Link {
        return write::symlink(paths::from_bytes(content), file);
    }
    if write::create(file, content)? && kind == EntryKind::BlobExecutable {
        access::make_executable(file)?;
    }
    Ok(())
}
