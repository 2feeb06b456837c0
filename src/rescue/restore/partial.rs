//! Brings back only some files of an entry. HEAD and the index stay as they are.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::file_set::{FileSet, Item, Source};
use super::laying::{FileWriter, Tally};
use super::submodules;
use crate::error::{Error, Hint, Result};
use crate::git::objects::{Objects, blob_id_on_disk};
use crate::git::repo::Repo;
use crate::git::{checkout, refs};
use crate::rescue::discard::{ForeignPaths, remove_saved};
use crate::rescue::entry::Contents;
use crate::rescue::lifetime::Terms;
use crate::rescue::record::{Cause, Loss, Sample, Step};
use crate::rescue::saving::Rescue;
use crate::rescue::snapshot::{Extent, FileKind, Role, Snapshot};
use crate::sys::attributes::Attributes;
use crate::sys::copy::Method;
use crate::sys::{files, writable, write};
use crate::text::show;

pub struct Partial {
    worktree: Repo,
    /// The folder in which the paths start.
    base: PathBuf,
    set: FileSet,
    /// What is on disk now, and has to make way.
    in_the_way: BTreeSet<PathBuf>,
    /// Git has written here the files that the entry's commit holds.
    _scratch: TempDir,
}

/// Whether `path` is one of `wanted` or lies below one. With none wanted, all paths are.
pub fn is_among(path: &Path, wanted: &[PathBuf]) -> bool {
    wanted.is_empty() || wanted.iter().any(|top| path.starts_with(top))
}

impl Partial {
    /// With no `wanted` paths, this takes all the files that the entry itself holds.
    pub fn plan(worktree: &Repo, contents: &Contents, wanted: &[PathBuf]) -> Result<Self> {
        let is_in_git_dir = contents.top().extent == Extent::SomeGitFiles;
        let base = if is_in_git_dir {
            &worktree.common_dir
        } else {
            worktree.root()?
        };
        let scratch = write::scratch_folder()?;
        let mut set = FileSet::default();
        for snapshot in &contents.checkouts {
            let mut own = FileSet::of(snapshot);
            if !wanted.is_empty() {
                add_committed_files(&mut own, worktree, snapshot, wanted, scratch.path())?;
            }
            set.add_below(&snapshot.path, own);
        }
        set.retain(|path| is_among(path, wanted));
        require_all_held(
            &set,
            contents,
            wanted,
            worktree.work_tree.as_deref().unwrap_or(&worktree.git_dir),
        )?;
        keep_present_attributes(&mut set, base)?;

        let mut in_the_way = BTreeSet::new();
        for (path, item) in &set.files {
            if files::stat_below(base, path)?.is_none() || !item.is_at(&base.join(path), worktree) {
                in_the_way.extend(files::obstacle(base, path)?);
            }
        }
        for path in &set.absent {
            if files::stat_below(base, path)?.is_some_and(|meta| !meta.is_dir()) {
                in_the_way.insert(path.clone());
            }
        }
        let touched = || set.files.keys().chain(&in_the_way).map(PathBuf::as_path);
        if !is_in_git_dir {
            ForeignPaths::inside(worktree, base)?.require_room(touched())?;
        }
        writable::require_changeable(base, touched())
            .map_err(|error| error.hint(Hint::NothingChanged))?;
        files::require_room(base, set.size(contents)?)
            .map_err(|error| error.hint(Hint::NothingChanged))?;
        Ok(Self {
            worktree: worktree.clone(),
            base: base.into(),
            set,
            in_the_way,
            _scratch: scratch,
        })
    }

    pub fn count_files(&self) -> usize {
        self.set.files.len() + self.set.absent.len()
    }

    /// Saves what is in the way. Nothing of the user's has changed when this returns.
    pub fn save(&self, contents: &Contents, terms: Terms) -> Result<Rescue> {
        let extent = match contents.top().extent {
            Extent::Whole => Extent::SomeFiles,
            partial => partial,
        };
        let root = self.worktree.root().unwrap_or(self.worktree.home());
        Rescue::make(
            &self.worktree,
            root,
            Cause::Undo {
                of: Some(contents.id.clone()),
            },
            terms,
            |rescue| {
                rescue.start_partial(extent);
                rescue.add_files(0, &self.base, &self.in_the_way, Role::Changed)?;
                for path in self.set.files.keys() {
                    if files::stat_below(&self.base, path)?.is_none() {
                        rescue.checkouts[0].absent.insert(path.into());
                    }
                }
                rescue.record.loss = Loss::of(Step::Undo, Sample::of(self.work_in_the_way()?), 0);
                Ok(())
            },
        )
    }

