//! The audit of `git alternates-fix`, as findings.

use std::path::Path;

use crate::borrowing::audit::State;
use crate::borrowing::repair::Repair;
use crate::borrowing::roots::RootKind;
use crate::error::{GitAt, Hint};
use crate::git::refs::{self, TRACKING_REFS};
use crate::health::borrowers::{Case, Options, explain};
use crate::health::cure::{Cure, ObjectRepair};
use crate::health::finding::{Finding, FindingKind};
use crate::sys::working_dir::WorkingDir;
use crate::text::{count, show_bytes};

pub fn check(cases: &[Case]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for case in cases {
        for repo in &case.borrower.repos {
            findings.extend(of_repo(case, repo.home()));
        }
    }
    findings
}

fn of_repo(case: &Case, home: &Path) -> Vec<Finding> {
    let kind = match (case.state(), &case.audit.failure) {
        (_, Some(error)) => return vec![Finding::unreadable(home, error)],
        (State::SelfContained | State::Borrowing | State::Unknown, _) => return Vec::new(),
        (State::AtRisk, _) => FindingKind::AtRiskAlternates,
        (State::Stale, _) => FindingKind::StaleAlternates,
        (State::Broken, _) if case.audit.chain.links.is_empty() => FindingKind::Unreadable,
        (State::Broken, _) => FindingKind::BrokenAlternates,
    };
    let has_a_cure = case.has_a_cure(Options::OF_UPKEEP);
    let treat = |finding: Finding, effect: Option<ObjectRepair>| match effect {
        Some(effect) => finding.with_cure(Cure::RepairObjects {
            store: case.borrower.store.clone(),
            effect,
        }),
        None => finding.with_hint(Hint::FetchLostObjects {
            git: GitAt::Folder(home.into()),
        }),
    };
    let of_objects = treat(
        Finding::fault(kind, home, explain(case, &WorkingDir::NOWHERE)),
        has_a_cure.then(|| effect_of(case)),
    );
    let of_refs = |names: &[&str], effect| {
        let message = match names {
            [name] => format!(
                "{} names a commit that is gone",
                show_bytes(refs::short(name).as_bytes())
            ),
            _ => format!(
                "{} name commits that are gone",
                count(names.len(), "remote-tracking ref")
            ),
        };
        let finding = Finding::fault(
            FindingKind::DeadTrackingRef,
            home,
            message + ", so `git fetch` dies",
        );
        treat(finding, effect)
    };

    let is_cut = case.audit.chain.is_cut();
    if let Some(dead) = &case.dead_refs {
        let names: Vec<_> = dead.refs.iter().map(|dead| dead.name.as_str()).collect();
        let may_go = dead.may_go(Options::OF_UPKEEP);
        let mut findings = vec![of_refs(
            &names,
            may_go.then_some(ObjectRepair::SetRefsAside),
        )];
        // Only a borrower has its reflogs checked from then on.
        if is_cut || (!dead.are_all_that_is_broken && kind == FindingKind::BrokenAlternates) {
            findings.push(of_objects);
        }
        return findings;
    }
    match broken_tracking_refs(case) {
        Some(names) if !is_cut => vec![of_refs(
            &names,
            has_a_cure.then_some(ObjectRepair::BringObjects),
        )],
        _ => vec![of_objects],
    }
}

fn effect_of(case: &Case) -> ObjectRepair {
    match case.repair {
        Some(Repair::FollowMove) => ObjectRepair::FollowLender,
        Some(Repair::DropDeadEntries) => ObjectRepair::DropDeadEntry,
        _ if case.audit.chain.links.is_empty() => ObjectRepair::BringObjects,
        _ => ObjectRepair::Detach {
            bytes_to_copy: case.cost,
        },
    }
}

/// Gives `None` unless some tracking refs are broken, and nothing else is.
fn broken_tracking_refs(case: &Case) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for root in &case.audit.connectivity.as_ref()?.broken_roots {
        match &root.kind {
            RootKind::Ref(name) if name.starts_with(TRACKING_REFS) => names.push(name.as_str()),
            RootKind::TrackingReflogs => {}
            _ => return None,
        }
    }
    (!names.is_empty()).then_some(names)
}
