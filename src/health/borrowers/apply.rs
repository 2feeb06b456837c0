//! The order of the repairs.

use std::cmp::Reverse;

use super::case::{Case, Outcome};
use super::options::Options;
use super::plan;
use super::tracking_refs::DeadRefs;
use crate::borrowing::audit::{Audit, State};
use crate::borrowing::donors::Donors;
use crate::borrowing::repair::{Repair, Repaired, Repairer, Work, clear_leftovers};
use crate::error::{Error, Result};
use crate::rescue::lifetime::Terms;
use crate::rescue::repair::save_alternates;
use crate::sys::clock::Clock;
use crate::ui::Activity;

/// Returns the failures that are only worth a warning.
pub fn repair_all(
    cases: &mut [Case],
    donors: &mut Donors,
    options: Options,
    clock: Clock,
    activity: &Activity,
) -> Vec<Error> {
    let planned = cases.iter().filter(|case| case.repair.is_some()).count();
    let progress = activity.bar("repairing", planned);
    let mut run = Run {
        repairer: Repairer::new(donors, options.repair, clock),
        options,
        clock,
        warnings: Vec::new(),
    };

    let mut order: Vec<_> = cases.iter_mut().collect();
    if options.repair.relink {
        // A new link mends all that borrow through it, so a lender goes before its borrowers.
        order.sort_by_key(|case| case.audit.chain.links.len());
    } else {
        // The outermost borrower goes first, so that it never depends on what its lender's repair leaves out.
        order.sort_by_key(|case| Reverse(case.audit.chain.links.len()));
        // Before all those come the new links, again from the lender outwards.
        order.sort_by_key(|case| {
            let moved = case.moved_lenders.as_ref();
            moved.map_or(usize::MAX, |moved| {
                moved.stores.len() + case.audit.chain.live_stores().len()
            })
        });
    }
    for case in &mut order {
        if let Some(planned) = case.repair {
            run.repair(case, planned);
            progress.step();
        } else if let Err(error) = clear_leftovers(&case.borrower, clock.now()) {
            run.warnings.push(error);
        }
    }
    run.detach_newly_endangered(&mut order);

    let mut warnings = run.warnings;
    warnings.extend(run.repairer.finish());
    for case in cases {
        if let Outcome::Done(Repaired {
            backup: Some(backup),
            ..
        }) = &case.outcome
        {
            warnings.extend(save_alternates(case.borrower.repo(), backup, clock.now()).err());
        }
    }
    warnings
}

struct Run<'a> {
    repairer: Repairer<'a>,
    options: Options,
    clock: Clock,
    warnings: Vec<Error>,
}

impl Run<'_> {
    fn repair(&mut self, case: &mut Case, how: Repair) {
        let repaired =
            self.repairer
                .repair(&case.borrower, &case.audit.chain, how, &mut case.recovery);
        case.outcome = match repaired.and_then(|repaired| self.clear_dead_refs(case, repaired)) {
            Ok(repaired) => Outcome::Done(repaired),
            Err(error) => Outcome::Failed(error),
        };
    }

    /// Goes on with a repair that has found no donor for what only remote-tracking refs name.
    fn clear_dead_refs(&mut self, case: &mut Case, repaired: Repaired) -> Result<Repaired> {
        let repo = case.borrower.repo();
        let Work::Salvaged(left) = &repaired.work else {
            return Ok(repaired);
        };
        let Some(dead) = DeadRefs::of(repo, left)?.filter(|dead| dead.may_go(self.options)) else {
            return Ok(repaired);
        };
        dead.set_aside(repo, Terms::read(repo.settings()?, self.clock.now())?)?;
        case.refs_set_aside = dead.refs.iter().map(|gone| gone.name.clone()).collect();
        if self.options.repair.fetch {
            self.warnings.extend(dead.fetch_again(repo)?);
        }

        let audit = Audit::of(&case.borrower, &self.repairer.donors.lenders, true);
        if let Some(error) = audit.failure {
            return Err(error);
        }
        match plan::repair(audit.state(), case.aim) {
            // An entry that is dead may still serve the borrowers of this borrower, which only a recovery looks at.
            Some(Repair::DropDeadEntries) => self.repairer.repair(
                &case.borrower,
                &audit.chain,
                Repair::Recover,
                &mut case.recovery,
            ),
            Some(how) => {
                self.repairer
                    .repair(&case.borrower, &audit.chain, how, &mut case.recovery)
            }
            None => Ok(Repaired::new(Work::NothingElse, audit.state())),
        }
    }

    /// A lender that now stands alone holds objects that its own refs may not reach, and its `git gc` would drop them.
    fn detach_newly_endangered(&mut self, cases: &mut [&mut Case]) {
        let repaired = cases
            .iter()
            .filter(|case| matches!(case.outcome, Outcome::Done(_)));
        let changed: Vec<_> = repaired.map(|case| case.borrower.store.clone()).collect();
        for case in cases {
            let lenders = &self.repairer.donors.lenders;
            if case.state() == State::Borrowing
                && case.repair.is_none()
                && changed
                    .iter()
                    .any(|store| case.audit.chain.borrows_from(store))
                && Audit::of(&case.borrower, lenders, self.options.repair.deep).state()
                    == State::AtRisk
            {
                self.repair(case, Repair::Detach);
            }
        }
    }
}
