//! Reads a checkout into plain facts. It may add objects and write its own cache, and changes nothing else.

mod position;
pub mod resurrections;
pub mod reverts;
mod story;

use std::path::PathBuf;

use super::args::CheckArgs;
use super::checkout::Checkout;
use super::facts::{Dirt, Facts};
use super::inputs::Inputs;
use super::kind::Check;
use crate::commands::context::Context;
use crate::error::{GitAt, Result};
use crate::git::operation;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::history::resurrection::{Resurrections, Search};
use crate::sys::files;
use crate::sys::meta::Meta;
use crate::worktree::catalog::{self, Catalog};
use crate::worktree::git_locks::{self, GitLock};

/// If the local facts are ready while the remote is still being asked, `meanwhile` gives the lines to show of them.
pub fn facts<'a>(
    checkout: &Checkout,
    args: &CheckArgs,
    inputs: &'a Inputs,
    context: &Context,
    meanwhile: impl FnOnce(&Facts) -> Vec<String>,
) -> Result<Facts<'a>> {
    let spinner = context.activity.spinner("checking");
    let repo = &checkout.repo;
    let branch = checkout.branch()?;
    let head = checkout.head()?;
    let mut facts = Facts {
        root: checkout.root.clone(),
        git: checkout.git.clone(),
        git_at_top: checkout.git_at_top(context),
        now: context.now(),
        branch: branch.clone(),
        head,
        holder: checkout
            .lock()
            .holder()?
            .filter(|holder| !holder.is_us_or_our_ancestor()),
        position: None,
        dirt: None,
        catalog: Catalog::Absent,
        catalog_is_committed: false,
        planned: &inputs.planned,
        resurrections: Resurrections::default(),
        revert: None,
        ticket: ticket_from_top(checkout, inputs, context),
    };
    // The locks come first, while no git of ours is running that could be taken for their holder.
    let mut locks = Vec::new();
    if args.wants(Check::Dirty) {
        locks = git_locks::beside_the_index(repo)?;
    }

    // The remote is asked, and the table of deletions is loaded, while the files are read.
    let (position, status, search) = std::thread::scope(|scope| {
        let search = (args.wants(Check::Planned)
            && resurrections::can_start_early(checkout, inputs))
        .then(|| scope.spawn(|| Search::open(repo, head, context.may_write)));
        let position =
            scope.spawn(|| position::read(checkout, args, branch.as_deref(), head, context));
        let status = read_files(&mut facts, checkout, args, locks, context);
        if status.is_ok() && !position.is_finished() {
            spinner.show_at_once("asking the remote", || meanwhile(&facts));
        }
        (result_of(position), status, search.map(result_of))
    });
    facts.position = position?;

    if let Some(status) = status?.filter(|_| args.wants(Check::Planned)) {
        spinner.set_message("checking");
        let base = facts
            .position
            .as_ref()
            .and_then(|position| position.base.as_ref());
        let subjects = resurrections::Subjects {
            inputs,
            status: &status,
            base,
        };
        facts.resurrections = match search {
            Some(search) => resurrections::search_with(search?, checkout, head, &subjects)?,
            None => resurrections::before_job(checkout, head, &subjects, args.strict, context)?,
        };
        facts.revert = reverts::before_job(checkout, base, &status, inputs)?;
    }
    Ok(facts)
}

fn result_of<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Fills in the dirt and the catalog.
fn read_files(
    facts: &mut Facts,
    checkout: &Checkout,
    args: &CheckArgs,
    locks: Vec<GitLock>,
    context: &Context,
) -> Result<Option<Status>> {
    let repo = &checkout.repo;
    let status = read_status(checkout, args, context)?;
    if let Some(status) = status.as_ref().filter(|_| args.wants(Check::Dirty)) {
        facts.dirt = Some(dirt(repo, status, locks)?);
    }
    if args.wants(Check::Catalog) {
        facts.catalog = catalog::read(repo, args.catalog.as_deref())?;
        let is_usual_catalog = args.catalog.is_none() && !matches!(facts.catalog, Catalog::Absent);
        facts.catalog_is_committed = is_usual_catalog && catalog::is_tracked(repo)?;
    }
    Ok(status)
}

/// Gives `None` if no check needs it. The catalog itself is never dirt.
fn read_status(checkout: &Checkout, args: &CheckArgs, context: &Context) -> Result<Option<Status>> {
    if !args.wants(Check::Dirty) && !args.wants(Check::Planned) {
        return Ok(None);
    }
    let catalog = match &args.catalog {
        Some(named) => context.cwd.resolve(named)?,
        None => checkout.root.join(catalog::PATH),
    };
    let mut status = Status::read(&checkout.repo)?;
    status
        .changes
        .retain(|change| checkout.root.join(&change.path) != catalog);
    Ok(Some(status))
}

fn dirt(repo: &Repo, status: &Status, locks: Vec<GitLock>) -> Result<Dirt> {
    // Inside a commit hook, the lock is our caller's own.
    let index_lock = match files::stat(&repo.index_lock())? {
        Some(meta) if repo.caller_index.is_none() => Some((repo.index_lock(), meta.modified_at())),
        _ => None,
    };
    Ok(Dirt {
        changes: status.changes.clone(),
        leftover_locks: locks
            .into_iter()
            .filter(GitLock::is_leftover)
            .map(|lock| lock.path)
            .collect(),
        operation: operation::unfinished(repo)?,
        index_lock,
        absent_submodules: status.absent_submodules.clone(),
        left_out: status.left_out,
    })
}

fn ticket_from_top(checkout: &Checkout, inputs: &Inputs, context: &Context) -> Option<PathBuf> {
    let file = &inputs.ticket.as_ref()?.file;
    match checkout.git_at_top(context) {
        GitAt::Here => Some(file.clone()),
        _ => context.cwd.resolve(file).ok(),
    }
}
