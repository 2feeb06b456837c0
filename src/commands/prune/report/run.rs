//! The whole run: its summary line, and its JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::closing::Closing;
use super::repo::{Notice, RepoReport, TAG, cannot_remove, tagged};
use super::rows::{BranchRow, WorktreeRow};
use crate::commands::prune::args::PruneArgs;
use crate::commands::prune::outcome::{Fate, Outcome};
use crate::commands::verb::Report;
use crate::error::Error;
use crate::machine::runs::Run;
use crate::pruning::policy::USUAL_IDLE;
use crate::pruning::reason::Reason;
use crate::sys::duration::Duration;
use crate::text::{ReportPath, Tense, count};
use crate::ui::Ui;

#[derive(Serialize)]
pub struct RunReport {
    worktrees: Vec<WorktreeRow>,
    branches: Vec<BranchRow>,
    summary: Summary,
    events: Vec<String>,
    errors: Vec<Failure>,
    #[serde(skip)]
    pub lacks_process_table: bool,
    #[serde(skip)]
    tense: Tense,
    #[serde(skip)]
    closing: Closing,
}

#[derive(Serialize)]
pub struct Failure {
    pub path: ReportPath,
    pub error: Error,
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
    bytes_freed: u64,
    bytes_rescued: u64,
    /// How many worktrees each reason holds for.
    reasons: BTreeMap<&'static str, usize>,
}

impl RunReport {
    pub fn new(args: &PruneArgs, tense: Tense) -> Self {
        let idle_minutes = minutes(args.idle.unwrap_or(USUAL_IDLE));
        Self {
            worktrees: Vec::new(),
            branches: Vec::new(),
            closing: Closing::default(),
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

    pub fn for_run_log(&self, now: Timestamp) -> Run {
        let first_failure = self
            .errors
            .first()
            .map(|failure| Run::failed(&failure.error, now));
        Run {
            exit: self.exit_status(),
            removed_worktrees: self.summary.removed_worktrees,
            bytes_freed: self.summary.bytes_freed,
            ..first_failure.unwrap_or_else(|| Run::quiet(now))
        }
    }

    pub fn add_failure(&mut self, failure: Failure) {
        self.errors.push(failure);
    }

    pub fn add(&mut self, report: &RepoReport) {
        self.lacks_process_table |= report.lacks_process_table;
        let summary = &mut self.summary;
        summary
            .bases
            .extend(report.policy.base.name().map(str::to_owned));
        summary.bytes_freed += report.freed;
        summary.removed_branches += report.branches.len();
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
            for error in outcome.leftovers.iter().cloned() {
                self.add_failure(Failure {
                    path: outcome.facts.root.as_path().into(),
                    error,
                });
            }
        }
        self.branches.extend(
            report
                .branches
                .iter()
                .map(|outcome| BranchRow::of(outcome, report)),
        );
        self.closing.add(report);
        self.add_notices(&report.repo, &report.closing);
    }

    fn add_notices(&mut self, repo: &Path, notices: &[Notice]) {
        for notice in notices {
            match notice {
                Notice::Failure(error) => self.add_failure(Failure {
                    path: repo.into(),
                    error: error.clone(),
                }),
                Notice::Change(_) | Notice::Warning(_) | Notice::Busy { .. } => {
                    self.events.push(notice.to_string())
                }
            }
        }
    }

    /// Gives `None` if no file has gone.
    fn disk(&self) -> Option<String> {
        let Summary {
            removed_worktrees,
            bytes_freed,
            bytes_rescued,
            ..
        } = self.summary;
        (removed_worktrees > 0 || bytes_freed > 0).then(|| {
            self.closing
                .describe_disk(bytes_freed, bytes_rescued, self.tense)
        })
    }

    fn sentence(&self) -> String {
        let Summary {
            removed_worktrees: gone,
            removed_branches,
            ..
        } = self.summary;
        let kept = self.worktrees.len() - gone;
        let mut text = if gone + removed_branches == 0 {
            let none = if self.summary.bytes_freed == 0 {
                "Nothing"
            } else {
                "No worktree"
            };
            format!("{none} removed; kept {}.", count(kept, "worktree"))
        } else {
            let verb = self.tense.pick("Removed", "Would remove");
            format!(
                "{verb} {} and {}; kept {kept}.",
                count(gone, "worktree"),
                count(removed_branches, "branch")
            )
        };
        text.extend(self.disk().map(|disk| format!(" That {disk}.")));
        text
    }
}

impl Report for RunReport {
    fn show(&self, ui: &Ui) {
        if self.summary.unreadable_processes > 0
            && (!ui.is_terminal() || self.closing.has_kept_for_unseen_processes)
        {
            let unseen = count(self.summary.unreadable_processes, "process");
            ui.say_wrapped(&tagged(format!("Could not inspect {unseen}, which matters only for a worktree of another user"), ui), "");
        }
        if ui.is_terminal() {
            ui.say_wrapped(&self.sentence(), "");
            self.closing.show_chances(ui);
        } else {
            // Log readers know the lines on stdout, so this one goes to stderr.
            self.disk().iter().for_each(|disk| ui.note(disk));
            ui.say(self.summary.log_line());
        }
    }

    fn exit_status(&self) -> u8 {
        if self.errors.is_empty() { 0 } else { 1 }
    }
}

impl Summary {
    fn count(&mut self, outcome: &Outcome) {
        let reasons = outcome.reasons();
        for name in reasons.iter().map(Reason::name).collect::<BTreeSet<_>>() {
            *self.reasons.entry(name).or_default() += 1;
        }
        self.bytes_rescued += outcome.rescued_bytes();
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
