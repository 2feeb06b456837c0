//! `git wt-prune`: removes finished worktrees, never one that is in use.

mod apply;
mod args;
mod plan;
mod policy;
mod report;
mod survey;

use std::path::{Path, PathBuf};

pub use args::Args;
use args::{PruneArgs, Verb};
use jiff::Timestamp;
use policy::Policy;
use report::{Action, Outcome, Report};

use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::{find, registry};
use crate::rescue::{self, listing};
use crate::sys::duration::Duration;
use crate::sys::lock::{Holder, Lock};
use crate::sys::paths::{self, show};
use crate::sys::process::Table;
use crate::sys::words::count;
use crate::ui::Ui;

/// A repository, and the worktrees of it that were named; none means all.
type Scope = (Repo, Vec<PathBuf>);

pub fn run(args: Args, ui: &mut Ui) -> Result<u8> {
    let args = match args.verb {
        None => args.prune,
        Some(Verb::Undo { which, list }) if args.prune == PruneArgs::default() => {
            return apply::undo::run(which.as_deref(), list, ui);
        }
        Some(_) => {
            return Err(
                Error::usage("`undo` takes none of the options for pruning").hint("see `-h`")
            );
        }
    };
    let mut report = Report::new(args.idle.unwrap_or(policy::USUAL_IDLE), ui);
    let scopes = if args.all {
        let searching = ui.progress("looking for repositories", 0);
        let found = find::under(&args.paths);
        drop(searching);
        found
            .failures
            .into_iter()
            .for_each(|(path, error)| report.failure(&path, error));
        found
            .repos
            .into_iter()
            .map(|repo| (repo, Vec::new()))
            .collect()
    } else {
        named(&args.paths)?
    };
    for (repo, only) in scopes {
        match prune(&repo, &only, &args, &mut report, ui) {
            Err(error) if !args.all && report.is_empty() => return Err(error),
            Err(error) => report.failure(&repo.path(), error),
            Ok(()) => {}
        }
    }
    Ok(report.finish())
}

/// A name that is no linked worktree ends the run before anything is removed.
fn named(names: &[PathBuf]) -> Result<Vec<Scope>> {
    if names.is_empty() {
        return Ok(vec![(Repo::discover(None)?, Vec::new())]);
    }
    let mut scopes = Vec::<Scope>::new();
    for name in names {
        let root = paths::absolute(name)?;
        let lists_it = |repo: &Repo| {
            registry::list(&repo.common_dir)
                .is_ok_and(|all| all.iter().any(|one| one.root.as_ref() == Some(&root)))
        };
        let repo = repos_around(&root).find(lists_it).ok_or_else(|| {
            Error::new(format!("{} is not a linked worktree", show(name)))
                .hint("`git worktree list` shows them; to prune the repositories under a folder, pass --all")
        })?;
        match scopes
            .iter_mut()
            .find(|(known, _)| known.common_dir == repo.common_dir)
        {
            Some((_, only)) => only.push(root),
            None => scopes.push((repo, vec![root])),
        }
    }
    Ok(scopes)
}

/// The repositories that may know a worktree at `root`: its own, the caller's, and those above it.
fn repos_around(root: &Path) -> impl Iterator<Item = Repo> {
    let at = |dir: &Path| Repo::at(dir).ok().flatten();
    at(root)
        .into_iter()
        .chain(Repo::discover(None).ok())
        .chain(root.ancestors().skip(1).filter_map(at))
}

/// One run for each repository at a time.
fn take_turn(repo: &Repo, wait: Duration) -> Result<Result<Lock, Holder>> {
    Lock::take(&repo.ours("locks").join("any prune"), "git wt-prune", wait)
}

fn prune(
    found: &Repo,
    only: &[PathBuf],
    args: &PruneArgs,
    report: &mut Report,
    ui: &Ui,
) -> Result<()> {
    let caller = found.clone().trusted()?;
    // Our own starting point may be a worktree that goes in this run.
    let repo = caller.common();
    let has_work = ["worktrees", "upkeep/rescues"]
        .iter()
        .any(|dir| repo.common_dir.join(dir).exists());
    let policy = match Policy::new(&caller, args) {
        // Under a root, a repository with nothing to prune need not have the base.
        Err(_) if args.all && args.base.is_some() && !has_work => return Ok(()),
        policy => policy?,
    };
    report.begin(&repo, &policy);
    let writes = has_work && !ui.flags.dry_run;
    let _turn = match writes
        .then(|| take_turn(&repo, Duration::Seconds(0)))
        .transpose()?
    {
        Some(Err(holder)) => {
            report.busy(&holder);
            return Ok(());
        }
        turn => turn,
    };
    if writes {
        for outcome in apply::journal::recover(&repo)? {
            match outcome {
                Ok(settled) => report.event(settled.note),
                Err(error) => report.failure(&repo.path(), error),
            }
        }
    }

    let mut worktrees = survey::list(&repo, &policy, only, writes)?;
    if !worktrees.is_empty() {
        let table = Table::read();
        report.processes(table.as_ref(), &policy);
        survey::examine(&repo, &policy, &mut worktrees, table.as_ref(), ui);
    }
    let now = Timestamp::now();
    let judge = |facts| {
        let reasons = plan::reasons_to_keep(&facts, &policy, now);
        let action = if reasons.is_empty() {
            Action::WouldRemove
        } else {
            Action::Kept
        };
        let deletes_branch = reasons.is_empty() && plan::deletes_branch(&facts, &policy);
        Outcome {
            facts,
            was_planned: reasons.is_empty(),
            reasons,
            action,
            deletes_branch,
            rescue: None,
            left_branch: None,
            error: None,
        }
    };
    let mut outcomes: Vec<_> = worktrees.into_iter().map(judge).collect();
    report.plan(&outcomes, &policy);
    if writes {
        apply::remove(&repo, &policy, choose(&mut outcomes, ui), ui);
    }
    report.outcomes(outcomes, &policy);
    for expired in rescue::expire(&repo, policy.lifetime, !writes)? {
        report.event(listing::expired(&expired, ui));
    }
    Ok(())
}

/// The removals that are to go ahead; a person may strike some or all.
fn choose<'a>(outcomes: &'a mut [Outcome], ui: &Ui) -> Vec<&'a mut Outcome> {
    let planned: Vec<_> = outcomes
        .iter_mut()
        .filter(|outcome| outcome.action == Action::WouldRemove)
        .collect();
    let names: Vec<_> = planned
        .iter()
        .map(|outcome| show(paths::short(&outcome.facts.root)))
        .collect();
    let mut chosen = ui.checklist("Worktrees to remove (space toggles, enter goes on)", &names);
    let what = if let [one] = chosen[..] {
        names[one].clone()
    } else {
        count(chosen.len(), "worktree")
    };
    if !chosen.is_empty() && !ui.confirm(&format!("Remove {what}?")) {
        chosen.clear();
    }
    let mut going = Vec::new();
    for (index, outcome) in planned.into_iter().enumerate() {
        if chosen.binary_search(&index).is_ok() {
            going.push(outcome);
        } else {
            (outcome.action, outcome.deletes_branch) = (Action::Kept, false);
        }
    }
    going
}
