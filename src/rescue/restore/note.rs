//! What the user should know about a worktree that was brought back.

use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::error::Error;
use crate::text::{count, quote, show};

#[derive(Clone, Debug)]
pub enum Note {
    BranchCreated(String),
    /// The branch is in use, so the rebuilt worktree is not on it.
    DetachedFrom(String),
    /// The branch is in use, so the undo of a reset has not moved it.
    BranchLeftAlone(String),
    /// After the undo of a removal the worktree is not on its old branch, which is in use.
    OldBranchInUse(String),
    OldBranchMoved(String),
    SetAside {
        from: PathBuf,
        to: PathBuf,
    },
    ChangesBroughtBack(usize),
    FilesKept(usize),
    FilesAbsent {
        number: usize,
        root: PathBuf,
    },
    FilesUncounted(Error),
    CheckpointOfAnotherBranch {
        id: String,
    },
    /// The checkpoint's version of a file could not take its place, and is in `place`, a file or a ref.
    KeptBeside {
        path: PathBuf,
        why: Clash,
        place: PathBuf,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Clash {
    #[strum(to_string = "a newer commit changed it too")]
    NewerCommit,
    #[strum(to_string = "it was written again since")]
    NewerFile,
    #[strum(to_string = "its submodule is not checked out")]
    AbsentSubmodule,
}

impl Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DETACHED: &str = "so the worktree is detached at its old commit";
        match self {
            Self::BranchCreated(branch) => write!(f, "created the branch {branch}"),
            Self::DetachedFrom(branch) => write!(
                f,
                "{branch} is checked out in another worktree, so this one is detached"
            ),
            Self::BranchLeftAlone(branch) => write!(
                f,
                "{branch} is now checked out in another worktree, so it stays where it is"
            ),
            Self::OldBranchInUse(branch) => write!(
                f,
                "the branch {branch} is checked out elsewhere, {DETACHED}"
            ),
            Self::OldBranchMoved(branch) => {
                write!(f, "the branch {branch} has moved since, {DETACHED}")
            }
            Self::SetAside { from, to } => write!(f, "moved {} to {}", show(from), show(to)),
            Self::ChangesBroughtBack(number) => write!(
                f,
                "brought back {} from the last checkpoint",
                count(*number, "change")
            ),
            Self::FilesKept(number) => {
                write!(f, "kept the {} found in the folder", count(*number, "file"))
            }
            Self::FilesAbsent { number, root } => write!(
                f,
                "{} absent; unless that is meant, run `git -C {} checkout-index --all --quiet`",
                count(*number, "tracked file"),
                quote(root)
            ),
            Self::FilesUncounted(error) => {
                write!(f, "cannot tell whether tracked files are absent: {error}")
            }
            Self::CheckpointOfAnotherBranch { id } => write!(
                f,
                "checkpoint {id} is of another branch, and was not merged"
            ),
            Self::KeptBeside { path, why, place } => {
                write!(
                    f,
                    "{}: {why}; the checkpoint's version is in {}",
                    show(path),
                    show(place)
                )
            }
        }
    }
}

impl serde::Serialize for Note {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
