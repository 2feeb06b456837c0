//! Each problem in words. Job wrappers match the `FAIL:` lines, so those never change.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use super::problem::{BeyondBase, Problem};
use crate::git::status::Change;
use crate::git::{ObjectId, abbreviate};
use crate::history::parting::Parting;
use crate::history::resurrection::{Origin, Resemblance, Resurrection};
use crate::history::reverts::{Revert, RevertOrigin, UndoneCommit};
use crate::text::{brief, count, day, show, show_bytes};
use crate::worktree::catalog::Mismatch;

/// The lists of a finding may have millions of rows, so they are never collected.
type Rows<'a, T> = Box<dyn Iterator<Item = T> + 'a>;

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match self {
            Self::NotAWorktree(why) => why.to_string(),
            Self::Locked(holder) => format!("{holder} holds this worktree"),

            Self::Unexpected { head, expected } => format!(
                "HEAD is {}, not the expected {expected:.7}",
                abbreviate(*head)
            ),
            Self::NoUpstream {
                branch: Some(branch),
            } => format!("{branch} has no upstream, so there is nothing to compare it with"),
            Self::NoUpstream { branch: None } => {
                "HEAD is detached, so there is nothing to compare it with".into()
            }
            Self::UpstreamGone {
                name, beyond_base, ..
            } => upstream_gone(name, beyond_base.as_ref()),
            Self::Ahead {
                upstream,
                commits,
                is_cut_from_it: true,
            } => format!(
                "{} ahead of {}, which this branch was cut from",
                count(*commits, "commit"),
                upstream.name
            ),
            Self::Ahead {
                upstream, commits, ..
            } => format!(
                "{} not yet pushed to {}",
                count(*commits, "commit"),
                upstream.name
            ),
            Self::Behind {
                upstream,
                commits: Some(commits),
            } => format!("{} behind {}", count(*commits, "commit"), upstream.name),
            Self::Behind {
                upstream,
                commits: None,
            } => format!("{} has commits that are not here", upstream.name),
            Self::Diverged { upstream, by } => format!(
                "diverged from {}: {} ahead, {} behind",
                upstream.name, by.ahead, by.behind
            ),
            Self::Rewritten {
                upstream, parting, ..
            } => rewritten(&upstream.name, parting),
            Self::MergedIntoUpstream(base) | Self::Merged { base } => {
                format!("{} has all the work of this branch", base.name)
            }
            Self::BaseUnknown(doubt) => doubt.to_string(),
            Self::ReusedAnswer { age } => {
                format!("the remote was last asked {age} ago (fresh.maxAge)")
            }
            Self::LeftoverLocks(locks) => {
                format!("git has left {} behind", count(locks.len(), "lock file"))
            }
            Self::Reverted(revert) => reverted(revert),
            Self::LacksBase { base, commits } => format!(
                "HEAD lacks {} of the base {}",
                some_commits(*commits),
                base.name
            ),
            Self::BaseMoved { base, commits } => {
                format!("{} has moved on by {}", base.name, some_commits(*commits))
            }
            Self::Overlap {
                other,
                theirs,
                ours,
                paths,
            } => format!(
                "{} {theirs} {} {ours}",
                other.name,
                count(paths.len(), "file")
            ),
            Self::Offline {
                fetch_age: Some(age),
            } => format!("offline: compared with the last fetched state, {age} ago"),
            Self::Offline { fetch_age: None } => {
                "offline: compared with the last fetched state".into()
            }
            Self::Unreachable(why) => why.to_string(),

            Self::Dirty(changes) => dirt(changes),
            Self::Missing(changes) => format!("{} missing", count(changes.len(), "tracked file")),
            Self::Operation(operation) => format!("an unfinished `git {operation}`"),
            Self::IndexLock { age } => format!("index.lock is there, {age} old"),
            Self::SparseCheckout { left_out } => {
                format!("a sparse checkout leaves out {}", count(*left_out, "path"))
            }
            Self::AbsentSubmodules(paths) => {
                format!("{} not checked out", count(paths.len(), "submodule"))
            }

            Self::CatalogUnreadable(why) => format!("the catalog is unreadable: {why}"),
            Self::CatalogHead { named, head, .. } => {
                format!(
                    "the catalog describes {:.12}, and HEAD is {}",
                    show_bytes(named.as_bytes()),
                    abbreviate(*head)
                )
            }
            Self::CatalogFiles(mismatch) => format!(
                "the catalog lists {} that git does not track, and lacks {}",
                count(mismatch.untracked.iter().count(), "file"),
                mismatch.unlisted.iter().count()
            ),

            Self::Resurrection(found) => resurrection(found),
            Self::Allowed(found, by) => {
                let permission = format!("{} on {}: {}", by.who, day(by.when), by.why);
                format!(
                    "{}; allowed by {}",
                    resurrection(found),
                    show_bytes(permission.as_bytes())
                )
            }
            Self::Unchecked(gap) => gap.to_string(),
        };
        f.write_str(&message)
    }
}

