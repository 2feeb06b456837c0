//! Turns a leftover folder into a worktree that the usual removal can take.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::git::head::{BRANCHES, Head};
use crate::git::objects::{ObjectKind, Objects};
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::pruning::facts::{Facts, MergeState, Presence};
use crate::pruning::policy::Policy;
use crate::rescue::adoption::Adoption;
use crate::sys::{identity, paths};
use crate::worktree::caches::Caches;
use crate::worktree::contents::FolderFacts;
use crate::worktree::scan::{self, Knowledge};
use crate::worktree::{quick_scan, sightings};

/// Gives `None` if the folder has changed since the plan. Otherwise `facts` are now those of the new worktree, and
/// `policy` knows which of its caches may hold work.
pub fn adopt(repo: &Repo, policy: &mut Policy, facts: &mut Facts) -> Result<Option<Adoption>> {
    let (contents, _) = quick_scan::of_plain_folder(&facts.root, None)?;
    if Some(contents.fingerprint) != facts.contents.as_ref().map(|planned| planned.fingerprint) {
        return Ok(None);
    }
    let commit = likely_commit(repo, policy, facts)?;
    let adoption = Adoption::begin(repo, &facts.root, commit)?;
    match read_contents(&adoption.worktree, &mut policy.caches) {
        Ok(contents) => facts.contents = Some(contents),
        Err(error) => return adoption.end().and(Err(error)),
    }
    facts.admin = Some(adoption.worktree.git_dir.clone());
    facts.presence = Presence::Sound;
    facts.head = Head::detached(commit);
    facts.merge = MergeState::OnAnotherRef;
    Ok(Some(adoption))
}

/// The index is lost, and with it which files were tracked. So a folder that any branch has is taken for no cache.
fn read_contents(worktree: &Repo, caches: &mut Caches) -> Result<FolderFacts> {
    let read = |caches: &Caches| -> Result<FolderFacts> {
        let knowledge = Knowledge {
            caches,
            written: &Default::default(),
            processes: None,
            pristine_clones: &[],
        };
        Ok(scan::scan(worktree, knowledge)?.contents)
    };
    let contents = read(caches)?;
    let objects = Objects::open(worktree)?;
    let mut trees = HashSet::new();
    for found in refs::list(worktree)? {
        if let Some((ObjectKind::Commit, commit)) = objects.peel(found.id)
            && (found.name.starts_with(BRANCHES) || found.name.starts_with("refs/remotes/"))
        {
            trees.insert(objects.tree_of(commit)?);
        }
    }
    for cache in &contents.caches {
        // A tree that cannot be read may have it.
        if trees
            .iter()
            .any(|tree| !matches!(objects.entry(*tree, &cache.path), Ok(None)))
        {
            caches.excepted.push(cache.path.clone());
        }
    }
    if caches.excepted.is_empty() {
        return Ok(contents);
    }
    read(caches)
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
