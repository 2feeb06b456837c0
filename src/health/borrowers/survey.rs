//! Audits each repository, and looks for the objects that its repair would need. It writes nothing.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::case::Case;
use super::options::Options;
use super::plan::{self, Aim};
use super::tracking_refs::DeadRefs;
use crate::borrowing::audit::{Audit, State, has_a_ref_to_nothing};
use crate::borrowing::borrower::{Borrower, store_of, uses_lfs};
use crate::borrowing::chain::Chain;
use crate::borrowing::connectivity;
use crate::borrowing::donors::Donors;
use crate::borrowing::moved::MovedLenders;
use crate::borrowing::repair::{Repair, bytes_to_copy};
use crate::error::Result;
use crate::git::find::{self, Unreadable};
use crate::git::repo::Repo;
use crate::sys::paths;
use crate::ui::Activity;

pub struct Survey {
    pub cases: Vec<Case>,
    pub donors: Donors,
    /// What could not be read in the rescues. Those of other users are closed to us.
    pub closed_rescues: Vec<Unreadable>,
}

/// The clones in the rescues of `repos` come along. Lost objects are looked for in `more_stores` too.
pub fn survey(
    mut repos: Vec<Repo>,
    more_stores: Vec<PathBuf>,
    aim_for: impl Fn(&Chain) -> Aim,
    options: Options,
    activity: &Activity,
) -> Survey {
    let saved = repos
        .par_iter()
        .map(find::in_rescues)
        .reduce(find::Found::default, find::Found::and);
    repos.extend(saved.repos());
    let mut donors = Donors::default();
    repos
        .iter()
        .map(store_of)
        .chain(more_stores)
        .for_each(|store| donors.add(store));

    let mut cases = audit_all(Borrower::group(repos), &donors, options, activity);

    let _spinner = activity.spinner("looking for lost objects");
    for case in &cases {
        donors.dependents.add(&case.borrower, &case.audit.chain);
    }
    for case in &mut cases {
        case.aim = aim_for(&case.audit.chain);
        if let Err(error) = prepare(case, options, &mut donors) {
            case.audit.failure = Some(error);
            case.repair = None;
        }
    }
    Survey {
        cases,
        donors,
        closed_rescues: saved.unreadable,
    }
}

fn audit_all(
    borrowers: Vec<Borrower>,
    donors: &Donors,
    options: Options,
    activity: &Activity,
) -> Vec<Case> {
    let progress = activity.bar("checking objects", borrowers.len());
    let lenders = &donors.lenders;
    let open_case = |borrower| {
        let mut audit = Audit::of(&borrower, lenders, options.repair.deep);
        if options.checks_all_refs && audit.state() == State::SelfContained {
            match has_a_ref_to_nothing(&borrower) {
                Ok(false) => {}
                Ok(true) => audit = Audit::of(&borrower, lenders, true),
                Err(error) => audit.failure = Some(error),
            }
        }
        progress.step();
        Case::new(borrower, audit)
    };
    borrowers.into_par_iter().map(open_case).collect()
}

/// Decides on the repair, and finds its donors and its cost.
fn prepare(case: &mut Case, options: Options, donors: &mut Donors) -> Result<()> {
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

    case.repair = plan::repair(case.state(), case.aim);
    let Some(repair) = case.repair else {
        return Ok(());
    };
    if repair == Repair::Recover || (has_dead_link && may_lack_extras(case)) {
        case.recovery = donors.find(&case.borrower, &case.audit.chain, &dependents)?;
    }
    if repair == Repair::Recover && !case.recovery.still_missing.is_empty() {
        let Case {
            borrower,
            audit,
            recovery,
            ..
        } = &*case;
        let left = connectivity::check(
            borrower,
            &audit.chain,
            &recovery.stores,
            &donors.lenders,
            true,
        )?;
        case.dead_refs = DeadRefs::of(borrower.repo(), &left)?;
    } else if repair == Repair::Recover && options.follows_moves {
        case.moved_lenders = moved_lenders(case, donors)?;
        if case.moved_lenders.is_some() {
            case.repair = Some(Repair::FollowMove);
            return Ok(());
        }
    }

    let sources = match repair {
        Repair::Recover if options.repair.relink => return Ok(()),
        Repair::DropDeadEntries => case.recovery.stores.clone(),
        _ => [case.audit.chain.live_stores(), case.recovery.stores.clone()].concat(),
    };
    case.cost = bytes_to_copy(&case.borrower.store, &sources)?;
    Ok(())
}

/// A neighbour may only have the name of the lender. So no donor may have a path that is more like the old one.
fn moved_lenders(case: &Case, donors: &Donors) -> Result<Option<MovedLenders>> {
    let chain = &case.audit.chain;
    let likeness = |stores: &[PathBuf]| {
        let dead = chain.links.iter().filter(|link| link.is_dead());
        dead.flat_map(|link| {
            stores
                .iter()
                .map(|store| paths::shared_ending(store, &link.resolved))
        })
        .max()
    };
    let moved = MovedLenders::find(&case.borrower, chain, &donors.lenders)?;
    Ok(moved.filter(|moved| likeness(&moved.stores) >= likeness(&case.recovery.donors)))
}

/// Whether the lost lender may have had something that the repository works without, and would still miss.
fn may_lack_extras(case: &Case) -> bool {
    let walk = case.audit.connectivity.as_ref();
    uses_lfs(&case.borrower.store) || walk.is_some_and(|walk| !walk.missing_extras.is_empty())
}
