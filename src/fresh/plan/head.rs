//! The `head` check: HEAD against `--expect`, the upstream and the base.

use std::collections::HashSet;
use std::path::Path;

use super::plainly;
use crate::fresh::args::CheckArgs;
use crate::fresh::finding::{Finding, Kind, Verdict};
use crate::fresh::survey::remote::Upstream;
use crate::fresh::survey::{Distance, Facts, Position};
use crate::git::{abbreviate, parse_id};
use crate::sys::paths::quote;
use crate::sys::words::{age, count};

pub fn judge(facts: &Facts, position: &Position, args: &CheckArgs, verdict: &mut Verdict) {
    let Verdict { findings, well, .. } = verdict;
    let git = &facts.git;
    let fetched = position.last_fetch.map_or(String::new(), |time| {
        format!(", {} ago", age(time, facts.now))
    });
    // What an unreachable remote last said is a lead, and no verdict.
    let differs = |finding: Finding, other: &dyn std::fmt::Display| match position.unreachable {
        Some(_) if finding.kind != Kind::Unexpected => Finding {
            message: format!("as last fetched: {}", finding.message),
            ..finding
        },
        _ => finding.fails(format!("HEAD {} != upstream {other}", facts.head)),
    };

    match (&position.expected, &position.upstream) {
        (Some(expected), _) if parse_id(expected.as_bytes()) == Some(facts.head) => {
            well.push("at the expected commit".into())
        }
        (Some(expected), _) => {
            let finding = Finding::warning(
                Kind::Unexpected,
                format!(
                    "HEAD is {}, not the expected {expected:.7}",
                    abbreviate(facts.head)
                ),
            );
            findings.push(differs(
                finding.hint(format!("`{git} switch --detach {expected:.12}`")),
                expected,
            ));
        }
        (None, Upstream::None) => {
            let why = facts
                .branch
                .as_ref()
                .map_or("HEAD is detached".into(), |branch| {
                    format!("{branch} has no upstream")
                });
            let finding = Finding::warning(
                Kind::NoUpstream,
                format!("{why}, so there is nothing to compare it with"),
            );
            findings.push(
                finding
                    .hint("pass --expect COMMIT, or set an upstream")
                    .fails_if(args.strict),
            );
        }
        (None, Upstream::Gone { name, last }) => {
            let own = match position
                .base
                .as_ref()
                .and_then(|base| Some((base.counts?.0, &base.tip.name)))
            {
                Some((0, base)) => format!("; {base} has all its commits"),
                Some((ahead, base)) => format!("; {base} lacks {} of it", count(ahead, "commit")),
                None => String::new(),
            };
            let finding = Finding::warning(
                Kind::UpstreamGone,
                format!("the upstream {name} is gone{own}"),
            );
            let finding = finding.hint(format!(
                "switch to a live branch, or publish this one again with `{git} push`"
            ));
            findings.push(differs(
                finding,
                &last.map_or("(gone)".into(), |id| id.to_string()),
            ));
        }
        (None, Upstream::At(upstream)) => match apart(git, upstream) {
            Some(finding) => findings.push(differs(finding, &upstream.tip.commit)),
            None if position.asked => {
                well.push(format!("level with {} (asked just now)", upstream.tip.name))
            }
            None if upstream.tip.tracking.is_none() => {
                well.push(format!("level with {}", upstream.tip.name))
            }
            None => well.push(format!("level with {} as last fetched", upstream.tip.name)),
        },
    }

    let upstream = if let Upstream::At(upstream) = &position.upstream {
        Some(upstream)
    } else {
        None
    };
    let base = position.base.as_ref().filter(|base| {
        args.base.is_some() || upstream.is_none_or(|up| up.tip.name != base.tip.name)
    });
    if let Some(base) = base.filter(|base| base.counts.is_none_or(|(_, behind)| behind > 0)) {
        let (name, commits) = (
            &base.tip.name,
            base.counts
                .map_or("commits".into(), |(_, behind)| count(behind, "commit")),
        );
        findings.push(if args.base.is_some() {
            let finding = Finding::warning(
                Kind::LacksBase,
                format!("HEAD lacks {commits} of the base {name}"),
            );
            let finding = finding.hint(format!(
                "`{git} fetch`, then merge or rebase onto {}",
                quote(name)
            ));
            differs(finding, &base.tip.commit)
        } else {
            Finding::warning(Kind::BaseMoved, format!("{name} has moved on by {commits}"))
        });
    }
    let base =
        base.filter(|base| upstream.is_none_or(|upstream| upstream.tip.commit != base.tip.commit));
    findings.extend(
        upstream
            .into_iter()
            .chain(base)
            .flat_map(|other| overlap(facts, other)),
    );

    if let Some(why) = &position.unreachable {
        let finding = Finding::warning(Kind::Unreachable, why)
            .hint(format!("--offline compares with the last fetch{fetched}"));
        findings.push(finding.fails_if(position.needs_remote || args.strict));
    } else if args.network.offline && (upstream.is_some() || position.base.is_some()) {
        findings.push(Finding::warning(
            Kind::Offline,
            format!("offline: compared with the last fetched state{fetched}"),
        ));
    }
}

fn apart(git: &str, upstream: &Distance) -> Option<Finding> {
    let name = &upstream.tip.name;
    let commits = |n| count(n, "commit");
    let (kind, message, hint) = match upstream.counts {
        Some((0, 0)) => return None,
        Some((ahead, 0)) => (
            Kind::Ahead,
            format!("{} not yet pushed to {name}", commits(ahead)),
            "push",
        ),
        Some((0, behind)) => (
            Kind::Behind,
            format!("{} behind {name}", commits(behind)),
            "fresh fix",
        ),
        Some((ahead, behind)) => (
            Kind::Diverged,
            format!("diverged from {name}: {ahead} ahead, {behind} behind"),
            "pull --rebase",
        ),
        None => (
            Kind::Behind,
            format!("{name} has commits that are not here"),
            "fresh fix",
        ),
    };
    Some(Finding::warning(kind, message).hint(format!("`{git} {hint}`")))
}

/// The planned or edited files that the other side has changed or deleted.
fn overlap(facts: &Facts, other: &Distance) -> Vec<Finding> {
    let uncommitted = facts
        .dirt
        .iter()
        .flat_map(|dirt| &dirt.changes)
        .map(|change| change.path.as_path());
    let edited: HashSet<&Path> = uncommitted
        .chain(other.ours.iter().map(|file| file.path.as_path()))
        .collect();
    let planned: HashSet<&Path> = facts
        .planned
        .iter()
        .map(|path| path.as_path())
        .filter(|path| !edited.contains(path))
        .collect();
    let mut findings = Vec::new();
    for (deleted, verb) in [(true, "deleted"), (false, "changed")] {
        for (ours, whose) in [(&edited, "you are editing"), (&planned, "you plan to edit")] {
            let touched = other
                .theirs
                .iter()
                .filter(|file| file.new.is_none() == deleted && ours.contains(file.path.as_path()));
            let touched: Vec<_> = touched.map(|file| &file.path).collect();
            if !touched.is_empty() {
                let message = format!(
                    "{} {verb} {} {whose}",
                    other.tip.name,
                    count(touched.len(), "file")
                );
                let hint = format!(
                    "see why: `{} log HEAD..{} -- PATH`",
                    facts.git,
                    abbreviate(other.tip.commit)
                );
                findings.push(
                    Finding::warning(Kind::Overlap, message)
                        .listing(plainly(touched))
                        .hint(hint),
                );
            }
        }
    }
    findings
}
