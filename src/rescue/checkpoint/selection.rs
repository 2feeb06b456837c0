//! Which files a checkpoint holds. An agent is waiting, so there are limits, and what matters most comes first.

use std::collections::{HashSet, VecDeque};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::git::find;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::rescue::capture::{LARGEST_FILE, Selection, Wanted};
use crate::rescue::snapshot::{Role, Skip, Snapshot};
use crate::sys::{files, input, paths};
use crate::worktree::caches::Caches;
use crate::worktree::gitlink::{self, RootState};

/// How much is left for one kind of file.
#[derive(Clone, Copy)]
struct Budget {
    files: usize,
    bytes: u64,
    largest: u64,
}

/// The files that an agent wrote share this budget, whether or not they are tracked.
const TRACKED: Budget = Budget {
    files: usize::MAX,
    bytes: 256 << 20,
    largest: LARGEST_FILE,
};
const UNTRACKED: Budget = Budget {
    files: 5_000,
    bytes: 128 << 20,
    largest: LARGEST_FILE,
};
const IGNORED: Budget = Budget {
    files: 1_000,
    bytes: 16 << 20,
    largest: 1 << 20,
};

/// An ignored folder with more than this in it is taken for the output of a build.
const LARGEST_IGNORED_FOLDER: usize = 200;

/// An entry names no more skipped paths than this.
const MOST_SKIPPED: usize = 1_000;

/// What is known of a checkout besides its status.
pub struct Leads<'a> {
    pub previous: Option<&'a Snapshot>,
    pub written: Vec<&'a Path>,
    /// The tracked files that go through a filter.
    pub filtered: Vec<PathBuf>,
    /// Git has not been asked for the ignored paths.
    pub is_shallow: bool,
    pub caches: &'a Caches,
}

pub fn select(checkout: &Repo, root: &Path, status: &Status, leads: &Leads) -> Selection {
    let mut selector = Selector {
        checkout,
        root,
        status,
        caches: leads.caches,
        ignored: status.ignored.iter().map(PathBuf::as_path).collect(),
        selection: Selection::default(),
    };
    for folder in &status.unreadable {
        selector.skip(folder, Skip::Unreadable);
    }
    let mut untracked_folders = selector.take_tracked_and_written(leads);
    untracked_folders.extend(
        status
            .untracked()
            .map(|path| path.components().collect::<PathBuf>()),
    );
    selector.take_untracked(untracked_folders);

    let mut ignored: Vec<PathBuf> = status
        .ignored
        .iter()
        .map(|path| path.components().collect())
        .collect();
    if leads.is_shallow {
        // A file such as `.env` is most likely at the top.
        let at_top = files::list(root)
            .unwrap_or_default()
            .into_iter()
            .filter(|entry| entry.is_file());
        ignored.extend(at_top.map(|entry| paths::below(root, &entry).to_owned()));
        ignored.extend(
            leads
                .previous
                .iter()
                .flat_map(|previous| previous.files.keys().cloned()),
        );
        ignored.retain(|path| !status.index.contains(path) && path != Path::new(".git"));
    }
    selector.take_ignored(ignored);
    selector.selection
}

/// Whether a file of this size is too large for any checkpoint.
pub fn is_too_large(meta: &Metadata) -> bool {
    meta.is_file() && meta.len() > LARGEST_FILE
}

struct Selector<'a> {
    checkout: &'a Repo,
    root: &'a Path,
    status: &'a Status,
    caches: &'a Caches,
    ignored: HashSet<&'a Path>,
    selection: Selection,
}

