//! Takes the snapshots of a checkpoint: after a look at the whole worktree, or only at what a tool has written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::selection::{self, Leads};
use crate::error::{ErrorKind, Result};
use crate::git::head::Head;
use crate::git::objects::Objects;
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::status::{Depth, Status};
use crate::git::{checkout, operation, reflog, refs};
use crate::rescue::capture::{Allowance, Capture, Keeper, Selection, Wanted};
use crate::rescue::snapshot::{Role, Skip, Snapshot};
use crate::sys::meta::{Meta, Stamp};
use crate::sys::{access, files};
use crate::worktree::caches::Caches;

/// A listing that takes longer is given up for one that enters no untracked folder.
const LONGEST_LISTING: std::time::Duration = std::time::Duration::from_secs(5);

/// What git says of the worktree.
pub struct Survey {
    head: Head,
    index_stamp: Option<Stamp>,
    status: Status,
    pub is_shallow: bool,
}

impl Survey {
    /// Gives the new files that are in the index.
    pub fn added_files(&self) -> impl Iterator<Item = PathBuf> {
        let added = self
            .status
            .changes
            .iter()
            .filter(|change| change.is_new() && !change.is_untracked());
        added.map(|change| change.path.clone())
    }

    pub fn read(worktree: &Repo, is_shallow: bool) -> Result<Self> {
        let (head, index_stamp) = (refs::head(worktree)?, index_stamp(worktree)?);
        let depth = if is_shallow {
            Depth::Shallow
        } else {
            Depth::Folders {
                limit: LONGEST_LISTING,
            }
        };
        match Status::read_to(worktree, depth) {
            Err(error) if error.kind() == ErrorKind::TimedOut && !is_shallow => {
                Self::read(worktree, true)
            }
            status => Ok(Self {
                head,
                index_stamp,
                status: status?,
                is_shallow,
            }),
        }
    }
}

fn index_stamp(worktree: &Repo) -> Result<Option<Stamp>> {
    Ok(files::stat(&worktree.index_path())?.map(|meta| meta.stamp()))
}

/// Whether git has done nothing in the worktree since `previous` was taken.
pub fn is_git_unchanged(worktree: &Repo, previous: &Snapshot) -> Result<bool> {
    Ok(previous.index_stamp == index_stamp(worktree)? && previous.head() == refs::head(worktree)?)
}

pub struct Snapshotter<'a> {
    pub worktree: &'a Repo,
    pub store: &'a PrivateStore,
    pub previous: &'a [Snapshot],
    /// Their paths start at the top of the worktree.
    pub written: &'a [PathBuf],
    pub caches: &'a Caches,
    pub now: Timestamp,
}

