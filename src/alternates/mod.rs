//! `git alternates-fix`: finds and repairs clones whose borrowed objects have moved, or are about to.

mod apply;
mod args;
mod file;
mod plan;
mod release;
mod report;
mod survey;

use std::path::PathBuf;

pub use args::Args;
use plan::{Repair, State};
use rayon::prelude::*;
use release::Release;
use survey::borrowers::Borrowers;
use survey::chain::{Health, Link};
use survey::donors::{Donors, Recovery};
use survey::lender::Lenders;
use survey::{Borrower, Facts, store_of, uses_lfs};

use crate::error::{Error, Result};
use crate::git::find::{self, Found};
use crate::sys::words;
use crate::ui::Ui;

/// One borrower, from its audit to its outcome.
struct Case {
    borrower: Borrower,
    facts: Facts,
    /// As found.
    state: State,
    repair: Option<Repair>,
    recovery: Recovery,
    /// The bytes that cannot be hard-linked.
    cost: u64,
    outcome: Option<Result<apply::Done>>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<u8> {
    let release = args
        .release
        .as_deref()
        .map(|dir| Release::new(dir, &args.paths))
        .transpose()?;
    let searching = ui.progress("looking for repositories", 0);
    let mut found = match &release {
        Some(release) => find::under(&release.roots),
        None if args.all => find::under(&args.paths),
        None => {
            let named = Found::named(&args.paths)?;
            named.repos.clone().iter().fold(named, |found, repo| {
                found.and(find::submodules(&repo.common_dir))
            })
        }
    };
    let searched = if args.search.is_empty() {
        Found::default()
    } else {
        find::under(&args.search)
    };
    drop(searching);
    searched
        .failures
        .iter()
        .for_each(|(_, error)| ui.warn(format!("--search: {error}")));
    let blockers = release
        .as_ref()
        .map(|release| release.blockers(&found))
        .unwrap_or_default();

    let lenders = Lenders::default();
    let bare_stores = args
        .search
        .iter()
        .filter_map(|dir| dir.canonicalize().ok())
        .filter(|dir| dir.join("pack").is_dir());
    let mut donors = Donors::new(
        &lenders,
        found
            .repos
            .iter()
            .chain(&searched.repos)
            .map(store_of)
            .chain(bare_stores),
    );
    let mut cases = audit(
        Borrower::group(std::mem::take(&mut found.repos)),
        &lenders,
        &args,
        ui,
    );
    prepare(&mut cases, &mut donors, &args, release.as_ref(), ui);

    let view = report::View {
        args: &args,
        release: release.as_ref(),
        unreadable: &found.failures,
        blockers: &blockers,
        ui,
    };
    view.before(&cases);
    let planned = cases.iter().filter(|case| case.repair.is_some()).count();
    let cost = cases.iter().map(|case| case.cost).sum();
    let disk = if cost == 0 {
        "with no new disk".into()
    } else {
        format!("copying up to {}", words::size(cost))
    };
    if !ui.flags.dry_run
        && (planned == 0
            || ui.confirm(&format!(
                "Repair {}, {disk}?",
                words::count(planned, "repository")
            )))
    {
        repair_all(&mut cases, &mut donors, &args, ui);
    }
    Ok(view.after(&cases))
}

fn audit(borrowers: Vec<Borrower>, lenders: &Lenders, args: &Args, ui: &Ui) -> Vec<Case> {
    let progress = ui.progress("checking objects", borrowers.len());
    let case = |borrower: Borrower| {
        let facts = borrower.audit(lenders, args.deep);
        progress.step();
        Case {
            state: State::of(&facts),
            borrower,
            facts,
            repair: None,
            recovery: Recovery::default(),
            cost: 0,
            outcome: None,
        }
    };
    borrowers.into_par_iter().map(case).collect()
}

/// Decides on each repair and looks for the objects that it needs. Writes nothing.
fn prepare(
    cases: &mut [Case],
    donors: &mut Donors,
    args: &Args,
    release: Option<&Release>,
    ui: &Ui,
) {
    let _progress = ui.progress("looking for lost objects", 0);
    let mut borrowers = Borrowers::of(cases.iter().map(|case| (&case.borrower, &case.facts.chain)));
    for case in cases {
        let mut look = || {
            let has_dead_entry = case.facts.chain.own().any(Link::is_dead);
            let dependents = if has_dead_entry {
                borrowers.depending_on(&case.borrower, donors)
            } else {
                Vec::new()
            };
            let is_needy =
                |one: &&Borrower| State::of(&one.audit(donors.lenders, true)) >= State::Broken;
            case.facts.needy_borrower = dependents
                .iter()
                .find(is_needy)
                .map(|needy| needy.repo().path());
            case.state = State::of(&case.facts);
            case.repair = plan::repair(
                case.state,
                args,
                release.map(|release| release.breaks(&case.facts.chain)),
            );
            let misses_some = has_dead_entry
                && (uses_lfs(&case.borrower.store)
                    || case
                        .facts
                        .check
                        .as_ref()
                        .is_some_and(|check| !check.missed.is_empty()));
            if case.repair == Some(Repair::Recover) || (case.repair.is_some() && misses_some) {
                case.recovery = donors.find(&case.borrower, &case.facts.chain, &dependents)?;
            }
            let lenders = case
                .facts
                .chain
                .stores(Health::Live)
                .filter(|_| case.repair != Some(Repair::DropDeadEntries));
            let sources = lenders.chain(case.recovery.stores.iter().map(PathBuf::as_path));
            if case.repair.is_some() && !(args.relink && case.repair == Some(Repair::Recover)) {
                case.cost = apply::cost(&case.borrower.store, sources)?;
            }
            Ok::<_, Error>(())
        };
        if let Err(error) = look() {
            (case.facts.failure, case.state, case.repair) = (Some(error), State::Unknown, None);
        }
    }
}

fn repair_all(cases: &mut [Case], donors: &mut Donors, args: &Args, ui: &Ui) {
    let progress = ui.progress(
        "repairing",
        cases.iter().filter(|case| case.repair.is_some()).count(),
    );
    let mut borrowers = Borrowers::of(cases.iter().map(|case| (&case.borrower, &case.facts.chain)));
    let mut repairer = apply::Repairer::new(args);
    // The outermost borrower goes first, so that it never depends on what its lender's repair leaves out.
    // A new link is the other way round: it mends all that borrow through it.
    let mut order: Vec<_> = cases.iter_mut().collect();
    order.sort_by_key(|case| {
        case.facts.chain.links.len() as isize * if args.relink { 1 } else { -1 }
    });
    for case in &mut order {
        if let Some(repair) = case.repair {
            case.outcome = Some(repairer.repair(case, repair, donors, &mut borrowers));
            progress.step();
        } else if let Err(error) = apply::tidy(&case.borrower) {
            ui.warn(error.message);
        }
    }
    // A lender that now stands alone holds objects that its own refs may not reach, and its `git gc` would drop them.
    let changed: Vec<_> = order
        .iter()
        .filter(|case| matches!(case.outcome, Some(Ok(_))))
        .map(|case| case.borrower.store.clone())
        .collect();
    for case in order
        .into_iter()
        .filter(|case| case.state == State::Borrowing && case.repair.is_none())
    {
        if changed
            .iter()
            .any(|store| case.facts.chain.borrows_from(store))
            && State::of(&case.borrower.audit(donors.lenders, args.deep)) == State::AtRisk
        {
            case.outcome = Some(repairer.repair(case, Repair::Detach, donors, &mut borrowers));
        }
    }
    drop(progress);
    repairer
        .fetch_failures()
        .iter()
        .for_each(|failure| ui.warn(failure));
}
