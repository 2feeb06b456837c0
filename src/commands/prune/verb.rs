//! Pruning one repository.

use std::path::PathBuf;

use super::apply;
use super::args::PruneArgs;
use super::outcome::{BranchOutcome, Outcome};
use super::report::{self, Notice, RepoReport};
use super::scope::Scope;
use crate::commands::context::Context;
use crate::commands::verb::{LockRequest, Planned, Verb};
use crate::error::{ErrorKind, Result};
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::history::merged::Prover;
use crate::history::remote::{RemoteTips, Remotes, WantedBase};
use crate::pruning::facts::FinishedBranch;
use crate::pruning::plan::{self, Ruling};
use crate::pruning::policy::Policy;
use crate::pruning::survey::Surveyor;
use crate::rescue::journal::{self, Settled};
use crate::rescue::lifetime::Terms;
use crate::rescue::record::Record;
use crate::rescue::{expiry, timeline};
use crate::sys::duration::Duration;
use crate::sys::lock::Holder;
use crate::sys::process::ProcessTable;
use crate::text::{Tense, count, listed};
use crate::ui::{Answer, Question, Ui};
use crate::worktree::locks::{LockName, RepoLock};

/// A fetch takes longer than the question that `git fresh` asks.
const FETCH_TIMEOUT: Duration = Duration::Seconds(60);

pub struct Prune {
    repo: Repo,
    only: Vec<PathBuf>,
    policy: Policy,
    /// A repository that has never had a linked worktree or a timeline gets no file of ours, not even a lock.
    has_work: bool,
    /// The run has said already that this host has no process table.
    has_warned: bool,
    /// The person has said no, so not even an expired entry is dropped.
    is_declined: bool,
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
        let policy = match Policy::read(&found, &args.options(), &context.cwd) {
            // Under a root, a repository with nothing to prune need not have the base.
            Err(error) if error.kind() == ErrorKind::NoSuchCommit && args.all && !has_work => {
                return Ok(None);
            }
            policy => policy?,
        };
        let has_work = has_work || policy.delete_branches || policy.remove_orphans;
        let report = RepoReport::new(&repo, &policy, args.all, context);
        Ok(Some(Self {
            repo,
            only: scope.only,
            policy,
            has_work,
            has_warned,
            is_declined: false,
            report,
        }))
    }

    /// Adds where each base is now. No ref moves, so this holds only for the run.
    fn fetch_bases(&mut self, context: &Context) -> Result<()> {
        let timeout = self
            .repo
            .settings()?
            .parsed("fresh.timeout")?
            .unwrap_or(FETCH_TIMEOUT);
        // A remote's relative path starts at the top of the main checkout.
        let main = Repo::open(
            &self.repo.common_dir,
            Some(self.repo.home()).filter(|home| *home != self.repo.common_dir),
        )?;
        let remotes = Remotes {
            is_offline: false,
            time_limit: timeout.to_std(),
            may_fetch: context.may_write,
            ..Remotes::as_last_fetched(&main)
        };
        let _spinner = context.activity.spinner("asking the remote");
        for base in [&mut self.policy.base]
            .into_iter()
            .chain(self.policy.own_bases.values_mut().flatten())
        {
            for name in base.names.clone() {
                let why = match remotes.ask(
                    None,
                    WantedBase::Named {
                        revision: &name,
                        flag: "the base",
                    },
                ) {
                    Ok(RemoteTips {
                        unreachable: Some(why),
                        ..
                    }) => why.to_string(),
                    Ok(RemoteTips {
                        base: Some(tip), ..
                    }) if Objects::open(&self.repo)?.has(tip.commit) => {
                        base.add_tip(tip.commit);
                        continue;
                    }
                    Ok(_) if !context.may_write => {
                        "it has new commits, which a dry run does not fetch".into()
                    }
                    Ok(_) => "its new commits could not be fetched".into(),
                    Err(error) => error.to_string(),
                };
                self.report
                    .opening
                    .push(Notice::Warning(format!("{name} is as last fetched: {why}")));
            }
        }
        Ok(())
    }

    fn survey(&mut self, context: &Context) -> Result<Plan> {
        if self.policy.fetch_base && self.has_work {
            self.fetch_bases(context)?;
        }
        let surveyor = Surveyor {
            repo: &self.repo,
            policy: &self.policy,
            prover: Prover::new(&self.repo),
            cwd: context.cwd.get(),
            now: context.now(),
            may_write: context.may_write,
        };
        let mut worktrees = surveyor.list(&self.only)?;
        if !self.has_work {
            // We hold no lock, so a worktree that has been added this very moment waits for the next run.
            worktrees.retain(|facts| facts.admin.is_none());
        }
        if !worktrees.is_empty() {
            let processes = ProcessTable::read();
            self.report.lacks_process_table = processes.is_none();
            self.report.unreadable_processes =
                processes.as_ref().map_or(0, ProcessTable::unreadable);
            let progress = context.activity.bar("examining worktrees", worktrees.len());
            surveyor.examine(&mut worktrees, processes.as_ref(), || progress.step());
        }
        let mut branches = Vec::new();
        if self.policy.delete_branches && self.only.is_empty() {
            let _spinner = context.activity.spinner("examining branches");
            branches = surveyor.finished_branches()?;
        }
        if context.may_write {
            // Without them the next run only takes longer.
            let _ = surveyor.prover.store();
        }
        Ok(Plan {
            rulings: plan::rule(worktrees, &self.policy, context.now()),
            branches,
        })
    }

    fn finish(
        &mut self,
        expired: Result<Vec<Record>>,
        tense: Tense,
        context: &Context,
    ) -> Result<RepoReport> {
        let mut report = self.report.take(context.now());
        report.tense = tense;
        match expired {
            Ok(rescues) => {
                report.closing.extend(
                    rescues
                        .iter()
                        .map(|old| Notice::Change(expiry::describe_drop(old, tense))),
                );
                Ok(report)
            }
            Err(error) => report.with_failure(error),
        }
    }
}

