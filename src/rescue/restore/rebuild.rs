//! Mends the link of a worktree, or builds the worktree again around whatever is in its folder.
//!
//! It deletes and overwrites nothing of the user's. The `.git` is written last, so an interrupted run is simply run again.

use std::path::Path;

use super::file_set::FileSet;
use super::laying::Tally;
use super::note::{self, Note};
use super::put_back::{self, PutBack};
use super::registering::{WHY, register, set_aside};
use super::{history, submodules};
use crate::error::{Error, Hint, Result};
use crate::git::branches::{self};
use crate::git::head::Head;
use crate::git::index::Index;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{checkout, refs};
use crate::rescue::entry::Contents;
use crate::rescue::journal::{self, Task};
use crate::rescue::lifetime::Terms;
use crate::rescue::relink::relink;
use crate::rescue::remains::Remains;
use crate::rescue::timeline::Timeline;
use crate::rescue::{checkpoint, repair};
use crate::sys::copy::Method;
use crate::sys::files::{self, Descend};
use crate::sys::{access, write};
use crate::text::{quote, show};
use crate::worktree::gitlink::Flaw;

/// Version 1 had this file in the admin directory where we have a journal.
const UNFINISHED: &str = "upkeep-restoring";

#[derive(Debug)]
pub struct Restoration {
    repo: Repo,
    pub remains: Remains,
    /// Where the worktree is to stand.
    pub head: Head,
    /// Whether the files of the last checkpoint or removal go into it.
    pub merges_saved_work: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RestoreKind {
    /// The folder had its files, and only lost its link.
    Relinked,
    Rebuilt,
}

pub struct Restored {
    pub worktree: Repo,
    pub mended: RestoreKind,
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
            merges_saved_work: true,
        })
    }

    /// Plans a clean checkout, which an undo then fills. A worktree that is still registered keeps its own HEAD.
    pub(super) fn plain(repo: &Repo, remains: Remains, head: Head) -> Result<Self> {
        if remains.root.is_file() {
            return Err(
                Error::new(format!("{} is a file", show(&remains.root))).hint(Hint::MoveFileAway)
            );
        }
        Ok(Self {
            repo: repo.clone(),
            remains,
            head,
            merges_saved_work: false,
        })
    }

    /// Does it all for `git wt-guard restore`. The caller holds the registry's lock.
    pub fn carry_out(&self, terms: Terms) -> Result<Restored> {
        let remembered = Timeline::read(&self.repo)
            .and_then(|mut timeline| timeline.remember_losses_at(&self.remains.root, terms));
        let mut restored = self.make_sound(terms)?;
        let followed_up =
            remembered.and_then(|()| checkpoint::after_our_step(&restored.worktree, terms));
        restored
            .notes
            .extend(followed_up.err().map(Note::NoNewCheckpoint));
        Ok(restored)
    }

    pub(super) fn make_sound(&self, terms: Terms) -> Result<Restored> {
        let (repo, root) = (&self.repo, self.remains.root.as_path());
        let mut tally = Tally::default();
        let mut head = self.head.clone();
        let saved = self.open_saved(&mut head, &mut tally.notes)?;
        let admin = match &self.remains.admin {
            Some(admin) => admin.clone(),
            None => register(
                repo,
                &self.remains,
                head,
                saved.as_ref(),
                terms.now,
                &mut tally.notes,
            )?,
        };
        let worktree = repo.sibling(&admin, Some(root));
        let head = self.revive_branch(&worktree, saved.as_ref())?;
        let mended = self.choose_how(&worktree)?;
        make_root(root, &admin)?;
        let merged = saved.as_ref().filter(|_| self.merges_saved_work);
        if mended == RestoreKind::Rebuilt {
            journal::open_rebuild(repo, root, &admin, terms.now)?;
            self.make_files(&worktree, merged, &mut tally)?;
        } else if let Some(contents) = merged {
            PutBack {
                checkout: &worktree,
                contents,
                snapshot: contents.top(),
                method: Method::Copy,
            }
            .only_missing_index(&mut tally)?;
        } else {
            put_back::plain_index(&worktree)?;
        }

        let dot_git = root.join(".git");
        // A well-formed gitlink holds nothing but a path, and is simply replaced.
        if files::exists(&dot_git) && (self.remains.flaw.admin().is_none() || !dot_git.is_file()) {
            repair::save_file(&worktree, root, Path::new(".git"), terms)?;
            tally.notes.push(set_aside(repo, &dot_git, terms.now)?);
        }
        relink(&worktree, terms)?;
        write::remove(&admin.join(UNFINISHED))?;
        journal::close_all(repo, Task::Rebuild, root)?;
        checkout::refresh_index(&worktree);
        if mended == RestoreKind::Relinked && self.merges_saved_work {
            tally.notes.extend(absent_files(&worktree));
        }
        Ok(Restored {
            worktree,
            mended,
            head,
            notes: tally.notes,
        })
    }

    /// A damaged entry, or a commit that is gone, must not stop the restore, or the hook would go on denying edits here.
    fn open_saved(&self, head: &mut Head, notes: &mut Vec<Note>) -> Result<Option<Contents>> {
        let Some(entry) = &self.remains.saved else {
            return Ok(None);
        };
        let contents = match entry.contents(&self.repo, &self.remains.root) {
            Ok(contents) => contents,
            Err(error) => {
                notes.push(Note::NotBroughtBack {
                    path: entry.id().into(),
                    error,
                });
                return Ok(None);
            }
        };
        let is_whole = history::bring_objects(&self.repo, &contents, contents.top())?;
        if let Some(commit) = head
            .commit
            .filter(|commit| !is_whole && Some(*commit) == contents.top().head_commit())
        {
            notes.push(Note::CommitGone(commit));
            head.commit = refs::head(&self.repo.common())?.commit;
        }
        Ok(Some(contents))
    }

    fn make_files(
        &self,
        worktree: &Repo,
        saved: Option<&Contents>,
        tally: &mut Tally,
    ) -> Result<()> {
        let root = worktree.root()?;
        let found_in_folder = tidy_and_count_files(root)?;
        let mut of_files = Tally::default();
        match saved {
            Some(contents) => {
                let snapshot = contents.top();
                PutBack {
                    checkout: worktree,
                    contents,
                    snapshot,
                    method: Method::Copy,
                }
                .around_what_is_there(&mut of_files)?;
                submodules::relink(worktree, &FileSet::of(snapshot), root)?;
                for inner in &contents.checkouts[1..] {
                    submodules::fill(worktree, contents, inner, &mut of_files)?;
                }
                of_files.notes.extend(note::gaps_of(contents, |_| true));
            }
            None => put_back::plain_checkout(worktree)?,
        }
        if let Some(entry) = self.remains.saved.as_ref().filter(|_| of_files.changes > 0) {
            tally.notes.push(Note::ChangesBroughtBack {
                number: of_files.changes,
                from: entry.record.kind,
            });
        }
        if found_in_folder > 0 {
            tally.notes.push(Note::FilesKept(found_in_folder));
        }
        tally.notes.extend(of_files.notes);
        Ok(())
    }

    /// Creates the worktree's branch again if it has been deleted under it. Returns the worktree's HEAD.
    fn revive_branch(&self, worktree: &Repo, saved: Option<&Contents>) -> Result<Head> {
        let mut head = refs::head(&worktree.without_root())?;
        if head.commit.is_none()
            && let (Some(branch), Some(commit)) = (&head.branch, self.remains.commit())
        {
            history::create_branch(
                &self.repo,
                branch,
                commit,
                saved.map(|contents| (contents, contents.top())),
                WHY,
            )?;
            head.commit = Some(commit);
        }
        Ok(head)
    }

    /// In a folder that only lost its link, a file that is absent was deleted on purpose, and must not come back.
    fn choose_how(&self, worktree: &Repo) -> Result<RestoreKind> {
        let flaw = &self.remains.flaw;
        let has_its_files = if flaw.is_orphaned() || matches!(flaw, Flaw::Copied { .. }) {
            true
        } else if self.is_unfinished(worktree)? {
            false
        } else if matches!(flaw, Flaw::Moved { .. }) {
            true
        } else {
            // An interrupted `rm -rf` leaves some files too, and a checkpoint knows which deletions were meant.
            self.remains.saved.is_none() && has_original_files(worktree)?
        };
        Ok(if has_its_files {
            RestoreKind::Relinked
        } else {
            RestoreKind::Rebuilt
        })
    }

    fn is_unfinished(&self, worktree: &Repo) -> Result<bool> {
        Ok(
            journal::is_rebuilding(&self.repo, &self.remains.root, &worktree.git_dir)?
                || files::exists(&worktree.git_dir.join(UNFINISHED)),
        )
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

/// Counts the files in the folder, and removes those that a killed run of ours had half written.
fn tidy_and_count_files(root: &Path) -> Result<usize> {
    let mut number = 0;
    files::walk(root, |path, meta| {
        if path.ends_with(".git") {
            return Ok(Descend::No);
        }
        if meta.is_file() && write::is_temporary(path) {
            write::remove(path)?;
        } else if !meta.is_dir() {
            number += 1;
        }
        Ok(Descend::Yes)
    })?;
    Ok(number)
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
