//! Pruning one repository.

use std::path::PathBuf;

use super::args::PruneArgs;
use super::outcome::Outcome;
use super::plan::{self, Ruling};
use super::policy::Policy;
use super::report::{self, Notice, RepoReport};
use super::scope::Scope;
use super::{apply, survey};
use crate::commands::context::Context;
use crate::commands::verb::{LockRequest, Planned, Verb};
use crate::error::{ErrorKind, Result};
use crate::git::repo::Repo;
use crate::rescue::journal::{self, Settled};
use crate::rescue::record::Record;
use crate::rescue::{expiry, timeline};
use crate::sys::duration::Duration;
use crate::sys::lock::Holder;
use crate::sys::process::ProcessTable;
use crate::text::Tense;
use crate::ui::{Answer, Question, Ui};
use crate::worktree::locks::{LockName, RepoLock};

pub struct Prune {
    repo: Repo,
    only: Vec<PathBuf>,
    policy: Policy,
    /// A repository that has never had a linked worktree or a timeline gets no file of ours, not even a lock.
    has_work: bool,
    /// The run has said already that this host has no process table.
    has_warned: bool,
    report: RepoReport,
}

impl Prune {
    /// Gives `None` for a repository that is to be passed over in silence.
    pub fn new(
        scope: Scope,
        args: &PruneArgs,
        has_warned: bool,
        context: &Context,
    ) -> Result<Option<Self>> {
        let found = scope.repo.trusted()?;
        // The worktree by which we came here may go in this run.
        let repo = found.common();
        let has_work = repo.common_dir.join("worktrees").exists() || timeline::has_entries(&repo);
        let policy = match Policy::read(&found, args, &context.cwd) {
            // Under a root, a repository with nothing to prune need not have the base.
            Err(error) if error.kind() == ErrorKind::NoSuchCommit && args.all && !has_work => {
                return Ok(None);
            }
            policy => policy?,
        };
        let report = RepoReport::new(&repo, &policy, context);
        Ok(Some(Self {
            repo,
            only: scope.only,
            policy,
            has_work,
            has_warned,
            report,
        }))
    }

    fn survey(&mut self, context: &Context) -> Result<Vec<Ruling>> {
        let mut worktrees = survey::list(&self.repo, &self.policy, &self.only, context)?;
        if !self.has_work {
            // We hold no lock, so a worktree that has been added this very moment waits for the next run.
            worktrees.retain(|facts| facts.admin.is_none());
        }
        if !worktrees.is_empty() {
            let processes = ProcessTable::read();
            self.report.lacks_process_table = processes.is_none();
            self.report.unreadable_processes =
                processes.as_ref().map_or(0, ProcessTable::unreadable);
            survey::examine(
                &self.repo,
                &self.policy,
                &mut worktrees,
                processes.as_ref(),
                context,
            );
        }
        Ok(plan::rule(worktrees, &self.policy, context.now()))
    }

    fn finish(
        &mut self,
        outcomes: Vec<Outcome>,
        expired: Result<Vec<Record>>,
        tense: Tense,
        context: &Context,
    ) -> Result<RepoReport> {
        let mut report = self.report.take(context.now());
        report.outcomes = outcomes;
        match expired {
            Ok(rescues) => {
                report.closing = rescues
                    .iter()
                    .map(|old| Notice::Change(expiry::describe_drop(old, tense)))
                    .collect();
                Ok(report)
            }
            Err(error) => report.with_failure(error),
        }
    }
}

impl Verb for Prune {
    type Plan = Vec<Ruling>;
    type Report = RepoReport;

    fn locks(&self) -> Vec<LockRequest> {
        if !self.has_work {
            return Vec::new();
        }
        let lock = RepoLock::new(&self.repo, LockName::Registry);
        vec![LockRequest {
            lock,
            command: "git wt-prune".into(),
            wait: Duration::ZERO,
        }]
    }

    fn when_busy(&mut self, _lock: &RepoLock, holder: Holder) -> Result<RepoReport> {
        let mut report = self.report.take(self.report.now);
        report.opening.push(Notice::Busy {
            repo: self.repo.home().into(),
            holder,
        });
        Ok(report)
    }

    fn recover(&mut self) -> Result<()> {
        if self.has_work {
            for settled in journal::recover(&self.repo)? {
                self.report.opening.push(match settled {
                    Settled::Failed(error) => Notice::Failure(error),
                    settled => Notice::Change(settled.to_string()),
                });
            }
        }
        Ok(())
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        match self.survey(context) {
            Ok(rulings) => Ok(Planned::Go(rulings)),
            Err(error) => self
                .report
                .take(context.now())
                .with_failure(error)
                .map(Planned::Stop),
        }
    }

    fn announce(&self, rulings: &Vec<Ruling>, context: &Context, ui: &Ui) {
        if self.report.lacks_process_table && !self.has_warned {
            let result = if self.policy.needs_process_table {
                "everything is kept"
            } else {
                "a worktree in use could be removed; --strict keeps them all"
            };
            ui.warn(format!("this host has no process table, so {result}"));
        }
        report::show_table(self.repo.home(), rulings, &self.policy, context.now(), ui);
    }

    fn preview(&mut self, rulings: Vec<Ruling>, context: &Context) -> Result<RepoReport> {
        let outcomes = rulings.into_iter().map(Outcome::as_planned).collect();
        let expired = expiry::expired(&self.repo, self.policy.rescue_lifetime, context.now());
        self.finish(outcomes, expired, Tense::Would, context)
    }

    fn question(&self, rulings: &Vec<Ruling>, context: &Context) -> Option<Question> {
        let going = rulings.iter().filter(|ruling| ruling.goes);
        let items: Vec<_> = going
            .map(|ruling| context.cwd.show(&ruling.facts.root))
            .collect();
        if items.is_empty() {
            return None;
        }
        let prompt = "Worktrees to remove (space toggles, enter goes on)";
        Some(Question::Choose {
            prompt,
            verb: "Remove",
            noun: "worktree",
            items,
        })
    }

    fn heed(&mut self, mut rulings: Vec<Ruling>, answer: Answer) -> Result<Vec<Ruling>> {
        for (position, ruling) in rulings.iter_mut().filter(|ruling| ruling.goes).enumerate() {
            ruling.goes = match &answer {
                Answer::Yes => true,
                Answer::No => false,
                Answer::Only(chosen) => chosen.contains(&position),
            };
        }
        plan::rule_on_branches(&mut rulings, &self.policy);
        Ok(rulings)
    }

    fn apply(&mut self, rulings: Vec<Ruling>, context: &Context) -> Result<RepoReport> {
        let outcomes = apply::remove(&self.repo, &self.policy, rulings, context);
        let expired = expiry::drop_expired(&self.repo, self.policy.rescue_lifetime, context.now());
        self.finish(outcomes, expired, Tense::Did, context)
    }
}
