//! Where a reset goes: to the commit of `--expect`, or else to the upstream.

use crate::commands::context::Context;
use crate::commands::fresh::args::ResetArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::verbs::changed::not_fetched;
use crate::error::{Error, Hint, Result};
use crate::git::branches::BranchUse;
use crate::git::objects::Objects;
use crate::git::{operation, parse_id, refs};
use crate::history::remote::{
    Remotes, Resolved, Unreachable, Upstream, WantedBase, no_such_commit,
};
use crate::rescue::discard::Goal;
use crate::rescue::written;
use crate::worktree::caches::Caches;
use crate::worktree::catalog;

pub enum Destination {
    Known(Goal),
    Unreachable(Unreachable),
}

pub fn find(checkout: &Checkout, args: &ResetArgs, context: &Context) -> Result<Destination> {
    let remotes = checkout.remotes(&args.network, context)?;
    let mut destination = match &args.expect {
        Some(revision) => expected(checkout, &remotes, revision)?,
        None => upstream(checkout, &remotes)?,
    };
    if let Destination::Known(goal) = &mut destination {
        goal.clear.push(catalog::PATH.into());
        if args.ignored {
            goal.clears_ignored = Some(Caches::from_settings(checkout.repo.settings()?)?);
            goal.written_by_agents = written::by_agents(&checkout.repo)?;
        }
    }
    Ok(destination)
}

/// No branch moves, so HEAD stays on its own only if that is at the commit already.
fn expected(checkout: &Checkout, remotes: &Remotes, revision: &str) -> Result<Destination> {
    let revision = match remotes.resolve(revision, "--expect")? {
        Resolved::Revision(revision) => revision,
        Resolved::Unreachable(why) => return Ok(Destination::Unreachable(why)),
    };
    if let Some(id) = parse_id(revision.as_bytes()) {
        remotes.fetch_commit(id)?;
    }
    let commit = refs::commit_named(&checkout.repo, &revision)?
        .ok_or_else(|| no_such_commit("--expect", &revision))?;
    let branch = if checkout.head()? == commit {
        checkout.branch()?
    } else {
        None
    };
    Ok(Destination::Known(Goal::new(branch, commit)))
}

fn upstream(checkout: &Checkout, remotes: &Remotes) -> Result<Destination> {
    let repo = &checkout.repo;
    let branch = checkout
        .branch()?
        .or_else(|| operation::suspended_branch(&repo.git_dir));
    let tips = remotes.ask(branch.as_deref(), WantedBase::None)?;
    if let Some(why) = tips.unreachable {
        return Ok(Destination::Unreachable(why));
    }
    let (branch, tip) = match (branch, tips.upstream) {
        (Some(branch), Upstream::At(tip)) => (branch, tip),
        (_, Upstream::Gone { name, .. }) => {
            return Err(Error::usage(format!("the upstream {name} is gone")).hint(Hint::NameCommit));
        }
        _ => return Err(Error::usage("there is no upstream to reset to").hint(Hint::NameCommit)),
    };
    if BranchUse::read(repo)?.is_used_elsewhere(repo, &branch)? {
        return Err(
            Error::new(format!("another worktree has {branch} checked out too"))
                .hint(Hint::NameCommit),
        );
    }
    if remotes.may_fetch && !Objects::open(repo)?.has(tip.commit) {
        return Err(not_fetched(checkout, &tip));
    }
    let mut goal = Goal::new(Some(branch.clone()), tip.commit);
    goal.refs
        .insert(refs::branch_ref(&branch), Some(tip.commit));
    if let Some(tracking_ref) = tip.tracking_ref {
        goal.refs.insert(tracking_ref, Some(tip.commit));
    }
    Ok(Destination::Known(goal))
}
