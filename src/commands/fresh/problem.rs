//! All that a check can find, as data.

use std::path::PathBuf;

use super::kind::FindingKind;
use crate::error::Error;
use crate::git::ObjectId;
use crate::git::objects::Divergence;
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::history::overrides::Override;
use crate::history::parting::Parting;
use crate::history::remote::{BaseDoubt, Tip, Unreachable};
use crate::history::resurrection::{Gap, Resemblance, Resurrection};
use crate::history::reverts::Revert;
use crate::sys::lock::Holder;
use crate::worktree::catalog::{CatalogFault, Mismatch};

#[derive(Debug)]
pub enum Problem {
    NotAWorktree(Error),
    Locked(Holder),

    Unexpected {
        head: ObjectId,
        expected: String,
    },
    NoUpstream {
        branch: Option<String>,
    },
    UpstreamGone {
        name: String,
        last: Option<ObjectId>,
        beyond_base: Option<BeyondBase>,
    },
    Ahead {
        upstream: Tip,
        commits: usize,
        /// The branch was only cut from the upstream, and is not pushed there.
        is_cut_from_it: bool,
    },
    /// The number is unknown if the commits could not be had.
    Behind {
        upstream: Tip,
        commits: Option<usize>,
    },
    Diverged {
        upstream: Tip,
        by: Divergence,
    },
    /// One side has changed commits that both had.
    Rewritten {
        upstream: Tip,
        by: Divergence,
        parting: Parting,
    },
    /// The branch tracks its base, which has taken its work in as other commits.
    MergedIntoUpstream(Tip),
    Merged {
        base: Tip,
    },
    BaseUnknown(BaseDoubt),
    ReusedAnswer {
        age: String,
    },
    LacksBase {
        base: Tip,
        commits: Option<usize>,
    },
    BaseMoved {
        base: Tip,
        commits: Option<usize>,
    },
    /// The other side has touched files that we have too.
    Overlap {
        other: Tip,
        theirs: TheirChange,
        ours: OurChange,
        paths: Vec<PathBuf>,
    },
    Offline {
        fetch_age: Option<String>,
    },
    Unreachable(Unreachable),

    Dirty(Vec<Change>),
    /// Missing files are the only dirt.
    Missing(Vec<Change>),
    Operation(Operation),
    IndexLock {
        age: String,
    },
    LeftoverLocks(Vec<PathBuf>),
    SparseCheckout {
        left_out: usize,
    },
    AbsentSubmodules(Vec<PathBuf>),

    CatalogUnreadable(CatalogFault),
    CatalogHead {
        named: String,
        head: ObjectId,
        mismatch: Mismatch,
    },
    CatalogFiles(Mismatch),

    Resurrection(Resurrection),
    Allowed(Resurrection, Override),
    Reverted(Revert),
    Unchecked(Gap),
}

/// How many of HEAD's commits the base lacks.
#[derive(Debug)]
pub struct BeyondBase {
    pub base: String,
    pub commits: usize,
    /// The base has their work all the same.
    pub is_merged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TheirChange {
    Deleted,
    Changed,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum OurChange {
    #[strum(to_string = "you are editing")]
    Edited,
    #[strum(to_string = "you plan to edit")]
    Planned,
}

impl Problem {
    /// Whether this is a person's ordinary state in the middle of their work, or a mere remark.
    pub fn is_calm(&self) -> bool {
        match self {
            Self::Rewritten { parting, .. } => {
                !matches!(parting, Parting::TheyDropped(_) | Parting::Unclear)
            }
            Self::UpstreamGone { beyond_base, .. } => {
                beyond_base.as_ref().is_some_and(|beyond| beyond.is_merged)
            }
            Self::MergedIntoUpstream(_) => true,
            _ => self.kind().is_calm(),
        }
    }

    pub fn kind(&self) -> FindingKind {
        match self {
            Self::NotAWorktree(_) => FindingKind::NotAWorktree,
            Self::Locked(_) => FindingKind::Locked,
            Self::Unexpected { .. } => FindingKind::Unexpected,
            Self::NoUpstream { .. } => FindingKind::NoUpstream,
            Self::UpstreamGone { .. } => FindingKind::UpstreamGone,
            Self::Ahead { .. } => FindingKind::Ahead,
            Self::Behind { .. } => FindingKind::Behind,
            Self::Diverged { .. } => FindingKind::Diverged,
            Self::Rewritten { by, .. } if by.behind == 0 => FindingKind::Ahead,
            Self::Rewritten { .. } | Self::MergedIntoUpstream(_) => FindingKind::Diverged,
            Self::Merged { .. } => FindingKind::Merged,
            Self::BaseUnknown(_) => FindingKind::BaseUnknown,
            Self::LeftoverLocks(_) => FindingKind::StaleLock,
            Self::Reverted(_) => FindingKind::Reverted,
            Self::LacksBase { .. } => FindingKind::LacksBase,
            Self::BaseMoved { .. } => FindingKind::BaseMoved,
            Self::Overlap { .. } => FindingKind::Overlap,
            Self::Offline { .. } | Self::ReusedAnswer { .. } => FindingKind::Offline,
            Self::Unreachable(_) => FindingKind::Unreachable,
            Self::Dirty(_) => FindingKind::Dirty,
            Self::Missing(_) => FindingKind::Missing,
            Self::Operation(_) => FindingKind::Operation,
            Self::IndexLock { .. } => FindingKind::IndexLock,
            Self::SparseCheckout { .. } | Self::AbsentSubmodules(_) => FindingKind::Incomplete,
            Self::CatalogUnreadable(_) => FindingKind::CatalogUnreadable,
            Self::CatalogHead { .. } => FindingKind::CatalogHead,
            Self::CatalogFiles(_) => FindingKind::CatalogFiles,
            Self::Resurrection(found) => match found.resemblance {
                Resemblance::SamePath => FindingKind::DeletedPath,
                Resemblance::Content { .. } => FindingKind::DeletedContent,
                _ => FindingKind::NearMiss,
            },
            Self::Allowed(..) => FindingKind::Allowed,
            Self::Unchecked(_) => FindingKind::Unchecked,
        }
    }
}
