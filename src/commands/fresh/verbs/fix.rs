//! `fix`: the remedies that discard nothing.

use std::collections::HashSet;
use std::path::Path;

use super::catalog::write_catalog;
use super::changed::{Changed, closing_check, not_fetched, stopped_by_job, stopped_by_remote};
use crate::commands::context::Context;
use crate::commands::fresh::args::Network;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::verb::{LockRequest, Planned, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::objects::{Difference, Objects};
use crate::git::refs::{self, RefEdit};
use crate::git::status::Status;
use crate::git::{ObjectId, abbreviate, checkout, operation};
use crate::history::remote::{Tip, Upstream, WantedBase};
use crate::rescue::discard::unreproducible;
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::lock::Holder;
use crate::text::{Tense, show};
use crate::worktree::catalog::{self, NewCatalog};
use crate::worktree::locks::RepoLock;

const WHY: &str = "git fresh fix";

pub struct Fix<'a> {
    pub checkout: &'a Checkout,
    pub network: &'a Network,
}

pub struct FixPlan {
    fast_forward: Option<FastForward>,
    rebuilds_catalog: bool,
}

struct FastForward {
    branch: String,
    from: ObjectId,
    to: Tip,
}

impl Verb for Fix<'_> {
    type Plan = FixPlan;
    type Report = Changed;

    fn locks(&self) -> Vec<LockRequest> {
        self.checkout.request_lock("fix", Duration::ZERO)
    }

    fn when_busy(&mut self, _lock: &RepoLock, holder: Holder) -> Result<Changed> {
        Ok(stopped_by_job(self.checkout, holder)?.into())
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let branch = self.checkout.branch()?;
        let head = self.checkout.head()?;
        let remotes = self.checkout.remotes(self.network, context)?;
        let tips = remotes.ask(branch.as_deref(), WantedBase::None)?;
        if let Some(why) = tips.unreachable {
            return Ok(Planned::Stop(stopped_by_remote(self.checkout, why)?.into()));
        }
        let mut fast_forward = None;
        if let (Some(branch), Upstream::At(tip)) = (branch, tips.upstream)
            && tip.commit != head
            && operation::unfinished(&self.checkout.repo)?.is_none()
            && self.is_only_behind(head, &tip, context)?
        {
            fast_forward = Some(FastForward {
                branch,
                from: head,
                to: tip,
            });
        }
        let rebuilds_catalog = catalog::is_rebuildable(&self.checkout.repo)?;
        Ok(Planned::Go(FixPlan {
            fast_forward,
            rebuilds_catalog,
        }))
    }

    fn preview(&mut self, plan: FixPlan, context: &Context) -> Result<Changed> {
        self.report(&plan, Tense::Would, context)
    }

    fn apply(&mut self, plan: FixPlan, context: &Context) -> Result<Changed> {
        let repo = &self.checkout.repo;
        if let Some(step) = &plan.fast_forward {
            self.fast_forward(&step.to)?;
        }
        if plan.rebuilds_catalog {
            write_catalog(&NewCatalog::of(repo, self.checkout.head()?)?, repo, context)?;
        }
        self.report(&plan, Tense::Did, context)
    }
}

impl Fix<'_> {
    /// Fails if HEAD is only behind, and to catch up would overwrite something.
    fn is_only_behind(&self, head: ObjectId, tip: &Tip, context: &Context) -> Result<bool> {
        let objects = Objects::open(&self.checkout.repo)?;
        if !objects.has(tip.commit) {
            // Where nothing may be fetched, a commit that we lack is most likely just newer.
            return if context.may_write {
                Err(not_fetched(self.checkout, tip))
            } else {
                Ok(true)
            };
        }
        if !objects.is_ancestor(head, tip.commit)? {
            return Ok(false);
        }
        self.require_nothing_in_the_way(&objects, head, tip)?;
        Ok(true)
    }

    /// Git's own refusal does not cover hidden edits, what a lossy filter calls clean, or a submodule that becomes a
    /// file.
    fn require_nothing_in_the_way(
        &self,
        objects: &Objects,
        head: ObjectId,
        tip: &Tip,
    ) -> Result<()> {
        let status = Status::read(&self.checkout.repo)?;
        let differences = objects.diff_commits(head, tip.commit)?;
        let arriving: HashSet<&Path> = differences.iter().map(|file| file.path.as_path()).collect();
        let ours = unreproducible(&self.checkout.repo, &status, |path| arriving.contains(path))?;
        for file in &differences {
            if file.new.is_some_and(|new| new.is_submodule()) {
                continue;
            }
            let is_ours =
                ours.contains(&file.path) && files::exists(&self.checkout.root.join(&file.path));
            if is_ours || replaces_a_submodule(file, &status) {
                let message = format!(
                    "{} changes {}, and so would overwrite your version",
                    tip.name,
                    show(&file.path)
                );
                return Err(Error::new(message).hint(Hint::CommitOrMoveAway));
            }
        }
        Ok(())
    }

    fn fast_forward(&self, tip: &Tip) -> Result<()> {
        let repo = &self.checkout.repo;
        let merge = repo
            .git()
            .env("GIT_REFLOG_ACTION", WHY)
            .args(["merge", "--quiet", "--ff-only", "--no-overwrite-ignore"])
            .args(["--no-autostash", "--no-squash", &tip.commit.to_string()]);
        checkout::run(repo, merge).map_err(|error| error.hint(Hint::MoveObstacle))?;
        // The branch now holds these commits, so no forced push can lose them.
        if let Some(tracking_ref) = &tip.tracking_ref {
            refs::update(repo, WHY, &[RefEdit::Set(tracking_ref.clone(), tip.commit)])?;
        }
        Ok(())
    }

    fn report(&self, plan: &FixPlan, tense: Tense, context: &Context) -> Result<Changed> {
        let mut actions = Vec::new();
        if let Some(FastForward { branch, from, to }) = &plan.fast_forward {
            let verb = tense.pick("fast-forwarded", "would fast-forward");
            actions.push(format!(
                "{verb} {branch} from {} to {}",
                abbreviate(*from),
                abbreviate(to.commit)
            ));
        }
        if plan.rebuilds_catalog {
            actions.push(format!(
                "{} the catalog",
                tense.pick("rebuilt", "would rebuild")
            ));
        }
        match closing_check(self.checkout, None, self.network, context) {
            Ok(verdict) => Ok(Changed { verdict, actions }),
            Err(error) if actions.is_empty() => Err(error),
            Err(error) => Err(error.wrap(format!(
                "{}, and then the check failed",
                actions.join(" and ")
            ))),
        }
    }
}

fn replaces_a_submodule(file: &Difference, status: &Status) -> bool {
    let mut folders = status.submodules.iter().map(|submodule| &submodule.path);
    !file.is_deletion()
        && folders.any(|folder| folder.starts_with(&file.path) || file.path.starts_with(folder))
}
