//! The saved state of one checkout. It is stored, so later releases must read what this one writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::{self, is_default};
use crate::error::{Error, Result};
use crate::git::head::Head;
use crate::git::objects::{EntryKind, TreeEntry};
use crate::git::staging::Staged;
use crate::git::{ObjectId, StoredId};
use crate::sys::attributes::Attributes;
use crate::sys::meta::{Meta, Stamp};
use crate::sys::paths;
use crate::sys::stored::{self, StoredPath, pairs};
use crate::text::show;

/// Each path in it starts at the top of its own checkout.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// Where a submodule lies in the worktree. For the worktree itself this is empty.
    pub path: StoredPath,
    /// Where a submodule's git directory lies in the worktree's own.
    pub git_dir: Option<StoredPath>,
    pub extent: Extent,
    pub branch: Option<String>,
    pub head: Option<StoredId>,
    /// The refs that go with this state. One with no id did not exist.
    pub refs: BTreeMap<String, Option<StoredId>>,
    /// The settings of a branch that we deleted.
    pub branch_settings: Vec<(String, String)>,
    /// The blob that holds the branch's reflog.
    pub branch_log: Option<StoredId>,
    pub staged: Vec<Staged>,
    /// The files of an unfinished operation, and in a rescue the index. Their paths start in the git directory.
    #[serde(with = "pairs")]
    pub state: BTreeMap<PathBuf, SavedFile>,
    #[serde(with = "pairs")]
    pub files: BTreeMap<PathBuf, SavedFile>,
    /// The paths that were not on disk, and that a restore must not leave there.
    pub absent: BTreeSet<StoredPath>,
    #[serde(with = "pairs")]
    pub folders: BTreeMap<PathBuf, Attributes>,
    /// The tracked files whose bytes git gives back, but not their attributes.
    #[serde(with = "pairs")]
    pub unchanged: BTreeMap<PathBuf, Attributes>,
    #[serde(with = "pairs")]
    pub skipped: BTreeMap<PathBuf, Skip>,
    /// The objects in the entry's private store that the repository needs for this state.
    pub objects: BTreeSet<StoredId>,
    /// How long HEAD's reflog was, which tells what git has done since.
    pub head_moves: usize,
    pub index_stamp: Option<Stamp>,
    /// Where a rescue has those of the files that have no blob.
    #[serde(skip)]
    pub saved_in: SavedIn,
}

/// How much of a checkout a snapshot is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    #[default]
    Whole,
    SomeFiles,
    /// Its paths start in the common git directory.
    SomeGitFiles,
    /// It has a branch with its reflog and settings, and no files.
    Branch,
}

#[derive(Clone, Debug, Default)]
pub struct SavedIn {
    pub files: PathBuf,
    pub state: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedFile {
    pub role: Role,
    /// A write tool has written it, so it is work whatever git says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_written: bool,
    /// With none, it is in the rescue's folder, where it may be a whole folder itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<Blob>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Changed,
    Untracked,
    Ignored,
    /// Git calls it clean, but would not give these bytes back, or has been told not to look.
    Converted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blob {
    pub id: StoredId,
    pub kind: FileKind,
    /// Version 1 kept none.
    pub attributes: Option<Attributes>,
    /// While the file on disk has this stamp, it need not be read again.
    pub stamp: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileKind {
    File,
    Executable,
    Symlink,
}

/// Why a checkpoint does not hold a path. A restore leaves such a path alone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    #[strum(to_string = "it is too large")]
    TooLarge,
    #[strum(to_string = "there is too much to save quickly")]
    TooMuch,
    #[strum(to_string = "it cannot be read")]
    Unreadable,
    #[strum(to_string = "it is closed to the worktree's owner")]
    ClosedToOwner,
    #[strum(to_string = "it is a repository of its own")]
    Repository,
    /// It is a cache, a large ignored path, another worktree or a mount, none of which a checkpoint is for.
    #[strum(to_string = "it is not this worktree's work")]
    NoWork,
}

impl Snapshot {
    pub fn head_commit(&self) -> Option<ObjectId> {
        Some(self.head?.0)
    }

    pub fn head(&self) -> Head {
        Head {
            branch: self.branch.clone(),
            commit: self.head_commit(),
        }
    }

    pub fn is_of_submodule(&self) -> bool {
        !self.path.as_os_str().is_empty()
    }

    /// Gives a path of this checkout as it reads from the top of the worktree.
    pub fn full_path(&self, path: &Path) -> PathBuf {
        paths::joined(&self.path, path)
    }

    /// Gives the skipped paths that may have held work.
    pub fn gaps(&self) -> impl Iterator<Item = (&PathBuf, &Skip)> {
        self.skipped.iter().filter(|(_, why)| **why != Skip::NoWork)
    }

    /// Whether `git status` would have listed more than deletions.
    pub fn has_changes(&self) -> bool {
        let is_listed = |file: &SavedFile| matches!(file.role, Role::Changed | Role::Untracked);
        !self.staged.is_empty() || self.files.values().any(is_listed)
    }

    pub fn has_skipped(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|above| self.skipped.contains_key(above))
    }

    /// Whether a restore of either would give the same, apart from times.
    pub fn is_alike(&self, other: &Self) -> bool {
        self.path == other.path
            && self.head() == other.head()
            && self.refs == other.refs
            && self.staged == other.staged
            && self.absent == other.absent
            && self.gaps().eq(other.gaps())
            && are_alike(&self.state, &other.state, SavedFile::is_alike)
            && are_alike(&self.files, &other.files, SavedFile::is_alike)
            && are_alike(&self.folders, &other.folders, Attributes::is_alike)
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let listed = [&self.path]
            .into_iter()
            .chain(&self.git_dir)
            .chain(&self.absent);
        listed
            .map(|path| &**path)
            .chain(self.state.keys())
            .chain(self.files.keys())
            .chain(self.folders.keys())
            .chain(self.unchanged.keys())
    }
}

fn are_alike<T>(
    a: &BTreeMap<PathBuf, T>,
    b: &BTreeMap<PathBuf, T>,
    is_alike: fn(&T, &T) -> bool,
) -> bool {
    a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_alike(a, b))
}