    /// Gives what is in the way and is not simply as HEAD has it.
    fn work_in_the_way(&self) -> Result<Vec<&PathBuf>> {
        let objects = Objects::open(&self.worktree)?;
        let tree = objects.tree_or_empty(refs::head(&self.worktree)?.commit)?;
        let mut work = Vec::new();
        for path in &self.in_the_way {
            let on_disk = blob_id_on_disk(&self.worktree, &self.base.join(path)).ok();
            if objects
                .entry(tree, path)?
                .is_none_or(|entry| Some(entry.id) != on_disk)
            {
                work.push(path);
            }
        }
        Ok(work)
    }

    pub fn carry_out(
        &self,
        contents: &Contents,
        present: &Rescue,
        tally: &mut Tally,
    ) -> Result<()> {
        remove_saved(
            &self.base,
            &self.in_the_way,
            &present.checkouts[0].saved_in.files,
        )?;
        let mut layer = FileWriter {
            repo: &self.worktree,
            root: &self.base,
            place: Path::new(""),
            contents,
            method: Method::Copy,
            clean: None,
            tally,
        };
        layer.lay(&self.set)?;
        layer.finish(&self.set);
        Ok(())
    }
}

/// Adds the wanted files that were as the snapshot's commit has them. Git writes them, since a filter may have to run.
fn add_committed_files(
    set: &mut FileSet,
    worktree: &Repo,
    snapshot: &Snapshot,
    wanted: &[PathBuf],
    scratch: &Path,
) -> Result<()> {
    let checkout = submodules::checkout_of(worktree, snapshot)?;
    let (Some(checkout), Some(commit)) = (checkout, snapshot.head_commit()) else {
        return Ok(());
    };
    let objects = Objects::open(&checkout)?;
    if !objects.has(commit) {
        return Ok(());
    }
    let mut committed = objects.files(objects.tree_of(commit)?)?;
    committed.retain(|(path, entry)| {
        let is_replaced = path
            .ancestors()
            .any(|above| snapshot.files.contains_key(above) || set.absent.contains(above));
        is_among(&snapshot.full_path(path), wanted)
            && !entry.is_submodule()
            && !is_replaced
            && !snapshot.has_skipped(path)
    });
    let folder = scratch.join(&*snapshot.path);
    checkout::write_elsewhere(&checkout, &committed, &folder)?;
    for (path, entry) in committed {
        let attributes = snapshot.unchanged.get(&path).cloned();
        let item = Item {
            source: Source::File(folder.join(&path)),
            kind: entry.kind.into(),
            attributes,
            clash: None,
        };
        set.files.insert(path, item);
    }
    Ok(())
}

/// A folder that is there holds other files too, and stays as it is. A file of which only git knows keeps its own.
fn keep_present_attributes(set: &mut FileSet, base: &Path) -> Result<()> {
    let present =
        |path: &Path, meta: &Metadata| Attributes::read(&base.join(path), meta).without_time();
    let leading = set.files.keys().flat_map(|path| path.ancestors().skip(1));
    for folder in leading
        .chain(set.folders.keys().map(PathBuf::as_path))
        .map(Path::to_owned)
        .collect::<BTreeSet<_>>()
    {
        if folder.as_os_str().is_empty() {
            set.folders.remove(&folder);
        } else if let Some(meta) = files::stat_below(base, &folder)?.filter(Metadata::is_dir) {
            set.folders.insert(folder.clone(), present(&folder, &meta));
        }
    }
    for (path, item) in set
        .files
        .iter_mut()
        .filter(|(_, item)| item.attributes.is_none())
    {
        let meta = files::stat_below(base, path)?
            .filter(|meta| meta.is_file() && FileKind::of(false, meta) == item.kind);
        item.attributes = meta.map(|meta| present(path, &meta));
    }
    Ok(())
}

fn require_all_held(
    set: &FileSet,
    contents: &Contents,
    wanted: &[PathBuf],
    root: &Path,
) -> Result<()> {
    for top in wanted {
        let mut held = set
            .files
            .keys()
            .chain(&set.absent)
            .chain(set.folders.keys());
        if !held.any(|path| path.starts_with(top)) {
            let why = contents
                .why_skipped(top)
                .map(|why| format!(": {why}"))
                .unwrap_or_default();
            let message = format!("entry {} does not hold {}{why}", contents.id, show(top));
            return Err(Error::new(message).hint(Hint::LogOfPath {
                path: root.join(top).into(),
            }));
        }
    }
    Ok(())
}
