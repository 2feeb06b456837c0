//! `reset`: makes a disposable checkout fresh.

mod apply;
mod goal;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::goal::Destination;
use super::catalog::write_catalog;
use super::changed::{Changed, closing_check, stopped_by_job, stopped_by_remote};
use super::undo::how_to_undo;
use crate::commands::context::Context;
use crate::commands::fresh::args::ResetArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::verdict::Verdict;
use crate::commands::verb::{LockRequest, Planned, Report, Verb, require_yes};
use crate::error::{Hint, Result};
use crate::git::ObjectId;
use crate::git::abbreviate;
use crate::git::objects::Objects;
use crate::rescue::checkpoint;
use crate::rescue::discard::{Discard, Goal};
use crate::rescue::expiry::{self, describe_drop};
use crate::rescue::lifetime::{Lifetime, Terms};
use crate::rescue::restore::Note;
use crate::rescue::timeline::Timeline;
use crate::sys::duration::Duration;
use crate::sys::lock::Holder;
use crate::sys::{files, write};
use crate::text::{ReportPath, Tense, count, show};
use crate::ui::{Answer, Question, Ui};
use crate::worktree::catalog::{self, NewCatalog};
use crate::worktree::git_locks::{self, GitLock};
use crate::worktree::locks::RepoLock;

pub struct Reset<'a> {
    checkout: &'a Checkout,
    args: &'a ResetArgs,
    /// The job that follows has a check of its own.
    is_before_a_job: bool,
    cleared_locks: Vec<PathBuf>,
}

pub struct ResetPlan {
    discard: Discard,
    /// How many commits the branch loses.
    own_commits: usize,
    lifetime: Lifetime,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ResetReport {
    Stopped(Verdict),
    Planned {
        exit: u8,
        actions: Vec<String>,
        paths: Vec<ReportPath>,
    },
    Done {
        #[serde(flatten)]
        changed: Changed,
        rescue: Option<String>,
    },
    /// The job's report takes this in.
    BeforeJob(ResetDone),
}

#[derive(Serialize)]
pub struct ResetDone {
    pub actions: Vec<String>,
    pub rescue: Option<String>,
    #[serde(skip)]
    pub commit: ObjectId,
}

impl Verb for Reset<'_> {
    type Plan = ResetPlan;
    type Report = ResetReport;

    const NEEDS_CONSENT: Option<&'static str> = Some("`reset` discards work");

    fn locks(&self) -> Vec<LockRequest> {
        self.checkout.request_lock("reset", Duration::ZERO)
    }

    fn when_busy(&mut self, _lock: &RepoLock, holder: Holder) -> Result<ResetReport> {
        stopped_by_job(self.checkout, holder).map(ResetReport::Stopped)
    }

    /// Even the fetch of the goal may need one of these locks.
    fn recover(&mut self) -> Result<()> {
        self.cleared_locks = self.leftover_locks()?;
        self.cleared_locks
            .iter()
            .try_for_each(|lock| write::remove(lock))
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let repo = &self.checkout.repo;
        let lifetime = Lifetime::read(repo.settings()?)?;
        let goal = match goal::find(self.checkout, self.args, context)? {
            Destination::Known(goal) => goal,
            Destination::Unreachable(why) => {
                return Ok(Planned::Stop(ResetReport::Stopped(stopped_by_remote(
                    self.checkout,
                    why,
                )?)));
            }
        };
        let discard = Discard::survey(repo, Path::new(""), goal)?;
        let own_commits = count_own_commits(&Objects::open(repo)?, &discard)?;
        Ok(Planned::Go(ResetPlan {
            discard,
            own_commits,
            lifetime,
        }))
    }

