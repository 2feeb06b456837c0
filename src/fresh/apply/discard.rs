//! Takes a worktree to a clean checkout of another commit, for `reset` and `undo`.
//!
//! Nothing is forced. We delete only what the rescue holds, and git then refuses to overwrite anything else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::fresh::catalog;
use crate::git::index;
use crate::git::objects::{EntryKind, Objects};
use crate::git::refs::{self, Edit, Head};
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, nul_separated, operation, registry};
use crate::rescue::{self, Id, Kind, Rescue, snapshot};
use crate::sys::files::{self, Twin};
use crate::sys::mounts::Mounts;
use crate::sys::paths::{self, quote, show};
use crate::sys::process::{Table, ancestors};

/// Where the worktree is to go.
pub struct Goal {
    pub branch: Option<String>,
    pub commit: ObjectId,
    /// Refs to set, or to delete.
    pub refs: BTreeMap<String, Option<ObjectId>>,
    /// Paths to clear besides the dirt.
    pub clear: Vec<PathBuf>,
    pub ignored: bool,
}

/// What going there would discard.
pub struct Discard {
    pub head: Head,
    pub status: Status,
    pub paths: BTreeSet<PathBuf>,
    pub operation: Option<&'static str>,
    /// Worktrees and mounts inside this one, which are somebody else's.
    pub spared: Vec<PathBuf>,
    has_index_lock: bool,
}

impl Discard {
    pub fn survey(repo: &Repo, goal: &Goal) -> Result<Self> {
        let (root, head, status, objects) = (
            repo.root()?,
            refs::head(repo)?,
            Status::read(repo)?,
            Objects::open(repo)?,
        );
        let mut wanted = snapshot::unreproducible(repo, &status)?;
        wanted.extend(status.ignored.iter().filter(|_| goal.ignored).cloned());
        let incoming = match head.commit.filter(|_| objects.has(goal.commit)) {
            Some(from) => objects.diff_commits(from, goal.commit)?,
            None => Vec::new(),
        };
        let arriving: Vec<_> = incoming
            .iter()
            .filter(|file| file.new.is_some())
            .map(|file| &file.path)
            .chain(&goal.clear)
            .collect();
        require_room(repo, &arriving)?;
        for path in arriving {
            match files::obstacle(root, path)? {
                Some(obstacle) if status.index.contains(&obstacle) => {}
                Some(folder)
                    if status
                        .index
                        .items()
                        .any(|item| item.path.starts_with(&folder)) =>
                {
                    wanted.extend(
                        status
                            .ignored
                            .iter()
                            .filter(|path| path.starts_with(&folder))
                            .cloned(),
                    );
                }
                obstacle => wanted.extend(obstacle),
            }
        }
        // A submodule that stays one is reset in its own repository. Any other is saved whole.
        let tree = objects.tree_of(goal.commit).ok();
        for (path, _) in &status.submodules {
            let stays = tree.map_or(Ok(true), |tree| {
                objects
                    .entry(tree, path)
                    .map(|entry| entry.is_some_and(|entry| entry.kind == EntryKind::Commit))
            })?;
            if stays && !goal.clear.iter().any(|cleared| path.starts_with(cleared)) {
                wanted.remove(path);
            } else {
                wanted.insert(path.clone());
            }
        }
        let (paths, spared) = spare(repo, wanted)?;
        let has_index_lock = files::exists(&repo.git_dir.join("index.lock"));
        Ok(Self {
            head,
            status,
            paths,
            operation: operation::unfinished(repo)?,
            spared,
            has_index_lock,
        })
    }

    pub fn changes_nothing(&self, goal: &Goal) -> bool {
        let same_head = self.head
            == Head {
                branch: goal.branch.clone(),
                commit: Some(goal.commit),
            };
        let only_catalog = self
            .paths
            .iter()
            .all(|path| path == Path::new(catalog::PATH) && !self.status.index.contains(path));
        let submodules_clean = !self
            .status
            .changes
            .iter()
            .any(|change| self.status.is_submodule(&change.path));
        same_head
            && only_catalog
            && submodules_clean
            && self.operation.is_none()
            && !self.has_index_lock
    }