impl Problem {
    /// Gives what follows `FAIL: ` when this is a fault. `head` is HEAD's commit in hex.
    pub fn fail_line(&self, head: &str) -> String {
        let differs_from = |other: &dyn Display| format!("HEAD {head} != upstream {other}");
        match self {
            Self::NotAWorktree(_) => "not a git worktree".into(),
            Self::Locked(holder) => format!("locked by {holder}"),
            Self::Unexpected { expected, .. } => differs_from(expected),
            Self::UpstreamGone { last, .. } => {
                differs_from(&last.as_ref().map_or("(gone)".into(), ObjectId::to_string))
            }
            Self::Ahead { upstream: tip, .. }
            | Self::Behind { upstream: tip, .. }
            | Self::Diverged { upstream: tip, .. }
            | Self::Rewritten { upstream: tip, .. }
            | Self::MergedIntoUpstream(tip)
            | Self::Merged { base: tip }
            | Self::LacksBase { base: tip, .. }
            | Self::BaseMoved { base: tip, .. }
            | Self::Overlap { other: tip, .. } => differs_from(&tip.commit),
            Self::Dirty(_)
            | Self::Operation(_)
            | Self::IndexLock { .. }
            | Self::LeftoverLocks(_)
            | Self::SparseCheckout { .. }
            | Self::AbsentSubmodules(_) => "dirty worktree".into(),
            Self::Missing(_) => "deleted paths still in worktree view".into(),
            Self::CatalogUnreadable(_) => "index missing head field".into(),
            Self::CatalogHead { named, .. } => {
                format!("index head {} != {head}", show_bytes(named.as_bytes()))
            }
            Self::CatalogFiles(_) => "index files != git ls-files".into(),
            Self::Resurrection(found) | Self::Allowed(found, _) => {
                format!("planned path deleted at HEAD: {}", show(&found.deleted))
            }
            Self::Reverted(revert) => {
                format!("reverts merged work: {}", abbreviate(revert.commits[0].id))
            }
            Self::NoUpstream { .. }
            | Self::BaseUnknown(_)
            | Self::ReusedAnswer { .. }
            | Self::Offline { .. }
            | Self::Unreachable(_)
            | Self::Unchecked(_) => format!("cannot verify: {self}"),
        }
    }