    fn preview(&mut self, plan: ResetPlan, context: &Context) -> Result<ResetReport> {
        let expired = expiry::expired(&self.checkout.repo, plan.lifetime, context.now())?;
        let mut actions: Vec<_> = expired
            .iter()
            .map(|old| describe_drop(old, Tense::Would))
            .collect();
        actions.extend(
            self.leftover_locks()?
                .iter()
                .map(|lock| describe_cleared(lock, Tense::Would)),
        );
        actions.push(format!("would {}", plan.summary()));
        let paths = plan
            .discard
            .paths
            .into_iter()
            .map(ReportPath::from)
            .collect();
        Ok(ResetReport::Planned {
            exit: 0,
            actions,
            paths,
        })
    }

    fn question(&self, plan: &ResetPlan, _context: &Context) -> Option<Question> {
        if plan.discard.changes_nothing() {
            return None;
        }
        Some(Question(format!(
            "In {}: {}?",
            show(&self.checkout.root),
            plan.summary()
        )))
    }

    fn heed(&mut self, plan: ResetPlan, answer: Answer) -> Result<ResetPlan> {
        require_yes(&answer)?;
        let discard = Discard::survey(&self.checkout.repo, Path::new(""), plan.discard.goal)?;
        Ok(ResetPlan { discard, ..plan })
    }

    fn apply(&mut self, mut plan: ResetPlan, context: &Context) -> Result<ResetReport> {
        let Checkout { repo, root, .. } = self.checkout;
        let discard = &mut plan.discard;
        let terms = Terms {
            now: context.now(),
            lifetime: plan.lifetime,
        };
        let expired = expiry::drop_expired(repo, plan.lifetime, context.now())?;
        let mut actions: Vec<_> = expired
            .iter()
            .map(|old| describe_drop(old, Tense::Did))
            .collect();
        actions.extend(
            self.cleared_locks
                .iter()
                .map(|lock| describe_cleared(lock, Tense::Did)),
        );
        let had_catalog = files::exists(&root.join(catalog::PATH));

        let mut rescue = None;
        if !discard.changes_nothing() {
            let remotes = self.checkout.remotes(&self.args.network, context)?;
            // The checkpoints only add to the rescue, so a reset does not depend on them.
            let remembered = Timeline::read(repo)
                .and_then(|mut timeline| timeline.remember_losses_at(root, terms));
            let saved = apply::reset(remotes, discard, terms, &self.checkout.git)?;
            let moved = count(saved.count_paths(), "path");
            let saved = saved.into_entry();
            actions.push(format!(
                "{}, and moved {moved} into a rescue",
                describe_move(&discard.goal)
            ));
            actions.push(how_to_undo(self.checkout, &saved, plan.lifetime));
            if !discard.caches.is_empty() {
                actions.push(format!("deleted {}", describe_caches(&discard.caches)));
            }
            rescue = Some(saved.id().to_owned());
            if let Err(error) = remembered.and_then(|()| checkpoint::after_our_step(repo, terms)) {
                actions.push(Note::NoNewCheckpoint(error).to_string());
            }
        }
        for path in &discard.spared {
            actions.push(format!(
                "left {} alone: it is another worktree or a mount",
                show(path)
            ));
        }

        let commit = discard
            .goal
            .head
            .commit
            .map_or_else(|| self.checkout.head(), Ok)?;
        let done = ResetDone {
            actions,
            rescue: rescue.clone(),
            commit,
        };
        self.finish(done, had_catalog, context)
            .map_err(|error| match rescue {
                Some(id) => error.hint(Hint::UndoPartialReset {
                    git: self.checkout.git.clone(),
                    id,
                }),
                None => error,
            })
    }
}

impl<'a> Reset<'a> {
    pub fn new(checkout: &'a Checkout, args: &'a ResetArgs) -> Self {
        Self {
            checkout,
            args,
            is_before_a_job: false,
            cleared_locks: Vec::new(),
        }
    }

    pub fn before_a_job(checkout: &'a Checkout, args: &'a ResetArgs) -> Self {
        Self {
            is_before_a_job: true,
            ..Self::new(checkout, args)
        }
    }

    fn leftover_locks(&self) -> Result<Vec<PathBuf>> {
        let locks = git_locks::beside_the_index(&self.checkout.repo)?.into_iter();
        Ok(locks
            .filter(GitLock::is_leftover)
            .map(|lock| lock.path)
            .collect())
    }