    /// Saves everything. Nothing of the user's has changed when this returns.
    pub fn save(&self, repo: &Repo, goal: &Goal, kind: Kind) -> Result<Rescue> {
        if self.has_index_lock {
            require_idle_index(repo)?;
        }
        let mut rescue = Rescue::begin(repo, kind, repo.root()?, &self.head)?;
        match self.fill(&mut rescue, repo, goal) {
            Ok(()) => Ok(rescue),
            Err(error) => {
                let _ = rescue::delete(repo, rescue.id());
                Err(error.hint("nothing was changed"))
            }
        }
    }

    fn fill(&self, rescue: &mut Rescue, repo: &Repo, goal: &Goal) -> Result<()> {
        let objects = Objects::open(repo)?;
        let mut pins = rescue.keep_work(repo, &objects, &self.status, &self.paths)?;
        rescue.manifest.admin_name = Some(repo.key().into());
        // What an undo puts here is to be taken away again by the undo of that, even if it is ignored.
        for path in goal
            .clear
            .iter()
            .filter(|path| !self.status.index.contains(path))
        {
            if files::stat_below(repo.root()?, path)?.is_none() {
                rescue.manifest.absent.insert(path.into());
            }
        }
        let own_branch = self.head.branch.as_deref().map(refs::branch_ref);
        for name in goal.refs.keys().chain(&own_branch) {
            rescue
                .manifest
                .refs
                .insert(name.clone(), refs::resolve(repo, name)?.map(Id));
        }
        rescue.manifest.refs.extend(
            operation::state_refs(repo)?
                .into_iter()
                .map(|(name, id)| (name, Some(Id(id)))),
        );
        pins.others
            .extend(rescue.manifest.refs.values().flatten().map(|id| id.0));
        for file in files::list(&repo.git_dir)? {
            let name = paths::name(&file);
            let is_state = operation::STATE_FILES
                .iter()
                .any(|state| state.as_bytes() == name);
            if is_state
                || name == b"index"
                || name == b"index.lock"
                || name.starts_with(b"sharedindex.")
            {
                files::duplicate(
                    &file,
                    &rescue.admin().join(paths::from_bytes(name)),
                    Twin::Copy,
                )?;
            }
        }
        let edits = rescue.pin(&objects, pins)?;
        rescue.seal(&edits)
    }

    /// Discards what `rescue` holds and checks out the goal.
    pub fn carry_out(&self, repo: &Repo, goal: &Goal, rescue: &Rescue) -> Result<()> {
        let why = format!("git fresh {}", rescue.manifest.kind.name());
        for path in &self.paths {
            remove_saved(repo.root()?, path, rescue)?;
        }
        for name in operation::STATE_FILES
            .into_iter()
            .chain(self.has_index_lock.then_some("index.lock"))
        {
            files::remove(&repo.git_dir.join(name))?;
        }
        refs::update(
            repo,
            &why,
            &operation::state_refs(repo)?
                .into_iter()
                .map(|(name, _)| Edit::Delete(name))
                .collect::<Vec<_>>(),
        )?;

        let from = self.head.commit.unwrap_or(goal.commit).to_string();
        let sparse = repo.settings()?.is_on("core.sparseCheckout")?;
        let hidden = self
            .status
            .index
            .items()
            .filter(|item| item.is_hidden() && !(sparse && item.skips_worktree()));
        let hidden = nul_separated(hidden.map(|item| item.path));
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"]
            .iter()
            .filter(|_| !hidden.is_empty())
        {
            repo.git()
                .args(["update-index", flag, "-z", "--stdin"])
                .input(hidden.clone())
                .run()?;
        }
        repo.git()
            .may_fetch()
            .args(["read-tree", "--reset", &from])
            .run()?;
        index::check_out_absent(repo, |_| true)?;
        index::refresh(repo);
        let checkout = repo
            .git()
            .may_fetch()
            .config(&["core.hooksPath=/dev/null"])
            .args(["checkout", "--quiet", "--no-overwrite-ignore"]);
        let onto = goal
            .branch
            .as_deref()
            .map_or(vec!["--detach"], |branch| vec!["--no-track", "-B", branch]);
        checkout
            .args(onto)
            .args([&goal.commit.to_string(), "--"])
            .run()?;

        let edit = |(name, id): (&String, &Option<ObjectId>)| {
            id.map_or(Edit::Delete(name.clone()), |id| Edit::Set(name.clone(), id))
        };
        refs::update(repo, &why, &goal.refs.iter().map(edit).collect::<Vec<_>>())
    }
}

