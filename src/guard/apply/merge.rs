//! Fills a worktree's folder from its commit and its last checkpoint. What is on disk is newest, and always stays.

use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::git::objects::{Difference, EntryKind, Merged, Objects};
use crate::git::refs::Head;
use crate::git::repo::Repo;
use crate::git::{ObjectId, index};
use crate::rescue::Rescue;
use crate::sys::files::{self, Twin};
use crate::sys::paths::{self, show};
use crate::sys::words::count;

/// Makes the index of a new worktree: what was staged if HEAD has not moved since the checkpoint, else HEAD.
pub fn read_index(worktree: &Repo, head: &Head, checkpoint: Option<&Rescue>) -> Result<()> {
    let unmoved = checkpoint.filter(|checkpoint| checkpoint.manifest.head().commit == head.commit);
    let staged = unmoved
        .and_then(|checkpoint| checkpoint.manifest.changes)
        .map(|stash| format!("{}^2", stash.0));
    match staged.or(head.commit.map(|commit| commit.to_string())) {
        Some(tree) => worktree
            .git()
            .may_fetch()
            .args(["read-tree", &tree])
            .run()
            .map(drop),
        None => Ok(()),
    }
}

/// Returns what the user should know.
pub fn fill(worktree: &Repo, head: &Head, checkpoint: Option<&Rescue>) -> Result<Vec<String>> {
    let mut filler = Filler {
        root: worktree.root()?,
        objects: Objects::open(worktree)?,
        deleted: HashSet::new(),
        written: 0,
        notes: Vec::new(),
    };
    let mut ghost_files = 0;
    files::walk(filler.root, |path, meta| {
        // Half a file of a run that was killed.
        if meta.is_file() && paths::name(path).starts_with(files::TEMP_PREFIX.as_bytes()) {
            return files::remove(path).map(|()| false);
        }
        ghost_files += usize::from(!meta.is_dir() && !path.ends_with(".git"));
        Ok(!path.ends_with(".git"))
    })?;
    if let Some((checkpoint, commit)) = checkpoint.zip(head.commit) {
        filler.merge(checkpoint, head, commit)?;
    }
    index::check_out_absent(worktree, |path| !filler.deleted.contains(path))?;

    let merged = filler.written + filler.deleted.len();
    let mut notes = Vec::from_iter((merged > 0).then(|| {
        format!(
            "brought back {} from the last checkpoint",
            count(merged, "change")
        )
    }));
    notes.extend((ghost_files > 0).then(|| {
        format!(
            "kept the {} found in the folder",
            count(ghost_files, "file")
        )
    }));
    Ok([notes, filler.notes].concat())
}

struct Filler<'a> {
    root: &'a Path,
    objects: Objects,
    deleted: HashSet<PathBuf>,
    written: usize,
    notes: Vec<String>,
}