impl Selector<'_> {
    /// Returns the tracked paths at which there is a folder now. Git does not list what that holds.
    fn take_tracked_and_written(&mut self, leads: &Leads) -> Vec<PathBuf> {
        let status = self.status;
        let changes = status
            .changes
            .iter()
            .filter(|change| !change.is_untracked());
        let changed: HashSet<&Path> = changes.map(|change| change.path.as_path()).collect();
        let mut written: HashSet<&Path> = leads.written.iter().copied().collect();
        let mut candidates = leads.written.clone();
        candidates.extend(
            status
                .changes
                .iter()
                .filter(|change| !change.is_untracked())
                .map(|change| change.path.as_path()),
        );
        for (path, file) in leads.previous.iter().flat_map(|previous| &previous.files) {
            if file.is_written {
                written.insert(path);
            }
            // After `git add` or a commit git calls a file clean, although a filter may have kept some of it back.
            if file.is_written || status.index.contains(path) {
                candidates.push(path);
            }
        }
        candidates.extend(leads.filtered.iter().map(PathBuf::as_path));

        let mut budget = TRACKED;
        let mut folders = Vec::new();
        for path in candidates {
            let in_index = status.index.entries_of(path).next();
            if in_index.is_some_and(|entry| entry.is_submodule())
                || self.selection.files.contains_key(path)
            {
                continue;
            }
            let mut wanted = match in_index {
                _ if changed.contains(path) => Wanted::new(Role::Changed),
                Some(entry) => Wanted {
                    unless: Some(entry.to_tree_entry()),
                    ..Wanted::new(Role::Converted)
                },
                None if self.is_ignored(path) => Wanted::new(Role::Ignored),
                None => Wanted::new(Role::Untracked),
            };
            wanted.is_written = written.contains(path);
            let meta = self.root.join(path).symlink_metadata().ok();
            if wanted.role == Role::Changed && meta.as_ref().is_some_and(Metadata::is_dir) {
                folders.push(path.to_owned());
            }
            self.take(path, wanted, meta.as_ref(), &mut budget);
        }
        folders
    }

    /// Goes level by level, so that a huge folder deep down cannot crowd out the files above it.
    fn take_untracked(&mut self, mut paths: Vec<PathBuf>) {
        paths.sort_by_key(|path| path.iter().count());
        let mut budget = UNTRACKED;
        let mut folders = VecDeque::new();
        loop {
            for path in paths {
                if self.ignored.contains(path.as_path()) {
                    continue;
                }
                match self.root.join(&path).symlink_metadata() {
                    Ok(meta) if meta.is_dir() => folders.push_back(path),
                    Ok(meta) => self.take(
                        &path,
                        Wanted::new(Role::Untracked),
                        Some(&meta),
                        &mut budget,
                    ),
                    Err(error) if input::is_absent(&error) => {}
                    Err(_) => self.skip(&path, Skip::Unreadable),
                }
            }
            let Some(folder) = folders.pop_front() else {
                return;
            };
            // A folder costs as much as a file, or a tree of empty ones would have no end.
            budget.files = budget.files.saturating_sub(1);
            // A cache that is not ignored is work to git, but a large one would use up the limits every time.
            let is_large_cache = self.caches.include(self.root, &folder, true)
                && self
                    .small_folder(&folder, LARGEST_IGNORED_FOLDER, |_| false)
                    .is_none();
            paths = match self.entries_of(&folder, if is_large_cache { 0 } else { budget.files }) {
                Ok(entries) => entries,
                Err(why) => {
                    self.skip(&folder, why);
                    Vec::new()
                }
            };
        }
    }

    fn take_ignored(&mut self, mut paths: Vec<PathBuf>) {
        paths.sort_by_key(|path| path.iter().count());
        let mut budget = IGNORED;
        let mut folders = Vec::new();
        for path in paths.into_iter().take(MOST_SKIPPED + IGNORED.files) {
            match self.root.join(&path).symlink_metadata() {
                Ok(meta) if meta.is_dir() => folders.push(path),
                Ok(meta) => self.take_ignored_file(&path, &meta, &mut budget),
                Err(_) => {}
            }
        }
        for folder in folders {
            match self.small_folder(&folder, budget.files.min(LARGEST_IGNORED_FOLDER), |inner| {
                self.caches.include(self.root, inner, true)
            }) {
                Some(files) => files
                    .iter()
                    .for_each(|(path, meta)| self.take_ignored_file(path, meta, &mut budget)),
                None => self.skip(&folder, Skip::NoWork),
            }
        }
    }

    fn take_ignored_file(&mut self, path: &Path, meta: &Metadata, budget: &mut Budget) {
        if !self.caches.include(self.root, path, false) {
            self.take(path, Wanted::new(Role::Ignored), Some(meta), budget);
        }
    }

    /// Gives the files of a folder, unless it is to be passed over or has more than `most` entries.
    fn small_folder(
        &self,
        top: &Path,
        mut most: usize,
        is_passed_over: impl Fn(&Path) -> bool,
    ) -> Option<Vec<(PathBuf, Metadata)>> {
        let mut found = Vec::new();
        let mut folders = vec![top.to_owned()];
        while let Some(folder) = folders.pop() {
            let listed = if is_passed_over(&folder) {
                Err(Skip::NoWork)
            } else {
                self.entries_of(&folder, most)
            };
            let entries = match listed {
                Ok(entries) => entries,
                Err(why) if why == Skip::TooMuch || folder == top => return None,
                Err(_) => continue,
            };
            most -= entries.len();
            for path in entries {
                match self.root.join(&path).symlink_metadata() {
                    Ok(meta) if meta.is_dir() => folders.push(path),
                    Ok(meta) => found.push((path, meta)),
                    Err(_) => {}
                }
            }
        }
        Some(found)
    }

    /// Lists a folder that git does not track, or says why a checkpoint does not enter it.
    fn entries_of(&self, path: &Path, most: usize) -> Result<Vec<PathBuf>, Skip> {
        let folder = self.root.join(path);
        if find::is_in_transit(&folder)
            || !files::are_on_one_volume(&folder, paths::parent(&folder))
        {
            return Err(Skip::NoWork);
        }
        if files::exists(&folder.join(".git")) {
            let is_sibling = matches!(gitlink::test(&folder), RootState::Linked(dirs) if dirs.common_dir == self.checkout.common_dir);
            return Err(if is_sibling {
                Skip::NoWork
            } else {
                Skip::Repository
            });
        }
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(&folder).map_err(|_| Skip::Unreadable)? {
            if entries.len() == most {
                return Err(Skip::TooMuch);
            }
            entries.push(path.join(entry.map_err(|_| Skip::Unreadable)?.file_name()));
        }
        entries.sort();
        Ok(entries)
    }

    fn is_ignored(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.ignored.contains(above))
    }

    fn take(&mut self, path: &Path, wanted: Wanted, meta: Option<&Metadata>, budget: &mut Budget) {
        if self.selection.files.contains_key(path) || self.selection.skipped.contains_key(path) {
            return;
        }
        let size = meta.filter(|meta| meta.is_file()).map_or(0, Metadata::len);
        let is_work =
            wanted.role == Role::Changed || wanted.role == Role::Untracked || wanted.is_written;
        let refusal = if size > budget.largest {
            Skip::TooLarge
        } else if budget.files == 0 || size > budget.bytes {
            Skip::TooMuch
        } else {
            budget.files -= 1;
            budget.bytes -= size;
            self.selection.files.insert(path.into(), wanted);
            return;
        };
        if is_work {
            self.skip(path, refusal);
        } else if wanted.role == Role::Ignored {
            self.skip(path, Skip::NoWork);
        }
    }

    /// Past the limit, the folder above stands for the path, so that a restore still leaves it alone.
    fn skip(&mut self, path: &Path, why: Skip) {
        let skipped = &mut self.selection.skipped;
        if skipped.len() < MOST_SKIPPED {
            skipped.insert(path.into(), why);
        } else if why != Skip::NoWork {
            skipped.insert(paths::parent(path).into(), Skip::TooMuch);
        }
    }
}