impl SavedFile {
    pub fn in_folder(role: Role) -> Self {
        Self {
            role,
            is_written: false,
            blob: None,
        }
    }

    pub fn id(&self) -> Option<ObjectId> {
        Some(self.blob.as_ref()?.id.0)
    }

    /// Whether this is uncommitted work that git would show, or that an agent wrote.
    pub fn is_work(&self) -> bool {
        match self.role {
            Role::Changed | Role::Untracked => true,
            Role::Ignored => self.is_written,
            Role::Converted => false,
        }
    }

    pub fn is_written_and_ignored(&self) -> bool {
        self.is_written && self.role == Role::Ignored
    }

    fn is_alike(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (&self.blob, &other.blob) else {
            return false;
        };
        let attributes = a.attributes.as_ref().zip(b.attributes.as_ref());
        a.tree_entry() == b.tree_entry() && attributes.is_some_and(|(a, b)| a.is_alike(b))
    }
}

impl Blob {
    pub fn tree_entry(&self) -> TreeEntry {
        TreeEntry {
            kind: self.kind.into(),
            id: self.id.0,
        }
    }
}

impl FileKind {
    pub fn of(is_symlink: bool, meta: &impl Meta) -> Self {
        if is_symlink {
            Self::Symlink
        } else if meta.is_executable() {
            Self::Executable
        } else {
            Self::File
        }
    }
}

impl From<FileKind> for EntryKind {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::File => Self::Blob,
            FileKind::Executable => Self::BlobExecutable,
            FileKind::Symlink => Self::Link,
        }
    }
}

impl From<EntryKind> for FileKind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::BlobExecutable => Self::Executable,
            EntryKind::Link => Self::Symlink,
            _ => Self::File,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    /// The worktree comes first, and each submodule after its superproject.
    checkouts: T,
}

pub fn encode(checkouts: &[Snapshot]) -> Result<Vec<u8>> {
    stored::to_line_of_version(&Stored { checkouts }, record::VERSION)
}

/// `source` names the text in errors.
pub fn decode(text: &[u8], source: &Path) -> Result<Vec<Snapshot>> {
    let Stored::<Vec<Snapshot>> { checkouts } =
        stored::from_line_of_version(text, record::VERSION, source)?;
    require_sane(&checkouts, source)?;
    Ok(checkouts)
}

/// A damaged entry must not make us write outside the worktree.
pub fn require_sane(checkouts: &[Snapshot], source: &Path) -> Result<()> {
    let mut all_paths = checkouts.iter().flat_map(Snapshot::paths);
    if checkouts.is_empty() || !all_paths.all(|path| paths::stays_below(path)) {
        return Err(Error::new(format!("{} is damaged", show(source))));
    }
    Ok(())
}
