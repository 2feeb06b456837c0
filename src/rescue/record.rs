//! What the timeline tells of an entry. It is stored, so later releases must read what this one writes.

use std::fmt::{self, Display};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::worktree_id;
use crate::git::head::Head;
use crate::git::repo::{MAIN_WORKTREE, Repo};
use crate::git::{ObjectId, StoredId};
use crate::sys::stored::StoredPath;
use crate::text::{brief, count, show};

/// The version of records and snapshots.
pub const VERSION: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub kind: Kind,
    pub created: Timestamp,
    /// With none, the entry is kept for good.
    pub expires: Option<Timestamp>,
    /// Where the worktree and the repository were. Either may have moved since.
    pub worktree: StoredPath,
    pub common_dir: Option<StoredPath>,
    /// The name that the worktree's admin directory had.
    pub admin_name: Option<StoredPath>,
    pub worktree_id: Option<String>,
    pub branch: Option<String>,
    pub head: Option<StoredId>,
    pub cause: Cause,
    /// How many files or whole folders it holds. A checkpoint's ignored files do not count.
    pub files: usize,
    /// How many paths it has had to leave out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: usize,
    /// The disk that its new objects took, before any packing.
    pub object_bytes: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub loss: Option<Loss>,
    /// For a checkpoint this is its commit in the private store, and for a rescue its stash.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<StoredId>,
    /// The folder was gone already, so a removal has saved only the admin directory.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folder_was_missing: bool,
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Reset,
    Undo,
    Prune,
    Checkpoint,
    Repair,
    Branch,
}

/// Why an entry was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Wrote {
        agent: String,
        files: Sample,
    },
    Before {
        agent: String,
        command: String,
    },
    After {
        agent: String,
        command: String,
    },
    /// Version 1 did not note which tool had run.
    AfterSomeTool,
    /// One of our own commands has just changed the worktree.
    AfterOurStep,
    Saved {
        message: Option<String>,
    },
    Reset,
    Undo {
        of: Option<String>,
    },
    Removal,
    BranchDeletion {
        branch: String,
    },
    Repair {
        of: StoredPath,
    },
}

/// How many paths there are, and the first few.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub count: usize,
    pub first: Vec<StoredPath>,
}

/// What a step took away of the work that an entry holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub step: Step,
    pub files: Sample,
    pub commits: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    #[strum(to_string = "{command}")]
    Command { command: String },
    #[strum(to_string = "a step that no hook saw")]
    Unseen,
    #[strum(to_string = "git fresh reset")]
    Reset,
    #[strum(to_string = "an undo")]
    Undo,
    #[strum(to_string = "git wt-prune")]
    Removal,
    #[strum(to_string = "the folder's disappearance")]
    Disappearance,
}

impl Record {
    /// Makes the record of an entry that holds nothing yet.
    pub fn new(id: String, worktree: &Repo, root: &Path, cause: Cause, now: Timestamp) -> Self {
        Self {
            id,
            kind: cause.kind(),
            created: now,
            expires: None,
            worktree: root.into(),
            common_dir: Some(worktree.common_dir.clone().into()),
            admin_name: Some(worktree.worktree_key().into()),
            worktree_id: worktree_id::read(&worktree.git_dir),
            branch: None,
            head: None,
            cause,
            files: 0,
            skipped: 0,
            object_bytes: 0,
            loss: None,
            commit: None,
            folder_was_missing: false,
        }
    }

    pub fn head_commit(&self) -> Option<ObjectId> {
        Some(self.head?.0)
    }

    pub fn head(&self) -> Head {
        Head {
            branch: self.branch.clone(),
            commit: self.head_commit(),
        }
    }

    pub fn is_of_main_checkout(&self) -> bool {
        let name = self.admin_name.as_ref();
        name.is_some_and(|name| name.as_os_str() == MAIN_WORKTREE)
    }
}

impl Cause {
    fn kind(&self) -> Kind {
        match self {
            Self::Reset => Kind::Reset,
            Self::Undo { .. } => Kind::Undo,
            Self::Removal => Kind::Prune,
            Self::BranchDeletion { .. } => Kind::Branch,
            Self::Repair { .. } => Kind::Repair,
            Self::Wrote { .. }
            | Self::Before { .. }
            | Self::After { .. }
            | Self::AfterSomeTool
            | Self::AfterOurStep
            | Self::Saved { .. } => Kind::Checkpoint,
        }
    }

    pub fn agent(&self) -> Option<&str> {
        match self {
            Self::Wrote { agent, .. } | Self::Before { agent, .. } | Self::After { agent, .. } => {
                Some(agent)
            }
            _ => None,
        }
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wrote { files, .. } => write!(f, "wrote {files}"),
            Self::Before { command, .. } => write!(f, "before `{command}`"),
            Self::After { command, .. } => write!(f, "after `{command}`"),
            Self::AfterSomeTool => f.write_str("after a tool call"),
            Self::AfterOurStep => f.write_str("after a reset, undo or restore"),
            Self::Saved {
                message: Some(message),
            } => write!(f, "saved: {message}"),
            Self::Saved { message: None } => f.write_str("saved by hand"),
            Self::Reset => f.write_str("before `git fresh reset`"),
            Self::Undo { of: Some(id) } => write!(f, "before the undo of {id}"),
            Self::Undo { of: None } => f.write_str("before an undo"),
            Self::Removal => f.write_str("before `git wt-prune` removed it"),
            Self::BranchDeletion { branch } => {
                write!(f, "before `git wt-prune` deleted the branch {branch}")
            }
            Self::Repair { of } => write!(f, "before a repair replaced {}", show(of)),
        }
    }
}

impl Sample {
    const NAMED: usize = 3;

    pub fn of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut sample = Self::default();
        for path in paths {
            sample.count += 1;
            if sample.count <= Self::NAMED {
                sample.first.push(path.as_ref().into());
            }
        }
        sample
    }
}

impl Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_NAME: usize = 80;
        let names: Vec<_> = self
            .first
            .iter()
            .map(|path| brief(&show(path), LONGEST_NAME))
            .collect();
        f.write_str(&names.join(", "))?;
        match self.count.saturating_sub(names.len()) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

impl Loss {
    /// Gives `None` if nothing was taken.
    pub fn of(step: Step, files: Sample, commits: usize) -> Option<Self> {
        (files.count > 0 || commits > 0).then_some(Self {
            step,
            files,
            commits,
        })
    }

    /// Says how much went, as in "1 commit and 2 files".
    pub fn amount(&self) -> String {
        match (self.commits, self.files.count) {
            // Version 1 did not count.
            (0, 0) => "what it holds".into(),
            (0, files) => count(files, "file"),
            (commits, 0) => count(commits, "commit"),
            (commits, files) => {
                format!("{} and {}", count(commits, "commit"), count(files, "file"))
            }
        }
    }

    /// As [`Self::amount`], with the names of the first files.
    pub fn what(&self) -> String {
        if self.files.first.is_empty() {
            return self.amount();
        }
        format!("{} ({})", self.amount(), self.files)
    }
}

impl Step {
    pub fn is_command(&self) -> bool {
        matches!(self, Self::Command { .. })
    }

    /// Gives the step as it reads in a sentence.
    pub fn in_words(&self) -> String {
        match self {
            Self::Command { .. } | Self::Reset | Self::Removal => format!("`{self}`"),
            Self::Unseen | Self::Undo | Self::Disappearance => self.to_string(),
        }
    }
}
