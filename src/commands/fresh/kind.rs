//! The kinds of finding, and the check and exit status that each belongs to.

use clap::ValueEnum;

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Head,
    Dirty,
    Catalog,
    Planned,
}

/// The `kind` of a finding in JSON.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, serde::Serialize)]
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
    BaseUnknown,
    Merged,
    Overlap,
    Offline,
    Dirty,
    Operation,
    IndexLock,
    StaleLock,
    Incomplete,
    CatalogUnreadable,
    CatalogHead,
    CatalogFiles,
    Missing,
    DeletedPath,
    DeletedContent,
    NearMiss,
    Allowed,
    Reverted,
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
            | Self::BaseUnknown
            | Self::Merged
            | Self::Overlap
            | Self::Offline => Code::Head,
            Self::Dirty
            | Self::Operation
            | Self::IndexLock
            | Self::StaleLock
            | Self::Incomplete => Code::Dirty,
            Self::CatalogUnreadable | Self::CatalogHead | Self::CatalogFiles => Code::Catalog,
            Self::Missing => Code::Missing,
            Self::DeletedPath
            | Self::DeletedContent
            | Self::NearMiss
            | Self::Allowed
            | Self::Reverted => Code::Resurrection,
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

    pub fn is_calm(self) -> bool {
        matches!(
            self,
            Self::Ahead
                | Self::Dirty
                | Self::Missing
                | Self::BaseMoved
                | Self::Offline
                | Self::Allowed
                | Self::Merged
                | Self::NoUpstream
        )
    }
}
