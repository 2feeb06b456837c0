//! One walk over a worktree's folder: when it was used, who holds it, and what in it git cannot give back.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::caches::Caches;
use super::contents::{Cache, FolderFacts};
use super::last_use;
use super::nested::{self, Nested};
use crate::error::{Cannot, Result};
use crate::git::repo::Repo;
use crate::git::status::{Change, Status};
use crate::sys::files::{self, Descend, WalkedMetadata};
use crate::sys::process::ProcessTable;
use crate::sys::usage::Usage;
use crate::sys::{identity, mounts, paths};

pub struct Scan {
    pub contents: FolderFacts,
    pub nested: Option<Nested>,
    pub status: Status,
    /// The ignored paths that are not caches.
    pub ignored_work: BTreeSet<PathBuf>,
}

/// What a scan has to know besides the folder.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub caches: &'a Caches,
    /// The files that are work wherever they lie.
    pub written: &'a BTreeSet<PathBuf>,
    pub processes: Option<&'a ProcessTable>,
    /// These were judged by an earlier scan, whose fingerprint the caller compares. A clone that borrows from another
    /// cannot be read while the worktree is renamed.
    pub pristine_clones: &'a [PathBuf],
}

pub fn scan(worktree: &Repo, knowledge: Knowledge) -> Result<Scan> {
    let root = worktree.root()?;
    let mut status = Status::read(worktree)?;
    let top = root.symlink_metadata().at("look at", root)?;
    let mut contents = FolderFacts {
        last_used: last_use::by_git_or_hook(&worktree.git_dir),
        ..FolderFacts::default()
    };
    // These are the repositories and mounts inside, each with its folder.
    let mut foreign = Vec::new();
    let mut sorter = Sorter::new(root, &status, knowledge);
    files::walk(root, |full_path, meta| {
        let path = paths::below(root, full_path);
        contents.add(path, meta, knowledge.processes);
        if mounts::is_on_other_volume(meta, &top) {
            foreign.push((path.to_owned(), Nested::Mount { path: path.into() }));
            return Ok(Descend::No);
        }
        if let Some(nested) = nested::repository_at(worktree, &status.index, root, path) {
            foreign.push((paths::parent(path).to_owned(), nested));
        }
        sorter.sort(path, meta);
        Ok(Descend::Yes)
    })?;
    let Sorter {
        overlooked,
        found_caches,
        to_rescue,
        mut rest,
        written,
        ..
    } = sorter;

    let is_in_cache = |folder: &Path| {
        folder
            .ancestors()
            .any(|above| found_caches.contains_key(above))
    };
    let is_pristine = |(folder, nested): &mut (PathBuf, Nested)| {
        matches!(nested, Nested::Repository { .. })
            && is_in_cache(folder)
            && (knowledge.pristine_clones.contains(folder)
                || nested::is_pristine_clone(&root.join(folder)))
    };
    contents.pristine_clones = foreign
        .extract_if(.., is_pristine)
        .map(|(folder, _)| folder)
        .collect();
    let cache_paths: Vec<_> = found_caches.keys().cloned().collect();
    let mut ignored_work =
        files::subtract(root, status.ignored.iter().cloned().collect(), &cache_paths)?.rest;
    ignored_work.extend(written);

    for (path, usage) in found_caches {
        if !foreign
            .iter()
            .any(|(folder, _)| folder.starts_with(&path) || path.starts_with(folder))
        {
            contents.caches.push(Cache {
                path,
                freeable: usage.freeable(),
            });
        }
        rest.merge(usage);
    }
    contents
        .caches
        .sort_by_key(|cache| std::cmp::Reverse(cache.freeable));
    (contents.freeable, contents.to_rescue) = (rest.freeable(), to_rescue.total());
    rest.merge(to_rescue);
    contents.size = rest.total();

    status.changes.extend(overlooked);
    contents.changes = status
        .changes
        .iter()
        .filter(|change| !is_link_to_main_checkout(worktree, root, change))
        .filter(|change| !(change.is_untracked() && files::is_of_finder(&change.path)))
        .count();
    contents.unique_ignored_file = first_unique_file(root, worktree.home(), &ignored_work)?;
    Ok(Scan {
        contents,
        nested: foreign.into_iter().next().map(|(_, nested)| nested),
        status,
        ignored_work,
    })
}

