//! Applies the cures of an audit in their order, and audits again to see what they have done.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::audit::{Audit, Auditor};
use super::borrowers::{self, Options, Outcome};
use super::cure::Cure;
use super::finding::{Finding, FindingKind};
use super::scope::Extent;
use super::{relocation, repairs};
use crate::error::{Error, Result};

pub struct Mended {
    /// These had a cure, and are gone now.
    pub cured: Vec<Finding>,
    /// These were cures that failed.
    pub failed: Vec<(Finding, Error)>,
    /// All that the last audit has found.
    pub left: Vec<Finding>,
    pub warnings: Vec<Error>,
}

/// A failure of one cure does not stop the others. One repair may bring to light the need for another, which is then
/// made too. No cure is tried twice.
pub fn mend(mut audit: Audit, mut extent: Extent, auditor: Auditor) -> Mended {
    let mut tried = HashSet::<(FindingKind, PathBuf)>::new();
    let mut applied = Vec::new();
    let mut failed = Vec::new();
    let mut warnings = Vec::new();
    loop {
        let is_new =
            |finding: &&Finding| !tried.contains(&(finding.kind, finding.path.to_path_buf()));
        let curable = audit.findings.iter().filter(is_new);
        let mut round: Vec<_> = curable
            .filter_map(|finding| Some((finding.clone(), finding.cure.clone()?)))
            .collect();
        round.sort_by_key(|(_, cure)| cure.turn());
        // The journal of a move knows what the other checks can only infer.
        if round
            .iter()
            .any(|(finding, _)| finding.kind == FindingKind::UnfinishedMove)
        {
            round.retain(|(finding, _)| finding.kind == FindingKind::UnfinishedMove);
        }
        if round.is_empty() {
            break;
        }

        let mut mender = Mender::new(&mut audit.borrowers, &round, auditor);
        for (finding, cure) in round {
            tried.insert((finding.kind, finding.path.to_path_buf()));
            match mender.apply(&cure) {
                Ok(()) => applied.push(finding),
                Err(error) => failed.push((finding, error)),
            }
            if let Cure::FinishMove(journal) = &cure
                && journal.has_moved()
            {
                extent =
                    extent.after_a_move(&journal.request.from, &journal.request.to, auditor.cwd);
            }
        }
        warnings.extend(mender.warnings);
        audit = auditor.audit(&extent, &auditor.scope(&extent));
    }

    let left = audit.findings;
    let still_there: HashSet<_> = left.iter().map(Finding::identity).collect();
    let (futile, cured): (Vec<_>, Vec<_>) = applied
        .into_iter()
        .partition(|finding| still_there.contains(&finding.identity()));
    failed.extend(
        futile
            .into_iter()
            .map(|finding| (finding, Error::new("it is still so after the repair"))),
    );
    Mended {
        cured,
        failed,
        left,
        warnings,
    }
}

struct Mender<'a> {
    auditor: Auditor<'a>,
    borrowers: &'a mut borrowers::Survey,
    has_repaired_objects: bool,
    warnings: Vec<Error>,
}

impl<'a> Mender<'a> {
    fn new(
        borrowers: &'a mut borrowers::Survey,
        round: &[(Finding, Cure)],
        auditor: Auditor<'a>,
    ) -> Self {
        let wanted: HashSet<_> = round
            .iter()
            .filter_map(|(_, cure)| match cure {
                Cure::RepairObjects { store, .. } => Some(store),
                _ => None,
            })
            .collect();
        // We leave alone what the plan has no cure for.
        for case in &mut borrowers.cases {
            if !wanted.contains(&case.borrower.store) {
                case.repair = None;
            }
        }
        Self {
            auditor,
            borrowers,
            has_repaired_objects: false,
            warnings: Vec::new(),
        }
    }

    fn apply(&mut self, cure: &Cure) -> Result<()> {
        let Auditor {
            cwd,
            clock,
            activity,
        } = self.auditor;
        let now = clock.now();
        match cure {
            Cure::FinishMove(journal) => {
                self.warnings
                    .extend(relocation::finish(journal, cwd, clock, activity)?);
                Ok(())
            }
            Cure::Relink(worktree) => repairs::relink(worktree, now),
            Cure::Rejoin(checkout) => repairs::rejoin(checkout, now),
            Cure::ClearLock { worktree, lock } => repairs::clear_lock(worktree, lock, now),
            Cure::UnsetBare { repo, file } => repairs::unset_bare(repo, file, now),
            Cure::RepairObjects { store, .. } => self.repair_objects(store),
            Cure::Restore(worktree) => repairs::restore(worktree, now),
            Cure::SetUrl {
                repo,
                key,
                old,
                new,
            } => repairs::set_url(repo, key, old, new, now),
        }
    }

    /// Borrowers depend on each other, so all are repaired when the first has its turn.
    fn repair_objects(&mut self, store: &Path) -> Result<()> {
        let borrowers::Survey { cases, donors, .. } = self.borrowers;
        if !self.has_repaired_objects {
            self.has_repaired_objects = true;
            let Auditor {
                clock, activity, ..
            } = self.auditor;
            self.warnings.extend(borrowers::repair_all(
                cases,
                donors,
                Options::OF_UPKEEP,
                clock,
                activity,
            ));
        }
        match cases
            .iter()
            .find(|case| case.borrower.store == store)
            .map(|case| &case.outcome)
        {
            Some(Outcome::Failed(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }
}
