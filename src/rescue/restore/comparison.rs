//! What an undo would change in the files of a worktree. It writes nothing into the repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::file_set::{FileSet, Item, Source};
use super::partial::is_among;
use super::{history, submodules};
use crate::error::Result;
use crate::git::objects::{ObjectKind, Objects, TreeEntry};
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::status::{Depth, Status};
use crate::git::{ObjectId, refs};
use crate::rescue::capture::LARGEST_FILE;
use crate::rescue::entry::Contents;
use crate::rescue::snapshot::{Extent, FileKind, Snapshot};
use crate::sys::{files, write};

/// One file that differs. A side on which it does not exist has no version.
pub struct FileChange {
    /// It starts at the top of the worktree.
    pub path: PathBuf,
    now: Option<Version>,
    then: Option<Version>,
}

/// What the undo would do to a file.
#[derive(Clone, Copy, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Effect {
    Add,
    Change,
    Remove,
}

enum Version {
    Committed(TreeEntry, Rc<Objects>),
    Other(Item),
}

impl FileChange {
    pub fn effect(&self) -> Effect {
        match (&self.now, &self.then) {
            (None, _) => Effect::Add,
            (_, None) => Effect::Remove,
            _ => Effect::Change,
        }
    }
}

/// With no `worktree`, which is then gone, this gives how the entry differs from its own commit.
pub fn compare(
    repo: &Repo,
    worktree: Option<&Repo>,
    contents: &Contents,
    wanted: &[PathBuf],
) -> Result<Vec<FileChange>> {
    let mut changes = Vec::new();
    for snapshot in &contents.checkouts {
        let checkout = match worktree {
            Some(worktree) => submodules::checkout_of(worktree, snapshot)?,
            None => None,
        };
        let objects =
            Rc::new(Objects::open(checkout.as_ref().unwrap_or(repo))?.writing_to_memory());
        history::copy_objects(&objects, contents, snapshot)?;
        Sides {
            repo,
            checkout: checkout.as_ref(),
            snapshot,
            objects,
        }
        .add_changes(wanted, &mut changes)?;
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(changes)
}

struct Sides<'a> {
    repo: &'a Repo,
    checkout: Option<&'a Repo>,
    snapshot: &'a Snapshot,
    objects: Rc<Objects>,
}

impl Sides<'_> {
    fn tree(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        self.objects
            .tree_or_empty(commit.filter(|commit| self.objects.has(*commit)))
    }

    fn add_changes(&self, wanted: &[PathBuf], changes: &mut Vec<FileChange>) -> Result<()> {
        let FileSet {
            files: mut saved,
            absent,
            ..
        } = FileSet::of(self.snapshot);
        let old_tree = self.tree(self.snapshot.head_commit())?;
        let mut tree = old_tree;
        let mut on_disk: BTreeSet<PathBuf> = saved.keys().chain(&absent).cloned().collect();
        let mut only_committed = BTreeSet::new();
        if let Some(checkout) = self
            .checkout
            .filter(|_| self.snapshot.extent == Extent::Whole)
        {
            tree = self.tree(refs::head(checkout)?.commit)?;
            only_committed.extend(
                self.objects
                    .diff(tree, old_tree)?
                    .into_iter()
                    .map(|file| file.path),
            );
            let status = Status::read_to(checkout, Depth::Readable)?;
            // An undo of some paths takes away no file that is new.
            let changed = status
                .changes
                .iter()
                .filter(|change| wanted.is_empty() || !change.is_untracked());
            on_disk.extend(
                changed
                    .map(|change| change.path.clone())
                    .filter(|path| !self.snapshot.has_skipped(path)),
            );
        }
        let base = match self.checkout {
            Some(checkout) if self.snapshot.extent == Extent::SomeGitFiles => {
                Some(checkout.common_dir.as_path())
            }
            Some(checkout) => Some(checkout.root()?),
            None => None,
        };
        for path in on_disk
            .union(&only_committed)
            .filter(|path| is_among(&self.snapshot.full_path(path), wanted))
        {
            let now = match base {
                Some(base) if on_disk.contains(path) => version_on_disk(base, path)?,
                _ => self.committed(tree, path)?,
            };
            let then = match saved.remove(path) {
                Some(item) => Some(Version::Other(item)),
                None if absent.contains(path) => None,
                None => self.committed(old_tree, path)?,
            };
            let entry_of = |version: &Option<Version>| {
                version
                    .as_ref()
                    .map(|version| version.entry(self.repo).ok())
            };
            if entry_of(&now) != entry_of(&then)
                && (wanted.is_empty() || then.is_some() || absent.contains(path))
            {
                changes.push(FileChange {
                    path: self.snapshot.full_path(path),
                    now,
                    then,
                });
            }
        }
        Ok(())
    }

    fn committed(&self, tree: ObjectId, path: &Path) -> Result<Option<Version>> {
        let entry = self
            .objects
            .entry(tree, path)?
            .filter(|entry| entry.is_file() || entry.kind == FileKind::Symlink.into());
        Ok(entry.map(|entry| Version::Committed(entry, self.objects.clone())))
    }
}

