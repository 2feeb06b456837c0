//! Undoes a removal: builds the worktree again beside its old place, and gives it its name in one step.

use std::path::{Path, PathBuf};

use super::file_set::FileSet;
use super::in_place::choose_method;
use super::laying::Tally;
use super::note::Note;
use super::put_back::{GitState, PutBack};
use super::{history, submodules};
use crate::error::{Cannot, Error, GitAt, Hint, Result};
use crate::git::branches::BranchUse;
use crate::git::head::Head;
use crate::git::repo::Repo;
use crate::git::{layout, reflog, refs, registry};
use crate::rescue::entry::{Contents, Entry};
use crate::rescue::journal::{Journal, Task};
use crate::rescue::worktree_id;
use crate::sys::copy::{self, Method};
use crate::sys::{access, files, paths, write};
use crate::text::show;
use crate::worktree::gitlink::{self, RootState};

const WHY: &str = "git wt-prune undo";

pub struct RemovalUndo {
    entry: Entry,
    root: PathBuf,
    is_folder_back: bool,
    /// Where the folder was missing at the removal, this has what it held.
    checkpoint: Option<Entry>,
}

/// Says what keeps a removed worktree from its old place.
pub fn obstacle(repo: &Repo, entry: &Entry, root: &Path) -> Result<Option<Error>> {
    let taken = Error::new(format!("{} is taken", show(root)));
    let free = files::free_name(&paths::suffixed(root, "-moved")).into();
    if registry::find(&repo.common_dir, root)?.is_some() {
        return Ok(Some(taken.hint(Hint::MoveWorktreeAway {
            git: GitAt::Folder(repo.home().into()),
            root: root.into(),
            free,
        })));
    }
    if !is_folder_back(entry, root) && !files::looks_vacant(root)? {
        return Ok(Some(taken.hint(Hint::MoveFolderAway {
            root: root.into(),
            free,
        })));
    }
    Ok(None)
}

/// A folder that was missing may be back, still pointing at the admin directory that we took.
fn is_folder_back(entry: &Entry, root: &Path) -> bool {
    entry.record.folder_was_missing
        && matches!(gitlink::test(root), RootState::Broken(flaw) if flaw.is_orphaned())
}

impl RemovalUndo {
    pub fn new(entry: Entry, root: &Path, checkpoint: Option<Entry>) -> Self {
        Self {
            is_folder_back: is_folder_back(&entry, root),
            entry,
            root: root.into(),
            checkpoint,
        }
    }

    /// The caller holds the registry's lock.
    pub fn carry_out(&self, repo: &Repo, contents: &Contents, tally: &mut Tally) -> Result<()> {
        let name = self
            .entry
            .record
            .admin_name
            .as_ref()
            .map_or(paths::name(&self.root), |name| paths::name(name));
        let admin = files::free_name(
            &repo
                .common_dir
                .join("worktrees")
                .join(paths::from_bytes(name)),
        );
        let keeps_rescue = has_last_copy_of_log(repo, contents)?;
        let journal = Journal {
            keeps_rescue,
            ..Journal::new(self.entry.id(), Task::Undo, &self.root, &admin)
        };
        let checkpoint = match &self.checkpoint {
            Some(checkpoint) if !self.is_folder_back => {
                Some(checkpoint.contents(repo, &self.root)?)
            }
            _ => None,
        };
        journal.write(repo)?;
        let built = self.build(repo, &journal, contents, checkpoint.as_ref(), tally);
        journal.settle_undo(repo)?;
        built.map_err(|error| error.hint(Hint::RescueUntouched))?;

        if let Some(checkpoint) = &checkpoint {
            let worktree = repo.sibling(&admin, Some(&self.root));
            for snapshot in &checkpoint.checkouts[1..] {
                submodules::fill(&worktree, checkpoint, snapshot, tally)?;
            }
        }
        if keeps_rescue {
            tally.notes.push(Note::RescueKept(self.entry.id().into()));
        }
        Ok(())
    }

