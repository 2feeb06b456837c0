//! The verdict: the one value that the plain, terminal and JSON reports are made from.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::finding::Finding;
use super::kind::{Check, Code};
use super::problem::Problem;
use crate::error::Error;
use crate::git::{ObjectId, StoredId};
use crate::text::ReportPath;

#[derive(Serialize)]
pub struct Verdict {
    pub exit: u8,
    root: Option<ReportPath>,
    pub head: Option<StoredId>,
    checks: Checks,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub branch: Option<String>,
    #[serde(skip)]
    pub good_news: Vec<GoodNews>,
}

#[derive(Serialize)]
struct Checks {
    head: CheckOutcome,
    dirty: CheckOutcome,
    catalog: CheckOutcome,
    planned: CheckOutcome,
}

/// A later outcome overrules an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum CheckOutcome {
    Passed,
    Unknown,
    Failed,
    Skipped,
}

/// What is well, for the one line that a person sees.
#[derive(Debug, PartialEq, strum::Display)]
pub enum GoodNews {
    #[strum(to_string = "at the expected commit")]
    AtExpectedCommit,
    #[strum(to_string = "level with {upstream} (asked just now)")]
    LevelNow { upstream: String },
    #[strum(to_string = "level with {upstream} as last fetched")]
    LevelAsLastFetched { upstream: String },
    #[strum(to_string = "level with {upstream}")]
    Level { upstream: String },
    #[strum(to_string = "clean")]
    Clean,
}

impl Checks {
    fn all(outcome: CheckOutcome) -> Self {
        Self {
            head: outcome,
            dirty: outcome,
            catalog: outcome,
            planned: outcome,
        }
    }

    fn note(&mut self, check: Check, outcome: CheckOutcome) {
        let known = match check {
            Check::Head => &mut self.head,
            Check::Dirty => &mut self.dirty,
            Check::Catalog => &mut self.catalog,
            Check::Planned => &mut self.planned,
        };
        *known = outcome.max(*known);
    }
}

impl Verdict {
    /// Starts with no findings.
    pub fn new(root: &Path, branch: Option<String>, head: ObjectId, skipped: &[Check]) -> Self {
        let mut checks = Checks::all(CheckOutcome::Passed);
        for check in skipped {
            checks.note(*check, CheckOutcome::Skipped);
        }
        Self {
            exit: 0,
            root: Some(root.into()),
            head: Some(StoredId(head)),
            checks,
            findings: Vec::new(),
            branch,
            good_news: Vec::new(),
        }
    }

    pub fn not_a_worktree(start: Option<PathBuf>, why: Error) -> Self {
        let hint = why.hints().first().cloned();
        Self {
            exit: Code::NotAWorktree as u8,
            root: start.map(ReportPath::from),
            head: None,
            checks: Checks::all(CheckOutcome::Unknown),
            findings: vec![Finding {
                hint,
                ..Finding::fault(Problem::NotAWorktree(why))
            }],
            branch: None,
            good_news: Vec::new(),
        }
    }

    pub fn add(&mut self, finding: Finding) {
        let code = finding.code();
        if let Some(check) = finding.kind().check() {
            if code == Code::CannotVerify {
                self.checks.note(check, CheckOutcome::Unknown);
            } else if finding.is_fault() {
                self.checks.note(check, CheckOutcome::Failed);
            }
        }
        // A job that holds the worktree explains any other fault, so its status wins. Of the others, the lowest does.
        let is_locked = self.exit == Code::Locked as u8;
        if finding.is_fault()
            && !is_locked
            && (self.exit == 0 || code == Code::Locked || (code as u8) < self.exit)
        {
            self.exit = code as u8;
        }
        self.findings.push(finding);
    }
}
