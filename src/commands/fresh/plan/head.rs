//! The `head` check: HEAD against `--expect`, the upstream and the base.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::upstream;
use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::{Distance, Facts, Position};
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::{OurChange, Problem, TheirChange};
use crate::commands::fresh::verdict::GoodNews;
use crate::error::{Arguments, Hint};
use crate::git::objects::Difference;
use crate::git::{abbreviate, for_command};
use crate::history::parting::Parting;
use crate::history::remote::{BaseDoubt, Upstream};
use crate::text::{age, quote};

pub fn good_news(facts: &Facts, position: &Position) -> Option<GoodNews> {
    if let Some(expected) = &position.expected {
        return (facts.head == *expected.as_str()).then_some(GoodNews::AtExpectedCommit);
    }
    let tip = &upstream_of(position)
        .filter(|upstream| upstream.tip.commit == facts.head)?
        .tip;
    let upstream = tip.name.clone();
    Some(if position.was_just_asked {
        GoodNews::LevelNow { upstream }
    } else if tip.tracking_ref.is_some() && position.reused_answer.is_none() {
        GoodNews::LevelAsLastFetched { upstream }
    } else {
        GoodNews::Level { upstream }
    })
}

pub fn judge(facts: &Facts, position: &Position, args: &CheckArgs) -> Vec<Finding> {
    let mut findings = match &position.expected {
        Some(expected) => Vec::from_iter(against_expected(facts, expected)),
        None => upstream::judge(facts, position, args),
    };
    let upstream = upstream_of(position);
    // The default branch adds nothing if it is the upstream.
    let base = position.base.as_ref().filter(|base| {
        args.base.is_some() || upstream.is_none_or(|upstream| upstream.tip.name != base.tip.name)
    });
    if let Some(base) = base {
        findings.extend(against_base(facts, position, base, args));
    }
    for hint in findings
        .iter_mut()
        .filter_map(|finding| finding.hint.as_mut())
    {
        spare_ignored_files(hint, facts, position);
    }
    if facts.operation().is_some() {
        // Git refuses all of these steps until the operation is over.
        findings.iter_mut().for_each(|finding| finding.hint = None);
    }

    // Where the other side has our own work as other commits, each file of that would look like an overlap.
    let story = &position.story;
    if let Some(upstream) = upstream {
        let is_base = position
            .base
            .as_ref()
            .is_some_and(|base| base.tip.commit == upstream.tip.commit);
        let is_rewritten = !matches!(story.parting, Parting::Added | Parting::AddedWithMerge);
        let has_our_work = is_rewritten || (is_base && story.finished.is_some());
        findings.extend(overlaps(
            facts,
            upstream,
            if has_our_work { &[] } else { &upstream.ours },
        ));
    }
    if let Some(base) = base
        && upstream.is_none_or(|upstream| upstream.tip.commit != base.tip.commit)
    {
        let has_our_work = story.finished.is_some() || story.merged_parent.is_some();
        findings.extend(overlaps(
            facts,
            base,
            if has_our_work { &[] } else { &base.ours },
        ));
    }
    findings.extend(position.base_doubt.clone().map(base_unknown));
    findings.extend(about_the_remote(facts, position, args));
    findings
}

fn upstream_of(position: &Position) -> Option<&Distance> {
    match &position.upstream {
        Upstream::At(upstream) => Some(upstream),
        _ => None,
    }
}

/// Git refuses to overwrite an untracked file, but not an ignored one. So that has to be moved before such a step.
fn spare_ignored_files(hint: &mut Hint, facts: &Facts, position: &Position) {
    let of_tip = |other: Option<&Distance>| {
        other.map(|other| (other.tip.name.clone(), other.in_the_way.clone()))
    };
    let taken_in = match hint {
        Hint::Pull { .. } | Hint::PickTheirs { .. } => of_tip(upstream_of(position)),
        Hint::CatchUpWithBase { .. } | Hint::RebaseOnto { .. } | Hint::LeaveFinished { .. } => {
            of_tip(position.base.as_ref())
        }
        Hint::SwitchToCommit { commit, .. } => {
            Some((commit.clone(), position.in_the_way_of_expected.clone()))
        }
        _ => None,
    };
    let Some((other, in_the_way)) = taken_in else {
        return;
    };
    let is_ignored = |path: &&PathBuf| !facts.changes().iter().any(|change| change.path == **path);
    if let Some(path) = in_the_way.iter().find(is_ignored) {
        *hint = Hint::MoveIgnoredAway {
            file: path.into(),
            other,
        };
    }
}