    fn build(
        &self,
        repo: &Repo,
        journal: &Journal,
        contents: &Contents,
        checkpoint: Option<&Contents>,
        tally: &mut Tally,
    ) -> Result<()> {
        let (root, admin) = (journal.root.as_path(), journal.admin.as_path());
        let snapshot = contents.top();
        let set = FileSet::of(snapshot);
        let method = if journal.keeps_rescue {
            choose_method(root, snapshot, set.size(contents)?, 0)?
        } else {
            Method::HardLink
        };
        history::bring_objects(repo, contents, snapshot)?;
        put_admin_back(repo, journal, &snapshot.saved_in.state, method)?;
        if journal.keeps_rescue
            && let Some(id) = &self.entry.record.worktree_id
        {
            worktree_id::set(&repo.sibling(admin, None), id)?;
        }
        tally
            .notes
            .extend(put_head_back(&repo.sibling(admin, None), contents)?);
        let style = repo.link_style()?;
        if self.is_folder_back {
            layout::point_at(root, admin, style)?;
            return layout::point_back(admin, root, style);
        }

        let transit = journal.transit();
        layout::point_back(admin, root, style)?;
        write::make_folders(&transit)?;
        give_to_old_owner(&transit, &snapshot.saved_in.state);
        layout::point_at(&transit, admin, style)?;
        let checkout = &repo.sibling(admin, Some(&transit));
        match checkpoint {
            Some(contents) => PutBack {
                checkout,
                contents,
                snapshot: contents.top(),
                method: Method::Copy,
            }
            .around_what_is_there(tally)?,
            None => PutBack {
                checkout,
                contents,
                snapshot,
                method,
            }
            .over_clean_checkout(&set, GitState::Nothing, tally)?,
        }
        // The rescue is about to be dropped, so it must have given all that it holds.
        if checkpoint.is_none()
            && let Some(failure) = tally.notes.iter().find(|note| note.is_failure())
        {
            return Err(Error::new(failure.to_string()));
        }
        submodules::relink(checkout, &set, root)?;
        write::remove_what_finder_left(root)?;
        write::rename(&transit, root)
    }
}

/// Whether a branch of the same name has been made since ours was deleted. The old one's reflog has no place then.
fn has_last_copy_of_log(repo: &Repo, contents: &Contents) -> Result<bool> {
    let Some(branch) = &contents.top().branch else {
        return Ok(false);
    };
    if refs::branch_tip(repo, branch)?.is_none() {
        return Ok(false);
    }
    let present = reflog::read(repo, &refs::branch_ref(branch))?;
    let Ok(saved) = history::branch_log(contents, contents.top()) else {
        return Ok(true);
    };
    let mut only_saved: Vec<_> = saved.iter().map(|step| step.to).collect();
    only_saved.retain(|commit| {
        Some(*commit) != contents.top().head_commit()
            && !present.iter().any(|step| step.to == *commit)
    });
    Ok(!refs::unheld_commits(repo, &only_saved)?.is_empty())
}

fn put_admin_back(
    repo: &Repo,
    journal: &Journal,
    saved_admin: &Path,
    method: Method,
) -> Result<()> {
    let admin = journal.admin.as_path();
    write::make_shared_folders(paths::parent(admin), repo.sharing()?)?;
    // This fails if git has just given the name to another worktree.
    std::fs::create_dir(admin).at("create", admin)?;
    give_to_old_owner(admin, saved_admin);
    repo.sharing()?.apply(admin);
    journal.lock()?;
    for saved in files::list(saved_admin)? {
        if !saved.ends_with("locked") && !saved.ends_with("gitdir") {
            // Git writes into the small files as they are, and an undo that fails has to leave the rescue untouched.
            let method = if saved.ends_with("modules") {
                method
            } else {
                Method::Copy
            };
            copy::tree(&saved, &paths::moved_into(admin, &saved), method)?;
        }
    }
    Ok(())
}

fn give_to_old_owner(folder: &Path, saved_admin: &Path) {
    if let Some(owner) = access::owner_of(saved_admin) {
        access::give(folder, owner);
    }
}

/// The index and files belong to the old commit, so a branch that has moved on is left alone.
fn put_head_back(worktree: &Repo, contents: &Contents) -> Result<Option<Note>> {
    let Head {
        branch: Some(branch),
        commit: Some(commit),
    } = contents.top().head()
    else {
        return Ok(None);
    };
    let tip = refs::branch_tip(worktree, &branch)?;
    let note = if BranchUse::read(worktree)?.is_used_elsewhere(worktree, &branch)? {
        Note::OldBranchInUse(branch)
    } else if tip.is_none() {
        history::create_branch(
            worktree,
            &branch,
            commit,
            Some((contents, contents.top())),
            WHY,
        )?;
        return Ok(None);
    } else if tip == Some(commit) {
        return Ok(None);
    } else {
        Note::OldBranchMoved(branch)
    };
    refs::set_head(worktree, &Head::detached(commit), WHY)?;
    Ok(Some(note))
}
