//! Puts a sound worktree back as an entry has it, after saving its present state in turn.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::file_set::FileSet;
use super::laying::Tally;
use super::note::Note;
use super::put_back::{self, GitState, PutBack};
use super::{history, submodules};
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::branches::BranchUse;
use crate::git::head::BRANCHES;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{operation, refs};
use crate::rescue::discard::{self, Discard, ForeignPaths, Goal};
use crate::rescue::entry::Contents;
use crate::rescue::journal::{self, Journal, Task};
use crate::rescue::lifetime::Terms;
use crate::rescue::record::Cause;
use crate::rescue::saving::Rescue;
use crate::rescue::snapshot::{FileKind, Role, Snapshot};
use crate::sys::copy::Method;
use crate::sys::files;
use crate::sys::meta::Meta;

/// How much of the worktree the entry takes over.
#[derive(Clone, Copy, PartialEq)]
pub enum RestoreMode {
    AsItWas,
    /// As `AsItWas`, in a folder that was no worktree. The files that are not in the way may be anybody's, and stay.
    KeepingUntracked,
    /// Nothing outside the worktree changes.
    Detached,
}

pub struct InPlace {
    mode: RestoreMode,
    /// The worktree's comes first, and then those of the submodules that are checked out.
    discards: Vec<Discard>,
    pub method: Method,
    pub notes: Vec<Note>,
}

impl InPlace {
    /// The entry's objects have been brought back into the worktree's repository, unless this is a dry run.
    pub fn plan(
        worktree: &Repo,
        contents: &Contents,
        mode: RestoreMode,
        may_write: bool,
    ) -> Result<Self> {
        let mut plan = Self {
            mode,
            discards: Vec::new(),
            method: Method::Copy,
            notes: Vec::new(),
        };
        let mut to_write = 0;
        for snapshot in &contents.checkouts {
            let Some(checkout) = submodules::checkout_of(worktree, snapshot)? else {
                continue;
            };
            if snapshot.is_of_submodule()
                && (plan.is_taken_whole(&snapshot.path)
                    || (may_write && !history::bring_objects(&checkout, contents, snapshot)?))
            {
                continue;
            }
            let mut set = FileSet::of(snapshot);
            let goal = plan.goal(&checkout, contents, snapshot, &set)?;
            let discard = Discard::survey(&checkout, &snapshot.path, goal)?;
            set.files.retain(|path, _| {
                !discard.goal.returning.contains(path) || discard.paths.contains(path)
            });
            to_write += set.size(contents)?;
            plan.discards.push(discard);
        }
        let by_git = plan
            .discards
            .iter()
            .map(|discard| discard.checkout_bytes)
            .sum();
        plan.method = choose_method(worktree.root()?, contents.top(), to_write, by_git)?;
        Ok(plan)
    }

    fn is_taken_whole(&self, submodule: &Path) -> bool {
        let mut taken = self
            .discards
            .iter()
            .flat_map(|outer| outer.paths.iter().map(|path| outer.path.join(path)));
        taken.any(|path| submodule.starts_with(path))
    }

