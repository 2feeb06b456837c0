//! The `planned` check: which ties to a deleted file are faults, and how each is told.

use jiff::Timestamp;

use crate::fresh::args::CheckArgs;
use crate::fresh::finding::{Finding, Kind};
use crate::fresh::survey::ghosts::{Ghost, Ghosts, Origin, Tie};
use crate::git::abbreviate;
use crate::sys::paths::{quote, show, show_bytes};
use crate::sys::words::day;

/// This alike, in percent, is the deleted file come back.
const SAME: u8 = 90;

pub fn judge(ghosts: &Ghosts, args: &CheckArgs) -> Vec<Finding> {
    let unchecked = ghosts.unchecked.iter().map(|why| {
        let finding = Finding::warning(Kind::Unchecked, why).fails_if(args.strict);
        if why.contains("shallow") {
            finding.hint("`git fetch --unshallow` brings the rest")
        } else {
            finding
        }
    });
    ghosts
        .found
        .iter()
        .map(|ghost| judge_one(ghost, args, &ghosts.allow))
        .chain(unchecked)
        .collect()
}

fn is_fault(ghost: &Ghost, args: &CheckArgs) -> bool {
    let counts = match ghost.origin {
        Origin::Planned | Origin::Ticket | Origin::Uncommitted => true,
        // The remote's default branch only ever yields warnings.
        Origin::Committed => args.base.is_some(),
        // To untrack a file and then ignore it is an everyday step.
        Origin::Ignored => false,
    };
    counts && matches!(ghost.tie, Tie::SamePath | Tie::Content(SAME..))
}

fn judge_one(ghost: &Ghost, args: &CheckArgs, allow: &str) -> Finding {
    let (path, deleted) = (show(&ghost.path), show(&ghost.deleted));
    let when = day(Timestamp::from_second(ghost.deletion.time).unwrap_or_default());
    let how = ghost
        .renamed_to
        .as_deref()
        .map_or("deleted".into(), |new| format!("renamed to {}", show(new)));
    let fate = format!("{how} in {} on {when}", abbreviate(ghost.deletion.commit));
    let subject = match ghost.origin {
        Origin::Ignored => format!("the ignored file {path}"),
        Origin::Committed => format!("the committed file {path}"),
        _ => path,
    };
    let (kind, message) = match (ghost.tie, ghost.origin) {
        (Tie::SamePath, Origin::Ticket) => (
            Kind::DeletedPath,
            format!("the ticket cites {deleted}, {fate}"),
        ),
        (_, Origin::Ticket) => (
            Kind::NearMiss,
            format!("the ticket may mean {deleted}, {fate}"),
        ),
        (Tie::SamePath, Origin::Planned) => (Kind::DeletedPath, format!("{subject} was {fate}")),
        (Tie::SamePath, _) => (
            Kind::DeletedPath,
            format!("{subject} is back; it was {fate}"),
        ),
        (Tie::Content(100), _) => (
            Kind::DeletedContent,
            format!("{subject} is a copy of {deleted}, {fate}"),
        ),
        (Tie::Content(percent), _) => (
            Kind::DeletedContent,
            format!("{subject} is {percent}% like {deleted}, {fate}"),
        ),
        (Tie::NearPath, _) => (
            Kind::NearMiss,
            format!("{subject} looks like {deleted}, {fate}"),
        ),
        (Tie::InDeletedFolder, _) => (
            Kind::NearMiss,
            format!("{subject} lies in the folder {deleted}, {fate}"),
        ),
        (Tie::Compiled, _) => (
            Kind::NearMiss,
            format!("{subject} can still be imported, though {deleted} was {fate}"),
        ),
    };
    let mut finding = Finding::warning(kind, message);
    finding.paths = vec![ghost.path.clone(), ghost.deleted.clone()];
    finding.paths.dedup();
    if !is_fault(ghost, args) {
        return finding;
    }
    if let Some(allowed) = &ghost.allowed {
        let permission = show_bytes(
            format!("{} on {}: {}", allowed.who, day(allowed.when), allowed.why).as_bytes(),
        );
        return Finding {
            kind: Kind::Allowed,
            message: format!("{}; allowed by {permission}", finding.message),
            ..finding
        };
    }
    let allow = format!("{allow} {}", quote(&ghost.path));
    finding
        .fails(format!("planned path deleted at HEAD: {deleted}"))
        .hint(format!("if it is meant to come back: `{allow}`"))
}
