//! The whole run: its summary line, and its JSON.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::repo::{Notice, RepoReport, TAG, cannot_remove, tagged};
use crate::commands::prune::args::PruneArgs;
use crate::commands::prune::outcome::{Fate, Outcome};
use crate::commands::prune::policy::USUAL_IDLE;
use crate::commands::prune::reason::Reason;
use crate::commands::verb::Report;
use crate::error::Error;
use crate::rescue::lifetime::Expiry;
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::text::{ReportPath, Tense, count, size};
use crate::ui::Ui;

#[derive(Serialize)]
pub struct RunReport {
    worktrees: Vec<WorktreeRow>,
    summary: Summary,
    events: Vec<String>,
    errors: Vec<Failure>,
    #[serde(skip)]
    pub lacks_process_table: bool,
    #[serde(skip)]
    tense: Tense,
}

#[derive(Serialize)]
pub struct Failure {
    pub path: ReportPath,
    pub error: Error,
}

#[derive(Serialize)]
struct WorktreeRow {
    repo: ReportPath,
    path: ReportPath,
    branch: Option<String>,
    action: WorktreeAction,
    reasons: Vec<&'static str>,
    details: Vec<String>,
    rescue: Option<String>,
    expires: Option<Expiry>,
    branch_removed: bool,
    branch_created: Option<String>,
    #[serde(skip)]
    size: u64,
    #[serde(skip)]
    saved_files: Option<ReportPath>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum WorktreeAction {
    Removed,
    WouldRemove,
    Kept,
    Failed,
}

/// A dry run counts what would go.
#[derive(Default, Serialize)]
struct Summary {
    #[serde(rename = "base", serialize_with = "serialize_bases")]
    bases: BTreeSet<String>,
    idle_minutes: Option<u64>,
    removed_worktrees: usize,
    removed_branches: usize,
    skipped_active: usize,
    skipped_dirty: usize,
    skipped_recent: usize,
    unreadable_processes: usize,
}

impl RunReport {
    pub fn new(args: &PruneArgs, tense: Tense) -> Self {
        let idle_minutes = minutes(args.idle.unwrap_or(USUAL_IDLE));
        Self {
            worktrees: Vec::new(),
            summary: Summary {
                idle_minutes,
                ..Summary::default()
            },
            events: Vec::new(),
            errors: Vec::new(),
            lacks_process_table: false,
            tense,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.worktrees.is_empty() && self.events.is_empty()
    }

    pub fn add_failure(&mut self, failure: Failure) {
        self.errors.push(failure);
    }

    pub fn add(&mut self, report: &RepoReport) {
        self.lacks_process_table |= report.lacks_process_table;
        let summary = &mut self.summary;
        summary.bases.extend(report.policy.base.name.clone());
        summary.idle_minutes = minutes(report.policy.idle);
        summary.unreadable_processes = summary
            .unreadable_processes
            .max(report.unreadable_processes);

        self.add_notices(&report.repo, &report.opening);
        for outcome in &report.outcomes {
            self.summary.count(outcome);
            self.worktrees.push(WorktreeRow::of(outcome, report));
            if let Fate::Failed(error) = &outcome.fate {
                self.add_failure(Failure {
                    path: outcome.facts.root.as_path().into(),
                    error: cannot_remove(outcome, error),
                });
            }
        }
        self.add_notices(&report.repo, &report.closing);
    }

    fn add_notices(&mut self, repo: &Path, notices: &[Notice]) {
        for notice in notices {
            match notice {
                Notice::Failure(error) => self.add_failure(Failure {
                    path: repo.into(),
                    error: error.clone(),
                }),
                Notice::Change(_) | Notice::Busy { .. } => self.events.push(notice.to_string()),
            }
        }
    }

    fn sentence(&self) -> String {
        let gone = self.summary.removed_worktrees;
        let kept = self.worktrees.len() - gone;
        if gone == 0 {
            return format!("Nothing removed; kept {}.", count(kept, "worktree"));
        }
        format!(
            "{} {} and {}, {} {}; kept {kept}.",
            self.tense.pick("Removed", "Would remove"),
            count(gone, "worktree"),
            count(self.summary.removed_branches, "branch"),
            self.tense.pick("freed", "freeing"),
            size(self.worktrees.iter().map(WorktreeRow::freed).sum())
        )
    }
}

impl Report for RunReport {
    fn show(&self, ui: &Ui) {
        if self.summary.unreadable_processes > 0 {
            let unseen = count(self.summary.unreadable_processes, "process");
            ui.say(tagged(
                format!(
                    "Could not inspect {unseen}, which matters only for a worktree of another user"
                ),
                ui,
            ));
        }
        if ui.is_terminal() {
            ui.say(self.sentence());
        } else {
            ui.say(self.summary.log_line());
        }
    }

