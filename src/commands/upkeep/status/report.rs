//! The report of `status` as text.

use jiff::Timestamp;
use serde::Serialize;

use super::table;
use crate::commands::upkeep::findings::{count_findings, show_findings};
use crate::commands::verb::Report;
use crate::error::{Error, Hint};
use crate::health::audit::Audit;
use crate::health::finding::Finding;
use crate::health::overview::{Overview, Row};
use crate::health::scope::{Extent, Scope};
use crate::machine::hooks::{HookState, InstalledHook};
use crate::machine::runs::Run;
use crate::machine::schedule::Schedule;
use crate::sys::working_dir::WorkingDir;
use crate::text::{age, count, size};
use crate::ui::{Tone, Ui};

pub struct StatusReport {
    pub extent: Extent,
    pub findings: Vec<Finding>,
    pub rows: Vec<Row>,
    pub hooks: Vec<InstalledHook>,
    pub schedule: Option<Schedule>,
    pub last_run: Option<Run>,
    pub summary: Summary,
    /// A scheduled run prints only this, since cron mails all that it prints.
    pub news: Option<News>,
    pub cwd: WorkingDir,
    pub now: Timestamp,
}

pub struct News {
    pub faults: Vec<Finding>,
    /// Why the user has not been told of them.
    pub failure: Option<Error>,
}

/// The counts of worktrees leave out the main checkouts.
#[derive(Serialize)]
pub struct Summary {
    repos: usize,
    borrowers: usize,
    worktrees: usize,
    in_use: usize,
    with_changes: usize,
    removable: usize,
    faults: usize,
    warnings: usize,
    mendable: usize,
    bytes_freeable: u64,
    bytes_in_caches: u64,
    bytes_in_rescues: u64,
}

impl Summary {
    pub fn of(scope: &Scope, audit: &Audit, overview: &Overview) -> Self {
        let linked = || overview.rows.iter().filter(|row| !row.is_main);
        let verdicts = || linked().filter_map(|row| row.verdict.as_ref());
        let borrowers = audit
            .borrowers
            .cases
            .iter()
            .filter(|case| case.audit.chain.borrows());
        let faults = audit
            .findings
            .iter()
            .filter(|finding| finding.is_fault())
            .count();
        Self {
            repos: scope.repos.len(),
            borrowers: borrowers.map(|case| case.borrower.repos.len()).sum(),
            worktrees: linked().count(),
            in_use: linked().filter(|row| !row.users.is_empty()).count(),
            with_changes: linked().filter(|row| row.changes > Some(0)).count(),
            removable: verdicts()
                .filter(|verdict| verdict.reasons.is_empty())
                .count(),
            faults,
            warnings: audit.findings.len() - faults,
            mendable: audit
                .findings
                .iter()
                .filter(|finding| finding.cure.is_some())
                .count(),
            bytes_freeable: verdicts().map(|verdict| verdict.freeable).sum(),
            bytes_in_caches: verdicts().map(|verdict| verdict.freeable_in_caches).sum(),
            bytes_in_rescues: overview.bytes_in_rescues,
        }
    }

    fn totals(&self) -> String {
        let with = |whole: String, parts: &[(usize, &str)]| {
            let parts = parts.iter().filter(|(number, _)| *number > 0);
            let parts: Vec<_> = parts
                .map(|(number, what)| format!("{number} {what}"))
                .collect();
            if parts.is_empty() {
                return whole;
            }
            format!("{whole} ({})", parts.join(", "))
        };
        let of_worktrees = [
            (self.in_use, "in use"),
            (self.with_changes, "with changes"),
            (self.removable, "finished"),
        ];
        format!(
            "{} and {}",
            with(
                count(self.repos, "repository"),
                &[(self.borrowers, "borrowing")]
            ),
            with(count(self.worktrees, "worktree"), &of_worktrees)
        )
    }

    fn disk(&self) -> String {
        let mut text = match self.bytes_freeable {
            0 => "nothing to free".into(),
            bytes => format!("wt-prune would free {}", size(bytes)),
        };
        if self.bytes_in_caches > 0 {
            let more = size(self.bytes_in_caches);
            text = match self.bytes_freeable {
                0 => format!("wt-prune --caches would free {more}"),
                _ => format!("{text}, and with --caches {more} more"),
            };
        }
        match self.bytes_in_rescues {
            0 => text + "; no rescues",
            bytes => format!("{text}; rescues hold {}", size(bytes)),
        }
    }
}

