//! Where a worktree stands.

use std::fmt::{self, Display};
use std::path::Path;

use bstr::ByteSlice;

use super::ids::{ObjectId, abbreviate, parse_id};
use super::reftable;
use crate::sys::{input, paths};

pub const BRANCHES: &str = "refs/heads/";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    /// The name without `refs/heads/`. A detached HEAD has none.
    pub branch: Option<String>,
    /// A branch that has no commit yet has none.
    pub commit: Option<ObjectId>,
}

impl Head {
    pub fn detached(commit: ObjectId) -> Self {
        Self {
            branch: None,
            commit: Some(commit),
        }
    }

    pub fn on_branch(name: impl Into<String>) -> Self {
        Self {
            branch: Some(name.into()),
            commit: None,
        }
    }

    /// Gives the branch, or the commit if HEAD is detached, with no process started and no ref resolved. The result is
    /// empty if the files do not tell.
    pub fn from_files(git_dir: &Path) -> Self {
        let file = git_dir.join("HEAD");
        if let Ok(target) = std::fs::read_link(&file) {
            return Self::naming(paths::bytes(&target));
        }
        let line = input::read_line(&file).unwrap_or_default();
        match line.strip_prefix(b"ref:").map(<[u8]>::trim_ascii) {
            // In a reftable repository the file is only a marker.
            Some(b"refs/heads/.invalid") => match reftable::head(git_dir) {
                Some(reftable::Value::Symbolic(name)) => Self::naming(&name),
                Some(reftable::Value::Commit(commit)) => Self::detached(commit),
                None => Self::default(),
            },
            Some(name) => Self::naming(name),
            None => Self {
                branch: None,
                commit: parse_id(&line),
            },
        }
    }

    fn naming(full_name: &[u8]) -> Self {
        match full_name.strip_prefix(BRANCHES.as_bytes()) {
            Some(branch) => Self::on_branch(branch.to_str_lossy()),
            None => Self::default(),
        }
    }
}

impl Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.branch, self.commit.map(abbreviate)) {
            (Some(branch), Some(commit)) => write!(f, "on {branch} at {commit}"),
            (Some(branch), None) => write!(f, "on {branch} with no commit"),
            (None, commit) => write!(f, "detached at {}", commit.unwrap_or_default()),
        }
    }
}
