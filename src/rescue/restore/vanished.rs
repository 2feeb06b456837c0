//! Mends the link of a worktree, or builds the worktree again around whatever is in its folder.
//!
//! It deletes and overwrites nothing. The `.git` is written last, so an interrupted run is simply run again.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::fill;
use super::note::Note;
use crate::error::{Error, Hint, Result};
use crate::git::branches::{self, BranchUse};
use crate::git::head::Head;
use crate::git::index::Index;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{checkout, find, layout, refs, registry};
use crate::rescue::checkpoint;
use crate::rescue::remains::Remains;
use crate::sys::copy::{self, Method};
use crate::sys::{access, files, paths, write};
use crate::text::{quote, show, stamp};
use crate::worktree::gitlink::{self, Flaw, RootState};

const WHY: &str = "git wt-guard restore";
/// This file lies in the admin directory while the worktree's files are being written.
const UNFINISHED: &str = "upkeep-restoring";

#[derive(Debug)]
pub struct Restoration {
    repo: Repo,
    pub remains: Remains,
    /// Where the worktree is to stand.
    pub head: Head,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mended {
    /// The folder had its files, and only lost its link.
    Relinked,
    Rebuilt,
}

pub struct Restored {
    pub mended: Mended,
    pub head: Head,
    pub notes: Vec<Note>,
}

impl Restoration {
    /// `branch` is the one that the caller has named.
    pub fn plan(remains: Remains, branch: Option<&str>) -> Result<Self> {
        let root = show(&remains.root);
        let Some(repo) = remains.repo.clone() else {
            return Err(Error::new(format!("no repository is known for {root}"))
                .hint(Hint::RunInItsRepository));
        };
        if remains.root.is_file() {
            return Err(Error::new(format!("{root} is a file")).hint(Hint::MoveFileAway));
        }
        let head = match (&remains.admin, branch.map(refs::short)) {
            (Some(_), Some(wanted)) if remains.branch() != Some(wanted) => {
                let message = format!("{root} is still registered, and not on {wanted}");
                return Err(Error::usage(message).hint(Hint::LeaveOutBranch));
            }
            (Some(admin), _) => remains
                .head
                .clone()
                .unwrap_or_else(|| Head::from_files(admin)),
            (None, Some(wanted)) => head_on(&repo, wanted, &remains)?,
            (None, None) => remains.head.clone().ok_or_else(|| {
                Error::new(format!(
                    "cannot tell what {root} held: {}",
                    remains.whereabouts()
                ))
                .hint(Hint::NameBranchOrStartAnew {
                    command: remains.recovery_command(),
                })
            })?,
        };
        Ok(Self {
            repo,
            remains,
            head,
        })
    }

    /// The caller holds the registry's lock.
    pub fn carry_out(&self, now: Timestamp) -> Result<Restored> {
        let root = self.remains.root.as_path();
        let checkpoint = self.remains.checkpoint.as_ref();
        let mut notes = Vec::new();
        let admin = match &self.remains.admin {
            Some(admin) => admin.clone(),
            None => self.register(now, &mut notes)?,
        };
        self.retire_checkpoint(&admin)?;
        let worktree = self.repo.sibling(&admin, Some(root));
        let head = self.revive_branch(&worktree)?;

        let mended = self.choose_how(&worktree)?;
        make_root(root, &admin)?;
        if mended == Mended::Rebuilt {
            write::replace(&admin.join(UNFINISHED), b"")?;
        }
        if !worktree.index_path().exists() {
            fill::make_index(&worktree, &head, checkpoint)?;
        }
        if mended == Mended::Rebuilt {
            notes.extend(fill::make_files(&worktree, &head, checkpoint)?);
        }

        // A well-formed gitlink holds nothing but a path, and is simply replaced.
        let dot_git = root.join(".git");
        let holds_only_a_path = self.remains.flaw.admin().is_some() && dot_git.is_file();
        if files::exists(&dot_git) && !holds_only_a_path {
            notes.push(set_aside(&self.repo, &dot_git, now)?);
        }
        layout::point_back(&admin, root)?;
        layout::point_at(root, &admin)?;
        write::remove(&admin.join(UNFINISHED))?;
        checkout::refresh_index(&worktree);
        if mended == Mended::Relinked {
            notes.extend(absent_files(&worktree));
        }
        Ok(Restored {
            mended,
            head,
            notes,
        })
    }

    fn retire_checkpoint(&self, admin: &Path) -> Result<()> {
        match &self.remains.checkpoint {
            Some(last) => checkpoint::retire(admin, last),
            None => Ok(()),
        }
    }

    /// Creates the worktree's branch again if it has been deleted under it. Returns the worktree's HEAD.
    fn revive_branch(&self, worktree: &Repo) -> Result<Head> {
        let mut head = refs::head(&worktree.without_root())?;
        if head.commit.is_none()
            && let (Some(branch), Some(commit)) = (&head.branch, self.remains.commit())
        {
            branches::create(&self.repo, branch, commit, WHY)?;
            head.commit = Some(commit);
        }
        Ok(head)
    }

