//! How far a checkout is behind its upstream and its base, as they were last fetched. This uses no network.

use std::path::PathBuf;

use super::base::Base;
use super::remote::{Remotes, Tip, Upstream, WantedBase};
use crate::error::Result;
use crate::git::head::Head;
use crate::git::objects::{Divergence, Objects};
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};

#[derive(Clone, Debug)]
pub struct Lag {
    /// A branch that HEAD should be level with.
    pub leader: Tip,
    pub divergence: Divergence,
    /// The files that the leader has deleted or renamed since HEAD parted from it.
    pub deleted: Vec<PathBuf>,
}

/// Gives the upstream and then the base, as far as there are any.
pub fn leaders(repo: &Repo, head: &Head) -> Result<Vec<Tip>> {
    let branch = head.branch.as_deref();
    let tips = Remotes::as_last_fetched(repo).ask(branch, WantedBase::Usual { branch })?;
    let mut leaders = Vec::new();
    if let Upstream::At(tip) = tips.upstream {
        leaders.push(tip);
    }
    leaders.extend(or_local(repo, tips.base)?);
    leaders.dedup_by(|a, b| a.name == b.name);
    Ok(leaders)
}

/// Gives the base. With no remote, that is a local branch.
pub fn base(repo: &Repo, branch: Option<&str>) -> Result<Option<Tip>> {
    let tips = Remotes::as_last_fetched(repo).ask(branch, WantedBase::Usual { branch })?;
    or_local(repo, tips.base)
}

fn or_local(repo: &Repo, base: Option<Tip>) -> Result<Option<Tip>> {
    if base.is_some() {
        return Ok(base);
    }
    let usual = Base::usual(repo)?;
    Ok(usual
        .name()
        .zip(usual.tips.first())
        .map(|(name, commit)| Tip::of_revision(name, *commit)))
}

/// Gives the files of which one changes when HEAD or one of its leaders moves.
pub fn files_to_watch(repo: &Repo, head: &Head, leaders: &[Tip]) -> Vec<PathBuf> {
    let common_dir = &repo.common_dir;
    let mut files = vec![common_dir.join("config")];
    if repo.format.is_reftable {
        files.extend([&repo.git_dir, common_dir].map(|folder| folder.join("reftable/tables.list")));
        return files;
    }
    files.extend([repo.git_dir.join("HEAD"), common_dir.join("packed-refs")]);
    files.extend(
        head.branch
            .iter()
            .map(|branch| common_dir.join(refs::branch_ref(branch))),
    );
    for leader in leaders {
        files.extend(
            ["refs/remotes", "refs/heads"].map(|folder| common_dir.join(folder).join(&leader.name)),
        );
    }
    files.sort();
    files.dedup();
    files
}

/// Leaves out the leaders that have nothing which `head` lacks, or nothing in common with it.
pub fn lags(repo: &Repo, head: ObjectId, mut leaders: Vec<Tip>) -> Result<Vec<Lag>> {
    let mut lags = Vec::new();
    leaders.retain(|leader| leader.commit != head);
    leaders.dedup_by_key(|leader| leader.commit);
    if leaders.is_empty() {
        return Ok(lags);
    }
    let objects = Objects::open(repo)?;
    for leader in leaders {
        let Some(fork) = objects
            .merge_base(head, leader.commit)?
            .filter(|fork| *fork != leader.commit)
        else {
            continue;
        };
        let changes = objects.diff_commits(fork, leader.commit)?;
        lags.push(Lag {
            divergence: objects.divergence(head, leader.commit)?,
            deleted: changes
                .into_iter()
                .filter(|change| change.is_deletion())
                .map(|change| change.path)
                .collect(),
            leader,
        });
    }
    Ok(lags)
}