fn against_expected(facts: &Facts, expected: &str) -> Option<Finding> {
    if facts.head == *expected {
        return None;
    }
    let hint = facts
        .keep_detached_commits()
        .unwrap_or(Hint::SwitchToCommit {
            git: facts.git.clone(),
            commit: format!("{expected:.12}"),
        });
    Some(
        Finding::fault(Problem::Unexpected {
            head: facts.head,
            expected: expected.into(),
        })
        .with_hint(hint),
    )
}

/// Only a base that the caller has named is a fault to lack.
fn against_base(
    facts: &Facts,
    position: &Position,
    distance: &Distance,
    args: &CheckArgs,
) -> Option<Finding> {
    let commits = distance.divergence.map(|divergence| divergence.behind);
    if commits == Some(0) {
        return None;
    }
    let base = distance.tip.clone();
    if args.base.is_none() {
        return Some(Finding::warning(Problem::BaseMoved { base, commits }));
    }
    let merge = match (&base.remote, &base.branch) {
        (Some(remote), Some(branch)) if !branch.starts_with('-') => {
            Arguments::from_iter(["pull", "--no-rebase", remote, branch])
        }
        _ => Arguments::from_iter(["merge", &for_command(base.commit)]),
    };
    let hint = Hint::CatchUpWithBase {
        git: facts.git.clone(),
        merge,
    };
    Some(upstream::differs(
        position,
        Problem::LacksBase { base, commits },
        Some(hint),
    ))
}

fn base_unknown(doubt: BaseDoubt) -> Finding {
    let hint = match &doubt {
        BaseDoubt::NoSuchCommit { key, .. } => Some(Hint::FindSetting { key: quote(key) }),
        BaseDoubt::Unreachable(_) => None,
    };
    Finding {
        hint,
        ..Finding::warning(Problem::BaseUnknown(doubt))
    }
}

/// Finds the planned or edited files that the other side has changed or deleted.
fn overlaps(facts: &Facts, other: &Distance, committed: &[Difference]) -> Vec<Finding> {
    let mut edited: HashSet<&Path> = committed.iter().map(|file| file.path.as_path()).collect();
    edited.extend(facts.changes().iter().map(|change| change.path.as_path()));
    // The planned paths may be millions, so only those that matter are kept.
    let touched: HashSet<&Path> = other
        .theirs
        .iter()
        .map(|file| file.path.as_path())
        .collect();
    let planned: HashSet<&Path> = facts
        .planned
        .iter()
        .filter(|path| touched.contains(path) && !edited.contains(path))
        .collect();

    let mut findings = Vec::new();
    for theirs in [TheirChange::Deleted, TheirChange::Changed] {
        for (ours, our_paths) in [(OurChange::Edited, &edited), (OurChange::Planned, &planned)] {
            let of_this_kind = other
                .theirs
                .iter()
                .filter(|file| file.is_deletion() == (theirs == TheirChange::Deleted));
            let paths: Vec<_> = of_this_kind
                .map(|file| file.path.clone())
                .filter(|path| our_paths.contains(path.as_path()))
                .collect();
            if !paths.is_empty() {
                let hint = Hint::SeeTheirLog {
                    git: facts.git_at_top.clone(),
                    commit: abbreviate(other.tip.commit),
                    paths: Arguments::of_paths(&paths),
                };
                let problem = Problem::Overlap {
                    other: other.tip.clone(),
                    theirs,
                    ours,
                    paths,
                };
                findings.push(Finding::warning(problem).with_hint(hint));
            }
        }
    }
    findings
}

fn about_the_remote(facts: &Facts, position: &Position, args: &CheckArgs) -> Option<Finding> {
    let fetch_age = position.last_fetch.map(|time| age(time, facts.now));
    if let Some(why) = &position.unreachable {
        let hint = fetch_age.map_or(Hint::GoOffline, |age| Hint::GoOfflineWithAge { age });
        let is_fault = position.needs_remote || args.strict;
        return Some(
            Finding::fault_if(is_fault, Problem::Unreachable(why.clone())).with_hint(hint),
        );
    }
    if let Some(time) = position.reused_answer {
        return Some(Finding::warning(Problem::ReusedAnswer {
            age: age(time, facts.now),
        }));
    }
    let has_compared = upstream_of(position).is_some() || position.base.is_some();
    (args.network.offline && has_compared).then(|| Finding::warning(Problem::Offline { fetch_age }))
}
