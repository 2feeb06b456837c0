//! Findings and the verdict: the values that the plain, terminal and JSON reports are all made from.

use std::path::{Path, PathBuf};

use super::args::Check;
use crate::error::Error;
use crate::git::ObjectId;
use crate::sys::paths;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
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

impl Kind {
    /// The exit status of a fault of this kind, and the check that it belongs to.
    pub fn place(self) -> (u8, Option<Check>) {
        use Kind::*;
        match self {
            NotAWorktree => (9, None),
            Ahead | Behind | Diverged | UpstreamGone | Unexpected | LacksBase | BaseMoved
            | Overlap | Offline => (10, Some(Check::Head)),
            Dirty | Operation | IndexLock | Incomplete => (11, Some(Check::Dirty)),
            CatalogUnreadable | CatalogHead | CatalogFiles => (12, Some(Check::Catalog)),
            Missing => (13, Some(Check::Dirty)),
            DeletedPath | DeletedContent | NearMiss | Allowed => (14, Some(Check::Planned)),
            NoUpstream | Unreachable => (15, Some(Check::Head)),
            Unchecked => (15, Some(Check::Planned)),
            Locked => (16, None),
        }
    }

    /// A person's ordinary state in the middle of their work, or a mere remark.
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

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Kind,
    /// What follows `FAIL: `. A warning has none.
    pub fail: Option<String>,
    pub message: String,
    pub paths: Vec<PathBuf>,
    /// The paths as they are listed.
    pub listed: Vec<String>,
    pub hint: Option<String>,
}

impl Finding {
    pub fn warning(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            fail: None,
            message: message.into(),
            paths: Vec::new(),
            listed: Vec::new(),
            hint: None,
        }
    }

    pub fn fails(self, line: impl Into<String>) -> Self {
        Self {
            fail: Some(line.into()),
            ..self
        }
    }

    /// For something that was left unchecked.
    pub fn fails_if(self, strict: bool) -> Self {
        let line = format!("cannot verify: {}", self.message);
        if strict { self.fails(line) } else { self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub fn listing(mut self, rows: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        (self.paths, self.listed) = rows.into_iter().unzip();
        self
    }

    pub fn is_fault(&self) -> bool {
        self.fail.is_some()
    }

    pub fn code(&self) -> u8 {
        self.kind.place().0
    }
}

#[derive(Default)]
pub struct Verdict {
    pub root: Option<PathBuf>,
    pub branch: Option<String>,
    pub head: Option<ObjectId>,
    pub skipped: Vec<Check>,
    pub findings: Vec<Finding>,
    /// What is well, in a few words each.
    pub well: Vec<String>,
}

impl Verdict {
    pub fn not_a_worktree(root: Option<&Path>, why: Error) -> Self {
        let finding = Finding {
            hint: why.hints.first().cloned(),
            ..Finding::warning(Kind::NotAWorktree, why.message)
        };
        let root = paths::absolute(root.unwrap_or(Path::new("."))).ok();
        Self {
            root,
            findings: vec![finding.fails("not a git worktree")],
            ..Self::default()
        }
    }

    pub fn exit(&self) -> u8 {
        let faults = || {
            self.findings
                .iter()
                .filter(|finding| finding.is_fault())
                .map(Finding::code)
        };
        if faults().any(|code| code == 16) {
            16
        } else {
            faults().min().unwrap_or(0)
        }
    }

    pub fn outcome(&self, check: Check) -> &'static str {
        let own = || {
            self.findings
                .iter()
                .filter(|finding| finding.kind.place().1 == Some(check))
        };
        if self.skipped.contains(&check) {
            "skipped"
        } else if own().any(|finding| finding.is_fault() && finding.code() != 15) {
            "failed"
        } else if self.head.is_none() || own().any(|finding| finding.code() == 15) {
            "unknown"
        } else {
            "passed"
        }
    }
}