impl Report for StatusReport {
    fn show(&self, ui: &Ui) {
        if let Some(News { faults, failure }) = &self.news {
            show_findings(faults, &self.cwd, ui);
            failure.iter().for_each(|error| ui.error(error));
            return;
        }
        if !ui.is_quiet() && (!self.extent.is_many() || ui.is_verbose()) {
            for rows in self.rows.chunk_by(|a, b| a.repo == b.repo) {
                if !self.extent.is_many() || rows.iter().any(|row| !row.is_main) {
                    table::lines(rows, self.now, ui)
                        .iter()
                        .for_each(|line| ui.say(line));
                    ui.say("");
                }
            }
        }
        show_findings(&self.findings, &self.cwd, ui);
        if !self.findings.is_empty() {
            ui.say("");
        }
        self.show_facts(ui);
        self.show_closing(ui);
    }

    fn exit_status(&self) -> u8 {
        (self.summary.faults > 0).into()
    }
}

impl StatusReport {
    fn show_facts(&self, ui: &Ui) {
        let fact = |label: &str, text: String| {
            let label = ui.paint(Tone::Dim, &format!("{label:10}"));
            ui.say_wrapped(&format!("{label}{text}"), &" ".repeat(10));
        };
        if self.extent.is_many() {
            fact("found:", self.summary.totals());
        }
        if self.summary.repos > 0 {
            fact("disk:", self.summary.disk());
        }
        fact("hooks:", self.describe_hooks());
        fact("schedule:", self.describe_schedule());
    }

    fn describe_hooks(&self) -> String {
        let describe = |hook: &InstalledHook| {
            let mut notes = Vec::from_iter(hook.project.as_ref().map(|_| "this project"));
            if hook.state != HookState::Working {
                notes.push((&hook.state).into());
            } else if !hook.saves_checkpoints {
                notes.push("no checkpoints");
            }
            if notes.is_empty() {
                return hook.agent.to_owned();
            }
            format!("{} ({})", hook.agent, notes.join(", "))
        };
        if self.hooks.is_empty() {
            return "none".into();
        }
        self.hooks
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn describe_schedule(&self) -> String {
        let describe = |run: &Run| {
            let outcome = match (&run.error, run.removed_worktrees) {
                (Some(error), _) => format!(" and failed: {error}"),
                (None, 0) => String::new(),
                (None, number) => format!(" and removed {}", count(number, "worktree")),
            };
            format!("ran {} ago{outcome}", age(run.time, self.now))
        };
        match (&self.schedule, &self.last_run) {
            (Some(schedule), Some(run)) if run.scheduled => {
                format!("hourly by {}; it {}", schedule.scheduler, describe(run))
            }
            (Some(schedule), _) => format!("hourly by {}; it has not run yet", schedule.scheduler),
            (None, Some(run)) => format!("none of ours; wt-prune {}", describe(run)),
            (None, None) => "none".into(),
        }
    }

    fn show_closing(&self, ui: &Ui) {
        let mut hints = Vec::new();
        let verdict = match (count_findings(&self.findings), self.summary.mendable) {
            (None, _) if matches!(self.extent, Extent::Machine) => {
                "This is not a git repository.".into()
            }
            (None, _) => ui.paint(Tone::Good, "All is well."),
            (Some(found), 0) => format!("Found {found}."),
            (Some(found), mendable) => {
                hints.extend(ui.is_terminal().then(|| self.extent.mend_hint()));
                format!("Found {found}, of which {mendable} can be mended.")
            }
        };
        if matches!(self.extent, Extent::Machine) {
            hints.push(Hint::AuditBelow);
        }
        if self.hooks.is_empty() && self.schedule.is_none() && ui.is_terminal() && hints.is_empty()
        {
            hints.push(Hint::SetUp);
        }
        ui.say_wrapped(&verdict, "");
        ui.hints(&hints);
    }
}