impl Filler<'_> {
    fn merge(&mut self, checkpoint: &Rescue, head: &Head, commit: ObjectId) -> Result<()> {
        let saved = checkpoint.manifest.head();
        let same_line = saved.branch.is_some() && saved.branch == head.branch;
        if !same_line
            && !saved
                .commit
                .map_or(Ok(false), |then| self.objects.is_ancestor(then, commit))?
        {
            self.notes.push(format!(
                "checkpoint {} is of another branch, and was not merged",
                checkpoint.id()
            ));
            return Ok(());
        }
        let tree = self.objects.tree_of(commit)?;
        if let Some(stash) = checkpoint.manifest.changes {
            for change in self.changes(stash.0)? {
                self.bring(&change, tree, checkpoint)?;
            }
        }
        checkpoint
            .manifest
            .files
            .iter()
            .try_for_each(|path| self.bring_private(path, checkpoint, tree))
    }

    /// An ignored file, or one in a submodule.
    fn bring_private(&mut self, path: &Path, checkpoint: &Rescue, tree: ObjectId) -> Result<()> {
        let (saved, mut place) = (checkpoint.files().join(path), self.root.join(path));
        // `git submodule update` would overwrite a file in a submodule that is not checked out.
        let is_submodule = |dir: &&Path| {
            self.objects
                .entry(tree, dir)
                .is_ok_and(|entry| entry.is_some_and(|entry| entry.kind == EntryKind::Commit))
        };
        let submodule = path
            .ancestors()
            .find(is_submodule)
            .filter(|dir| !files::exists(&self.root.join(dir).join(".git")));
        if let Some(dir) = submodule {
            place = paths::suffixed(&self.root.join(dir), ".checkpoint")
                .join(path.strip_prefix(dir).unwrap_or(path));
        }
        if files::same_content(&saved, &place) {
            return Ok(());
        }
        let obstacle = files::obstacle(self.root, place.strip_prefix(self.root).unwrap_or(path))?;
        if let Some(obstacle) = &obstacle {
            place = files::free_name(&paths::suffixed(&self.root.join(obstacle), ".checkpoint"));
        }
        files::duplicate(&saved, &place, Twin::Copy)?;
        if obstacle.is_some() || submodule.is_some() {
            let why = if submodule.is_some() {
                "its submodule is not checked out"
            } else {
                "it was written again since"
            };
            self.tell_of(
                path,
                why,
                &show(place.strip_prefix(self.root).unwrap_or(&place)),
            );
        } else {
            self.written += 1;
        }
        Ok(())
    }

    fn tell_of(&mut self, path: &Path, why: &str, place: &str) {
        self.notes.push(format!(
            "{}: {why}; the checkpoint's version is in {place}",
            show(path)
        ));
    }

    /// A stash's changes to its first parent, with its untracked files, which are its third.
    fn changes(&self, stash: ObjectId) -> Result<Vec<Difference>> {
        let parents = self.objects.parents(stash)?;
        let Some(base) = parents.first() else {
            return Ok(Vec::new());
        };
        let mut changes = self.objects.diff_commits(*base, stash)?;
        if let Some(untracked) = parents.get(2) {
            for (path, entry) in self.objects.files(self.objects.tree_of(*untracked)?)? {
                match changes.binary_search_by(|change| change.path.cmp(&path)) {
                    Ok(unstaged) => changes[unstaged].new = Some(entry),
                    Err(place) => changes.insert(
                        place,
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
            change.old != change.new && change.new.is_none_or(|new| new.kind != EntryKind::Commit)
        });
        Ok(changes)
    }

    fn bring(&mut self, change: &Difference, tree: ObjectId, checkpoint: &Rescue) -> Result<()> {
        let path = &change.path;
        let (kind, content) = match self.objects.merge(change, tree)? {
            Merged::Contained => return Ok(()),
            Merged::Take(None) => {
                self.deleted.insert(path.clone());
                return Ok(());
            }
            Merged::Take(Some(entry)) => (entry.kind, self.objects.blob(entry.id)?),
            Merged::Content(kind, content) => (kind, content),
            Merged::Conflict => {
                return self.put_beside(change, "a newer commit changed it too", checkpoint);
            }
        };
        if files::obstacle(self.root, path)?.is_none() {
            self.written += 1;
            write(&self.root.join(path), kind, &content)
        } else if std::fs::read(self.root.join(path)).is_ok_and(|on_disk| on_disk == content) {
            Ok(())
        } else {
            self.put_beside(change, "it was written again since", checkpoint)
        }
    }

    /// The checkpoint's version of a file must not stay only in a rescue that expires.
    fn put_beside(&mut self, change: &Difference, why: &str, checkpoint: &Rescue) -> Result<()> {
        let Some(entry) = change.new else {
            return Ok(());
        };
        let in_the_way = files::obstacle(self.root, paths::parent(&change.path))?
            .is_some_and(|above| !self.root.join(above).is_dir());
        let place = if in_the_way {
            checkpoint.changes_ref()
        } else {
            let beside = files::free_name(&paths::suffixed(
                &self.root.join(&change.path),
                ".checkpoint",
            ));
            write(&beside, entry.kind, &self.objects.blob(entry.id)?)?;
            show(beside.strip_prefix(self.root).unwrap_or(&beside))
        };
        self.tell_of(&change.path, why, &place);
        Ok(())
    }
}

fn write(file: &Path, kind: EntryKind, content: &[u8]) -> Result<()> {
    files::make_dirs(paths::parent(file))?;
    if kind == EntryKind::Link {
        return std::os::unix::fs::symlink(paths::from_bytes(content), file).at("write", file);
    }
    if files::write_new(file, content)? && kind == EntryKind::BlobExecutable {
        let mode = file.metadata().at("write", file)?.permissions().mode();
        std::fs::set_permissions(file, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
            .at("write", file)?;
    }
    Ok(())
}
