//! What the user should know about a worktree that was brought back.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::error::{Error, UndoCommand};
use crate::git::{ObjectId, abbreviate};
use crate::rescue::entry::Contents;
use crate::rescue::record::{Kind, Loss, Sample};
use crate::rescue::snapshot::Skip;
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
    ChangesBroughtBack {
        number: usize,
        from: Kind,
    },
    FilesKept(usize),
    FilesAbsent {
        number: usize,
        root: PathBuf,
    },
    FilesUncounted(Error),
    /// The entry had to leave these paths out.
    Skipped {
        paths: Sample,
        why: Skip,
    },
    NotBroughtBack {
        path: PathBuf,
        error: Error,
    },
    AttributesLost {
        path: PathBuf,
        error: Error,
    },
    StagedVersionGone(PathBuf),
    CommitGone(ObjectId),
    /// Version 1 kept a submodule's rescue in the submodule.
    SubmoduleRescueGone(PathBuf),
    SubmoduleAbsent(PathBuf),
    /// The disk had no room for copies, so the entry has given up its files.
    EntryUsedUp(String),
    /// The entry holds a reflog that could not be put back.
    RescueKept(String),
    NoNewCheckpoint(Error),
    /// The worktree is sound, but this entry has work that it has lost.
    StillLost {
        kind: Kind,
        loss: Loss,
        command: UndoCommand,
    },
    CheckpointOfAnotherBranch {
        id: String,
    },
    /// The checkpoint's version of a file could not take its place, and is at `place`.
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

impl Note {
    /// Whether something that the entry should have given has not come back.
    pub fn is_failure(&self) -> bool {
        matches!(
            self,
            Self::NotBroughtBack { .. } | Self::CommitGone(_) | Self::SubmoduleRescueGone(_)
        )
    }

    /// Whether HEAD is not where the entry had it.
    pub fn is_about_head(&self) -> bool {
        matches!(
            self,
            Self::DetachedFrom(_)
                | Self::BranchLeftAlone(_)
                | Self::OldBranchInUse(_)
                | Self::OldBranchMoved(_)
        )
    }

    /// Whether the worktree is in any way not as it was.
    pub fn is_shortfall(&self) -> bool {
        self.is_failure()
            || self.is_about_head()
            || matches!(
                self,
                Self::Skipped { .. }
                    | Self::AttributesLost { .. }
                    | Self::StagedVersionGone(_)
                    | Self::SubmoduleAbsent(_)
                    | Self::CheckpointOfAnotherBranch { .. }
                    | Self::KeptBeside { .. }
            )
    }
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
            Self::ChangesBroughtBack { number, from } => {
                let source = if *from == Kind::Checkpoint {
                    "the last checkpoint"
                } else {
                    "the rescue of its removal"
                };
                write!(f, "brought back {} from {source}", count(*number, "change"))
            }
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
            Self::Skipped { paths, why } => {
                write!(f, "{paths} could not be saved at the time: {why}")
            }
            Self::NotBroughtBack { path, error } => {
                write!(f, "{} has not come back: {error}", show(path))
            }
            Self::AttributesLost { path, error } => write!(
                f,
                "{} is back without all its attributes: {error}",
                show(path)
            ),
            Self::StagedVersionGone(path) => {
                write!(f, "the version of {} that was staged is gone", show(path))
            }
            Self::CommitGone(commit) => write!(
                f,
                "the commit {} is gone, so only the uncommitted files come back",
                abbreviate(*commit)
            ),
            Self::SubmoduleRescueGone(path) => write!(
                f,
                "what was saved of the submodule {} went with its repository",
                show(path)
            ),
            Self::SubmoduleAbsent(path) => write!(
                f,
                "the submodule {} could not be checked out as it was",
                show(path)
            ),
            Self::EntryUsedUp(id) => write!(
                f,
                "the disk had no room for copies, so the files were moved out of {id}, which is now gone"
            ),
            Self::RescueKept(id) => write!(
                f,
                "rescue {id} stays, since it alone holds the old reflog of the branch"
            ),
            Self::NoNewCheckpoint(error) => {
                write!(f, "the checkpoints were not brought up to date: {error}")
            }
            Self::StillLost {
                kind,
                loss,
                command,
            } => {
                let entry = if *kind == Kind::Checkpoint {
                    "checkpoint"
                } else {
                    "rescue"
                };
                write!(
                    f,
                    "but {} took {}; `{command}` goes back to the {entry} from before that",
                    loss.step.in_words(),
                    loss.what()
                )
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

/// Tells what an entry does not hold of the wanted paths.
pub fn gaps_of(contents: &Contents, is_wanted: impl Fn(&Path) -> bool) -> Vec<Note> {
    let mut by_reason: Vec<(Skip, Vec<PathBuf>)> = Vec::new();
    for snapshot in &contents.checkouts {
        for (path, why) in snapshot.gaps() {
            let path = snapshot.full_path(path);
            if !is_wanted(&path) {
                continue;
            }
            match by_reason.iter_mut().find(|(known, _)| known == why) {
                Some((_, paths)) => paths.push(path),
                None => by_reason.push((*why, vec![path])),
            }
        }
    }
    let skipped = by_reason.into_iter().map(|(why, paths)| Note::Skipped {
        paths: Sample::of(paths),
        why,
    });
    let gone = contents
        .missing_submodules
        .iter()
        .filter(|path| is_wanted(path));
    skipped
        .chain(gone.cloned().map(Note::SubmoduleRescueGone))
        .collect()
}