/// Claude Code can make `node_modules` a symlink to the main checkout's, which a rule for folders does not ignore.
fn is_link_to_main_checkout(worktree: &Repo, root: &Path, change: &Change) -> bool {
    let link = root.join(&change.path);
    change.is_untracked()
        && link.is_symlink()
        && link.is_dir()
        && identity::resolve(&link) == worktree.home().join(&change.path)
}

/// Holds what is on disk against what git has listed.
struct Sorter<'a> {
    root: &'a Path,
    status: &'a Status,
    knowledge: Knowledge<'a>,
    ignored: HashSet<&'a Path>,
    listed: HashSet<&'a Path>,
    /// Git passes over some files in silence, such as all below a `.git` that is no repository.
    overlooked: Vec<Change>,
    /// The written files that lie in a cache.
    written: Vec<PathBuf>,
    found_caches: BTreeMap<PathBuf, Usage>,
    /// A walk takes all of a folder before it goes on.
    current_cache: Option<PathBuf>,
    to_rescue: Usage,
    rest: Usage,
}

impl<'a> Sorter<'a> {
    fn new(root: &'a Path, status: &'a Status, knowledge: Knowledge<'a>) -> Self {
        let mut listed = HashSet::from([Path::new(".git")]);
        listed.extend(status.changes.iter().map(|change| change.path.as_path()));
        listed.extend(
            status
                .submodules
                .iter()
                .map(|submodule| submodule.path.as_path()),
        );
        Self {
            root,
            status,
            knowledge,
            ignored: status.ignored.iter().map(PathBuf::as_path).collect(),
            listed,
            overlooked: Vec::new(),
            written: Vec::new(),
            found_caches: BTreeMap::new(),
            current_cache: None,
            to_rescue: Usage::default(),
            rest: Usage::default(),
        }
    }

    fn sort(&mut self, path: &Path, meta: &WalkedMetadata) {
        let is_below = |set: &HashSet<&Path>| {
            !set.is_empty() && path.ancestors().any(|above| set.contains(above))
        };
        self.current_cache.take_if(|cache| !path.starts_with(cache));
        if self.current_cache.is_some() || is_below(&self.ignored) {
            return self.sort_ignored(path, meta);
        }
        let index = &self.status.index;
        let is_listed = is_below(&self.listed);
        let holds_bytes = meta.is_file() || meta.is_symlink();
        if holds_bytes && !is_listed && !index.contains(path) && !index.tracks_file(self.root, path)
        {
            self.overlooked.push(Change::hidden(b"??", path));
            self.to_rescue.add(meta);
        } else if is_listed && path != Path::new(".git") {
            self.to_rescue.add(meta);
        } else {
            self.rest.add(meta);
        }
    }

    fn sort_ignored(&mut self, path: &Path, meta: &WalkedMetadata) {
        if self.current_cache.is_none()
            && self
                .knowledge
                .caches
                .include(self.root, path, meta.is_dir())
        {
            self.current_cache = Some(path.into());
            self.found_caches.insert(path.into(), Usage::default());
        }
        match self
            .current_cache
            .as_ref()
            .and_then(|cache| self.found_caches.get_mut(cache))
        {
            Some(_) if !meta.is_dir() && self.knowledge.written.contains(path) => {
                self.written.push(path.into());
                self.to_rescue.add(meta);
            }
            Some(usage) => usage.add(meta),
            None => self.to_rescue.add(meta),
        }
    }
}

fn first_unique_file(
    root: &Path,
    main_checkout: &Path,
    ignored: &BTreeSet<PathBuf>,
) -> Result<Option<PathBuf>> {
    let mut found = None;
    for top in ignored {
        files::walk(&root.join(top), |file, meta| {
            let path = paths::below(root, file);
            if found.is_none()
                && meta.is_file()
                && !files::same_content(file, &main_checkout.join(path))
            {
                found = Some(path.to_owned());
            }
            Ok(if found.is_none() {
                Descend::Yes
            } else {
                Descend::No
            })
        })?;
    }
    Ok(found)
}
