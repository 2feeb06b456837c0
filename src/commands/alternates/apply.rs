//! The order of the repairs.

use std::cmp::Reverse;
use std::path::Path;

use super::args::Args;
use super::case::{Case, Outcome};
use crate::borrowing::audit::{Audit, State};
use crate::borrowing::donors::Donors;
use crate::borrowing::repair::{Repair, Repaired, Repairer, clear_leftovers};
use crate::commands::context::Context;
use crate::error::{Error, Result};
use crate::rescue::lifetime::Terms;
use crate::rescue::repair::save_git_file;
use crate::text::show;

/// Returns the failures that are only worth a warning.
pub fn repair_all(
    cases: &mut [Case],
    donors: &mut Donors,
    args: &Args,
    context: &Context,
) -> Vec<Error> {
    let planned = cases.iter().filter(|case| case.repair.is_some()).count();
    let progress = context.activity.bar("repairing", planned);
    let mut repairer = Repairer::new(donors, args.repair_options(), context.clock);
    let mut warnings = Vec::new();

    let mut order: Vec<_> = cases.iter_mut().collect();
    if args.relink {
        // A new link mends all that borrow through it, so a lender goes before its borrowers.
        order.sort_by_key(|case| case.audit.chain.links.len());
    } else {
        // The outermost borrower goes first, so that it never depends on what its lender's repair leaves out.
        order.sort_by_key(|case| Reverse(case.audit.chain.links.len()));
    }
    for case in &mut order {
        if let Some(planned) = case.repair {
            repair(case, planned, &mut repairer);
            progress.step();
        } else if let Err(error) = clear_leftovers(&case.borrower, context.now()) {
            warnings.push(error);
        }
    }
    detach_newly_endangered(&mut order, &mut repairer, args);
    warnings.extend(repairer.finish());
    warnings.extend(
        cases
            .iter()
            .filter_map(|case| put_on_timeline(case, context).err()),
    );
    warnings
}

/// A lender that now stands alone holds objects that its own refs may not reach, and its `git gc` would drop them.
fn detach_newly_endangered(cases: &mut [&mut Case], repairer: &mut Repairer, args: &Args) {
    let repaired = cases
        .iter()
        .filter(|case| matches!(case.outcome, Outcome::Done(_)));
    let changed: Vec<_> = repaired.map(|case| case.borrower.store.clone()).collect();
    for case in cases {
        if case.state() == State::Borrowing
            && case.repair.is_none()
            && changed
                .iter()
                .any(|store| case.audit.chain.borrows_from(store))
            && Audit::of(&case.borrower, &repairer.donors.lenders, args.deep).state()
                == State::AtRisk
        {
            repair(case, Repair::Detach, repairer);
        }
    }
}

fn repair(case: &mut Case, how: Repair, repairer: &mut Repairer) {
    case.outcome = match repairer.repair(&case.borrower, &case.audit.chain, how, &mut case.recovery)
    {
        Ok(repaired) => Outcome::Done(repaired),
        Err(error) => Outcome::Failed(error),
    };
}

/// The old alternates file also stays beside the new one, so a failure here loses nothing.
fn put_on_timeline(case: &Case, context: &Context) -> Result<()> {
    let Outcome::Done(Repaired {
        backup: Some(backup),
        ..
    }) = &case.outcome
    else {
        return Ok(());
    };
    let repo = case.borrower.repo();
    let terms = Terms::read(repo.settings()?, context.now())?;
    save_git_file(repo, Path::new("objects/info/alternates"), backup, terms)
        .map_err(|error| error.wrap(format!("cannot put {} on the timeline", show(backup))))
}
