//! What going to a goal would discard, and whether that can be done.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::others::ForeignPaths;
use crate::error::{Error, Hint, Result};
use crate::git::head::Head;
use crate::git::objects::{Difference, Objects};
use crate::git::operation::{self, Operation};
use crate::git::repo::Repo;
use crate::git::status::{Depth, Status};
use crate::git::{ObjectId, checkout, layout, refs};
use crate::sys::files::Descend;
use crate::sys::files::{self, Subtraction};
use crate::sys::{paths, writable};
use crate::text::show;
use crate::worktree::caches::Caches;
use crate::worktree::catalog;
use crate::worktree::git_locks::{self, GitLock};

/// Where a checkout is to go.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    pub head: Head,
    /// The refs to set. One with no id is deleted.
    pub refs: BTreeMap<String, Option<ObjectId>>,
    /// The files that will be written after the checkout.
    pub arriving: Vec<PathBuf>,
    /// Those of them that are on disk just so already, and are therefore no loss.
    pub returning: HashSet<PathBuf>,
    /// The paths to clear besides the dirt.
    pub clear: Vec<PathBuf>,
    /// With this, the ignored files go too, and those that are caches go without being saved.
    pub clears_ignored: Option<Caches>,
    /// These are saved even where they lie in a cache.
    pub written_by_agents: BTreeSet<PathBuf>,
    /// With this, the untracked paths that it names stay, and so does a folder that cannot be read.
    pub left_alone: Option<Vec<PathBuf>>,
}

impl Goal {
    pub fn new(branch: Option<String>, commit: ObjectId) -> Self {
        Self {
            head: Head {
                branch,
                commit: Some(commit),
            },
            ..Self::default()
        }
    }
}

pub struct Discard {
    pub checkout: Repo,
    /// Where a submodule lies in the worktree. For the worktree itself this is empty.
    pub path: PathBuf,
    pub goal: Goal,
    pub head: Head,
    pub status: Status,
    pub paths: BTreeSet<PathBuf>,
    /// The build caches, which are deleted and not saved.
    pub caches: Vec<PathBuf>,
    pub operation: Option<Operation>,
    /// The worktrees and mounts inside this one, which are somebody else's.
    pub spared: Vec<PathBuf>,
    /// The tracked files that git will write or delete on the way.
    pub(super) switched: Vec<PathBuf>,
    /// The disk that git needs for them, and for the clean versions of what is saved.
    pub checkout_bytes: u64,
    pub(super) leftover_locks: Vec<PathBuf>,
}

impl Discard {
    /// Fails if the step could not be finished.
    pub fn survey(checkout: &Repo, path: &Path, goal: Goal) -> Result<Self> {
        let root = checkout.root()?;
        let head = refs::head(checkout)?;
        let depth = if goal.left_alone.is_some() {
            Depth::Readable
        } else {
            Depth::Whole
        };
        let status = Status::read_to(checkout, depth)?;
        let objects = Objects::open(checkout)?;
        // A dry run has not fetched the goal, and so knows less.
        let goal_tree = match goal.head.commit {
            Some(commit) if !objects.has(commit) => None,
            commit => Some(objects.tree_or_empty(commit)?),
        };
        let switched = match goal_tree {
            Some(tree) => objects.diff(objects.tree_or_empty(head.commit)?, tree)?,
            None => Vec::new(),
        };

        let others = ForeignPaths::inside(checkout, root)?;
        let checked_out = switched.iter().filter(|file| !file.is_deletion());
        let arriving: Vec<&Path> = checked_out
            .map(|file| &file.path)
            .chain(&goal.arriving)
            .map(PathBuf::as_path)
            .collect();
        others.require_room(arriving.iter().copied())?;
        let mut wanted = dirt(checkout, &status, &goal, &switched)?;
        for path in arriving
            .iter()
            .copied()
            .chain(goal.clear.iter().map(PathBuf::as_path))
        {
            wanted.extend(in_the_way_of(path, root, &status)?);
        }
        sort_submodules(&mut wanted, &status, &goal, goal_tree, &objects)?;
        let Subtraction {
            rest: mut paths,
            excluded: spared,
        } = others.leave_out(wanted, |path| status.index.contains(path))?;

        let caches = match &goal.clears_ignored {
            Some(caches) => take_caches(&mut paths, root, &status, caches, &goal.written_by_agents),
            None => Vec::new(),
        };
        let discard = Self {
            checkout: checkout.clone(),
            path: path.into(),
            head,
            checkout_bytes: bytes_to_check_out(&objects, &status, &paths, &switched),
            paths,
            operation: operation::unfinished(checkout)?,
            spared,
            switched: switched.iter().map(|file| file.path.clone()).collect(),
            leftover_locks: leftover_locks(checkout, &goal)?,
            caches,
            status,
            goal,
        };
        discard.require_possible()?;
        Ok(discard)
    }

