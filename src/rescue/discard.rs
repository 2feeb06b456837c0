//! Takes a worktree to a clean checkout of another commit, for `reset` and `undo`.
//!
//! Nothing is forced. We delete only what the rescue holds, and git then refuses to overwrite anything else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::manifest::Cause;
use super::snapshot;
use super::store::{self, Rescue};
use crate::error::{Error, Hint, Result};
use crate::git::head::Head;
use crate::git::objects::Objects;
use crate::git::operation::{self, Operation};
use crate::git::refs::{self, RefEdit};
use crate::git::repo::Repo;
use crate::git::run::nul_separated;
use crate::git::status::Status;
use crate::git::{ObjectId, StoredId, checkout, registry};
use crate::sys::copy::{self, Method};
use crate::sys::files::{self, Descend, Subtraction};
use crate::sys::meta::Meta;
use crate::sys::mounts::Mounts;
use crate::sys::process::{self, ProcessTable};
use crate::sys::{paths, write};
use crate::text::show;
use crate::worktree::catalog;

/// Where the worktree is to go.
#[derive(Clone, Debug)]
pub struct Goal {
    pub branch: Option<String>,
    pub commit: ObjectId,
    /// The refs to set. One with no id is deleted.
    pub refs: BTreeMap<String, Option<ObjectId>>,
    /// The paths to clear besides the dirt.
    pub clear: Vec<PathBuf>,
    pub clears_ignored: bool,
}

impl Goal {
    pub fn new(branch: Option<String>, commit: ObjectId) -> Self {
        Self {
            branch,
            commit,
            refs: BTreeMap::new(),
            clear: Vec::new(),
            clears_ignored: false,
        }
    }
}

/// What going to a goal would discard.
pub struct Discard {
    pub goal: Goal,
    pub head: Head,
    pub status: Status,
    pub paths: BTreeSet<PathBuf>,
    pub operation: Option<Operation>,
    /// The worktrees and mounts inside this one, which are somebody else's.
    pub spared: Vec<PathBuf>,
    has_index_lock: bool,
}

impl Discard {
    pub fn survey(worktree: &Repo, goal: Goal) -> Result<Self> {
        let head = refs::head(worktree)?;
        let status = Status::read(worktree)?;
        let wanted = paths_to_discard(worktree, &head, &status, &goal)?;
        let Subtraction {
            rest: paths,
            excluded: spared,
        } = without_others_property(worktree, wanted)?;
        let has_index_lock = files::exists(&worktree.index_lock());
        if has_index_lock {
            require_idle_index(worktree)?;
        }
        Ok(Self {
            goal,
            head,
            status,
            paths,
            operation: operation::unfinished(worktree)?,
            spared,
            has_index_lock,
        })
    }

    pub fn changes_nothing(&self) -> bool {
        let is_at_goal =
            self.head.branch == self.goal.branch && self.head.commit == Some(self.goal.commit);
        let is_our_catalog =
            |path: &PathBuf| path == Path::new(catalog::PATH) && !self.status.index.contains(path);
        let has_dirty_submodule = self
            .status
            .changes
            .iter()
            .any(|change| self.status.is_submodule(&change.path));
        is_at_goal
            && self.paths.iter().all(is_our_catalog)
            && !has_dirty_submodule
            && self.operation.is_none()
            && !self.has_index_lock
    }

    /// Saves everything. Nothing of the user's has changed when this returns.
    pub fn save(&self, worktree: &Repo, cause: Cause, now: Timestamp) -> Result<Rescue> {
        let mut rescue = Rescue::begin(worktree, cause, worktree.root()?, &self.head, now)?;
        if let Err(error) = self.fill(&mut rescue, worktree) {
            // If this fails too, a later run drops the unfinished rescue.
            let _ = store::delete(worktree, rescue.id());
            return Err(error.hint(Hint::NothingChanged));
        }
        Ok(rescue)
    }

    fn fill(&self, rescue: &mut Rescue, worktree: &Repo) -> Result<()> {
        let objects = Objects::open(worktree)?;
        let mut pins = snapshot::keep_work(rescue, worktree, &objects, &self.status, &self.paths)?;
        let manifest = &mut rescue.manifest;
        manifest.admin_name = Some(worktree.worktree_key().into());
        // What an undo puts here is to be taken away again by the undo of that, even if it is ignored.
        for path in &self.goal.clear {
            if !self.status.index.contains(path)
                && files::stat_below(worktree.root()?, path)?.is_none()
            {
                manifest.absent.insert(path.into());
            }
        }
        let own_branch = self.head.branch.as_deref().map(refs::branch_ref);
        for name in self.goal.refs.keys().chain(&own_branch) {
            manifest
                .refs
                .insert(name.clone(), refs::resolve(worktree, name)?.map(StoredId));
        }
        for state in operation::state_refs(worktree)? {
            manifest.refs.insert(state.name, Some(StoredId(state.id)));
        }
        pins.others
            .extend(manifest.refs.values().flatten().map(|id| id.0));
        for file in files::list(&worktree.git_dir)?
            .iter()
            .filter(|file| is_index_or_state(file))
        {
            copy::tree(
                file,
                &paths::moved_into(&rescue.admin(), file),
                Method::Copy,
            )?;
        }
        rescue.seal(&objects, pins)
    }

