//! Turns a leftover folder into a worktree that the usual removal can take.

use crate::error::{Error, Result};
use crate::git::head::Head;
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::pruning::facts::{Facts, MergeState, Presence};
use crate::pruning::policy::Policy;
use crate::rescue::adoption::Adoption;
use crate::sys::{identity, paths};
use crate::worktree::scan::{self, Knowledge};
use crate::worktree::{quick_scan, sightings};

/// Gives `None` if the folder has changed since the plan. Otherwise `facts` are now those of the new worktree.
pub fn adopt(repo: &Repo, policy: &Policy, facts: &mut Facts) -> Result<Option<Adoption>> {
    let (contents, _) = quick_scan::of_plain_folder(&facts.root, None)?;
    if Some(contents.fingerprint) != facts.contents.as_ref().map(|planned| planned.fingerprint) {
        return Ok(None);
    }
    let commit = likely_commit(repo, policy, facts)?;
    let adoption = Adoption::begin(repo, &facts.root, commit)?;
    let knowledge = Knowledge {
        caches: &policy.caches,
        written: &Default::default(),
        processes: None,
    };
    match scan::scan(&adoption.worktree, knowledge) {
        Ok(scan) => facts.contents = Some(scan.contents),
        Err(error) => return adoption.end().and(Err(error)),
    }
    facts.admin = Some(adoption.worktree.git_dir.clone());
    facts.presence = Presence::Sound;
    facts.head = Head::detached(commit);
    facts.merge = MergeState::OnAnotherRef;
    Ok(Some(adoption))
}

/// Any commit would do. The closer it is, the fewer files the rescue has to keep.
fn likely_commit(repo: &Repo, policy: &Policy, facts: &Facts) -> Result<ObjectId> {
    let name = String::from_utf8_lossy(paths::name(&facts.root));
    let sighting = sightings::latest(&facts.root)
        .filter(|seen| identity::is_same_name(&seen.root, &facts.root));
    let seen = sighting.and_then(|seen| seen.head().branch);
    let mut branches = seen
        .into_iter()
        .chain([format!("worktree-{name}"), name.into()]);
    // A folder's name need not be one that a branch could have.
    let of_branch = branches.find_map(|branch| refs::branch_tip(repo, &branch).ok()?);
    let commit = of_branch
        .or(policy.base.tips.first().copied())
        .or(refs::head(repo)?.commit);
    commit.ok_or_else(|| Error::new("the repository has no commit to compare it with"))
}
