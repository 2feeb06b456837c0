//! The `planned` check: which resemblances to a deleted file are faults, and what a branch takes back.

use std::path::Path;

use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::Facts;
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::Problem;
use crate::error::{Arguments, Hint};
use crate::git::for_command;
use crate::history::resurrection::{Gap, Origin, Resurrection};
use crate::history::reverts::{Revert, RevertOrigin};
use crate::sys::paths;

/// More commits than this are not named in a command.
const MOST_PICKS: usize = 10;

pub fn judge(facts: &Facts, args: &CheckArgs) -> Vec<Finding> {
    let resurrections = &facts.resurrections;
    let mut findings = Vec::new();
    for found in resurrections.found.iter().cloned() {
        findings.push(if !is_fault(&found, args) {
            Finding::warning(Problem::Resurrection(found))
        } else if let Some(permission) = found.allowed.clone() {
            Finding::warning(Problem::Allowed(found, permission))
        } else {
            let hint = allow(facts, &found.path);
            Finding::fault(Problem::Resurrection(found)).with_hint(hint)
        });
    }
    for gap in &resurrections.gaps {
        let finding = Finding::fault_if(args.strict, Problem::Unchecked(gap.clone()));
        findings.push(match gap {
            Gap::ShallowHistory => finding.with_hint(Hint::Unshallow {
                git: facts.git.clone(),
            }),
            _ => finding,
        });
    }
    findings.extend(facts.revert.clone().map(|revert| reverted(facts, revert)));
    findings
}

fn allow(facts: &Facts, path: &Path) -> Hint {
    let ticket = facts
        .ticket
        .iter()
        .flat_map(|file| [Path::new("--ticket"), file])
        .collect();
    Hint::AllowResurrection {
        git: facts.git_at_top.clone(),
        ticket,
        path: paths::as_operand(path).into(),
    }
}

fn reverted(facts: &Facts, revert: Revert) -> Finding {
    let git = facts.git_at_top.clone();
    let hint = if revert.origin == RevertOrigin::Commits && revert.commits.len() <= MOST_PICKS {
        let oldest_first = revert.commits.iter().rev();
        Hint::PickReverted {
            git,
            commits: oldest_first.map(|commit| for_command(commit.id)).collect(),
        }
    } else {
        Hint::SeeReverted {
            git,
            count: revert.commits.len().min(MOST_PICKS),
            commit: for_command(revert.commits[0].id),
            paths: Arguments::of_paths(&revert.paths),
        }
    };
    Finding::warning(Problem::Reverted(revert)).with_hint(hint)
}

fn is_fault(found: &Resurrection, args: &CheckArgs) -> bool {
    let origin_counts = match found.origin {
        Origin::Planned | Origin::Ticket | Origin::Uncommitted => true,
        // The remote's default branch only ever yields warnings.
        Origin::Committed => args.base.is_some(),
        // To untrack a file and then ignore it is an everyday step.
        Origin::Ignored => false,
    };
    origin_counts && found.resemblance.is_decisive()
}