pub struct Plan {
    rulings: Vec<Ruling>,
    branches: Vec<FinishedBranch>,
}

impl Verb for Prune {
    type Plan = Plan;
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
            Ok(plan) => Ok(Planned::Go(plan)),
            Err(error) => self
                .report
                .take(context.now())
                .with_failure(error)
                .map(Planned::Stop),
        }
    }

    fn announce(&self, plan: &Plan, context: &Context, ui: &Ui) {
        if self.report.lacks_process_table && !self.has_warned {
            let result = if self.policy.needs_process_table {
                "everything is kept"
            } else {
                "a worktree in use could be removed; --strict keeps them all"
            };
            ui.warn(format!("this host has no process table, so {result}"));
        }
        report::show_table(
            self.repo.home(),
            &plan.rulings,
            &plan.branches,
            &self.policy,
            context.now(),
            ui,
        );
    }

    fn preview(&mut self, plan: Plan, context: &Context) -> Result<RepoReport> {
        let report = &mut self.report;
        report.outcomes = plan.rulings.into_iter().map(Outcome::as_planned).collect();
        report.branches = plan
            .branches
            .into_iter()
            .map(|branch| BranchOutcome {
                branch,
                rescue: None,
            })
            .collect();
        report.freed = report.outcomes.iter().map(Outcome::estimate).sum();
        let expired = expiry::expired(&self.repo, self.policy.rescue_lifetime, context.now());
        self.finish(expired, Tense::Would, context)
    }

    fn question(&self, plan: &Plan, _context: &Context) -> Option<Question> {
        let number =
            |is_so: fn(&Ruling) -> bool| plan.rulings.iter().filter(|ruling| is_so(ruling)).count();
        let going = [
            (number(|ruling| ruling.goes), "worktree"),
            (
                number(|ruling| ruling.deletes_branch) + plan.branches.len(),
                "branch",
            ),
        ];
        let mut parts: Vec<_> = going
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun))
            .collect();
        match number(|ruling| ruling.clears_caches) {
            0 => {}
            kept => parts.push(format!(
                "for good the caches of {}",
                count(kept, "kept worktree")
            )),
        }
        (!parts.is_empty()).then(|| Question(format!("Remove {}?", listed(&parts))))
    }

    fn heed(&mut self, mut plan: Plan, answer: Answer) -> Result<Plan> {
        if answer == Answer::No {
            self.is_declined = true;
            plan.branches.clear();
            for ruling in &mut plan.rulings {
                (ruling.goes, ruling.deletes_branch, ruling.clears_caches) = (false, false, false);
            }
        }
        Ok(plan)
    }

    fn apply(&mut self, plan: Plan, context: &Context) -> Result<RepoReport> {
        let Self {
            repo,
            policy,
            report,
            ..
        } = self;
        report.outcomes = plan.rulings.into_iter().map(Outcome::as_planned).collect();
        report.freed = apply::carry_out(repo, policy, &mut report.outcomes, context).freeable();
        let terms = Terms {
            now: context.now(),
            lifetime: policy.rescue_lifetime,
        };
        for outcome in apply::delete_branches(repo, &plan.branches, terms) {
            match outcome {
                Ok(outcome) => report.branches.push(outcome),
                Err(error) => report.closing.push(Notice::Failure(error)),
            }
        }
        let expired = if self.is_declined {
            Ok(Vec::new())
        } else {
            expiry::drop_expired(repo, policy.rescue_lifetime, context.now())
        };
        self.finish(expired, Tense::Did, context)
    }
}
