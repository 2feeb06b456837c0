//! Undoes a reset: brings back HEAD, branch, index and files, after saving the present ones in turn.

use super::note::Note;
use crate::error::{Error, Hint, Result};
use crate::git::branches::BranchUse;
use crate::git::checkout;
use crate::git::head::BRANCHES;
use crate::git::repo::Repo;
use crate::rescue::discard::{Discard, Goal};
use crate::rescue::manifest::Cause;
use crate::rescue::store::Rescue;
use crate::sys::clock::Clock;
use crate::sys::copy::{self, Method};
use crate::sys::{files, paths};

pub struct ResetUndo {
    pub old: Rescue,
    discard: Discard,
    pub notes: Vec<Note>,
}

impl ResetUndo {
    pub fn plan(worktree: &Repo, old: Rescue) -> Result<Self> {
        old.require_readable()
            .map_err(|error| error.hint(Hint::NothingChanged))?;
        let manifest = &old.manifest;
        let commit = manifest
            .commit()
            .ok_or_else(|| Error::new(format!("rescue {} holds no commit", old.id())))?;
        let mut goal = Goal::new(manifest.branch.clone(), commit);
        goal.clear = manifest
            .files
            .iter()
            .chain(&manifest.absent)
            .map(|path| path.to_path_buf())
            .collect();

        let in_use = BranchUse::read(worktree)?;
        let mut notes = Vec::new();
        for (name, id) in &manifest.refs {
            if let Some(branch) = name.strip_prefix(BRANCHES)
                && in_use.is_used_elsewhere(worktree, branch)?
            {
                notes.push(Note::BranchLeftAlone(branch.into()));
                goal.branch.take_if(|wanted| wanted == branch);
            } else {
                goal.refs.insert(name.clone(), id.map(|id| id.0));
            }
        }
        Ok(Self {
            discard: Discard::survey(worktree, goal)?,
            old,
            notes,
        })
    }

    /// Returns the rescue of what the undo itself has discarded. The notes of submodules are added to ours.
    pub fn carry_out(&mut self, worktree: &Repo, clock: Clock) -> Result<Rescue> {
        let mut new = self.discard.save(worktree, Cause::Undo, clock.now())?;
        match self.put_back(worktree, &mut new, clock) {
            Ok(()) => Ok(new),
            Err(error) => Err(error.hint(Hint::RepeatUndo {
                id: self.old.id().into(),
            })),
        }
    }

    fn put_back(&mut self, worktree: &Repo, new: &mut Rescue, clock: Clock) -> Result<()> {
        self.discard.carry_out(worktree, new)?;
        self.old.put_files_back(worktree.root()?)?;
        put_state_back(&self.old, worktree)?;
        checkout::refresh_index(worktree);
        for inner in self.old.of_submodules()? {
            let mut undo = Self::plan(&inner.submodule, inner.rescue)?;
            let saved = undo.carry_out(&inner.submodule, clock)?;
            self.notes.extend(undo.notes);
            new.manifest
                .submodules
                .push((inner.path.into(), saved.id().into()));
            new.save_manifest()?;
        }
        Ok(())
    }
}

fn put_state_back(old: &Rescue, worktree: &Repo) -> Result<()> {
    let mut state = files::list(&old.admin())?;
    state.retain(|file| !file.ends_with("index.lock"));
    // The index goes last, after the shared index that it may name.
    state.sort_by_key(|file| file.ends_with("index"));
    for saved in state {
        let place = paths::moved_into(&worktree.git_dir, &saved);
        if saved.is_file() {
            // This replaces the file in one step, so there is no moment without an index.
            copy::file(&saved, &place)?;
        } else {
            copy::tree(&saved, &place, Method::Copy)?;
        }
    }
    Ok(())
}