    /// In a folder that only lost its link, a file that is absent was deleted on purpose, and must not come back.
    fn choose_how(&self, worktree: &Repo) -> Result<Mended> {
        let flaw = &self.remains.flaw;
        let has_its_files = if flaw.is_orphaned() || matches!(flaw, Flaw::Copied { .. }) {
            true
        } else if files::exists(&worktree.git_dir.join(UNFINISHED)) {
            false
        } else if matches!(flaw, Flaw::Moved { .. }) {
            true
        } else {
            // An interrupted `rm -rf` leaves some files too, and a checkpoint knows which deletions were meant.
            self.remains.checkpoint.is_none() && has_original_files(worktree)?
        };
        Ok(if has_its_files {
            Mended::Relinked
        } else {
            Mended::Rebuilt
        })
    }

    /// Makes a new admin directory. Git adds a worktree only in an empty folder, so it gets one for a moment.
    fn register(&self, now: Timestamp, notes: &mut Vec<Note>) -> Result<PathBuf> {
        let (repo, root) = (&self.repo, &self.remains.root);
        let temp = paths::parent(root).join(format!("{}restore", find::IN_TRANSIT));
        // A damaged registration, and the empty one of a killed run, would both go on claiming the branch.
        for listed in registry::list(&repo.common_dir)? {
            if listed.is_at(root) {
                notes.push(set_aside(repo, &listed.admin, now)?);
            } else if listed.root.is_some_and(|known| known.starts_with(&temp)) {
                write::remove(&listed.admin)?;
            }
        }
        write::remove(&temp)?;
        write::make_folders(paths::parent(root))?;

        let mut head = self.head.clone();
        if let Some(branch) = &head.branch
            && BranchUse::read(repo)?.is_in_use(repo, branch)?
        {
            notes.push(Note::DetachedFrom(branch.clone()));
            head.branch = None;
        }
        let empty = paths::moved_into(&temp, root);
        let add = repo.git().args([
            "worktree",
            "add",
            "--quiet",
            "--no-checkout",
            "--detach",
            "--",
        ]);
        add.arg(&empty)
            .args(head.commit.map(|commit| commit.to_string()))
            .run()?;
        let RootState::Linked(dirs) = gitlink::test(&empty) else {
            return Err(Error::new("git made no sound worktree"));
        };
        let admin = dirs.git_dir;
        write::replace(&admin.join(UNFINISHED), b"")?;
        self.retire_checkpoint(&admin)?;
        if let (Some(branch), Some(commit)) = (&head.branch, head.commit) {
            if refs::branch_tip(repo, branch)?.is_none() {
                branches::create(repo, branch, commit, WHY)?;
                notes.push(Note::BranchCreated(branch.clone()));
            }
            refs::set_head(&repo.sibling(&admin, None), &head, WHY)?;
        }
        layout::point_back(&admin, root)?;
        write::remove(&temp)?;
        Ok(admin)
    }
}

/// Gives the named branch at its tip. One that does not exist starts where the worktree stood, or else at HEAD.
fn head_on(repo: &Repo, branch: &str, remains: &Remains) -> Result<Head> {
    if !branches::is_valid_name(repo, branch)? {
        return Err(
            Error::usage(format!("{} is not a valid branch name", quote(branch)))
                .hint(Hint::ChooseAnotherBranch),
        );
    }
    let commit = refs::branch_tip(repo, branch)?
        .or(remains.commit())
        .or(refs::head(repo)?.commit);
    if commit.is_none() {
        return Err(Error::new("the repository has no commit yet"));
    }
    Ok(Head {
        branch: Some(branch.into()),
        commit,
    })
}

/// A folder that is gone comes back as the property of whoever had the worktree, also when root restores it.
fn make_root(root: &Path, admin: &Path) -> Result<()> {
    if !files::exists(root) {
        write::make_folders(root)?;
        if let Some(owner) = access::owner_of(admin)
            && owner.user != access::ROOT
        {
            access::give(root, owner);
        }
    }
    Ok(())
}

/// Whether the folder still has a file that git itself last saw there, and so was not made anew by a later write.
fn has_original_files(worktree: &Repo) -> Result<bool> {
    let root = worktree.root()?;
    let index = Index::read(worktree)?;
    let mut entries = index.entries();
    Ok(entries.any(|entry| {
        root.join(entry.path)
            .symlink_metadata()
            .is_ok_and(|meta| entry.is_same_file(&meta))
    }))
}

fn absent_files(worktree: &Repo) -> Option<Note> {
    match Status::read(worktree) {
        Ok(status) => {
            let number = status
                .changes
                .iter()
                .filter(|change| change.is_missing())
                .count();
            let root = worktree.work_tree.clone()?;
            (number > 0).then_some(Note::FilesAbsent { number, root })
        }
        // The link has been mended, so this is no reason to call the restore failed.
        Err(error) => Some(Note::FilesUncounted(error)),
    }
}

/// Moves something into a folder that never expires.
fn set_aside(repo: &Repo, path: &Path, now: Timestamp) -> Result<Note> {
    let place = files::free_name(&repo.make_private_folder("displaced")?.join(stamp(now)));
    // A rename cannot cross filesystems.
    if write::rename(path, &place).is_err() {
        copy::tree(path, &place, Method::Copy)?;
        write::remove(path)?;
    }
    Ok(Note::SetAside {
        from: path.into(),
        to: place,
    })
}
