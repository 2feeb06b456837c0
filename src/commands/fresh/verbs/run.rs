//! `run`: one job at a time, checked before and after.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::changed::stopped_by_job;
use super::program;
use crate::commands::context::Context;
use crate::commands::fresh::args::{Check, CheckArgs};
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::facts::AllowCommand;
use crate::commands::fresh::inputs::{Inputs, Stdin};
use crate::commands::fresh::survey::resurrections;
use crate::commands::fresh::verdict::Verdict;
use crate::commands::fresh::{plan, report, survey};
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::run::forget_caller;
use crate::git::status::Status;
use crate::sys::duration::Duration;
use crate::sys::lock::{self, Holder};
use crate::ui::Ui;
use crate::worktree::locks::RepoLock;

pub struct RunJob<'a> {
    checkout: &'a Checkout,
    args: &'a CheckArgs,
    wait: Duration,
    words: &'a [OsString],
    inputs: Inputs,
}

/// The check has passed, so the job may start.
pub struct JobPlan {
    verdict: Verdict,
    head: ObjectId,
    allow: AllowCommand,
}

#[derive(Serialize)]
pub struct JobReport {
    #[serde(flatten)]
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_exit: Option<u8>,
    /// The verdict was shown before the job started, with so many findings.
    #[serde(skip)]
    announced: Option<usize>,
}

impl<'a> RunJob<'a> {
    /// Reads the inputs, so that a mistake in them is told before any wait for the lock.
    pub fn new(
        checkout: &'a Checkout,
        args: &'a CheckArgs,
        wait: Duration,
        words: &'a [OsString],
        context: &Context,
    ) -> Result<Self> {
        let inputs = Inputs::read(checkout, args, Stdin::LeftAlone, context)?;
        Ok(Self {
            checkout,
            args,
            wait,
            words,
            inputs,
        })
    }

    fn files_new_already(&self) -> Result<HashSet<PathBuf>> {
        if self.args.wants(Check::Dirty) {
            // The worktree has just been found clean.
            return Ok(HashSet::new());
        }
        let status = Status::read(&self.checkout.repo)?;
        Ok(resurrections::new_files(&status)
            .into_iter()
            .map(Path::to_owned)
            .collect())
    }

    fn run_command(&self) -> Result<u8> {
        let mut command = program::command(self.words, &self.checkout.start)?;
        if self.args.root.is_some() {
            forget_caller(&mut command);
        }
        lock::let_in(&mut command);
        program::run_to_end(&mut command)
    }
}

impl Verb for RunJob<'_> {
    type Plan = JobPlan;
    type Report = JobReport;

    fn locks(&self) -> Vec<LockRequest> {
        // Only the program is named, since its arguments may hold secrets and others can read the lock.
        let program = self.words.first().cloned().unwrap_or_default();
        self.checkout
            .request_lock(&format!("run -- {}", program.display()), self.wait)
    }

    fn when_busy(&mut self, _lock: &RepoLock, holder: Holder) -> Result<JobReport> {
        Ok(JobReport::not_started(stopped_by_job(
            self.checkout,
            holder,
        )?))
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let facts = survey::facts(self.checkout, self.args, &self.inputs, context)?;
        let verdict = plan::judge(&facts, self.args);
        if verdict.exit != 0 {
            return Ok(Planned::Stop(JobReport::not_started(verdict)));
        }
        Ok(Planned::Go(JobPlan {
            verdict,
            head: facts.head,
            allow: facts.allow,
        }))
    }

    fn announce(&self, plan: &JobPlan, _context: &Context, ui: &Ui) {
        if !ui.is_json() {
            plan.verdict.show(ui);
        }
    }

    fn preview(&mut self, plan: JobPlan, _context: &Context) -> Result<JobReport> {
        let announced = Some(plan.verdict.findings.len());
        Ok(JobReport {
            verdict: plan.verdict,
            command_exit: None,
            announced,
        })
    }

    fn apply(&mut self, plan: JobPlan, context: &Context) -> Result<JobReport> {
        let JobPlan {
            mut verdict,
            head,
            allow,
        } = plan;
        let announced = Some(verdict.findings.len());
        let old_files = self.files_new_already()?;
        let status = self.run_command()?;
        if self.args.wants(Check::Planned) {
            let found =
                resurrections::after_job(self.checkout, head, &old_files, &self.inputs, context)?;
            for finding in plan::judge_resurrections(&found, &allow, self.args) {
                verdict.add(finding);
            }
        }
        if verdict.exit == 0 {
            verdict.exit = status;
        }
        Ok(JobReport {
            verdict,
            command_exit: Some(status),
            announced,
        })
    }
}

impl JobReport {
    fn not_started(verdict: Verdict) -> Self {
        Self {
            verdict,
            command_exit: None,
            announced: None,
        }
    }
}

impl Report for JobReport {
    fn show(&self, ui: &Ui) {
        match self.announced {
            Some(shown) => {
                report::show_findings(&self.verdict, &self.verdict.findings[shown..], ui)
            }
            None => self.verdict.show(ui),
        }
    }

    fn exit_status(&self) -> u8 {
        self.verdict.exit
    }
}
