//! The `planned` check: which resemblances to a deleted file are faults.

use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::AllowCommand;
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::Problem;
use crate::error::Hint;
use crate::history::resurrection::{Gap, Origin, Resurrection, Resurrections};

pub fn judge(
    resurrections: &Resurrections,
    allow: &AllowCommand,
    args: &CheckArgs,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for found in resurrections.found.iter().cloned() {
        findings.push(if !is_fault(&found, args) {
            Finding::warning(Problem::Resurrection(found))
        } else if let Some(permission) = found.allowed.clone() {
            Finding::warning(Problem::Allowed(found, permission))
        } else {
            let hint = allow.hint(found.path.clone());
            Finding::fault(Problem::Resurrection(found)).with_hint(hint)
        });
    }
    for gap in &resurrections.gaps {
        let finding = Finding::fault_if(args.strict, Problem::Unchecked(gap.clone()));
        findings.push(match gap {
            Gap::ShallowHistory => finding.with_hint(Hint::Unshallow),
            _ => finding,
        });
    }
    findings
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
