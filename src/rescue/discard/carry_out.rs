//! Saves what a discard takes, and then takes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::others::ForeignPaths;
use super::remove::remove_saved;
use super::survey::Discard;
use crate::error::Result;
use crate::git::head::BRANCHES;
use crate::git::objects::Objects;
use crate::git::refs::{self, RefEdit};
use crate::git::run::nul_separated;
use crate::git::status::Status;
use crate::git::{checkout, operation};
use crate::rescue::capture::{Allowance, Capture, Keeper, Selection, pins};
use crate::rescue::lifetime::Terms;
use crate::rescue::record::{Cause, Loss, Sample, Step};
use crate::rescue::saving::Rescue;
use crate::rescue::snapshot::{Role, Snapshot};
use crate::sys::attributes::Attributes;
use crate::sys::writable::OpenedFolders;
use crate::sys::{files, paths, write};

/// Saves the worktree and then its submodules, in one rescue. Nothing of the user's has changed when this returns.
pub fn save(top: &Discard, submodules: &[Discard], cause: Cause, terms: Terms) -> Result<Rescue> {
    let step = if cause == Cause::Reset {
        Step::Reset
    } else {
        Step::Undo
    };
    Rescue::make(
        &top.checkout,
        top.checkout.root()?,
        cause,
        terms,
        |rescue| {
            let mut files = Vec::new();
            let mut commits = 0;
            for discard in [top].into_iter().chain(submodules) {
                let snapshot = discard.capture(rescue)?;
                files.extend(discard.lost_files(&snapshot));
                commits += discard.count_lost_commits(&snapshot)?;
                rescue.checkouts.push(snapshot);
            }
            rescue.record.loss = Loss::of(step, Sample::of(files), commits);
            Ok(())
        },
    )
}

impl Discard {
    /// Saves one more submodule in the rescue of an undo, which is sealed already.
    pub fn add_to(&self, rescue: &mut Rescue) -> Result<()> {
        let snapshot = self.capture(rescue)?;
        if rescue.record.loss.is_none() {
            let commits = self.count_lost_commits(&snapshot)?;
            let files = Sample::of(self.lost_files(&snapshot));
            rescue.record.loss = Loss::of(Step::Undo, files, commits);
        }
        rescue.checkouts.push(snapshot);
        rescue.save()
    }

    fn capture(&self, rescue: &mut Rescue) -> Result<Snapshot> {
        let (worktree, status) = (&self.checkout, &self.status);
        let store = rescue.store();
        let capture = Capture {
            worktree,
            store: &store,
            keeper: Keeper::Link,
        };
        let mut snapshot = rescue.new_snapshot(worktree, &self.path);
        capture.checkout(&mut snapshot, status, Selection::of(&self.paths, status))?;
        capture.state(&mut snapshot)?;
        capture.branch_log(&mut snapshot)?;
        for name in self.goal.refs.keys() {
            capture.note_ref(&mut snapshot, name.clone())?;
        }
        self.note_the_rest(&mut snapshot)?;
        if rescue.checkouts.is_empty() {
            rescue.pin(worktree, status, &mut snapshot)?;
        } else {
            // A submodule's git directory may go with the worktree, so no ref there could keep anything.
            let mut more = pins::state_objects(worktree, &status.index)?;
            if !snapshot.staged.is_empty() {
                more.insert(pins::index_tree(&Objects::open(worktree)?, &status.index)?);
            }
            capture.objects(
                &mut snapshot,
                more,
                Allowance::ALL.beyond(self.goal.head.commit),
            )?;
        }
        Ok(snapshot)
    }

    /// Notes what the undo of this step has to know of the paths that are not saved.
    fn note_the_rest(&self, snapshot: &mut Snapshot) -> Result<()> {
        let root = self.checkout.root()?;
        // What an undo puts here is to be taken away again by the undo of that, even if it is ignored.
        for path in self.goal.arriving.iter().chain(&self.goal.clear) {
            if !self.status.index.contains(path) && files::stat_below(root, path)?.is_none() {
                snapshot.absent.insert(path.into());
            }
        }
        let touched = self
            .switched
            .iter()
            .chain(&self.goal.arriving)
            .chain(&self.goal.clear);
        for path in touched
            .flat_map(|path| path.ancestors())
            .collect::<BTreeSet<_>>()
        {
            let Some(meta) =
                files::stat_below(root, path)?.filter(|_| !snapshot.files.contains_key(path))
            else {
                continue;
            };
            let attributes = Attributes::read(&paths::joined(root, path), &meta);
            if meta.is_dir() {
                snapshot.folders.insert(path.into(), attributes);
            } else if self.status.index.contains(path) {
                // With its old time, a build would not notice that the file has changed back.
                snapshot
                    .unchanged
                    .insert(path.into(), attributes.without_time());
            }
        }
        Ok(())
    }

    fn lost_files(&self, snapshot: &Snapshot) -> Vec<PathBuf> {
        let mut lost = Vec::new();
        for (path, file) in &snapshot.files {
            if file.role != Role::Converted
                && !self.is_our_catalog(path)
                && !self.goal.returning.contains(path)
            {
                lost.push(snapshot.full_path(path));
            }
        }
        lost
    }

    /// Counts the commits that no branch or tag will hold once the refs have moved.
    fn count_lost_commits(&self, snapshot: &Snapshot) -> Result<usize> {
        let mut tips = Vec::from_iter(self.head.commit);
        let mut holders = Vec::new();
        for name in self.goal.refs.keys() {
            if let Some(branch) = name.strip_prefix(BRANCHES) {
                tips.extend(snapshot.refs.get(name).copied().flatten().map(|id| id.0));
                holders.push(format!("--exclude={branch}"));
            }
        }
        let staying: Vec<_> = self
            .goal
            .refs
            .values()
            .flatten()
            .chain(&self.goal.head.commit)
            .collect();
        tips.retain(|tip| !staying.contains(&tip));
        holders.extend(["--branches", "--remotes", "--tags"].map(String::from));
        holders.extend(staying.iter().map(ToString::to_string));
        let holders: Vec<_> = holders.iter().map(String::as_str).collect();
        Ok(refs::commits_not_in(&self.checkout, &tips, &holders)?.len())
    }