fn version_on_disk(base: &Path, path: &Path) -> Result<Option<Version>> {
    let meta = files::stat_below(base, path)?.filter(|meta| meta.is_file() || meta.is_symlink());
    Ok(meta.map(|meta| {
        let kind = FileKind::of(meta.is_symlink(), &meta);
        Version::Other(Item {
            source: Source::File(base.join(path)),
            kind,
            attributes: None,
            clash: None,
        })
    }))
}

impl Version {
    fn entry(&self, repo: &Repo) -> Result<TreeEntry> {
        match self {
            Self::Committed(entry, _) => Ok(*entry),
            Self::Other(item) => Ok(TreeEntry {
                kind: item.kind.into(),
                id: item.id(repo)?,
            }),
        }
    }

    /// A file that is too large or cannot be read is given as a line that says so.
    fn store_in(&self, store: &PrivateStore, contents: &Contents) -> Result<TreeEntry> {
        let (kind, size) = match self {
            Self::Committed(entry, objects) => {
                (entry.kind, objects.size(entry.id).unwrap_or_default())
            }
            Self::Other(item) => (item.kind.into(), item.size(contents)?),
        };
        let bytes = match self {
            _ if size > LARGEST_FILE => {
                Ok(format!("({size} bytes, which is too much to show)\n").into())
            }
            Self::Committed(entry, objects) => objects.blob(entry.id),
            Self::Other(item) => item.bytes(contents),
        };
        let bytes = bytes.unwrap_or_else(|error| format!("({error})\n").into());
        Ok(TreeEntry {
            kind,
            id: store.write(ObjectKind::Blob, &bytes)?,
        })
    }
}

/// Gives the changes as `git diff` prints them, from the present to the entry.
pub fn to_patch(
    repo: &Repo,
    contents: &Contents,
    changes: &[FileChange],
    has_colour: bool,
) -> Result<Vec<u8>> {
    let scratch = write::scratch_folder()?;
    write::make_folders(&scratch.path().join("objects"))?;
    let store = PrivateStore::at(scratch.path().join("objects"), repo);
    let (mut now, mut then) = (BTreeMap::new(), BTreeMap::new());
    // No tree may hold a `.git`.
    for change in changes.iter().filter(|change| {
        !change
            .path
            .iter()
            .any(|part| part.eq_ignore_ascii_case(".git"))
    }) {
        for (side, version) in [(&mut now, &change.now), (&mut then, &change.then)] {
            if let Some(version) = version {
                side.insert(change.path.clone(), version.store_in(&store, contents)?);
            }
        }
    }
    let trees = [store.write_tree(now)?, store.write_tree(then)?];
    let git = repo
        .common()
        .git()
        .writing_objects_to(&scratch.path().join("objects"), &[repo.objects_folder()]);
    let colour = if has_colour {
        "--color=always"
    } else {
        "--color=never"
    };
    git.args(["diff-tree", "--patch-with-stat", "--find-renames", colour])
        .args(trees.map(|tree| tree.to_string()))
        .run()
}
