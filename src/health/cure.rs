//! What `mend` does about a finding, as plain data.

use std::path::PathBuf;

use bstr::BString;

use super::relocation::MoveJournal;
use crate::git::repo::Repo;
use crate::text::{Tense, show, show_bytes};

#[derive(Clone, Debug)]
pub enum Cure {
    FinishMove(Box<MoveJournal>),
    /// The worktree has the admin directory and the folder that belong together.
    Relink(Repo),
    /// As `Relink`, for a main checkout or a submodule and its git directory.
    Rejoin(Repo),
    ClearLock {
        worktree: Repo,
        lock: PathBuf,
    },
    UnsetBare {
        repo: Repo,
        file: PathBuf,
    },
    /// The borrower with this store is repaired as its audit has planned.
    RepairObjects {
        store: PathBuf,
        effect: ObjectRepair,
    },
    /// The worktree is the ghost, with the admin directory that lists it.
    Restore(Repo),
    SetUrl {
        repo: Repo,
        key: String,
        old: BString,
        new: BString,
    },
}

#[derive(Clone, Debug)]
pub enum ObjectRepair {
    FollowLender,
    Detach { bytes_to_copy: u64 },
    DropDeadEntry,
    SetRefsAside,
    BringObjects,
}

impl Cure {
    /// A repair may need those with a lower number to be done, as a ghost's files need its objects.
    pub(super) fn turn(&self) -> u8 {
        match self {
            Self::FinishMove(_) => 0,
            Self::Relink(_) | Self::Rejoin(_) => 1,
            Self::ClearLock { .. } => 2,
            Self::UnsetBare { .. } => 3,
            Self::RepairObjects { .. } => 4,
            Self::Restore(_) => 5,
            Self::SetUrl { .. } => 6,
        }
    }

    pub fn describe(&self, tense: Tense) -> String {
        let (done, planned, what) = match self {
            Self::FinishMove(_) => ("finished", "finish", "the move".into()),
            Self::Relink(worktree) => {
                ("linked", "link", format!("it to {}", show(worktree.home())))
            }
            Self::Rejoin(checkout) => (
                "linked",
                "link",
                format!("it to {}", show(&checkout.git_dir)),
            ),
            Self::ClearLock { .. } => ("cleared", "clear", "it".into()),
            Self::UnsetBare { .. } => ("set", "set", "core.bare to false".into()),
            Self::RepairObjects { effect, .. } => match effect {
                ObjectRepair::FollowLender => ("linked", "link", "it to its lender again".into()),
                ObjectRepair::Detach { .. } => ("made", "make", "it self-contained".into()),
                ObjectRepair::DropDeadEntry => ("removed", "remove", "the dead entry".into()),
                ObjectRepair::SetRefsAside => ("set", "set", "those refs aside".into()),
                ObjectRepair::BringObjects => ("brought", "bring", "back the lost objects".into()),
            },
            Self::Restore(_) => ("restored", "restore", "it".into()),
            Self::SetUrl { key, new, .. } => {
                let key = show_bytes(key.as_bytes());
                ("pointed", "point", format!("{key} at {}", show_bytes(new)))
            }
        };
        match tense {
            Tense::Did => format!("{done} {what}"),
            Tense::Would => format!("would {planned} {what}"),
        }
    }

    /// Gives the most that it copies, where it cannot make hard links.
    pub fn bytes_to_copy(&self) -> u64 {
        match self {
            Self::RepairObjects {
                effect: ObjectRepair::Detach { bytes_to_copy },
                ..
            } => *bytes_to_copy,
            _ => 0,
        }
    }
}
