//! The base as last fetched: what finished work is merged into.

use crate::error::Result;
use crate::git::head::BRANCHES;
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};

/// The default is a repository in which no base is known.
#[derive(Clone, Debug, Default)]
pub struct Base {
    /// There is more than one where a guess adds to the usual base.
    pub names: Vec<String>,
    /// The local branches of those names.
    pub branches: Vec<String>,
    /// To be in any of these is to be in the base.
    pub tips: Vec<ObjectId>,
}

impl Base {
    pub fn name(&self) -> Option<&str> {
        self.names.first().map(String::as_str)
    }

    pub fn and(mut self, other: Self) -> Self {
        self.names.extend(other.names);
        self.branches.extend(other.branches);
        other.tips.into_iter().for_each(|tip| self.add_tip(tip));
        self
    }

    pub fn add_tip(&mut self, tip: ObjectId) {
        if !self.tips.contains(&tip) {
            self.tips.push(tip);
        }
    }

    /// Gives `None` if the revision names no commit.
    pub fn named(repo: &Repo, revision: &str) -> Result<Option<Self>> {
        let Some(tip) = refs::commit_named(repo, revision)? else {
            return Ok(None);
        };
        let full_name = refs::ref_named(repo, revision)?.unwrap_or_default();
        let remotes = repo.settings()?.remotes();
        let on_remote = remotes
            .iter()
            .find_map(|remote| full_name.strip_prefix(&format!("refs/remotes/{remote}/")));
        Ok(Some(Self {
            names: vec![revision.into()],
            branches: Vec::from_iter(
                on_remote
                    .or(full_name.strip_prefix(BRANCHES))
                    .map(str::to_owned),
            ),
            tips: vec![tip],
        }))
    }

    /// Gives the remote's default branch, or else the likeliest local one.
    pub fn usual(repo: &Repo) -> Result<Self> {
        let remotes = repo.settings()?.remotes();
        if let Some(remote) = remotes.first()
            && let Some(tracking) = refs::remote_default(repo, remote)?
        {
            let name = refs::short(&tracking.name);
            let branch = name.strip_prefix(&format!("{remote}/")).unwrap_or(name);
            let mut tips = vec![tracking.id];
            tips.extend(refs::branch_tip(repo, branch)?);
            tips.dedup();
            return Ok(Self {
                names: vec![name.into()],
                branches: vec![branch.into()],
                tips,
            });
        }
        let mut guesses = vec!["main".to_owned(), "master".to_owned()];
        // With a remote, whatever happens to be checked out is no guess at its default branch.
        if remotes.is_empty() {
            guesses.extend(refs::head(&repo.common())?.branch);
        }
        for branch in guesses {
            if let Some(tip) = refs::branch_tip(repo, &branch)? {
                return Ok(Self {
                    names: vec![branch.clone()],
                    branches: vec![branch],
                    tips: vec![tip],
                });
            }
        }
        Ok(Self::default())
    }
}

/// A base that the settings name, or that the layout of a fork suggests.
pub struct Preference {
    pub revision: String,
    /// The key that names it. A guess has none.
    pub setting: Option<String>,
}

impl Preference {
    /// Gives `None` where the remote's default branch is the base.
    pub fn of(repo: &Repo, branch: Option<&str>) -> Result<Option<Self>> {
        let settings = repo.settings()?;
        let of_branch = branch.map(|branch| format!("branch.{branch}.upkeepBase"));
        for key in of_branch.into_iter().chain(["upkeep.base".to_owned()]) {
            if let Some(revision) = settings.text(&key).filter(|revision| !revision.is_empty()) {
                return Ok(Some(Self {
                    revision,
                    setting: Some(key),
                }));
            }
        }
        Ok(guess(repo)?.map(|revision| Self {
            revision,
            setting: None,
        }))
    }
}

/// Only a branch that has been fetched counts, so that a check never starts to download a project.
fn guess(repo: &Repo) -> Result<Option<String>> {
    let settings = repo.settings()?;
    let remotes = settings.remotes();
    if remotes.len() < 2 {
        return Ok(None);
    }
    if let Some(local) = Base::usual(repo)?.branches.first()
        && let Some(remote) = settings.text(&format!("branch.{local}.remote"))
        && let Some(name) = settings.text(&format!("branch.{local}.merge"))
        && remotes[1..].contains(&remote)
    {
        let tracked = format!("{remote}/{}", refs::short(&name));
        if refs::resolve(repo, &format!("refs/remotes/{tracked}"))?.is_some() {
            return Ok(Some(tracked));
        }
    }
    if !remotes.iter().any(|remote| remote == "upstream") {
        return Ok(None);
    }
    Ok(
        refs::remote_default(repo, "upstream")?
            .map(|default| refs::short(&default.name).to_owned()),
    )
}
