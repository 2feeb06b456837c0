//! Which scheduler runs the job, and what is done alike for all three.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::{cron, launchd, systemd};
use crate::error::{Error, Hint, Result};
use crate::machine::programs;
use crate::sys::{files, input, write};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scheduler {
    Launchd,
    Systemd,
    Cron,
}

impl Scheduler {
    /// Chooses in the order of `git maintenance start`.
    pub fn of_this_machine() -> Result<Self> {
        let has = |program| !programs::on_the_path(program).is_empty();
        if has("launchctl") {
            Ok(Self::Launchd)
        } else if systemd::is_available() {
            Ok(Self::Systemd)
        } else if has("crontab") {
            Ok(Self::Cron)
        } else {
            Err(
                Error::new("this machine has no launchd, no systemd for this user, and no crontab")
                    .hint(Hint::InstallCron),
            )
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub scheduler: Scheduler,
    pub job: Job,
    pub since: Timestamp,
}

impl Schedule {
    /// Gives the files that it is written to, each with its text. A crontab is none of ours.
    pub fn files(&self) -> Result<Vec<(PathBuf, String)>> {
        match self.scheduler {
            Scheduler::Launchd => launchd::files(&self.job),
            Scheduler::Systemd => systemd::files(&self.job),
            Scheduler::Cron => Ok(Vec::new()),
        }
    }

    /// Whether the scheduler has a job of ours, which the user may have edited.
    pub fn is_there(&self) -> Result<bool> {
        match self.scheduler {
            Scheduler::Cron => Ok(!cron::our_lines()?.is_empty()),
            _ => Ok(self.files()?.iter().all(|(file, _)| files::exists(file))),
        }
    }

    /// Whether the scheduler has just what [`Self::start`] would give it.
    pub fn is_up_to_date(&self) -> Result<bool> {
        if self.scheduler == Scheduler::Cron {
            return Ok(cron::our_lines()? == cron::line_for(&self.job)?.as_bytes());
        }
        let has = |(file, text): &(PathBuf, String)| {
            input::read(file, input::SMALL).is_ok_and(|there| there == text.as_bytes())
        };
        Ok(self.files()?.iter().all(has))
    }

    pub fn start(&self) -> Result<()> {
        let files = self.files()?;
        for (file, text) in &files {
            write::replace(file, text.as_bytes())?;
        }
        match self.scheduler {
            Scheduler::Launchd => files
                .iter()
                .try_for_each(|(plist, _)| launchd::start(plist)),
            Scheduler::Systemd => systemd::start(),
            Scheduler::Cron => cron::set(&cron::line_for(&self.job)?),
        }
    }

    /// Takes the job out, as far as it is there.
    pub fn stop(&self) -> Result<()> {
        match self.scheduler {
            Scheduler::Launchd => launchd::stop(),
            Scheduler::Systemd if self.is_there()? && systemd::is_available() => systemd::stop()?,
            Scheduler::Cron if !programs::on_the_path("crontab").is_empty() => cron::set("")?,
            Scheduler::Systemd | Scheduler::Cron => {}
        }
        self.files()?
            .iter()
            .try_for_each(|(file, _)| write::remove(file))
    }
}
