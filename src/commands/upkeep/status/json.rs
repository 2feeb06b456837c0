//! The report of `status` as JSON.

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::report::{StatusReport, Summary};
use crate::health::finding::Finding;
use crate::health::overview::Row;
use crate::machine::hooks::InstalledHook;
use crate::machine::runs::Run;
use crate::machine::schedule::Scheduler;
use crate::text::ReportPath;

#[derive(Serialize)]
struct Fields<'a> {
    findings: &'a [Finding],
    worktrees: Vec<WorktreeRow<'a>>,
    hooks: Vec<HookRow>,
    schedule: Option<ScheduleRow<'a>>,
    last_run: &'a Option<Run>,
    summary: &'a Summary,
}

#[derive(Serialize)]
struct WorktreeRow<'a> {
    repo: ReportPath,
    path: ReportPath,
    branch: &'a Option<String>,
    users: Vec<User<'a>>,
    changes: Option<usize>,
    unpushed: Option<usize>,
    behind: Option<usize>,
    idle_seconds: Option<i64>,
    bytes: Option<u64>,
    /// With none, `git wt-prune` would remove it.
    reasons: Vec<&'a str>,
    details: Vec<&'a str>,
}

#[derive(Serialize)]
struct User<'a> {
    pid: u32,
    command: &'a str,
}

#[derive(Serialize)]
struct HookRow {
    agent: &'static str,
    file: ReportPath,
    state: &'static str,
    checkpoints: bool,
}

#[derive(Serialize)]
struct ScheduleRow<'a> {
    scheduler: Scheduler,
    roots: &'a [String],
}

impl Serialize for StatusReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = Fields {
            findings: &self.findings,
            worktrees: self
                .rows
                .iter()
                .map(|row| WorktreeRow::of(row, self.now))
                .collect(),
            hooks: self.hooks.iter().map(HookRow::of).collect(),
            schedule: self.schedule.as_ref().map(|schedule| ScheduleRow {
                scheduler: schedule.scheduler,
                roots: &schedule.job.roots,
            }),
            last_run: &self.last_run,
            summary: &self.summary,
        };
        fields.serialize(serializer)
    }
}

impl<'a> WorktreeRow<'a> {
    fn of(row: &'a Row, now: Timestamp) -> Self {
        let (reasons, details) = match &row.verdict {
            Some(verdict) => verdict
                .reasons
                .iter()
                .map(|(name, why)| (*name, why.as_str()))
                .unzip(),
            None if row.is_main => (vec!["main"], vec!["it is the main checkout"]),
            None => (
                vec!["unknown"],
                vec!["its repository could not be examined"],
            ),
        };
        let users = row.users.iter().map(|user| User {
            pid: user.pid,
            command: &user.command,
        });
        Self {
            repo: row.repo.as_path().into(),
            path: row.root.as_path().into(),
            branch: &row.head.branch,
            users: users.collect(),
            changes: row.changes,
            unpushed: row.unpushed,
            behind: row.behind,
            idle_seconds: row
                .last_used
                .map(|time| (now.as_second() - time.as_second()).max(0)),
            bytes: row.bytes,
            reasons,
            details,
        }
    }
}

impl HookRow {
    fn of(hook: &InstalledHook) -> Self {
        Self {
            agent: hook.agent,
            file: hook.file.as_path().into(),
            state: (&hook.state).into(),
            checkpoints: hook.saves_checkpoints,
        }
    }
}