    /// Rebuilds the catalog, and checks the result.
    fn finish(&self, done: ResetDone, had_catalog: bool, context: &Context) -> Result<ResetReport> {
        let repo = &self.checkout.repo;
        if had_catalog && !catalog::is_tracked(repo)? {
            write_catalog(&NewCatalog::of(repo, done.commit)?, repo, context)?;
        }
        if self.is_before_a_job {
            return Ok(ResetReport::BeforeJob(done));
        }
        // What the user typed may have been a branch that has moved on since.
        let expect = self.args.expect.as_ref().map(|_| done.commit.to_string());
        let verdict = closing_check(self.checkout, expect, &self.args.network, context)?;
        Ok(ResetReport::Done {
            changed: Changed {
                verdict,
                actions: done.actions,
            },
            rescue: done.rescue,
        })
    }
}

fn describe_cleared(lock: &Path, tense: Tense) -> String {
    format!(
        "{} the leftover lock {}",
        tense.pick("removed", "would remove"),
        show(lock)
    )
}

fn describe_caches(caches: &[PathBuf]) -> String {
    const MOST_NAMED: usize = 5;
    let named: Vec<_> = caches
        .iter()
        .take(MOST_NAMED)
        .map(|cache| show(cache))
        .collect();
    let more = if caches.len() > MOST_NAMED {
        ", …"
    } else {
        ""
    };
    format!(
        "{} for good ({}{more})",
        count(caches.len(), "build cache"),
        named.join(", ")
    )
}

fn count_own_commits(objects: &Objects, discard: &Discard) -> Result<usize> {
    let goal = &discard.goal.head;
    match (discard.head.commit, goal.commit) {
        (Some(head), Some(commit)) if goal.branch.is_some() && objects.has(commit) => {
            Ok(objects.divergence(head, commit)?.ahead)
        }
        _ => Ok(0),
    }
}

fn describe_move(goal: &Goal) -> String {
    format!(
        "reset {} to {}",
        goal.head.branch.as_deref().unwrap_or("HEAD"),
        goal.head.commit.map(abbreviate).unwrap_or_default()
    )
}

impl ResetPlan {
    fn summary(&self) -> String {
        if self.discard.changes_nothing() {
            return "change nothing".into();
        }
        let mut saved = vec![count(self.discard.paths.len(), "path")];
        if self.own_commits > 0 {
            saved.push(count(self.own_commits, "commit"));
        }
        let submodules = self.discard.count_changed_submodules();
        if submodules > 0 {
            saved.push(format!("the changes in {}", count(submodules, "submodule")));
        }
        if let Some(operation) = self.discard.operation {
            saved.push(format!("the unfinished {operation}"));
        }
        let mut summary = format!(
            "{}, and move {} into a rescue",
            describe_move(&self.discard.goal),
            saved.join(" and ")
        );
        if !self.discard.caches.is_empty() {
            summary += &format!(", and delete {}", describe_caches(&self.discard.caches));
        }
        // The submodules are surveyed only later, since that may need a fetch.
        if self.discard.goal.clears_ignored.is_some() && !self.discard.status.submodules.is_empty()
        {
            summary += ", and delete for good any build caches in its submodules";
        }
        summary
    }
}

impl Report for ResetReport {
    fn show(&self, ui: &Ui) {
        match self {
            Self::Stopped(verdict) => verdict.show(ui),
            Self::Planned { actions, paths, .. } => {
                actions.iter().for_each(|action| ui.line(action));
                paths.iter().for_each(|path| ui.say(format!("  {path}")));
            }
            Self::Done { changed, .. } => changed.show(ui),
            Self::BeforeJob(_) => {}
        }
    }

    fn exit_status(&self) -> u8 {
        match self {
            Self::Stopped(verdict) => verdict.exit,
            Self::Planned { exit, .. } => *exit,
            Self::Done { changed, .. } => changed.exit_status(),
            Self::BeforeJob(_) => 0,
        }
    }
}
