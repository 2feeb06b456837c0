//! Reads a checkout into plain facts. It may add objects and write its own cache, and changes nothing else.

mod position;
pub mod resurrections;

use std::path::Path;

use super::args::{Check, CheckArgs};
use super::checkout::Checkout;
use super::facts::{AllowCommand, Dirt, Facts};
use super::inputs::Inputs;
use crate::commands::context::Context;
use crate::error::{GitAt, Result};
use crate::git::operation;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::history::resurrection::Resurrections;
use crate::sys::files;
use crate::sys::meta::Meta;
use crate::worktree::catalog::{self, Catalog};

pub fn facts<'a>(
    checkout: &Checkout,
    args: &CheckArgs,
    inputs: &'a Inputs,
    context: &Context,
) -> Result<Facts<'a>> {
    let _spinner = context.activity.spinner("checking");
    let repo = &checkout.repo;
    let branch = checkout.branch()?;
    let head = checkout.head()?;
    let holder = checkout
        .lock()
        .holder()?
        .filter(|holder| !holder.is_us_or_our_ancestor());

    // The remote is asked while the files are read.
    let (position, status) = std::thread::scope(|scope| {
        let position =
            scope.spawn(|| position::read(checkout, args, branch.as_deref(), head, context));
        let status = read_status(checkout, args, context);
        (
            position
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            status,
        )
    });
    let (position, status) = (position?, status?);

    let mut resurrections = Resurrections::default();
    if let Some(status) = &status
        && args.wants(Check::Planned)
    {
        let base = position
            .as_ref()
            .and_then(|position| position.base.as_ref());
        let subjects = resurrections::Subjects {
            inputs,
            status,
            base,
        };
        resurrections = resurrections::before_job(checkout, head, &subjects, args.strict, context)?;
    }
    let dirt = match status {
        Some(status) if args.wants(Check::Dirty) => Some(dirt(repo, status)?),
        _ => None,
    };
    let catalog = if args.wants(Check::Catalog) {
        catalog::read(repo, args.catalog.as_deref())?
    } else {
        Catalog::Absent
    };
    let is_usual_catalog = args.catalog.is_none() && !matches!(catalog, Catalog::Absent);
    Ok(Facts {
        root: checkout.root.clone(),
        git: checkout.git.clone(),
        now: context.now(),
        branch,
        head,
        holder,
        position,
        dirt,
        catalog_is_committed: is_usual_catalog && catalog::is_tracked(repo)?,
        catalog,
        planned: &inputs.planned,
        resurrections,
        allow: allow_command(checkout, inputs, context),
    })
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

fn dirt(repo: &Repo, status: Status) -> Result<Dirt> {
    // Inside a commit hook, the lock is our caller's own.
    let index_lock = match files::stat(&repo.index_lock())? {
        Some(meta) if repo.caller_index.is_none() => Some((repo.index_lock(), meta.modified_at())),
        _ => None,
    };
    Ok(Dirt {
        changes: status.changes,
        operation: operation::unfinished(repo)?,
        index_lock,
        absent_submodules: status.absent_submodules,
        left_out: status.left_out,
    })
}

/// The paths of findings start at the top of the worktree, so the command has to run there.
fn allow_command(checkout: &Checkout, inputs: &Inputs, context: &Context) -> AllowCommand {
    let ticket = inputs.ticket.as_ref().map(|ticket| ticket.file.as_path());
    if context.cwd.get() == Some(&checkout.root) {
        return AllowCommand {
            git: GitAt::Here,
            ticket: ticket.map(Path::to_owned),
        };
    }
    AllowCommand {
        git: GitAt::Folder(context.cwd.shorten(&checkout.root).into()),
        ticket: ticket.and_then(|file| context.cwd.resolve(file).ok()),
    }
}
