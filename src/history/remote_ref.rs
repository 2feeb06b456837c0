//! The refs on a remote that a branch or a revision stands for, as they were last fetched.

use bstr::ByteSlice;
use gix::refspec::parse::Operation;
use gix::refspec::{MatchGroup, match_group};

use crate::error::Result;
use crate::git::head::BRANCHES;
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id, refs};

/// The name of the remote of a branch whose upstream is another local branch.
pub(super) const THIS_REPOSITORY: &str = ".";

#[derive(Clone, Debug)]
pub struct Tip {
    /// The name that people use, such as `origin/main`.
    pub name: String,
    /// The ref that only notes where the remote is, and that we may therefore move.
    pub tracking_ref: Option<String>,
    /// The ref whose log shows where it has been: the tracking ref, or a local branch itself.
    pub local_ref: Option<String>,
    /// A local branch or revision has none.
    pub remote: Option<String>,
    /// The name without the remote's, if it is a branch.
    pub branch: Option<String>,
    pub commit: ObjectId,
}

impl Tip {
    /// Gives one that is known only as a revision that somebody has typed.
    pub fn of_revision(revision: &str, commit: ObjectId) -> Self {
        Self {
            name: revision.into(),
            tracking_ref: None,
            local_ref: None,
            remote: None,
            branch: Some(revision.into()),
            commit,
        }
    }

    pub fn is_namesake_of(&self, branch: &str) -> bool {
        self.branch.as_deref() == Some(branch)
    }
}

#[derive(Clone, Debug)]
pub enum Upstream<T> {
    None,
    Gone {
        name: String,
        last: Option<ObjectId>,
    },
    At(T),
}

/// A ref on a remote, and what we know of it.
pub(super) struct RemoteRef {
    pub remote: String,
    /// Its full name on the remote.
    pub name: String,
    tracking_ref: Option<String>,
    pub last_fetched: Option<ObjectId>,
    pub commit: Option<ObjectId>,
    /// It stands for the default branch, whichever that now is.
    is_default: bool,
}

impl RemoteRef {
    fn short_name(&self) -> String {
        let branch = refs::short(&self.name);
        if self.remote == THIS_REPOSITORY {
            return branch.into();
        }
        format!("{}/{branch}", without_credentials(&self.remote))
    }

    pub fn tip(&self) -> Option<Tip> {
        // A refspec may fetch into a branch or tag of the user's, which can hold commits of its own.
        let is_the_users =
            |name: &String| name.starts_with(BRANCHES) || name.starts_with("refs/tags/");
        Some(Tip {
            name: self.short_name(),
            tracking_ref: self.tracking_ref.clone().filter(|name| !is_the_users(name)),
            local_ref: match self.remote.as_str() {
                THIS_REPOSITORY => Some(self.name.clone()),
                _ => self.tracking_ref.clone(),
            },
            remote: Some(self.remote.clone()).filter(|remote| remote != THIS_REPOSITORY),
            branch: self.name.strip_prefix(BRANCHES).map(str::to_owned),
            commit: self.commit?,
        })
    }

    pub fn as_upstream(&self) -> Upstream<Tip> {
        match self.tip() {
            Some(tip) => Upstream::At(tip),
            None => Upstream::Gone {
                name: self.short_name(),
                last: self.last_fetched,
            },
        }
    }

    /// Takes in what `git ls-remote --symref` printed.
    pub fn update(&mut self, listing: &[u8]) {
        let values_of = |name: &str| -> Vec<&[u8]> {
            let rows = listing.lines().filter_map(|line| line.split_once_str("\t"));
            rows.filter(|(_, row)| *row == name.as_bytes())
                .map(|(value, _)| value)
                .collect()
        };
        self.commit = values_of(&self.name).into_iter().find_map(parse_id);
        let head = values_of("HEAD");
        if self.is_default
            && let Some(commit) = head.iter().find_map(|value| parse_id(value))
        {
            let branch = head.iter().find_map(|value| value.strip_prefix(b"ref: "));
            self.name = branch.unwrap_or(b"HEAD").to_str_lossy().into();
            self.commit = Some(commit);
        }
    }
}

