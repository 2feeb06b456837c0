//! All that a check can find, as data.

use std::path::PathBuf;

use super::args::Check;
use crate::error::Error;
use crate::git::ObjectId;
use crate::git::objects::Divergence;
use crate::git::operation::Operation;
use crate::git::status::Change;
use crate::history::overrides::Override;
use crate::history::remote::{Tip, Unreachable};
use crate::history::resurrection::{Gap, Resemblance, Resurrection};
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
    Unchecked(Gap),
}

/// How many of HEAD's commits the base lacks.
#[derive(Debug)]
pub struct BeyondBase {
    pub base: String,
    pub commits: usize,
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

/// The `kind` of a finding in JSON.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    NotAWorktree,
    Ahead,
    Behind,
    Diverged,
    UpstreamGone,
    NoUpstream,
    Unexpected,
    LacksBase,
    BaseMoved,
    Overlap,
    Offline,
    Dirty,
    Operation,
    IndexLock,
    Incomplete,
    CatalogUnreadable,
    CatalogHead,
    CatalogFiles,
    Missing,
    DeletedPath,
    DeletedContent,
    NearMiss,
    Allowed,
    Unreachable,
    Unchecked,
    Locked,
}

/// The exit status of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    NotAWorktree = 9,
    Head = 10,
    Dirty = 11,
    Catalog = 12,
    Missing = 13,
    Resurrection = 14,
    CannotVerify = 15,
    Locked = 16,
}

impl Problem {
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
            Self::LacksBase { .. } => FindingKind::LacksBase,
            Self::BaseMoved { .. } => FindingKind::BaseMoved,
            Self::Overlap { .. } => FindingKind::Overlap,
            Self::Offline { .. } => FindingKind::Offline,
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

impl FindingKind {
    pub fn code(self) -> Code {
        match self {
            Self::NotAWorktree => Code::NotAWorktree,
            Self::Ahead
            | Self::Behind
            | Self::Diverged
            | Self::UpstreamGone
            | Self::Unexpected
            | Self::LacksBase
            | Self::BaseMoved
            | Self::Overlap
            | Self::Offline => Code::Head,
            Self::Dirty | Self::Operation | Self::IndexLock | Self::Incomplete => Code::Dirty,
            Self::CatalogUnreadable | Self::CatalogHead | Self::CatalogFiles => Code::Catalog,
            Self::Missing => Code::Missing,
            Self::DeletedPath | Self::DeletedContent | Self::NearMiss | Self::Allowed => {
                Code::Resurrection
            }
            Self::NoUpstream | Self::Unreachable | Self::Unchecked => Code::CannotVerify,
            Self::Locked => Code::Locked,
        }
    }

    /// Gives the check that it belongs to.
    pub fn check(self) -> Option<Check> {
        match self.code() {
            Code::NotAWorktree | Code::Locked => None,
            Code::CannotVerify if self == Self::Unchecked => Some(Check::Planned),
            Code::Head | Code::CannotVerify => Some(Check::Head),
            Code::Dirty | Code::Missing => Some(Check::Dirty),
            Code::Catalog => Some(Check::Catalog),
            Code::Resurrection => Some(Check::Planned),
        }
    }

    /// Whether this is a person's ordinary state in the middle of their work, or a mere remark.
    pub fn is_calm(self) -> bool {
        matches!(
            self,
            Self::Ahead
                | Self::Dirty
                | Self::Missing
                | Self::BaseMoved
                | Self::Offline
                | Self::Allowed
                | Self::NoUpstream
        )
    }
}
