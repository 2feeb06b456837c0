//! `run`: one job at a time, checked before and after.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::changed::stopped_by_job;
use super::check::survey_and_judge;
use super::program;
use super::reset::ResetDone;
use crate::commands::context::Context;
use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::facts::Facts;
use crate::commands::fresh::inputs::Inputs;
use crate::commands::fresh::kind::Check;
use crate::commands::fresh::survey::{resurrections, reverts};
use crate::commands::fresh::verdict::Verdict;
use crate::commands::fresh::{plan, report};
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::Result;
use crate::git::run::forget_caller;
use crate::git::status::Status;
use crate::sys::duration::Duration;
use crate::sys::lock::{self, Holder};
use crate::ui::Ui;
use crate::worktree::locks::RepoLock;

pub struct RunJob<'a> {
    checkout: &'a Checkout,
    args: CheckArgs,
    wait: Duration,
    words: &'a [OsString],
    inputs: &'a Inputs,
    reset: Option<ResetDone>,
}

/// The check has passed, so the job may start.
pub struct JobPlan<'a> {
    verdict: Verdict,
    facts: Facts<'a>,
}

#[derive(Serialize)]
pub struct JobReport {
    #[serde(flatten)]
    verdict: Verdict,
    #[serde(flatten)]
    reset: Option<ResetDone>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_exit: Option<u8>,
    /// The verdict was shown before the job started, with so many findings.
    #[serde(skip)]
    announced: Option<usize>,
}

impl<'a> RunJob<'a> {
    pub fn new(
        checkout: &'a Checkout,
        args: &CheckArgs,
        wait: Duration,
        words: &'a [OsString],
        inputs: &'a Inputs,
    ) -> Self {
        Self {
            checkout,
            args: args.clone(),
            wait,
            words,
            inputs,
            reset: None,
        }
    }

    /// The job runs on the commit that the reset has chosen, even if the remote has moved on since.
    pub fn follow(&mut self, reset: ResetDone) {
        self.args.expect = Some(reset.commit.to_string());
        self.reset = Some(reset);
    }

    fn report(
        &mut self,
        verdict: Verdict,
        announced: Option<usize>,
        command_exit: Option<u8>,
    ) -> JobReport {
        JobReport {
            verdict,
            reset: self.reset.take(),
            command_exit,
            announced,
        }
    }

    /// Puts what the job has brought back or undone in the place of what the check has found.
    fn look_after_job(
        &self,
        facts: &mut Facts,
        old_files: &HashSet<PathBuf>,
        context: &Context,
    ) -> Result<()> {
        let status = Status::read(&self.checkout.repo)?;
        facts.resurrections = resurrections::after_job(
            self.checkout,
            facts.head,
            &status,
            old_files,
            self.inputs,
            context,
        )?;
        let revert = reverts::after_job(self.checkout, self.args.base.as_deref(), &status)?;
        let known = facts.revert.take().map(|revert| revert.paths);
        facts.revert = revert.filter(|revert| Some(&revert.paths) != known.as_ref());
        Ok(())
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

impl<'a> Verb for RunJob<'a> {
    type Plan = JobPlan<'a>;
    type Report = JobReport;

    fn locks(&self) -> Vec<LockRequest> {
        // Only the program is named, since its arguments may hold secrets and others can read the lock.
        let program = self.words.first().cloned().unwrap_or_default();
        self.checkout
            .request_lock(&format!("run -- {}", program.display()), self.wait)
    }

    fn when_busy(&mut self, _lock: &RepoLock, holder: Holder) -> Result<JobReport> {
        Ok(self.report(stopped_by_job(self.checkout, holder)?, None, None))
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let (facts, verdict) = survey_and_judge(self.checkout, &self.args, self.inputs, context)?;
        if verdict.exit != 0 {
            return Ok(Planned::Stop(self.report(verdict, None, None)));
        }
        Ok(Planned::Go(JobPlan { verdict, facts }))
    }

    fn announce(&self, plan: &JobPlan, _context: &Context, ui: &Ui) {
        if !ui.is_json() {
            plan.verdict.show(ui);
        }
    }

    fn preview(&mut self, plan: JobPlan, _context: &Context) -> Result<JobReport> {
        let announced = Some(plan.verdict.findings.len());
        Ok(self.report(plan.verdict, announced, None))
    }

    fn apply(&mut self, plan: JobPlan, context: &Context) -> Result<JobReport> {
        let JobPlan {
            mut verdict,
            mut facts,
        } = plan;
        let announced = Some(verdict.findings.len());
        let old_files = self.files_new_already()?;

        let status = self.run_command()?;

        if self.args.wants(Check::Planned) {
            self.look_after_job(&mut facts, &old_files, context)
                .map_err(|error| {
                    error.wrap(format!(
                        "the command exited with {status}, and what it has left cannot be checked"
                    ))
                })?;
            for finding in plan::judge_after_job(&facts, &self.args) {
                verdict.add(finding);
            }
        }
        if verdict.exit == 0 {
            verdict.exit = status;
        }
        Ok(self.report(verdict, announced, Some(status)))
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
