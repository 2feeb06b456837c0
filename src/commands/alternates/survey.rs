//! Finds the repositories, audits each, and looks for the objects that its repair would need. It writes nothing.

use std::path::Path;

use rayon::prelude::*;

use super::args::Args;
use super::case::{Case, Cases, Outcome};
use super::plan::{self, Aim};
use crate::borrowing::audit::{Audit, State};
use crate::borrowing::borrower::{Borrower, store_of, uses_lfs};
use crate::borrowing::donors::{Donors, Recovery};
use crate::borrowing::release::Release;
use crate::borrowing::repair::{Repair, bytes_to_copy};
use crate::commands::context::Context;
use crate::error::Result;
use crate::git::find::{self, Found, Unreadable};

pub struct Survey {
    pub cases: Cases,
    pub donors: Donors,
    /// What could not be read under `--search`.
    pub unsearched: Vec<Unreadable>,
}

pub fn survey(args: &Args, context: &Context) -> Result<Survey> {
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
    let repos = found.repos();
    let mut donors = Donors::default();
    repos.iter().for_each(|repo| donors.add(store_of(repo)));
    let unsearched = add_searched(args, &mut donors, context);
    drop(spinner);

    let mut list = audit_all(Borrower::group(repos), &donors, args, context);
    let _spinner = context.activity.spinner("looking for lost objects");
    for case in &list {
        donors.dependents.add(&case.borrower, &case.audit.chain);
    }
    for case in &mut list {
        let aim = match &release {
            Some(release) if release.would_break(&case.audit.chain) => Aim::SelfContained,
            Some(_) => Aim::Untouched,
            None if args.detach => Aim::SelfContained,
            None => Aim::Healthy,
        };
        if let Err(error) = prepare(case, aim, args, &mut donors) {
            case.audit.failure = Some(error);
            case.repair = None;
        }
    }
    let blockers = release
        .as_ref()
        .map(|release| release.blockers(&found))
        .unwrap_or_default();
    let cases = Cases {
        list,
        release,
        blockers,
        unreadable: found.unreadable,
    };
    Ok(Survey {
        cases,
        donors,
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

/// Adds the stores under `--search`, and returns what could not be read there.
fn add_searched(args: &Args, donors: &mut Donors, context: &Context) -> Vec<Unreadable> {
    if args.search.is_empty() {
        return Vec::new();
    }
    let searched = find::under(&args.search, &context.cwd);
    searched
        .repos()
        .iter()
        .for_each(|repo| donors.add(store_of(repo)));
    // A backup may be no more than a folder of objects.
    for folder in args
        .search
        .iter()
        .filter_map(|folder| context.cwd.resolve(folder).ok())
    {
        if folder.join("pack").is_dir() {
            donors.add(folder);
        }
    }
    searched.unreadable
}

fn audit_all(
    borrowers: Vec<Borrower>,
    donors: &Donors,
    args: &Args,
    context: &Context,
) -> Vec<Case> {
    let progress = context.activity.bar("checking objects", borrowers.len());
    let lenders = &donors.lenders;
    let open_case = |borrower| {
        let audit = Audit::of(&borrower, lenders, args.deep);
        progress.step();
        Case {
            borrower,
            audit,
            repair: None,
            recovery: Recovery::default(),
            cost: 0,
            outcome: Outcome::Untouched,
        }
    };
    borrowers.into_par_iter().map(open_case).collect()
}

/// Decides on the repair, and finds its donors and its cost.
fn prepare(case: &mut Case, aim: Aim, args: &Args, donors: &mut Donors) -> Result<()> {
    let has_dead_link = case.audit.chain.has_own_dead_link();
    let dependents = if has_dead_link {
        donors.dependents_of(&case.borrower)
    } else {
        Vec::new()
    };
    let needy = dependents.iter().find(|dependent| {
        matches!(
            Audit::of(dependent, &donors.lenders, true).state(),
            State::Broken | State::Unknown
        )
    });
    case.audit.needy_dependent = needy.map(|needy| needy.repo().home()).map(Path::to_owned);

    case.repair = plan::repair(case.state(), aim);
    let Some(repair) = case.repair else {
        return Ok(());
    };
    if repair == Repair::Recover || (has_dead_link && may_lack_extras(case)) {
        case.recovery = donors.find(&case.borrower, &case.audit.chain, &dependents)?;
    }
    let sources = match repair {
        Repair::Recover if args.relink => return Ok(()),
        Repair::DropDeadEntries => case.recovery.stores.clone(),
        Repair::Recover | Repair::Detach => {
            [case.audit.chain.live_stores(), case.recovery.stores.clone()].concat()
        }
    };
    case.cost = bytes_to_copy(&case.borrower.store, &sources)?;
    Ok(())
}

/// Whether the lost lender may have had something that the repository works without, and would still miss.
fn may_lack_extras(case: &Case) -> bool {
    let walk = case.audit.connectivity.as_ref();
    uses_lfs(&case.borrower.store) || walk.is_some_and(|walk| !walk.missing_extras.is_empty())
}