    /// Discards what `rescue` holds, and checks out the goal.
    pub fn carry_out(&self, worktree: &Repo, rescue: &Rescue) -> Result<()> {
        let why = format!("git fresh {}", rescue.manifest.cause);
        for path in &self.paths {
            remove_saved(worktree.root()?, path, rescue)?;
        }
        self.end_operation(worktree, &why)?;
        self.clear_index_bits(worktree)?;

        // First the worktree becomes a clean checkout of where it stands, from which git can switch without force.
        let start = self.head.commit.unwrap_or(self.goal.commit).to_string();
        worktree
            .git()
            .may_fetch()
            .args(["read-tree", "--reset", &start])
            .run()?;
        checkout::write_absent_files(worktree, |_| true)?;
        checkout::refresh_index(worktree);

        let git = worktree.git().config(&["core.hooksPath=/dev/null"]);
        let git = git.args(["checkout", "--quiet", "--no-overwrite-ignore"]);
        let git = match &self.goal.branch {
            Some(branch) => git.args(["--no-track", "-B", branch]),
            None => git.arg("--detach"),
        };
        checkout::run(worktree, git.args([&self.goal.commit.to_string(), "--"]))?;

        let mut edits = Vec::new();
        for (name, id) in &self.goal.refs {
            edits.push(match id {
                Some(id) => RefEdit::Set(name.clone(), *id),
                None => RefEdit::Delete(name.clone()),
            });
        }
        refs::update(worktree, &why, &edits)
    }

    fn end_operation(&self, worktree: &Repo, why: &str) -> Result<()> {
        for name in operation::STATE_FILES {
            write::remove(&worktree.git_dir.join(name))?;
        }
        if self.has_index_lock {
            write::remove(&worktree.index_lock())?;
        }
        let state_refs = operation::state_refs(worktree)?.into_iter();
        let edits: Vec<_> = state_refs
            .map(|state| RefEdit::Delete(state.name))
            .collect();
        refs::update(worktree, why, &edits)
    }

    /// A sparse checkout keeps the bits that make it one.
    fn clear_index_bits(&self, worktree: &Repo) -> Result<()> {
        let is_sparse = worktree.settings()?.is_on("core.sparseCheckout")?;
        let entries = self.status.index.entries();
        let hidden =
            entries.filter(|entry| entry.is_hidden() && !(is_sparse && entry.skips_worktree()));
        let list = nul_separated(hidden.map(|entry| entry.path));
        if list.is_empty() {
            return Ok(());
        }
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            worktree
                .git()
                .args(["update-index", flag, "-z", "--stdin"])
                .input(list.clone())
                .run()?;
        }
        Ok(())
    }
}

/// Gives the dirt, and all else that git could not give back once it has checked out the goal.
fn paths_to_discard(
    worktree: &Repo,
    head: &Head,
    status: &Status,
    goal: &Goal,
) -> Result<BTreeSet<PathBuf>> {
    let objects = Objects::open(worktree)?;
    // A dry run has not fetched the goal, and so knows less.
    let goal_tree = if objects.has(goal.commit) {
        Some(objects.tree_of(goal.commit)?)
    } else {
        None
    };

    let mut arriving = Vec::new();
    if let (Some(from), Some(to)) = (head.commit, goal_tree) {
        for file in objects.diff(objects.tree_of(from)?, to)? {
            if !file.is_deletion() {
                arriving.push(file.path);
            }
        }
    }
    arriving.extend_from_slice(&goal.clear);
    require_room(worktree, &arriving)?;

    let mut paths = snapshot::unreproducible(worktree, status)?;
    if goal.clears_ignored {
        paths.extend(status.ignored.iter().cloned());
    }
    for path in &arriving {
        paths.extend(in_the_way_of(path, worktree.root()?, status)?);
    }
    // A submodule that stays one is reset in its own repository. Any other is saved whole.
    for submodule in &status.submodules {
        let path = &submodule.path;
        let is_in_goal = match goal_tree {
            Some(tree) => objects.has_submodule_at(tree, path)?,
            None => true,
        };
        if is_in_goal && !goal.clear.iter().any(|cleared| path.starts_with(cleared)) {
            paths.remove(path);
        } else {
            paths.insert(path.clone());
        }
    }
    Ok(paths)
}

