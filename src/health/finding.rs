//! One thing that is wrong.

use std::path::Path;

use serde::{Serialize, Serializer};

use super::cure::Cure;
use crate::error::{Error, Hint};
use crate::text::ReportPath;

/// A report lists them in this order, in which a cause comes before what follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FindingKind {
    UnfinishedMove,
    Unreadable,
    BrokenAlternates,
    AtRiskAlternates,
    StaleAlternates,
    MovedWorktree,
    GhostWorktree,
    OrphanedWorktree,
    MissingWorktree,
    DeadRemote,
    DeadTrackingRef,
    StaleLock,
    CoreBare,
    UnfinishedOperation,
    HookBroken,
    HookOutdated,
    CheckpointFailing,
    ScheduleStalled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Fault,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub path: ReportPath,
    pub message: String,
    pub hint: Option<Hint>,
    /// What `mend` would do about it.
    #[serde(rename = "mendable", serialize_with = "as_flag")]
    pub cure: Option<Cure>,
}

fn as_flag<S: Serializer>(cure: &Option<Cure>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(cure.is_some())
}

impl Finding {
    pub(super) fn fault(kind: FindingKind, path: &Path, message: impl Into<String>) -> Self {
        Self {
            kind,
            severity: Severity::Fault,
            path: path.into(),
            message: message.into(),
            hint: None,
            cure: None,
        }
    }

    pub(super) fn warning(kind: FindingKind, path: &Path, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::fault(kind, path, message)
        }
    }

    pub(super) fn unreadable(path: &Path, error: &Error) -> Self {
        Self {
            hint: error.hints().last().cloned(),
            ..Self::fault(FindingKind::Unreadable, path, error.to_string())
        }
    }

    pub(super) fn with_hint(mut self, hint: Hint) -> Self {
        self.hint = Some(hint);
        self
    }

    pub(super) fn with_cure(mut self, cure: Cure) -> Self {
        self.cure = Some(cure);
        self
    }

    pub fn is_fault(&self) -> bool {
        self.severity == Severity::Fault
    }

    /// Gives what tells it from the others, also in a later audit.
    pub fn identity(&self) -> (FindingKind, &Path) {
        (self.kind, &self.path)
    }
}

/// Faults come first. What several checks could not read is told once.
pub fn sort(findings: &mut Vec<Finding>) {
    findings.sort_by(|a, b| (a.severity, a.identity()).cmp(&(b.severity, b.identity())));
    findings.dedup_by(|a, b| {
        a.identity() == b.identity()
            && (a.kind == FindingKind::Unreadable || a.message == b.message)
    });
}
