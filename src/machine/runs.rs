//! A line for each real run of `git wt-prune`, by which `git upkeep` can tell whether the schedule is alive.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::logs::BoundedLog;
use super::schedule;
use crate::error::{Error, Result};
use crate::text::brief;

const LOG: BoundedLog = BoundedLog {
    name: "runs",
    largest: 128 << 10,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub time: Timestamp,
    /// The job of `git upkeep setup` started it.
    pub scheduled: bool,
    pub exit: u8,
    pub removed_worktrees: usize,
    pub bytes_freed: u64,
    /// The first thing that went wrong.
    pub error: Option<String>,
}

impl Run {
    /// Makes the line of a run that has removed nothing, and met no failure.
    pub fn quiet(now: Timestamp) -> Self {
        Self {
            time: now,
            scheduled: schedule::has_started_us(),
            exit: 0,
            removed_worktrees: 0,
            bytes_freed: 0,
            error: None,
        }
    }

    pub fn failed(error: &Error, now: Timestamp) -> Self {
        const LONGEST_TEXT: usize = 300;
        Self {
            exit: error.exit_status(),
            error: Some(brief(&error.to_string(), LONGEST_TEXT)),
            ..Self::quiet(now)
        }
    }

    pub fn record(&self) -> Result<()> {
        LOG.append(self)
    }

    /// Gives the last run of the schedule, or with none the last of all.
    pub fn last() -> Option<Self> {
        let runs: Vec<Self> = LOG.read().ok()?;
        runs.iter()
            .rfind(|run| run.scheduled)
            .or(runs.last())
            .cloned()
    }
}
