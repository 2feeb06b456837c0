//! Measures HEAD against `--expect`, the upstream and the base.

use std::collections::HashSet;
use std::path::PathBuf;

use super::story;
use crate::commands::context::Context;
use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::facts::{BranchHistory, Distance, Position};
use crate::commands::fresh::kind::Check;
use crate::error::Result;
use crate::git::objects::{Difference, Divergence, Objects};
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id, refs};
use crate::history::remote::{Resolved, Tip, Upstream, WantedBase, no_such_commit};
use crate::history::remote_answers::Answers;
use crate::sys::meta::Meta;

/// Gives `None` if the `head` check is skipped.
pub fn read(
    checkout: &Checkout,
    args: &CheckArgs,
    branch: Option<&str>,
    head: ObjectId,
    context: &Context,
) -> Result<Option<Position>> {
    if !args.wants(Check::Head) {
        return Ok(None);
    }
    let repo = &checkout.repo;
    let mut remotes = checkout.remotes(&args.network, context)?;
    if let Some(max_age) = checkout.max_age()?.filter(|_| !args.must_ask) {
        remotes.answers = Some(Answers {
            now: context.now(),
            max_age,
        });
    }
    let mut expected = None;
    let mut unreachable = None;
    if let Some(revision) = &args.expect {
        expected = Some(match remotes.resolve(revision, "--expect")? {
            Resolved::Revision(revision) => expected_commit(repo, &revision)?,
            Resolved::Unreachable(why) => {
                // A remote that has been silent once is not waited for again.
                remotes.is_offline = true;
                unreachable = Some(why);
                expected_commit(repo, revision)?
            }
        });
    }

    let wanted_base = match &args.base {
        Some(revision) => WantedBase::Named {
            revision,
            flag: "--base",
        },
        None => WantedBase::Usual { branch },
    };
    // `--expect` takes the place of the upstream.
    let tips = remotes.ask(if expected.is_some() { None } else { branch }, wanted_base)?;
    let upstream = match tips.upstream {
        Upstream::None => Upstream::None,
        Upstream::Gone { name, last } => Upstream::Gone { name, last },
        Upstream::At(tip) => Upstream::At(distance(repo, head, tip)?),
    };
    let base = tips.base.map(|tip| distance(repo, head, tip)).transpose()?;
    let story = match &expected {
        Some(expected) => BranchHistory {
            has_unheld_commits: branch.is_none()
                && head != *expected.as_str()
                && story::is_on_no_ref(repo, head)?,
            ..BranchHistory::default()
        },
        None => story::read(repo, branch, head, &upstream, base.as_ref())?,
    };
    let fetch_head = repo.git_dir.join("FETCH_HEAD").metadata();
    Ok(Some(Position {
        in_the_way_of_expected: match &expected {
            Some(expected) => in_the_way_of_switch(repo, head, expected)?,
            None => Vec::new(),
        },
        expected,
        needs_remote: unreachable.is_some()
            || args.base.is_some()
            || !matches!(upstream, Upstream::None),
        upstream,
        base,
        unreachable: unreachable.or(tips.unreachable),
        was_just_asked: tips.is_current,
        reused_answer: tips.reused_answer,
        base_doubt: tips.base_doubt,
        story,
        last_fetch: fetch_head.ok().map(|meta| meta.modified_at()),
    }))
}

fn expected_commit(repo: &Repo, revision: &str) -> Result<String> {
    if let Some(commit) = refs::commit_named(repo, revision)? {
        return Ok(commit.to_string());
    }
    // A stale checkout may well lack the commit that it should be on.
    if revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(revision.to_lowercase());
    }
    Err(no_such_commit("--expect", revision))
}

fn distance(repo: &Repo, head: ObjectId, tip: Tip) -> Result<Distance> {
    let theirs = tip.commit;
    let mut distance = Distance {
        tip,
        divergence: None,
        fork: None,
        ours: Vec::new(),
        theirs: Vec::new(),
        in_the_way: Vec::new(),
    };
    if theirs == head {
        return Ok(Distance {
            divergence: Some(Divergence::default()),
            fork: Some(head),
            ..distance
        });
    }
    let objects = Objects::open(repo)?;
    if !objects.has(theirs) {
        return Ok(distance);
    }
    distance.divergence = Some(objects.divergence(head, theirs)?);
    distance.fork = objects.merge_base(head, theirs)?;
    if let Some(fork) = distance.fork {
        distance.ours = changes(repo, &objects, fork, head)?;
        distance.theirs = changes(repo, &objects, fork, theirs)?;
    }
    distance.in_the_way = added_over_something(repo, &distance.theirs)?;
    let ours: HashSet<_> = distance.ours.iter().map(|file| &file.path).collect();
    distance.in_the_way.retain(|path| !ours.contains(path));
    Ok(distance)
}

fn in_the_way_of_switch(repo: &Repo, head: ObjectId, expected: &str) -> Result<Vec<PathBuf>> {
    let Some(commit) = parse_id(expected.as_bytes()).filter(|commit| *commit != head) else {
        return Ok(Vec::new());
    };
    let objects = Objects::open(repo)?;
    if !objects.has(commit) {
        return Ok(Vec::new());
    }
    added_over_something(repo, &changes(repo, &objects, head, commit)?)
}

/// Gives the paths that `changes` add, where a file lies on disk.
fn added_over_something(repo: &Repo, changes: &[Difference]) -> Result<Vec<PathBuf>> {
    let root = repo.root()?;
    let is_taken = |path: &PathBuf| {
        root.join(path)
            .symlink_metadata()
            .is_ok_and(|meta| !meta.is_dir())
    };
    let added = changes.iter().filter(|file| file.is_addition());
    Ok(added
        .map(|file| file.path.clone())
        .filter(is_taken)
        .collect())
}

fn changes(
    repo: &Repo,
    objects: &Objects,
    from: ObjectId,
    to: ObjectId,
) -> Result<Vec<Difference>> {
    match objects.diff_commits(from, to) {
        // A clone without trees cannot tell. It then gets no warning of an overlap, or of an ignored file in the way.
        Err(_) if repo.format.is_partial => Ok(Vec::new()),
        other => other,
    }
}
