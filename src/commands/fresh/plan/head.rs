//! The `head` check: HEAD against `--expect`, the upstream and the base.

use std::collections::HashSet;
use std::path::Path;

use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::facts::{Distance, Facts, Position};
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::problem::{BeyondBase, OurChange, Problem, TheirChange};
use crate::commands::fresh::verdict::GoodNews;
use crate::error::Hint;
use crate::git::abbreviate;
use crate::git::objects::Divergence;
use crate::history::remote::Upstream;
use crate::text::age;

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
    } else if tip.tracking_ref.is_some() {
        GoodNews::LevelAsLastFetched { upstream }
    } else {
        GoodNews::LevelWithLocal { upstream }
    })
}

pub fn judge(facts: &Facts, position: &Position, args: &CheckArgs) -> Vec<Finding> {
    let mut findings = Vec::from_iter(match &position.expected {
        Some(expected) => against_expected(facts, expected),
        None => against_upstream(facts, position, args),
    });
    let upstream = upstream_of(position);
    // The default branch adds nothing if it is the upstream.
    let base = position.base.as_ref().filter(|base| {
        args.base.is_some() || upstream.is_none_or(|upstream| upstream.tip.name != base.tip.name)
    });
    if let Some(base) = base {
        findings.extend(against_base(facts, position, base, args));
    }
    if let Some(upstream) = upstream {
        findings.extend(overlaps(facts, upstream));
    }
    if let Some(base) = base
        && upstream.is_none_or(|upstream| upstream.tip.commit != base.tip.commit)
    {
        findings.extend(overlaps(facts, base));
    }
    findings.extend(about_the_remote(facts, position, args));
    findings
}

fn upstream_of(position: &Position) -> Option<&Distance> {
    match &position.upstream {
        Upstream::At(upstream) => Some(upstream),
        _ => None,
    }
}

/// What an unreachable remote last said is a lead, and no verdict.
fn differs(position: &Position, problem: Problem, hint: Hint) -> Finding {
    let is_as_last_fetched = position.unreachable.is_some();
    Finding {
        is_as_last_fetched,
        ..Finding::fault_if(!is_as_last_fetched, problem).with_hint(hint)
    }
}

fn against_expected(facts: &Facts, expected: &str) -> Option<Finding> {
    if facts.head == *expected {
        return None;
    }
    let hint = Hint::SwitchToCommit {
        git: facts.git.clone(),
        commit: format!("{expected:.12}"),
    };
    Some(
        Finding::fault(Problem::Unexpected {
            head: facts.head,
            expected: expected.into(),
        })
        .with_hint(hint),
    )
}

fn against_upstream(facts: &Facts, position: &Position, args: &CheckArgs) -> Option<Finding> {
    let git = facts.git.clone();
    let (problem, hint) = match &position.upstream {
        Upstream::None => {
            let problem = Problem::NoUpstream {
                branch: facts.branch.clone(),
            };
            return Some(Finding::fault_if(args.strict, problem).with_hint(Hint::SetUpstream));
        }
        Upstream::Gone { name, last } => {
            let beyond_base = position.base.as_ref().and_then(|base| {
                Some(BeyondBase {
                    base: base.tip.name.clone(),
                    commits: base.divergence?.ahead,
                })
            });
            (
                Problem::UpstreamGone {
                    name: name.clone(),
                    last: *last,
                    beyond_base,
                },
                Hint::PublishAgain { git },
            )
        }
        Upstream::At(distance) => {
            let upstream = distance.tip.clone();
            match distance.divergence {
                Some(Divergence {
                    ahead: 0,
                    behind: 0,
                }) => return None,
                Some(Divergence { ahead, behind: 0 }) => (
                    Problem::Ahead {
                        upstream,
                        commits: ahead,
                    },
                    Hint::Push { git },
                ),
                Some(Divergence { ahead: 0, behind }) => (
                    Problem::Behind {
                        upstream,
                        commits: Some(behind),
                    },
                    Hint::FastForward { git },
                ),
                Some(by) => (Problem::Diverged { upstream, by }, Hint::PullRebase { git }),
                None => (
                    Problem::Behind {
                        upstream,
                        commits: None,
                    },
                    Hint::FastForward { git },
                ),
            }
        }
    };
    Some(differs(position, problem, hint))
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
    let hint = Hint::CatchUpWithBase {
        git: facts.git.clone(),
        base: base.name.as_str().into(),
    };
    Some(differs(
        position,
        Problem::LacksBase { base, commits },
        hint,
    ))
}

/// Finds the planned or edited files that the other side has changed or deleted.
fn overlaps(facts: &Facts, other: &Distance) -> Vec<Finding> {
    let mut edited: HashSet<&Path> = other.ours.iter().map(|file| file.path.as_path()).collect();
    if let Some(dirt) = &facts.dirt {
        edited.extend(dirt.changes.iter().map(|change| change.path.as_path()));
    }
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
                    git: facts.git.clone(),
                    commit: abbreviate(other.tip.commit),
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
    let has_compared = upstream_of(position).is_some() || position.base.is_some();
    (args.network.offline && has_compared).then(|| Finding::warning(Problem::Offline { fetch_age }))
}
