//! What the survey finds, as plain data. A check that was skipped has no facts.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::error::{GitAt, Hint};
use crate::git::objects::{Difference, Divergence};
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::git::{ObjectId, abbreviate};
use crate::history::parting::Parting;
use crate::history::remote::{BaseDoubt, Tip, Unreachable, Upstream};
use crate::history::resurrection::Resurrections;
use crate::history::reverts::Revert;
use crate::sys::lock::Holder;
use crate::sys::path_list::PathList;
use crate::worktree::catalog::Catalog;

pub struct Facts<'a> {
    pub root: PathBuf,
    pub git: GitAt,
    /// How a suggested command gets to the top of the worktree, where the paths of findings start.
    pub git_at_top: GitAt,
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
    pub revert: Option<Revert>,
    /// The ticket, as it reads from the top of the worktree.
    pub ticket: Option<PathBuf>,
}

/// Where HEAD stands among the commits that it should be level with.
pub struct Position {
    /// The commit of `--expect`, in full if we have it.
    pub expected: Option<String>,
    /// The files of that commit that HEAD lacks, where something lies on disk.
    pub in_the_way_of_expected: Vec<PathBuf>,
    pub upstream: Upstream<Distance>,
    pub base: Option<Distance>,
    /// Without this the remote has only warnings to give, so it may be unreachable.
    pub needs_remote: bool,
    pub unreachable: Option<Unreachable>,
    pub was_just_asked: bool,
    pub reused_answer: Option<Timestamp>,
    pub last_fetch: Option<Timestamp>,
    pub base_doubt: Option<BaseDoubt>,
    pub story: BranchHistory,
}

/// What has happened to the branch. Each part is looked into only where it changes the advice.
#[derive(Default)]
pub struct BranchHistory {
    pub parting: Parting,
    pub push: Push,
    /// The branch has had work of its own, and the base has all of it. This says what to switch to.
    pub finished: Option<SwitchTarget>,
    /// The upstream is gone, and was the branch that this one is stacked on. The base has its work, which ended here.
    pub merged_parent: Option<ObjectId>,
    /// HEAD is detached, and has commits that no ref holds.
    pub has_unheld_commits: bool,
}

/// Where the commits of the branch are to go.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Push {
    /// `git push` updates the upstream.
    #[default]
    ToUpstream,
    /// The branch has no upstream, or is only cut from that. It would be a new branch of this remote.
    AsNew(String),
    /// It has no upstream, but was pushed to this tracking ref, which has commits that it lacks.
    Untracked(String),
    /// The settings send it to another remote, which lacks some of its commits.
    Elsewhere,
    /// There is no remote, or nothing that a plain push could add there.
    Nowhere,
}

pub enum SwitchTarget {
    Branch(String),
    /// There is no local branch of the base, or another worktree has it checked out.
    Commit(ObjectId),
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
    /// The files that the tip has added, where HEAD has none and something lies on disk.
    pub in_the_way: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Dirt {
    pub changes: Vec<Change>,
    pub operation: Option<Operation>,
    pub index_lock: Option<(PathBuf, Timestamp)>,
    /// Git's other lock files, as far as no running git can hold them.
    pub leftover_locks: Vec<PathBuf>,
    pub absent_submodules: Vec<PathBuf>,
    /// How many entries a sparse checkout leaves out.
    pub left_out: usize,
}

impl Facts<'_> {
    pub fn operation(&self) -> Option<Operation> {
        self.dirt.as_ref()?.operation
    }

    pub fn changes(&self) -> &[Change] {
        self.dirt.as_ref().map_or(&[], |dirt| &dirt.changes)
    }

    /// Gives the step that has to come before HEAD may leave, if it is detached and alone holds some commits.
    pub fn keep_detached_commits(&self) -> Option<Hint> {
        self.position
            .as_ref()?
            .story
            .has_unheld_commits
            .then(|| Hint::StartBranch {
                git: self.git.clone(),
                branch: format!("work-{}", abbreviate(self.head)),
            })
    }
}