    fn require_possible(&self) -> Result<()> {
        let root = self.checkout.root()?;
        files::require_room(root, self.checkout_bytes)
            .map_err(|error| error.hint(Hint::NothingChanged))?;
        let touched = self
            .paths
            .iter()
            .chain(&self.switched)
            .chain(&self.goal.clear)
            .chain(&self.goal.arriving);
        writable::require_changeable(root, touched.map(PathBuf::as_path))
            .and_then(|()| {
                self.paths
                    .iter()
                    .chain(&self.caches)
                    .try_for_each(|path| writable::require_removable(&root.join(path)))
            })
            .map_err(|error| error.hint(Hint::NothingChanged))
    }

    pub fn count_changed_submodules(&self) -> usize {
        let changes = self.status.changes.iter();
        changes
            .filter(|change| self.status.is_submodule(&change.path))
            .count()
    }

    pub fn changes_nothing(&self) -> bool {
        self.head == self.goal.head
            && self.paths.iter().all(|path| self.is_our_catalog(path))
            && self.count_changed_submodules() == 0
            && self.operation.is_none()
            && self.leftover_locks.is_empty()
            && self.caches.is_empty()
    }

    pub(super) fn is_our_catalog(&self, path: &Path) -> bool {
        path == Path::new(catalog::PATH) && !self.status.index.contains(path)
    }
}

/// Gives the paths whose state on disk the index would not give back: changed, hidden, or clean only by a lossy filter.
/// Of the last kind, only those are looked for that are at stake.
pub fn unreproducible(
    worktree: &Repo,
    status: &Status,
    is_at_stake: impl Fn(&Path) -> bool,
) -> Result<BTreeSet<PathBuf>> {
    let mut paths: BTreeSet<_> = status
        .changes
        .iter()
        .map(|change| change.path.clone())
        .collect();
    let hidden = status.index.entries().filter(|entry| entry.is_hidden());
    paths.extend(hidden.map(|entry| entry.path.to_owned()));
    let lossy = checkout::lossy_files(worktree, &status.index, |path| {
        is_at_stake(path) && !paths.contains(path)
    })?;
    paths.extend(lossy);
    Ok(paths)
}

fn dirt(
    worktree: &Repo,
    status: &Status,
    goal: &Goal,
    switched: &[Difference],
) -> Result<BTreeSet<PathBuf>> {
    let switched: HashSet<&Path> = switched.iter().map(|file| file.path.as_path()).collect();
    // A reset makes every file as a checkout gives it. An undo leaves those alone that neither side has changed.
    let checks_all = goal.left_alone.is_none() && checkout::may_convert(worktree, &status.index)?;
    let arriving: HashSet<&Path> = goal
        .arriving
        .iter()
        .chain(&goal.clear)
        .map(PathBuf::as_path)
        .collect();
    let is_at_stake = |path: &Path| {
        checks_all
            || switched.contains(path)
            || path.ancestors().any(|above| arriving.contains(above))
    };
    let mut paths = unreproducible(worktree, status, is_at_stake)?;
    if goal.clears_ignored.is_some() {
        paths.extend(status.ignored.iter().cloned());
    }
    let left_alone: HashSet<&Path> = goal
        .left_alone
        .iter()
        .flatten()
        .map(PathBuf::as_path)
        .collect();
    if !left_alone.is_empty() {
        let untracked: HashSet<&Path> = status.untracked().collect();
        paths.retain(|path| {
            !untracked.contains(path.as_path())
                || !path.ancestors().any(|above| left_alone.contains(above))
        });
    }
    Ok(paths)
}

