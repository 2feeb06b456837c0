//! Finds out what has happened to the branch: rebased, force-pushed, merged, or cut from another.

use std::collections::HashSet;

use crate::commands::fresh::facts::{BranchHistory, Distance, Push, SwitchTarget};
use crate::error::Result;
use crate::git::branches::BranchUse;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, reflog, refs};
use crate::history::remote::Upstream;
use crate::history::{merged, parting};

pub fn read(
    repo: &Repo,
    branch: Option<&str>,
    head: ObjectId,
    upstream: &Upstream<Distance>,
    base: Option<&Distance>,
) -> Result<BranchHistory> {
    let mut story = BranchHistory::default();
    let Some(branch) = branch else {
        let is_beyond_base = base
            .and_then(|base| base.divergence)
            .is_some_and(|by| by.ahead > 0);
        story.has_unheld_commits = is_beyond_base && is_on_no_ref(repo, head)?;
        return Ok(story);
    };
    story.push = push(repo, branch, head)?;
    if let Upstream::At(upstream) = upstream
        && upstream.divergence.is_some_and(|by| by.ahead > 0)
    {
        let base = base.map(|base| base.tip.commit);
        story.parting = parting::explain(
            repo,
            &Objects::open(repo)?,
            branch,
            head,
            &upstream.tip,
            base,
        )?;
    }

    let Some(base) =
        base.filter(|base| base.divergence.is_some() && !base.tip.is_namesake_of(branch))
    else {
        return Ok(story);
    };
    let is_gone = matches!(upstream, Upstream::Gone { .. });
    if is_merged(repo, branch, head, base, is_gone)? {
        story.finished = Some(switch_target(repo, base)?);
    } else if let Upstream::Gone { last, .. } = upstream
        && story.push != Push::ToUpstream
    {
        story.merged_parent = merged_parent(repo, head, *last, base.tip.commit)?;
    }
    Ok(story)
}

pub fn is_on_no_ref(repo: &Repo, head: ObjectId) -> Result<bool> {
    Ok(!refs::commits_not_in(repo, &[head], &["--glob=refs/*"])?.is_empty())
}

/// `last` is where the parent branch has ended. Once its tracking ref is pruned, our newest commits are tried in turn.
fn merged_parent(
    repo: &Repo,
    head: ObjectId,
    last: Option<ObjectId>,
    base: ObjectId,
) -> Result<Option<ObjectId>> {
    const MOST_TRIED: usize = 20;
    let objects = Objects::open(repo)?;
    let mut candidates = objects.commits_beyond(head, base)?;
    candidates.retain(|commit| last.is_none_or(|last| last == *commit));
    for commit in candidates.into_iter().take(MOST_TRIED) {
        if is_in_base(repo, &objects, commit, base)? {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

fn is_in_base(repo: &Repo, objects: &Objects, commit: ObjectId, base: ObjectId) -> Result<bool> {
    match merged::prove(repo, objects, &merged::Steps::default(), commit, base) {
        // A clone without trees cannot tell.
        Err(_) if repo.format.is_partial => Ok(false),
        proof => Ok(proof?.is_some()),
    }
}

fn push(repo: &Repo, branch: &str, head: ObjectId) -> Result<Push> {
    let settings = repo.settings()?;
    let of_branch = |name| settings.text(&format!("branch.{branch}.{name}"));
    let remotes = settings.remotes();
    let upstreams_remote = of_branch("remote").filter(|remote| remote != ".");
    let chosen = of_branch("pushRemote")
        .or(settings.text("remote.pushDefault"))
        .filter(|remote| remotes.contains(remote));

    if let (Some(chosen), Some(other)) = (&chosen, &upstreams_remote)
        && chosen != other
    {
        let is_due = match refs::resolve(repo, &format!("refs/remotes/{chosen}/{branch}"))? {
            Some(pushed) => pushed != head && Objects::open(repo)?.is_ancestor(pushed, head)?,
            None => true,
        };
        return Ok(if is_due {
            Push::Elsewhere
        } else {
            Push::Nowhere
        });
    }
    let is_namesake = of_branch("merge").is_some_and(|name| refs::short(&name) == branch);
    let pushes_under_any_name = matches!(
        settings.text("push.default").as_deref(),
        Some("upstream" | "tracking")
    );
    if upstreams_remote.is_some() && (is_namesake || pushes_under_any_name) {
        return Ok(Push::ToUpstream);
    }
    // On a fork, new branches go to one's own remote, and not to the project's.
    let own = upstreams_remote.filter(|remote| remote != "upstream" && remotes.contains(remote));
    let Some(remote) = chosen.or(own).or(remotes.into_iter().next()) else {
        return Ok(Push::Nowhere);
    };
    let objects = Objects::open(repo)?;
    match refs::resolve(repo, &format!("refs/remotes/{remote}/{branch}"))? {
        Some(pushed) if objects.has(pushed) && !objects.is_ancestor(pushed, head)? => {
            Ok(Push::Untracked(format!("{remote}/{branch}")))
        }
        _ => Ok(Push::AsNew(remote)),
    }
}

fn is_merged(
    repo: &Repo,
    branch: &str,
    head: ObjectId,
    base: &Distance,
    is_upstream_gone: bool,
) -> Result<bool> {
    if base.divergence.is_some_and(|by| by.ahead == 0) {
        // A branch that has only just been cut is in the base too.
        let has_committed =
            |step: &reflog::Move| step.message.starts_with(b"commit") && step.to == head;
        return Ok(is_upstream_gone
            || reflog::read(repo, &refs::branch_ref(branch))?
                .iter()
                .any(has_committed));
    }
    // The proof takes time. It is worth that where the base has changed every file that the branch has.
    let theirs: HashSet<_> = base.theirs.iter().map(|file| &file.path).collect();
    let is_likely =
        !base.ours.is_empty() && base.ours.iter().all(|file| theirs.contains(&file.path));
    if !is_likely && !is_upstream_gone {
        return Ok(false);
    }
    is_in_base(repo, &Objects::open(repo)?, head, base.tip.commit)
}

fn switch_target(repo: &Repo, base: &Distance) -> Result<SwitchTarget> {
    if let Some(branch) = base
        .tip
        .branch
        .as_ref()
        .filter(|name| !name.starts_with('-'))
        && matches!(refs::branch_tip(repo, branch), Ok(Some(_)))
        && BranchUse::read(repo)?.holders(branch).next().is_none()
    {
        return Ok(SwitchTarget::Branch(branch.clone()));
    }
    Ok(SwitchTarget::Commit(base.tip.commit))
}
