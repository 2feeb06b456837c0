//! The commands that hints suggest, and their parts. Each is displayed so that it can be pasted into a shell.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::text::{Quoted, quote};

/// The start of a suggested git command, as it works from where the user stands.
#[derive(Clone, Debug, PartialEq)]
pub enum GitAt {
    Here,
    Folder(PathBuf),
    /// We do not know the repository, so the user has to fill it in.
    Unknown,
}

impl Display for GitAt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Here => f.write_str("git"),
            Self::Folder(folder) => write!(f, "git -C {}", quote(folder)),
            Self::Unknown => f.write_str("git -C REPOSITORY"),
        }
    }
}

/// The one command that makes a worktree sound again.
#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum RecoveryCommand {
    #[strum(to_string = "{git} wt-guard restore {root}")]
    Restore { git: GitAt, root: Quoted },
    #[strum(to_string = "{git} wt-guard restore {root} --branch {branch}")]
    RestoreOnNewBranch {
        git: GitAt,
        root: Quoted,
        branch: String,
    },
    #[strum(to_string = "{git} wt-guard add {root} -b {branch}")]
    Add {
        git: GitAt,
        root: Quoted,
        branch: String,
    },
}

/// The command that puts a worktree back as an entry has it.
#[derive(Clone, Debug, PartialEq)]
pub struct UndoCommand {
    pub git: GitAt,
    pub id: String,
}

impl Display for UndoCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} upkeep undo {}", self.git, self.id)
    }
}

/// The arguments of a suggested command. Each is displayed with a blank before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Arguments(pub Vec<Quoted>);

impl<W: Into<Quoted>> FromIterator<W> for Arguments {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Self {
        Self(words.into_iter().map(Into::into).collect())
    }
}

impl Arguments {
    /// More paths than this make a command too long to read.
    pub const MOST_PATHS: usize = 5;

    /// Gives the first few paths, each as a pathspec that means it and no other.
    pub fn of_paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let literal = |path: &PathBuf| {
            let bytes = path.as_os_str().as_encoded_bytes();
            let is_special =
                bytes.starts_with(b":") || bytes.iter().any(|byte| b"*?[\\".contains(byte));
            let mut word = OsString::from(if is_special { ":(literal)" } else { "" });
            word.push(path);
            word
        };
        paths
            .into_iter()
            .take(Self::MOST_PATHS)
            .map(literal)
            .collect()
    }
}

impl Display for Arguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|word| write!(f, " {word}"))
    }
}
