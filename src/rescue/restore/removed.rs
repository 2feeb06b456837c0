//! Undoes a removal: builds the worktree again beside its old place, and gives it its name in one step.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::note::Note;
use crate::error::{Cannot, Error, Hint, Result};
use crate::git::branches::{self, BranchUse};
use crate::git::head::Head;
use crate::git::repo::Repo;
use crate::git::{checkout, layout, refs, registry};
use crate::rescue::journal::{Journal, Task};
use crate::rescue::manifest::Cause;
use crate::rescue::store::Rescue;
use crate::sys::copy::{self, Method};
use crate::sys::{access, files, input, paths, write};
use crate::text::show;
use crate::worktree::gitlink::{self, RootState};

const WHY: &str = "git wt-prune undo";

#[derive(Debug)]
pub struct RemovalUndo {
    pub rescue: Rescue,
    old_admin_name: PathBuf,
    /// A folder that was missing may be back, still pointing at the admin directory that we took.
    folder_is_back: bool,
}

impl RemovalUndo {
    pub fn plan(repo: &Repo, rescue: Rescue) -> Result<Self> {
        let manifest = &rescue.manifest;
        let root = manifest.worktree.as_path();
        let (Cause::Prune, Some(old_admin_name)) = (manifest.cause, &manifest.admin_name) else {
            let message = format!("rescue {} is not of a removal", rescue.id());
            return Err(Error::new(message).hint(Hint::TryFreshUndo {
                id: rescue.id().into(),
            }));
        };
        let folder_is_back = manifest.folder_was_missing
            && matches!(gitlink::test(root), RootState::Broken(flaw) if flaw.is_orphaned());
        let taken = Error::new(format!("{} is taken", show(root)));
        if registry::find(&repo.common_dir, root)?.is_some() {
            return Err(taken.hint(Hint::MoveWorktreeAway { root: root.into() }));
        }
        if !folder_is_back && !files::is_vacant(root)? {
            return Err(taken.hint(Hint::MoveFolderAway { root: root.into() }));
        }
        Ok(Self {
            old_admin_name: old_admin_name.to_path_buf(),
            rescue,
            folder_is_back,
        })
    }

    /// The caller holds the registry's lock.
    pub fn carry_out(&self, repo: &Repo) -> Result<Option<Note>> {
        let journal = Journal {
            id: self.rescue.id().into(),
            task: Task::Undo,
            root: self.rescue.manifest.worktree.clone(),
            admin: files::free_name(&repo.common_dir.join("worktrees").join(&self.old_admin_name))
                .into(),
            branch: None,
        };
        journal.write(repo)?;
        let built = self.build(repo, &journal);
        journal.settle_undo(repo)?;
        built.map_err(|error| error.hint(Hint::RescueUntouched))
    }

    fn build(&self, repo: &Repo, journal: &Journal) -> Result<Option<Note>> {
        let (root, admin) = (journal.root.as_path(), journal.admin.as_path());
        self.put_admin_back(repo, journal)?;
        let note = self.put_head_back(&repo.sibling(admin, None))?;
        if self.folder_is_back {
            layout::point_at(root, admin)?;
            layout::point_back(admin, root)?;
            return Ok(note);
        }

        let transit = journal.transit();
        layout::point_back(admin, root)?;
        write::make_folders(&transit)?;
        self.give_to_old_owner(&transit);
        layout::point_at(&transit, admin)?;
        let worktree = repo.sibling(admin, Some(&transit));
        let manifest = &self.rescue.manifest;
        checkout::write_absent_files(&worktree, |path| {
            !manifest.files.contains(path) && !manifest.absent.contains(path)
        })?;
        self.rescue.put_files_back(&transit)?;
        if !admin.ends_with(&self.old_admin_name) && admin.join("modules").exists() {
            redirect_submodules(&transit, &self.old_admin_name, admin)?;
        }
        checkout::refresh_index(&worktree);
        write::rename(&transit, root)?;
        Ok(note)
    }

    fn put_admin_back(&self, repo: &Repo, journal: &Journal) -> Result<()> {
        let admin = journal.admin.as_path();
        write::make_shared_folders(paths::parent(admin), repo.sharing()?)?;
        // This fails if git has just given the name to another worktree.
        std::fs::create_dir(admin).at("create", admin)?;
        self.give_to_old_owner(admin);
        repo.sharing()?.apply(admin);
        journal.lock()?;
        for saved in files::list(&self.rescue.admin())? {
            if !saved.ends_with("locked") && !saved.ends_with("gitdir") {
                copy::tree(&saved, &paths::moved_into(admin, &saved), Method::Copy)?;
            }
        }
        Ok(())
    }

    fn give_to_old_owner(&self, folder: &Path) {
        if let Some(owner) = access::owner_of(&self.rescue.admin()) {
            access::give(folder, owner);
        }
    }

    /// The index and files belong to the old commit, so a branch that has moved on is left alone.
    fn put_head_back(&self, worktree: &Repo) -> Result<Option<Note>> {
        let Head {
            branch: Some(branch),
            commit: Some(commit),
        } = self.rescue.manifest.head()
        else {
            return Ok(None);
        };
        let tip = refs::branch_tip(worktree, &branch)?;
        let note = if BranchUse::read(worktree)?.is_used_elsewhere(worktree, &branch)? {
            Note::OldBranchInUse(branch)
        } else if tip.is_none() {
            branches::create(&worktree.common(), &branch, commit, WHY)?;
            branches::forget_settings(worktree, &branch);
            for (key, value) in &self.rescue.manifest.settings {
                worktree
                    .git()
                    .args(["config", "--local", "--add", "--", key, value])
                    .run()?;
            }
            return Ok(None);
        } else if tip == Some(commit) {
            return Ok(None);
        } else {
            Note::OldBranchMoved(branch)
        };
        refs::set_head(worktree, &Head::detached(commit), WHY)?;
        Ok(Some(note))
    }
}

/// Another worktree has taken the admin directory's old name, which the submodules' gitlinks still use.
fn redirect_submodules(folder: &Path, old_name: &Path, admin: &Path) -> Result<()> {
    let modules = |name: &[u8]| [b"/worktrees/", name, b"/modules/"].concat();
    let (old, new) = (modules(paths::bytes(old_name)), modules(paths::name(admin)));
    files::for_each_file(folder, |file| {
        if file.ends_with(".git") {
            let gitlink = input::read(file, input::SMALL).at("read", file)?;
            write::replace(file, &gitlink.replace(&old, &new))?;
        }
        Ok(())
    })
}