fn is_index_or_state(file: &Path) -> bool {
    let name = paths::name(file);
    name == b"index"
        || name == b"index.lock"
        || name.starts_with(b"sharedindex.")
        || operation::STATE_FILES
            .iter()
            .any(|state| state.as_bytes() == name)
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
    if status
        .index
        .entries()
        .any(|entry| entry.path.starts_with(&obstacle))
    {
        return Ok(status
            .ignored
            .iter()
            .filter(|ignored| ignored.starts_with(&obstacle))
            .cloned()
            .collect());
    }
    Ok(vec![obstacle])
}

/// Gives the other worktrees of the repository that lie inside this one, from its top.
fn inner_worktrees(worktree: &Repo) -> Result<Vec<PathBuf>> {
    let root = worktree.root()?;
    let mut inner = Vec::new();
    for other in registry::list(&worktree.common_dir)?
        .into_iter()
        .filter_map(|listed| listed.root)
    {
        if other != root && other.starts_with(root) && other.exists() {
            inner.push(paths::below(root, &other).into());
        }
    }
    Ok(inner)
}

fn inner_mounts(root: &Path) -> Vec<PathBuf> {
    Mounts::read()
        .below(root)
        .map(|point| paths::below(root, point).into())
        .collect()
}

/// Fails if a file would have to take the place of another worktree or a mount, or be written into that worktree.
fn require_room(worktree: &Repo, arriving: &[PathBuf]) -> Result<()> {
    let worktrees = inner_worktrees(worktree)?;
    let mounts = inner_mounts(worktree.root()?);
    for path in arriving {
        let replaced = worktrees
            .iter()
            .chain(&mounts)
            .find(|other| other.starts_with(path));
        let entered = worktrees.iter().find(|other| path.starts_with(other));
        if let Some(other) = replaced.or(entered) {
            let message = format!(
                "{} would overwrite {}, which is another worktree or a mount",
                show(path),
                show(other)
            );
            return Err(Error::new(message).hint(Hint::MoveWorktreeOrMount));
        }
    }
    Ok(())
}

/// Takes the worktrees, mounts and git directory that lie inside this worktree out of `wanted`.
pub fn without_others_property(worktree: &Repo, wanted: BTreeSet<PathBuf>) -> Result<Subtraction> {
    let root = worktree.root()?;
    let mut others = inner_worktrees(worktree)?;
    others.extend(inner_mounts(root));
    others.extend(worktree.common_dir.strip_prefix(root).map(Path::to_owned));
    files::subtract(root, wanted, &others)
}

/// Removes a path that was saved, first saving again whatever has been written there since.
pub fn remove_saved(root: &Path, path: &Path, rescue: &Rescue) -> Result<()> {
    if files::stat_below(root, path)?.is_none() {
        return Ok(());
    }
    files::walk(&root.join(path), |file, meta| {
        let saved = rescue.files().join(paths::below(root, file));
        let is_linked = files::stat(&saved)?.is_some_and(|saved| saved.file_id() == meta.file_id());
        if !meta.is_dir() && !is_linked && !files::same_content(file, &saved) {
            copy::parent_folders(root, &rescue.files(), paths::below(root, file))?;
            copy::tree(file, &saved, Method::HardLink)?;
        }
        Ok(Descend::Yes)
    })?;
    write::remove_below(root, path)
}

/// An `index.lock` is a leftover only if no git could be holding it.
fn require_idle_index(worktree: &Repo) -> Result<()> {
    let lock = worktree.index_lock();
    let refuse = |why: &str| {
        let message = format!("{} may be in use: {why}", show(&lock));
        Err(Error::new(message).hint(Hint::WaitForIndexLock {
            lock: lock.clone().into(),
        }))
    };
    let Some(processes) = ProcessTable::read() else {
        return refuse("this host has no process table");
    };
    // Git's own dispatcher, which started us, stands here too.
    let dispatcher = process::ancestors().first().copied();
    let mut suspects = processes.users_of(&[worktree.root()?]);
    suspects.retain(|user| user.command.starts_with("git") && Some(user.pid) != dispatcher);
    suspects.extend(processes.users_of(&[&lock]));
    match suspects.first() {
        Some(user) => refuse(&format!(
            "pid {} ({}) is running here",
            user.pid, user.command
        )),
        None => Ok(()),
    }
}