impl Snapshotter<'_> {
    /// Gives the snapshot of the worktree, and then those of its submodules.
    pub fn whole(&self, survey: &Survey) -> Result<Vec<Snapshot>> {
        let mut checkouts = Vec::new();
        self.add_checkout(
            self.worktree,
            Path::new(""),
            &survey.status,
            survey,
            &mut checkouts,
        )?;
        if checkouts[0].head() != survey.head {
            // A commit has come in between, so the status is of another HEAD.
            return self.whole(&Survey::read(self.worktree, survey.is_shallow)?);
        }
        checkouts[0].index_stamp = survey.index_stamp;
        Ok(checkouts)
    }

    fn capture<'a>(
        &'a self,
        checkout: &'a Repo,
        previous: Option<&'a Snapshot>,
    ) -> Result<Capture<'a>> {
        let owner = access::owner_of(self.worktree.root()?);
        let reader =
            owner.filter(|owner| access::our_user() == access::ROOT && owner.user != access::ROOT);
        Ok(Capture {
            worktree: checkout,
            store: self.store,
            keeper: Keeper::Blob {
                previous,
                now: self.now,
                reader,
            },
        })
    }

    fn add_checkout(
        &self,
        checkout: &Repo,
        path: &Path,
        status: &Status,
        survey: &Survey,
        all: &mut Vec<Snapshot>,
    ) -> Result<()> {
        let previous = self.previous.iter().find(|previous| *previous.path == path);
        let is_own = |file: &&Path| {
            !status
                .submodules
                .iter()
                .any(|inner| file.starts_with(&inner.path))
        };
        let index_stamp = index_stamp(checkout)?;
        let has_new_index = previous.is_none_or(|previous| previous.index_stamp != index_stamp);
        let leads = Leads {
            previous,
            written: self
                .written
                .iter()
                .filter_map(|file| file.strip_prefix(path).ok())
                .filter(is_own)
                .collect(),
            filtered: if has_new_index {
                checkout::tracked_files_with_filter(checkout)?
            } else {
                Vec::new()
            },
            is_shallow: survey.is_shallow,
            caches: self.caches,
        };
        let git_dir = checkout.git_dir.strip_prefix(&self.worktree.git_dir).ok();
        let mut snapshot = Snapshot {
            path: path.into(),
            git_dir: git_dir.filter(|_| !all.is_empty()).map(Into::into),
            index_stamp,
            ..Snapshot::default()
        };
        let capture = self.capture(checkout, previous)?;
        capture.checkout(
            &mut snapshot,
            status,
            selection::select(checkout, checkout.root()?, status, &leads),
        )?;
        capture.state(&mut snapshot)?;
        keep_history(&capture, &mut snapshot, previous)?;
        all.push(snapshot);

        for submodule in &status.submodules {
            let inner_path = path.join(&submodule.path);
            self.add_checkout(&submodule.repo, &inner_path, &submodule.status, survey, all)?;
        }
        Ok(())
    }

    /// Looks only at the written files and at those that were saved last time. Git must have done nothing since.
    pub fn only_files(&self) -> Result<Vec<Snapshot>> {
        let mut checkouts = self.previous.to_vec();
        let (previous, top) = (&self.previous[0], &mut checkouts[0]);
        let root = self.worktree.root()?;
        let mut selection = Selection::default();
        for (path, file) in std::mem::take(&mut top.files) {
            selection.files.insert(
                path,
                Wanted {
                    is_written: file.is_written,
                    ..Wanted::new(file.role)
                },
            );
        }
        for path in std::mem::take(&mut top.absent) {
            selection
                .files
                .insert(path.to_path_buf(), Wanted::new(Role::Changed));
        }
        if !self.written.is_empty() {
            let objects = Objects::open(self.worktree)?;
            let tree = objects.tree_or_empty(previous.head_commit())?;
            for path in self.written {
                let mut wanted = Wanted::new(
                    previous
                        .files
                        .get(path)
                        .map_or(Role::Untracked, |file| file.role),
                );
                if previous.staged.iter().any(|staged| *staged.path == *path) {
                    wanted.role = Role::Changed;
                } else if let Some(in_head) = objects.entry(tree, path)? {
                    wanted = Wanted {
                        unless: Some(in_head),
                        ..Wanted::new(Role::Changed)
                    };
                }
                top.skipped.remove(path);
                selection.files.insert(
                    path.clone(),
                    Wanted {
                        is_written: true,
                        ..wanted
                    },
                );
            }
        }
        selection.files.retain(|path, _| {
            let is_too_large = root
                .join(path)
                .symlink_metadata()
                .is_ok_and(|meta| selection::is_too_large(&meta));
            if is_too_large {
                top.skipped.insert(path.clone(), Skip::TooLarge);
            }
            !is_too_large
        });
        top.folders.clear();
        self.capture(self.worktree, Some(previous))?
            .files(top, root, selection)?;
        Ok(checkouts)
    }
}

/// Saves the commits, the staged contents and the branch's reflog, unless they are those of the last time.
fn keep_history(
    capture: &Capture,
    snapshot: &mut Snapshot,
    previous: Option<&Snapshot>,
) -> Result<()> {
    snapshot.head_moves = reflog::read(capture.worktree, "HEAD")?.len();
    if let Some(previous) = previous
        && previous.head() == snapshot.head()
        && previous.refs == snapshot.refs
        && previous.staged == snapshot.staged
        && previous.state.is_empty()
        && snapshot.state.is_empty()
    {
        snapshot.objects = previous.objects.clone();
        snapshot.branch_log = previous.branch_log;
        return Ok(());
    }
    let in_state = BTreeSet::from_iter(operation::ids_in_state(capture.worktree)?);
    capture.objects(snapshot, in_state, Allowance::QUICK)?;
    capture.branch_log(snapshot)
}
