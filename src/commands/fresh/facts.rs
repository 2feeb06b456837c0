//! What the survey finds, as plain data. A check that was skipped has no facts.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::error::{Arguments, GitAt, Hint};
use crate::git::ObjectId;
use crate::git::objects::{Difference, Divergence};
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::history::remote::{Tip, Unreachable, Upstream};
use crate::history::resurrection::Resurrections;
use crate::sys::lock::Holder;
use crate::sys::path_list::PathList;
use crate::worktree::catalog::Catalog;

pub struct Facts<'a> {
    pub root: PathBuf,
    pub git: GitAt,
    pub now: Timestamp,
    pub branch: Option<String>,
    pub head: ObjectId,
    /// Another job that holds the worktree.
    pub holder: Option<Holder>,
    pub position: Option<Position>,
    pub dirt: Option<Dirt>,
    pub catalog: Catalog,
    pub catalog_is_committed: bool,
    pub planned: &'a PathList,
    pub resurrections: Resurrections,
    pub allow: AllowCommand,
}

/// Where HEAD stands among the commits that it should be level with.
pub struct Position {
    /// The commit of `--expect`, in full if we have it.
    pub expected: Option<String>,
    pub upstream: Upstream<Distance>,
    pub base: Option<Distance>,
    /// Without this the remote has only warnings to give, so it may be unreachable.
    pub needs_remote: bool,
    pub unreachable: Option<Unreachable>,
    pub was_just_asked: bool,
    pub last_fetch: Option<Timestamp>,
}

pub struct Distance {
    pub tip: Tip,
    /// This is unknown if the tip's commits could not be had.
    pub divergence: Option<Divergence>,
    pub fork: Option<ObjectId>,
    /// What HEAD has changed since the fork.
    pub ours: Vec<Difference>,
    /// What the tip has.
    pub theirs: Vec<Difference>,
}

#[derive(Default)]
pub struct Dirt {
    pub changes: Vec<Change>,
    pub operation: Option<Operation>,
    pub index_lock: Option<(PathBuf, Timestamp)>,
    pub absent_submodules: Vec<PathBuf>,
    /// How many entries a sparse checkout leaves out.
    pub left_out: usize,
}

/// `git fresh allow` as it works from where the user stands.
pub struct AllowCommand {
    pub git: GitAt,
    pub ticket: Option<PathBuf>,
}

impl AllowCommand {
    pub fn hint(&self, path: PathBuf) -> Hint {
        let mut ticket = Vec::new();
        if let Some(file) = &self.ticket {
            ticket = vec!["--ticket".into(), file.into()];
        }
        Hint::AllowResurrection {
            git: self.git.clone(),
            ticket: Arguments(ticket),
            path: path.into(),
        }
    }
}