    /// Discards what the rescue's snapshot at `position` holds, and checks out the goal.
    pub fn carry_out(&mut self, rescue: &mut Rescue, position: usize) -> Result<()> {
        let worktree = &self.checkout;
        let root = worktree.root()?;
        let why = format!("git fresh {}", rescue.record.kind);
        let mut opened = OpenedFolders::default();
        for path in self.paths.iter().chain(&self.switched) {
            opened.open_way_to(root, path)?;
        }
        let spared = remove_and_spare(self, &self.paths, rescue, position)?;
        self.spared.extend(spared);
        for cache in &self.caches {
            opened.open_way_to(root, cache)?;
            write::remove(&root.join(cache))?;
            write::remove_emptied_folders(root, cache)?;
        }
        self.end_operation(&why)?;
        self.clear_index_bits()?;

        // First the worktree becomes a clean checkout of where it stands, from which git can switch without force.
        let read_tree = worktree.git().may_fetch().arg("read-tree");
        match self.head.commit {
            Some(commit) => read_tree.args(["--reset", &commit.to_string()]).run()?,
            None => read_tree.arg("--empty").run()?,
        };
        checkout::write_absent_files(worktree, |_| true)?;
        checkout::refresh_index(worktree);
        self.switch(&why)?;

        let mut edits = Vec::new();
        for (name, id) in &self.goal.refs {
            edits.push(match id {
                Some(id) => RefEdit::Set(name.clone(), *id),
                None => RefEdit::Delete(name.clone()),
            });
        }
        refs::update(worktree, &why, &edits)?;
        if self.status.left_out > 0 && self.goal.head.commit.is_some() {
            // `git sparse-checkout reapply` would delete the ignored files outside the cone.
            checkout::run(
                worktree,
                worktree.git().args(["read-tree", "-m", "-u", "HEAD"]),
            )?;
        }
        Ok(())
    }

    fn switch(&self, why: &str) -> Result<()> {
        let worktree = &self.checkout;
        let Some(commit) = self.goal.head.commit else {
            let nothing = Objects::open(worktree)?.empty_tree().to_string();
            checkout::run(
                worktree,
                worktree.git().args(["read-tree", "-m", "-u", &nothing]),
            )?;
            return refs::set_head(worktree, &self.goal.head, why);
        };
        let git = worktree.git().config(&["core.hooksPath=/dev/null"]);
        let git = git.args(["checkout", "--quiet", "--no-overwrite-ignore"]);
        let git = match &self.goal.head.branch {
            Some(branch) => git.args(["--no-track", "-B", branch]),
            None => git.arg("--detach"),
        };
        checkout::run(worktree, git.args([&commit.to_string(), "--"]))
    }

    fn end_operation(&self, why: &str) -> Result<()> {
        let worktree = &self.checkout;
        for name in operation::STATE_FILES {
            write::remove(&worktree.git_dir.join(name))?;
        }
        for lock in &self.leftover_locks {
            write::remove(lock)?;
        }
        let state_refs = operation::state_refs(worktree)?.into_iter();
        let edits: Vec<_> = state_refs
            .map(|state| RefEdit::Delete(state.name))
            .collect();
        refs::update(worktree, why, &edits)
    }

    /// A sparse checkout keeps the bits that make it one.
    fn clear_index_bits(&self) -> Result<()> {
        let worktree = &self.checkout;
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

/// Returns what has become somebody else's since it was saved. The rescue then no longer holds that.
fn remove_and_spare(
    discard: &Discard,
    wanted: &BTreeSet<PathBuf>,
    rescue: &mut Rescue,
    position: usize,
) -> Result<Vec<PathBuf>> {
    let snapshot = &mut rescue.checkouts[position];
    let spared = remove_saved(discard.checkout.root()?, wanted, &snapshot.saved_in.files)?;
    if !spared.is_empty() {
        snapshot.files.retain(|path, _| !spared.contains(path));
        rescue.save()?;
    }
    Ok(spared)
}

/// Saves and removes what the old ignore rules were hiding, which may uncover more.
pub fn clear_uncovered_files(
    discard: &Discard,
    rescue: &mut Rescue,
    position: usize,
) -> Result<()> {
    let worktree = &discard.checkout;
    let root = worktree.root()?;
    loop {
        let untracked = Status::read(worktree)?
            .untracked()
            .map(Path::to_owned)
            .collect();
        let mut uncovered = ForeignPaths::inside(worktree, root)?
            .leave_out(untracked, |_| false)?
            .rest;
        // A path that is back already has a live writer, and to save it again would replace what was saved first.
        let saved = &rescue.checkouts[position].saved_in.files;
        uncovered.retain(|path| matches!(files::obstacle(saved, path), Ok(None)));
        if uncovered.is_empty() {
            return Ok(());
        }
        rescue.add_files(position, root, &uncovered, Role::Ignored)?;
        if rescue.record.loss.is_none() {
            rescue.record.loss = Loss::of(Step::Reset, Sample::of(&uncovered), 0);
        }
        rescue.save()?;
        remove_and_spare(discard, &uncovered, rescue, position)?;
        if !uncovered.iter().any(|path| path.ends_with(".gitignore")) {
            return Ok(());
        }
    }
}