    fn goal(
        &mut self,
        checkout: &Repo,
        contents: &Contents,
        snapshot: &Snapshot,
        set: &FileSet,
    ) -> Result<Goal> {
        let root = checkout.root()?;
        ForeignPaths::inside(checkout, root)?
            .require_room(set.files.keys().map(PathBuf::as_path))?;
        let mut goal = Goal {
            head: snapshot.head(),
            ..Goal::default()
        };
        if self.mode != RestoreMode::Detached {
            self.add_refs(&mut goal, checkout, snapshot)?;
        } else if goal.head.commit.is_some() {
            goal.head.branch = None;
        }
        for (path, file) in &snapshot.files {
            match set.files.get(path) {
                Some(item) if item.is_at(&root.join(path), checkout) => {
                    goal.returning.insert(path.clone());
                    if file.role != Role::Ignored {
                        goal.arriving.push(path.clone());
                    }
                }
                Some(_) => goal.arriving.push(path.clone()),
                // It is a whole folder, which takes the place of all that is there.
                None => goal.clear.push(path.clone()),
            }
        }
        // These were as a checkout gives them, which a file that a filter calls clean need not be now.
        goal.arriving.extend(set.unchanged.keys().cloned());
        goal.clear.extend(set.absent.iter().cloned());
        let mut left_alone: Vec<PathBuf> = snapshot.skipped.keys().cloned().collect();
        for inner in contents
            .checkouts
            .iter()
            .filter(|inner| inner.path != snapshot.path)
        {
            left_alone.extend(
                inner
                    .path
                    .strip_prefix(&*snapshot.path)
                    .ok()
                    .map(Path::to_owned),
            );
        }
        if self.mode == RestoreMode::KeepingUntracked {
            left_alone.push(PathBuf::new());
        }
        goal.left_alone = Some(left_alone);
        Ok(goal)
    }

    fn add_refs(&mut self, goal: &mut Goal, checkout: &Repo, snapshot: &Snapshot) -> Result<()> {
        let in_use = BranchUse::read(checkout)?;
        let objects = Objects::open(checkout)?;
        let mut wanted = snapshot.refs.clone();
        if let Some(branch) = &snapshot.branch {
            wanted.insert(refs::branch_ref(branch), snapshot.head);
        }
        for (name, id) in wanted
            .into_iter()
            .filter(|(name, _)| !operation::is_state_ref(name))
        {
            if let Some(branch) = name.strip_prefix(BRANCHES)
                && in_use.is_used_elsewhere(checkout, branch)?
            {
                if snapshot.head.is_none() {
                    let message = format!(
                        "{branch} had no commit then, and is now checked out in another worktree"
                    );
                    return Err(Error::new(message).hint(Hint::NothingChanged));
                }
                self.notes.push(Note::BranchLeftAlone(branch.into()));
                goal.head.branch.take_if(|wanted| wanted == branch);
            } else if id == snapshot.head || id.is_none_or(|id| objects.has(id.0)) {
                goal.refs.insert(name, id.map(|id| id.0));
            }
        }
        Ok(())
    }

    /// Saves the present. Nothing of the user's has changed when this returns.
    pub fn save(&self, contents: &Contents, terms: Terms) -> Result<Rescue> {
        let cause = Cause::Undo {
            of: Some(contents.id.clone()),
        };
        discard::save(&self.discards[0], &self.discards[1..], cause, terms)
    }

    pub fn carry_out(
        &mut self,
        contents: &Contents,
        present: &mut Rescue,
        tally: &mut Tally,
    ) -> Result<()> {
        let worktree = self.discards[0].checkout.clone();
        let root = worktree.root()?;
        let journal = Journal {
            entry: Some(contents.id.clone()),
            ..Journal::new(present.id(), Task::Replace, root, &worktree.git_dir)
        };
        journal.write(&worktree)?;
        submodules::bring_git_dirs(&worktree, contents.top())?;
        for snapshot in &contents.checkouts {
            let mut position = self
                .discards
                .iter()
                .position(|discard| discard.path == *snapshot.path);
            if position.is_none() {
                position = self.take_in_submodule(&worktree, contents, snapshot, present)?;
            }
            match position {
                Some(position) => self.replace(position, contents, snapshot, present, tally)?,
                None => submodules::fill(&worktree, contents, snapshot, tally)?,
            }
        }
        journal::close_all(&worktree, Task::Replace, root)
    }