    /// Gives the `paths` of the JSON.
    pub fn paths(&self) -> Rows<'_, &Path> {
        match self {
            Self::Overlap { paths, .. }
            | Self::AbsentSubmodules(paths)
            | Self::LeftoverLocks(paths)
            | Self::Reverted(Revert { paths, .. }) => Box::new(paths.iter().map(PathBuf::as_path)),
            Self::Dirty(changes) | Self::Missing(changes) => {
                Box::new(changes.iter().map(|change| change.path.as_path()))
            }
            Self::CatalogHead { mismatch, .. } | Self::CatalogFiles(mismatch) => {
                Box::new(mismatch.untracked.iter().chain(mismatch.unlisted.iter()))
            }
            Self::Resurrection(found) | Self::Allowed(found, _) => {
                let mut paths = vec![found.path.as_path(), found.deleted.as_path()];
                paths.dedup();
                Box::new(paths.into_iter())
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Gives the lines that are listed below the message.
    pub fn rows(&self) -> Rows<'_, String> {
        match self {
            Self::Dirty(changes) => Box::new(changes.iter().map(Change::line)),
            Self::CatalogHead { mismatch, .. } | Self::CatalogFiles(mismatch) => {
                mismatch_rows(mismatch)
            }
            Self::Reverted(revert) => Box::new(revert_rows(revert)),
            // The message names their paths.
            Self::Resurrection(_) | Self::Allowed(..) => Box::new(std::iter::empty()),
            _ => Box::new(self.paths().map(show)),
        }
    }
}

fn some_commits(number: Option<usize>) -> String {
    number.map_or("commits".into(), |number| count(number, "commit"))
}

fn upstream_gone(name: &str, beyond_base: Option<&BeyondBase>) -> String {
    let gone = format!("the upstream {name} is gone");
    match beyond_base {
        None => gone,
        Some(BeyondBase {
            base, commits: 0, ..
        }) => format!("{gone}; {base} has all its commits"),
        Some(BeyondBase {
            base,
            is_merged: true,
            ..
        }) => format!("{gone}; {base} has all its work, so it is finished"),
        Some(BeyondBase { base, commits, .. }) => {
            format!("{gone}; {base} lacks {} of it", count(*commits, "commit"))
        }
    }
}

fn rewritten(upstream: &str, parting: &Parting) -> String {
    match parting {
        Parting::WeRewrote => format!("rebased or amended since the last push to {upstream}"),
        Parting::WeRewroteAndLack(commits) => {
            format!(
                "rebased or amended, and lacks {} that somebody has pushed to {upstream}",
                count(commits.len(), "commit")
            )
        }
        Parting::TheyRewrote => format!("{upstream} was rebased or amended since you took it in"),
        Parting::TheyDropped(commits) => format!(
            "{upstream} was rewritten, and has lost {} that you have",
            count(*commits, "commit")
        ),
        Parting::Unclear | Parting::Added | Parting::AddedWithMerge => {
            format!("this branch and {upstream} have different versions of their commits")
        }
    }
}

fn reverted(revert: &Revert) -> String {
    let subject = match revert.origin {
        RevertOrigin::Commits => "this branch undoes",
        RevertOrigin::Worktree => "the uncommitted changes undo",
        RevertOrigin::Patch => "the patch undoes",
    };
    format!(
        "{subject} {} of {} in {}",
        count(revert.commits.len(), "commit"),
        revert.base,
        count(revert.paths.len(), "file")
    )
}

/// The paths follow the first three commits, so that a list which is cut short shows both.
fn revert_rows(revert: &Revert) -> impl Iterator<Item = String> {
    const FIRST_COMMITS: usize = 3;
    let row = |commit: &UndoneCommit| {
        format!(
            "{} {}",
            abbreviate(commit.id),
            show_bytes(brief(&commit.subject, 60).as_bytes())
        )
    };
    let (first, rest) = revert
        .commits
        .split_at(revert.commits.len().min(FIRST_COMMITS));
    first
        .iter()
        .map(row)
        .chain(revert.paths.iter().map(|path| show(path)))
        .chain(rest.iter().map(row))
}

fn dirt(changes: &[Change]) -> String {
    let untracked = changes
        .iter()
        .filter(|change| change.is_untracked())
        .count();
    let hidden = changes.iter().filter(|change| change.is_hidden).count();
    let mut parts = Vec::new();
    if changes.len() > untracked {
        parts.push(count(changes.len() - untracked, "changed file"));
    }
    if untracked > 0 {
        parts.push(count(untracked, "untracked file"));
    }
    let mut message = parts.join(", ");
    if hidden > 0 {
        message += &format!(" ({hidden} hidden from `git status`)");
    }
    message
}

fn mismatch_rows(mismatch: &Mismatch) -> Rows<'_, String> {
    let untracked = mismatch
        .untracked
        .iter()
        .map(|path| format!("gone:     {}", show(path)));
    let unlisted = mismatch
        .unlisted
        .iter()
        .map(|path| format!("unlisted: {}", show(path)));
    Box::new(untracked.chain(unlisted))
}

fn resurrection(found: &Resurrection) -> String {
    let deleted = show(&found.deleted);
    let how = match &found.renamed_to {
        Some(new_name) => format!("renamed to {}", show(new_name)),
        None => "deleted".into(),
    };
    let fate = format!(
        "{how} in {} on {}",
        abbreviate(found.deleted_in),
        day(found.deleted_at)
    );
    let subject = match found.origin {
        Origin::Ignored => format!("the ignored file {}", show(&found.path)),
        Origin::Committed => format!("the committed file {}", show(&found.path)),
        _ => show(&found.path),
    };
    match (found.resemblance, found.origin) {
        (Resemblance::SamePath, Origin::Ticket) => format!("the ticket cites {deleted}, {fate}"),
        (_, Origin::Ticket) => format!("the ticket may mean {deleted}, {fate}"),
        (Resemblance::SamePath, Origin::Planned) => format!("{subject} was {fate}"),
        (Resemblance::SamePath, _) => format!("{subject} is back; it was {fate}"),
        (Resemblance::Content { percent: 100 }, _) => {
            format!("{subject} is a copy of {deleted}, {fate}")
        }
        (Resemblance::Content { percent }, _) => {
            format!("{subject} is {percent}% like {deleted}, {fate}")
        }
        (Resemblance::NearPath, _) => format!("{subject} looks like {deleted}, {fate}"),
        (Resemblance::InDeletedFolder, _) => {
            format!("{subject} lies in the folder {deleted}, {fate}")
        }
        (Resemblance::Compiled, _) => {
            format!("{subject} can still be imported, though {deleted} was {fate}")
        }
    }
}