/// A branch may name its remote by a URL.
pub(super) fn without_credentials(remote: &str) -> &str {
    match remote.rsplit_once('@') {
        Some((_, place)) if remote.contains("://") => place,
        _ => remote,
    }
}

pub(super) fn upstream_of(repo: &Repo, branch: &str) -> Result<Option<RemoteRef>> {
    let settings = repo.settings()?;
    let setting = |name| settings.text(&format!("branch.{branch}.{name}"));
    let (Some(remote), Some(name)) = (setting("remote"), setting("merge")) else {
        return Ok(None);
    };
    let name = if name.starts_with("refs/") {
        name
    } else {
        refs::branch_ref(&name)
    };
    remote_ref(repo, &remote, name).map(Some)
}

fn remote_ref(repo: &Repo, remote: &str, name: String) -> Result<RemoteRef> {
    let tracking_ref = tracking_ref(repo, remote, &name)?;
    let last_fetched = match &tracking_ref {
        _ if remote == THIS_REPOSITORY => refs::resolve(repo, &name)?,
        Some(tracking_ref) => refs::resolve(repo, tracking_ref)?,
        None => None,
    };
    Ok(RemoteRef {
        remote: remote.into(),
        name,
        tracking_ref,
        last_fetched,
        commit: last_fetched,
        is_default: false,
    })
}

/// Says where `git fetch` would note a ref of the remote.
fn tracking_ref(repo: &Repo, remote: &str, name: &str) -> Result<Option<String>> {
    let texts = repo.settings()?.all(&format!("remote.{remote}.fetch"));
    let specs = texts
        .iter()
        .filter_map(|text| gix::refspec::parse(text.as_bstr(), Operation::Fetch).ok());
    let wanted = match_group::Item {
        full_ref_name: name.into(),
        target: None,
        object: None,
    };
    let matched = MatchGroup::from_fetch_specs(specs).match_lhs(std::iter::once(wanted));
    let mut of_this_ref = matched
        .mappings
        .into_iter()
        .filter(|mapping| mapping.item_index.is_some());
    Ok(of_this_ref.find_map(|mapping| Some(mapping.rhs?.to_string())))
}

/// Gives the default branch of the upstream's remote, or else of the first one.
pub(super) fn usual_default_branch(
    repo: &Repo,
    upstream: Option<&RemoteRef>,
) -> Result<Option<RemoteRef>> {
    let remotes = repo.settings()?.remotes();
    let of_upstream = upstream
        .map(|upstream| &upstream.remote)
        .filter(|remote| remotes.contains(remote));
    of_upstream
        .or(remotes.first())
        .map(|remote| default_branch(repo, remote))
        .transpose()
}

fn default_branch(repo: &Repo, remote: &str) -> Result<RemoteRef> {
    let known = refs::remote_default(repo, remote)?;
    let prefix = format!("refs/remotes/{remote}/");
    let branch = known
        .as_ref()
        .and_then(|known| known.name.strip_prefix(&prefix));
    let last_fetched = known.as_ref().map(|known| known.id);
    Ok(RemoteRef {
        remote: remote.into(),
        name: branch.map_or("HEAD".into(), refs::branch_ref),
        tracking_ref: None,
        last_fetched,
        commit: last_fetched,
        is_default: true,
    })
}

/// Gives the remote's ref that a revision such as `origin/main`, `origin` or `@{upstream}` stands for.
pub(super) fn ref_for(repo: &Repo, revision: &str) -> Result<Option<RemoteRef>> {
    let full_name = refs::ref_named(repo, revision)?;
    let name = match &full_name {
        Some(full_name) => full_name.strip_prefix("refs/remotes/"),
        None if revision.contains(['~', '^', '@', ':']) => None,
        // A branch that has never been fetched has no name here yet.
        None => Some(refs::short(revision)),
    };
    // In this order a remote `a/b` is tried before a remote `a`.
    for remote in repo.settings()?.remotes().iter().rev() {
        match name.and_then(|name| name.strip_prefix(&format!("{remote}/"))) {
            Some("HEAD") => return default_branch(repo, remote).map(Some),
            Some(branch) => return remote_ref(repo, remote, refs::branch_ref(branch)).map(Some),
            None => {}
        }
    }
    Ok(None)
}