/// What is saved frees no disk, since the rescue keeps it. What git replaces does.
fn bytes_to_check_out(
    objects: &Objects,
    status: &Status,
    saved: &BTreeSet<PathBuf>,
    switched: &[Difference],
) -> u64 {
    let size = |id: ObjectId| objects.size(id).unwrap_or_default();
    let rewritten: u64 = saved
        .iter()
        .filter_map(|path| status.index.entries_of(path).next())
        .map(|entry| size(entry.id()))
        .sum();
    let arriving: u64 = switched
        .iter()
        .filter_map(|file| file.new)
        .map(|entry| size(entry.id))
        .sum();
    let leaving: u64 = switched
        .iter()
        .filter_map(|file| file.old)
        .map(|entry| size(entry.id))
        .sum();
    // A sparse checkout has only some of the files, and we cannot tell which of the new ones.
    let growth = if status.left_out > 0 {
        0
    } else {
        arriving.saturating_sub(leaving)
    };
    rewritten + growth
}

/// A submodule that stays one is discarded in its own right. Any other is saved whole.
fn sort_submodules(
    paths: &mut BTreeSet<PathBuf>,
    status: &Status,
    goal: &Goal,
    goal_tree: Option<ObjectId>,
    objects: &Objects,
) -> Result<()> {
    for submodule in &status.submodules {
        let path = &submodule.path;
        let is_in_goal = match goal_tree {
            Some(tree) => objects.has_submodule_at(tree, path)?,
            None => true,
        };
        let is_left_alone = goal.left_alone.iter().flatten().any(|alone| alone == path);
        if is_left_alone
            || (is_in_goal && !goal.clear.iter().any(|cleared| path.starts_with(cleared)))
        {
            paths.remove(path);
        } else {
            paths.insert(path.clone());
        }
    }
    Ok(())
}

/// Gives what git does not track and would have to overwrite in order to write `path`.
fn in_the_way_of(path: &Path, root: &Path, status: &Status) -> Result<Vec<PathBuf>> {
    let Some(obstacle) = files::obstacle(root, path)? else {
        return Ok(Vec::new());
    };
    if status.index.contains(&obstacle) {
        return Ok(Vec::new());
    }
    // Git replaces a folder of tracked files by itself, once the ignored ones are out of it.
    if files::is_folder(&root.join(&obstacle)) && status.index.has_entries_below(&obstacle) {
        let inside = status
            .ignored
            .iter()
            .filter(|ignored| ignored.starts_with(&obstacle));
        return Ok(inside.cloned().collect());
    }
    Ok(vec![obstacle])
}

/// Gives the leftovers among the locks that git needs in order to reach the goal. One that may be in use is an error.
fn leftover_locks(worktree: &Repo, goal: &Goal) -> Result<Vec<PathBuf>> {
    let mut needed = vec![worktree.index_lock(), worktree.git_dir.join("HEAD.lock")];
    let branch = goal.head.branch.as_deref().map(refs::branch_ref);
    for name in goal.refs.keys().chain(&branch) {
        needed.push(worktree.common_dir.join(format!("{name}.lock")));
    }
    needed.extend(
        [&worktree.git_dir, &worktree.common_dir]
            .map(|folder| folder.join("reftable/tables.list.lock")),
    );
    let mut leftovers = Vec::new();
    for GitLock { path, why_in_use } in git_locks::judge(worktree, needed)? {
        if let Some(why) = why_in_use {
            let message = format!("{} may be in use: {why}", show(&path));
            return Err(Error::new(message).hint(Hint::WaitForLock { lock: path.into() }));
        }
        leftovers.push(path);
    }
    Ok(leftovers)
}

/// Takes the build caches out of `paths`. One that holds a repository stays in, since that may have work in it.
fn take_caches(
    paths: &mut BTreeSet<PathBuf>,
    root: &Path,
    status: &Status,
    caches: &Caches,
    written: &BTreeSet<PathBuf>,
) -> Vec<PathBuf> {
    let mut taken = Vec::new();
    for path in &status.ignored {
        let place = root.join(path.components().as_path());
        if paths.contains(path)
            && caches.include(root, path, files::is_folder(&place))
            && !may_hold_a_repository(&place)
        {
            taken.extend(paths.take(path));
            paths.extend(
                written
                    .iter()
                    .filter(|file| file.starts_with(path) && files::exists(&root.join(file)))
                    .cloned(),
            );
        }
    }
    taken
}

/// A bare repository counts too, and so does a folder that cannot be listed.
fn may_hold_a_repository(cache: &Path) -> bool {
    let mut is_found = false;
    let walked = files::walk(cache, |path, _| {
        is_found |= path.ends_with(".git")
            || (path.ends_with("HEAD") && layout::is_git_dir(paths::parent(path)));
        Ok(Descend::Yes)
    });
    is_found || walked.is_err()
}