    fn exit_status(&self) -> u8 {
        if self.errors.is_empty() { 0 } else { 1 }
    }
}

impl WorktreeRow {
    fn of(outcome: &Outcome, report: &RepoReport) -> Self {
        let rescue = outcome.rescue.as_ref();
        Self {
            repo: report.repo.as_path().into(),
            path: outcome.facts.root.as_path().into(),
            branch: outcome.facts.head.branch.clone(),
            action: match outcome.fate {
                Fate::Kept(_) | Fate::KeptAfterAll(_) => WorktreeAction::Kept,
                Fate::WouldRemove => WorktreeAction::WouldRemove,
                Fate::Removed => WorktreeAction::Removed,
                Fate::Failed(_) => WorktreeAction::Failed,
            },
            reasons: outcome.reasons().iter().map(Reason::name).collect(),
            details: outcome
                .reasons()
                .iter()
                .map(|reason| reason.explain(&report.policy, report.now))
                .collect(),
            rescue: rescue.map(|rescue| rescue.id().into()),
            expires: rescue.map(|rescue| rescue.expiry(report.policy.rescue_lifetime)),
            branch_removed: outcome.is_branch_deleted,
            branch_created: outcome.new_branch.clone(),
            size: outcome
                .facts
                .contents
                .as_ref()
                .map_or(0, |contents| contents.size),
            saved_files: rescue.and_then(|rescue| Some(rescue.saved_files()?.into())),
        }
    }

    fn freed(&self) -> u64 {
        if !matches!(
            self.action,
            WorktreeAction::Removed | WorktreeAction::WouldRemove
        ) {
            return 0;
        }
        self.size
            .saturating_sub(self.saved_files.as_deref().map_or(0, files::tree_size))
    }
}

impl Summary {
    fn count(&mut self, outcome: &Outcome) {
        let reasons = outcome.reasons();
        if outcome.is_branch_deleted {
            self.removed_branches += 1;
        }
        if matches!(outcome.fate, Fate::Removed | Fate::WouldRemove) {
            self.removed_worktrees += 1;
        } else if outcome.is_in_use() {
            self.skipped_active += 1;
        } else if reasons
            .iter()
            .any(|reason| matches!(reason, Reason::Recent { .. }))
        {
            self.skipped_recent += 1;
        } else if reasons
            .iter()
            .any(|reason| matches!(reason, Reason::Dirty { .. } | Reason::Ignored(_)))
        {
            self.skipped_dirty += 1;
        }
    }

    fn log_line(&self) -> String {
        let idle = self
            .idle_minutes
            .map_or("never".into(), |minutes| minutes.to_string());
        let fields = [
            format!("base={}", join_bases(&self.bases)),
            format!("idle_minutes={idle}"),
            format!("removed_worktrees={}", self.removed_worktrees),
            format!("removed_branches={}", self.removed_branches),
            format!("skipped_active={}", self.skipped_active),
            format!("skipped_dirty={}", self.skipped_dirty),
            format!("skipped_recent={}", self.skipped_recent),
        ];
        format!("{TAG} Summary: {}", fields.join(", "))
    }
}

fn minutes(duration: Duration) -> Option<u64> {
    Some(duration.to_std()?.as_secs() / 60)
}

fn join_bases(bases: &BTreeSet<String>) -> String {
    if bases.is_empty() {
        return "none".into();
    }
    Vec::from_iter(bases.iter().map(String::as_str)).join("|")
}

fn serialize_bases<S: Serializer>(
    bases: &BTreeSet<String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&join_bases(bases))
}
