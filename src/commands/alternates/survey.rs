//! Finds the repositories that the command line means, and has them audited. It writes nothing.

use std::path::{Path, PathBuf};

use super::args::Args;
use super::cases::{Cases, Relocation};
use crate::borrowing::borrower::store_of;
use crate::borrowing::chain::Chain;
use crate::borrowing::donors::Donors;
use crate::borrowing::release::Release;
use crate::commands::context::Context;
use crate::error::{Error, Hint, Result};
use crate::git::find::{self, Found, Unreadable};
use crate::health::borrowers::{self, Aim};
use crate::health::relocation::{self, MoveJournal, MoveRequest};
use crate::health::scope::Extent;
use crate::text::show;

pub struct Survey {
    pub cases: Cases,
    pub donors: Donors,
    /// What could not be read under `--search`.
    pub unsearched: Vec<Unreadable>,
}

pub fn survey(args: &Args, context: &Context) -> Result<Survey> {
    if let (Some(folder), Some(target)) = (&args.release, &args.to) {
        return survey_move(folder, target, args, context);
    }
    if args.release.is_some() && (args.relink || args.detach) {
        let flag = if args.relink { "--relink" } else { "--detach" };
        return Err(Error::usage(format!(
            "--release cannot be used with {flag}, unless --to is given"
        ))
        .hint(Hint::SeeHelp));
    }
    let release = match &args.release {
        Some(folder) => Some(Release::new(folder, &args.paths, &context.cwd)?),
        None => None,
    };
    let spinner = context.activity.spinner("looking for repositories");
    let found = match &release {
        Some(release) => find::under(&release.roots, &context.cwd),
        None if args.all => find::under(&args.paths, &context.cwd),
        None => named_with_submodules(args, context)?,
    };
    let (more_stores, unsearched) = searched_stores(args, context);
    drop(spinner);

    let aim_for = |chain: &Chain| match &release {
        Some(release) if release.would_break(chain) => Aim::SelfContained,
        Some(_) => Aim::Untouched,
        None if args.detach => Aim::SelfContained,
        None => Aim::Healthy,
    };
    let audited = borrowers::survey(
        found.repos(),
        more_stores,
        aim_for,
        args.options(),
        &context.activity,
    );

    let mut blockers = Vec::new();
    let mut unreadable = found.unreadable.clone();
    if let Some(release) = &release {
        blockers = release.blockers(&found);
        unreadable.extend(audited.closed_rescues);
    }
    Ok(Survey {
        cases: Cases {
            list: audited.cases,
            release,
            blockers,
            unreadable,
            relocation: None,
        },
        donors: audited.donors,
        unsearched,
    })
}

fn survey_move(folder: &Path, target: &Path, args: &Args, context: &Context) -> Result<Survey> {
    if folder.components().as_path().is_symlink() {
        return Err(Error::new(format!("{} is a symlink", show(folder))).hint(Hint::NameFolder));
    }
    if MoveJournal::of(&context.cwd.resolve(folder)?).is_some_and(|journal| journal.has_moved()) {
        let message = format!(
            "{} has been moved by a run that did not finish",
            show(folder)
        );
        return Err(Error::new(message).hint(Extent::Machine.mend_hint()));
    }
    let release = Release::new(folder, &args.paths, &context.cwd)?;
    let request = MoveRequest::new(&release, target, args.borrowers(), &context.cwd)?;
    let (more_stores, unsearched) = searched_stores(args, context);
    let planned = relocation::survey(
        request,
        more_stores,
        args.options(),
        &context.cwd,
        &context.activity,
    )?;
    Ok(Survey {
        cases: Cases {
            list: planned.borrowers.cases,
            release: Some(release),
            blockers: planned.blockers,
            unreadable: planned.unreadable,
            relocation: Some(Relocation {
                journal: planned.journal,
                has_moved: false,
                failures: Vec::new(),
            }),
        },
        donors: planned.borrowers.donors,
        unsearched,
    })
}

fn named_with_submodules(args: &Args, context: &Context) -> Result<Found> {
    let mut found = Found::default();
    if args.paths.is_empty() {
        found.worktrees.push(context.repo()?);
    }
    for name in &args.paths {
        found.add(name, context.repo_at(Some(name)));
    }
    for repo in found.repos() {
        found = found.and(find::submodules(&repo.common_dir));
    }
    Ok(found)
}

/// Gives the stores under `--search`, and what could not be read there.
fn searched_stores(args: &Args, context: &Context) -> (Vec<PathBuf>, Vec<Unreadable>) {
    if args.search.is_empty() {
        return (Vec::new(), Vec::new());
    }
    let searched = find::under(&args.search, &context.cwd);
    let mut stores: Vec<_> = searched.repos().iter().map(store_of).collect();
    // A backup may be no more than a folder of objects.
    let folders = args
        .search
        .iter()
        .filter_map(|folder| context.cwd.resolve(folder).ok());
    stores.extend(folders.filter(|folder| folder.join("pack").is_dir()));
    (stores, searched.unreadable)
}
