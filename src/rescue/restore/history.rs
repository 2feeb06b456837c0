//! Gives a repository back the commits and the branch that a snapshot needs.

use crate::error::{Error, GitAt, Hint, Result};
use crate::git::objects::Objects;
use crate::git::reflog::{self, Move};
use crate::git::refs;
use crate::git::repo::Repo;
use crate::git::{ObjectId, branches};
use crate::rescue::entry::Contents;
use crate::rescue::snapshot::Snapshot;

/// Copies back the objects that `git gc` has taken. Returns whether the snapshot's commit is whole.
pub fn bring_objects(checkout: &Repo, contents: &Contents, snapshot: &Snapshot) -> Result<bool> {
    let objects = Objects::open(checkout)?;
    copy_objects(&objects, contents, snapshot)?;
    let Some(commit) = snapshot.head_commit() else {
        return Ok(true);
    };
    if !objects.has(commit) {
        return Ok(false);
    }
    // The store holds only what a commit adds to its parent, and only so many commits.
    let git = checkout.common().git().args([
        "rev-list",
        "--objects",
        "--quiet",
        "--missing=allow-promisor",
    ]);
    let walk = git
        .args([
            &commit.to_string(),
            "--not",
            "--branches",
            "--remotes",
            "--tags",
        ])
        .finish()?;
    if walk.has_died() {
        return Ok(false);
    }
    walk.succeeded().map(|_| true)
}

pub fn copy_objects(objects: &Objects, contents: &Contents, snapshot: &Snapshot) -> Result<()> {
    let held = contents
        .store
        .reachable(snapshot.objects.iter().map(|id| id.0))?;
    for id in held.into_iter().rev() {
        if !objects.has(id)
            && let Some((kind, content)) = contents.store.find(id)?
        {
            objects.write(kind, &content)?;
        }
    }
    Ok(())
}

/// Says what [`bring_objects`] would most likely return, and writes nothing.
pub fn is_commit_at_hand(
    checkout: &Repo,
    contents: &Contents,
    snapshot: &Snapshot,
) -> Result<bool> {
    match snapshot.head_commit() {
        Some(commit) => Ok(Objects::open(checkout)?.has(commit) || contents.store.has(commit)?),
        None => Ok(true),
    }
}

pub fn branch_log(contents: &Contents, snapshot: &Snapshot) -> Result<Vec<Move>> {
    match snapshot.branch_log {
        Some(id) => Ok(reflog::parse(&contents.blob(id.0)?)),
        None => Ok(Vec::new()),
    }
}

/// Creates a branch that does not exist. If it is the snapshot's, it gets its reflog and its settings back.
pub fn create_branch(
    repo: &Repo,
    branch: &str,
    commit: ObjectId,
    saved: Option<(&Contents, &Snapshot)>,
    why: &str,
) -> Result<()> {
    let repo = &repo.common();
    let Some((contents, snapshot)) =
        saved.filter(|(_, snapshot)| snapshot.branch.as_deref() == Some(branch))
    else {
        return branches::create(repo, branch, commit, why);
    };
    // The settings go first, so that a kill never leaves the branch without them.
    if !snapshot.branch_settings.is_empty() {
        branches::forget_settings(repo, branch);
    }
    for (key, value) in &snapshot.branch_settings {
        repo.git()
            .args(["config", "--local", "--add", "--", key, value])
            .run()?;
    }
    // A log that cannot be read is no reason to do without the branch.
    let log = branch_log(contents, snapshot).unwrap_or_default();
    reflog::create_branch(repo, branch, commit, log, why)
}

/// Fails if another branch has taken the name of a deleted one.
pub fn require_room_for_branch(repo: &Repo, snapshot: &Snapshot) -> Result<()> {
    let Some(branch) = &snapshot.branch else {
        return Ok(());
    };
    if refs::branch_tip(repo, branch)?.is_some_and(|tip| Some(tip) != snapshot.head_commit()) {
        let hint = Hint::MoveBranchAway {
            git: GitAt::Folder(repo.home().into()),
            branch: branch.into(),
            free: format!("{branch}-new").into(),
        };
        return Err(Error::new(format!("there is another branch {branch} now")).hint(hint));
    }
    Ok(())
}

/// Returns `false` if the branch may lack its old reflog: it was there already, or the log could not be read.
pub fn bring_branch_back(repo: &Repo, contents: &Contents) -> Result<bool> {
    let snapshot = contents.top();
    match (&snapshot.branch, snapshot.head_commit()) {
        (Some(branch), Some(commit)) if refs::branch_tip(repo, branch)?.is_none() => {
            create_branch(
                repo,
                branch,
                commit,
                Some((contents, snapshot)),
                "git wt-prune undo",
            )?;
            Ok(branch_log(contents, snapshot).is_ok())
        }
        _ => Ok(false),
    }
}
