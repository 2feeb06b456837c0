//! The rules: facts and options in, findings out. Nothing here reads or writes anything.

mod files;
mod head;
mod resurrections;
#[cfg(test)]
mod tests;

pub use resurrections::judge as judge_resurrections;

use super::args::CheckArgs;
use super::facts::Facts;
use super::finding::Finding;
use super::problem::Problem;
use super::verdict::{GoodNews, Verdict};
use crate::error::Hint;
use crate::sys::lock::Holder;

pub fn judge(facts: &Facts, args: &CheckArgs) -> Verdict {
    let mut verdict = Verdict::new(&facts.root, facts.branch.clone(), facts.head, &args.skip);
    let mut findings = Vec::from_iter(facts.holder.clone().map(locked));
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
    findings.extend(judge_resurrections(
        &facts.resurrections,
        &facts.allow,
        args,
    ));

    findings.sort_by_key(|finding| (!finding.is_fault(), finding.code()));
    for finding in findings {
        verdict.add(finding);
    }
    verdict
}

pub fn locked(holder: Holder) -> Finding {
    Finding::fault(Problem::Locked(holder)).with_hint(Hint::QueueForLock)
}
