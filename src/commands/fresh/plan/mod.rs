//! The rules: facts and options in, findings out. Nothing here reads or writes anything.

mod files;
mod head;
mod resurrections;
#[cfg(test)]
mod tests;
mod upstream;

use super::args::CheckArgs;
use super::facts::Facts;
use super::finding::{Finding, Severity};
use super::problem::Problem;
use super::verdict::{GoodNews, Verdict};
use crate::error::{GitAt, Hint};
use crate::sys::lock::Holder;

pub fn judge(facts: &Facts, args: &CheckArgs) -> Verdict {
    let mut verdict = Verdict::new(&facts.root, facts.branch.clone(), facts.head, &args.skip);
    let mut findings = Vec::from_iter(
        facts
            .holder
            .clone()
            .map(|holder| locked(holder, &facts.git)),
    );
    if let Some(position) = &facts.position {
        verdict.good_news.extend(head::good_news(facts, position));
        findings.extend(head::judge(facts, position, args));
    }
    if let Some(dirt) = &facts.dirt {
        let found = files::judge_dirt(facts, dirt);
        if !found.iter().any(Finding::is_fault) {
            verdict.good_news.push(GoodNews::Clean);
        }
        findings.extend(found);
    }
    findings.extend(files::judge_catalog(facts, args));
    findings.extend(resurrections::judge(facts, args));
    apply_fail_on(&mut findings, args);

    findings.sort_by_key(|finding| (!finding.is_fault(), finding.code()));
    for finding in findings {
        verdict.add(finding);
    }
    verdict
}

/// `facts` hold what a job has added, in place of what the check before it has found.
pub fn judge_after_job(facts: &Facts, args: &CheckArgs) -> Vec<Finding> {
    let mut findings = resurrections::judge(facts, args);
    apply_fail_on(&mut findings, args);
    findings
}

fn apply_fail_on(findings: &mut [Finding], args: &CheckArgs) {
    for finding in findings {
        if args.fail_on.contains(&finding.kind()) {
            finding.severity = Severity::Fault;
        }
    }
}

pub fn locked(holder: Holder, git: &GitAt) -> Finding {
    Finding::fault(Problem::Locked(holder)).with_hint(Hint::QueueForLock { git: git.clone() })
}