/// The other worktrees of the repository inside this one, from its top.
fn inner_worktrees(repo: &Repo) -> Result<Vec<PathBuf>> {
    let (root, listed) = (repo.root()?, registry::list(&repo.common_dir)?);
    let others = listed
        .into_iter()
        .filter_map(|listed| listed.root)
        .filter(|dir| dir != root && dir.exists());
    Ok(others
        .filter_map(|dir| Some(dir.strip_prefix(root).ok()?.to_owned()))
        .collect())
}

fn mounts(root: &Path) -> Vec<PathBuf> {
    Mounts::read()
        .all_below(root)
        .iter()
        .filter_map(|dir| Some(dir.strip_prefix(root).ok()?.to_owned()))
        .collect()
}

/// Fails if a file would have to take the place of another worktree or a mount, or be written into the worktree.
fn require_room(repo: &Repo, arriving: &[&PathBuf]) -> Result<()> {
    let (worktrees, mounts) = (inner_worktrees(repo)?, mounts(repo.root()?));
    for path in arriving {
        let above = worktrees
            .iter()
            .chain(&mounts)
            .find(|other| other.starts_with(path));
        if let Some(other) = above.or(worktrees.iter().find(|other| path.starts_with(other))) {
            return Err(Error::new(format!(
                "{} would overwrite {}, which is another worktree or a mount",
                show(path),
                show(other)
            ))
            .hint("nothing was changed; move that away first"));
        }
    }
    Ok(())
}

/// Splits `wanted` around the worktrees and mounts inside it: what may go, and what stays.
pub fn spare(repo: &Repo, wanted: BTreeSet<PathBuf>) -> Result<(BTreeSet<PathBuf>, Vec<PathBuf>)> {
    let root = repo.root()?;
    let git_dir = repo.common_dir.strip_prefix(root).ok().map(Path::to_owned);
    let others: Vec<_> = inner_worktrees(repo)?
        .into_iter()
        .chain(mounts(root))
        .chain(git_dir)
        .collect();
    files::carve(root, wanted, &others)
}

/// Removes a path that was saved, first saving again whatever has been written there since.
pub fn remove_saved(root: &Path, path: &Path, rescue: &Rescue) -> Result<()> {
    if files::stat_below(root, path)?.is_none() {
        return Ok(());
    }
    files::walk(&root.join(path), |file, meta| {
        let twin = rescue.files().join(file.strip_prefix(root).unwrap_or(file));
        let is_link = files::stat(&twin)?
            .is_some_and(|saved| files::identity(&saved) == files::identity(meta));
        if !meta.is_dir() && !is_link && !files::same_content(file, &twin) {
            files::duplicate(file, &twin, Twin::Link)?;
        }
        Ok(true)
    })?;
    files::remove_below(root, path)
}

/// An `index.lock` is a leftover only if no git could be holding it.
fn require_idle_index(repo: &Repo) -> Result<()> {
    let lock = repo.git_dir.join("index.lock");
    let refuse = |why: String| {
        Error::new(format!("{} may be in use: {why}", show(&lock))).hint(format!(
            "wait, or remove {} if it is a leftover",
            quote(&lock)
        ))
    };
    let table = Table::read().ok_or_else(|| refuse("this host has no process table".into()))?;
    let callers = ancestors();
    let gits = table
        .users_below(repo.root()?)
        .into_iter()
        .filter(|user| user.command.starts_with("git"));
    // Git's own dispatcher, which started us, stands here too.
    let mut users = gits
        .filter(|user| Some(&user.pid) != callers.first())
        .chain(table.users_below(&lock));
    users.next().map_or(Ok(()), |user| {
        Err(refuse(format!(
            "pid {} ({}) is running here",
            user.pid, user.command
        )))
    })
}