    /// A submodule that was not checked out may have a git directory that has moved on. Its state is saved too then.
    fn take_in_submodule(
        &mut self,
        worktree: &Repo,
        contents: &Contents,
        snapshot: &Snapshot,
        present: &mut Rescue,
    ) -> Result<Option<usize>> {
        let Some(checkout) = submodules::make_usable(worktree, contents, snapshot)? else {
            return Ok(None);
        };
        if refs::head(&checkout)?.commit == snapshot.head_commit() {
            return Ok(None);
        }
        put_back::plain_checkout(&checkout)?;
        let goal = self.goal(&checkout, contents, snapshot, &FileSet::of(snapshot))?;
        let discard = Discard::survey(&checkout, &snapshot.path, goal)?;
        discard.add_to(present)?;
        self.discards.push(discard);
        Ok(Some(self.discards.len() - 1))
    }

    fn replace(
        &mut self,
        position: usize,
        contents: &Contents,
        snapshot: &Snapshot,
        present: &mut Rescue,
        tally: &mut Tally,
    ) -> Result<()> {
        let discard = &mut self.discards[position];
        let checkout = discard.checkout.clone();
        if let (Some(branch), Some(commit)) = (&discard.goal.head.branch, discard.goal.head.commit)
            && discard.head.branch.as_ref() != Some(branch)
            && refs::branch_tip(&checkout, branch)?.is_none()
        {
            history::create_branch(
                &checkout,
                branch,
                commit,
                Some((contents, snapshot)),
                "git upkeep undo",
            )?;
        }
        discard.carry_out(present, position)?;

        let mut set = FileSet::of(snapshot);
        add_from_present(
            &mut set,
            snapshot,
            &present.checkouts[position],
            checkout.root()?,
        );
        let state = if self.mode != RestoreMode::Detached {
            GitState::IndexAndOperation
        } else {
            GitState::Index
        };
        PutBack {
            checkout: &checkout,
            contents,
            snapshot,
            method: self.method,
        }
        .over_clean_checkout(&set, state, tally)?;
        submodules::relink(&checkout, &set, checkout.root()?)
    }
}

/// Where the entry knows nothing, what has just been discarded is the nearest that there is: the version of a tracked
/// file that the entry had to skip, and who may read a file that git has written again.
fn add_from_present(set: &mut FileSet, snapshot: &Snapshot, discarded: &Snapshot, root: &Path) {
    let mut present = FileSet::of(discarded);
    for (path, item) in std::mem::take(&mut present.files) {
        if set.files.contains_key(&path) || set.absent.contains(&path) {
            continue;
        }
        if snapshot.has_skipped(&path) {
            set.files.insert(path, item);
        } else if item.kind != FileKind::Symlink {
            present
                .unchanged
                .extend(item.attributes.map(|attributes| (path, attributes)));
        }
    }
    for (path, attributes) in present.unchanged {
        let is_alike =
            |meta: Metadata| meta.is_file() && meta.is_executable() == attributes.is_executable();
        if !attributes.is_readable_by_all()
            && !set.files.contains_key(&path)
            && root.join(&path).symlink_metadata().is_ok_and(is_alike)
        {
            set.unchanged
                .entry(path)
                .or_insert(attributes.without_time());
        }
    }
    for (path, attributes) in present.folders {
        if files::is_folder(&root.join(&path))
            && !set.files.contains_key(&path)
            && !set.absent.contains(&path)
        {
            set.folders.entry(path).or_insert(attributes.without_time());
        }
    }
}

/// Copies leave the entry as it is. Where there is no room for them, a rescue on the same volume gives up its files.
/// `by_git` is the disk that is needed either way.
pub fn choose_method(
    root: &Path,
    snapshot: &Snapshot,
    of_files: u64,
    by_git: u64,
) -> Result<Method> {
    let may_link = snapshot.saved_in.files.is_absolute()
        && files::are_on_one_volume(&snapshot.saved_in.files, root);
    let method = match files::require_room(root, of_files + by_git) {
        Err(error) if error.kind() == ErrorKind::DiskFull && may_link => {
            files::require_room(root, by_git).map(|()| Method::HardLink)
        }
        room => room.map(|()| Method::Copy),
    };
    method.map_err(|error| error.hint(Hint::NothingChanged))
}
