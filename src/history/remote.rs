//! Asks the remote where the upstream and the base are.
//!
//! No ref moves: an updated tracking ref would let a `push --force-with-lease` overwrite commits that the user never
//! saw.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use gix::refspec::parse::Operation;
use gix::refspec::{MatchGroup, match_group};

use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::head::BRANCHES;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id, refs};

/// The name of the remote of a branch whose upstream is another local branch.
const THIS_REPOSITORY: &str = ".";

#[derive(Clone, Debug)]
pub struct Tip {
    /// The name that people use, such as `origin/main`.
    pub name: String,
    /// The ref that only notes where the remote is, and that we may therefore move.
    pub tracking_ref: Option<String>,
    pub commit: ObjectId,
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

#[derive(Clone, Copy)]
pub enum WantedBase<'a> {
    None,
    DefaultBranch,
    /// A revision, and the flag that gave it.
    Named {
        revision: &'a str,
        flag: &'a str,
    },
}

#[derive(Clone, Debug)]
pub struct Unreachable {
    remote: String,
    error: Error,
}

impl Display for Unreachable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} was not reached: {}",
            without_credentials(&self.remote),
            self.error.cause()
        )
    }
}

/// Where the remote was not asked or not reached, the tips are those last fetched.
pub struct RemoteTips {
    pub upstream: Upstream<Tip>,
    pub base: Option<Tip>,
    pub unreachable: Option<Unreachable>,
    /// A remote has just answered.
    pub is_current: bool,
}

pub enum Resolved {
    Revision(String),
    Unreachable(Unreachable),
}

/// The remotes of one repository, and how far we may go in asking them.
#[derive(Clone, Copy)]
pub struct Remotes<'a> {
    pub repo: &'a Repo,
    pub is_offline: bool,
    pub time_limit: Option<Duration>,
    pub may_fetch: bool,
}

/// A ref on a remote, and what we know of it.
struct RemoteRef {
    remote: String,
    /// Its full name on the remote.
    name: String,
    tracking_ref: Option<String>,
    last_fetched: Option<ObjectId>,
    commit: Option<ObjectId>,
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

    fn tip(&self) -> Option<Tip> {
        // A refspec may fetch into a branch or tag of the user's, which can hold commits of its own.
        let is_the_users =
            |name: &String| name.starts_with(BRANCHES) || name.starts_with("refs/tags/");
        Some(Tip {
            name: self.short_name(),
            tracking_ref: self.tracking_ref.clone().filter(|name| !is_the_users(name)),
            commit: self.commit?,
        })
    }

    fn as_upstream(&self) -> Upstream<Tip> {
        match self.tip() {
            Some(tip) => Upstream::At(tip),
            None => Upstream::Gone {
                name: self.short_name(),
                last: self.last_fetched,
            },
        }
    }

    /// Takes in what `git ls-remote --symref` printed.
    fn update(&mut self, listing: &[u8]) {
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
fn without_credentials(remote: &str) -> &str {
    match remote.rsplit_once('@') {
        Some((_, place)) if remote.contains("://") => place,
        _ => remote,
    }
}

pub fn no_such_commit(flag: &str, revision: &str) -> Error {
    let message = format!("{flag} {} names no commit", revision.escape_debug());
    Error::of_kind(ErrorKind::NoSuchCommit, message).hint(Hint::CheckSpellingOrFetch)
}

impl Remotes<'_> {
    /// Says where the upstream of `branch` and the base are.
    pub fn ask(&self, branch: Option<&str>, wanted: WantedBase) -> Result<RemoteTips> {
        let mut upstream = match branch {
            Some(branch) => self.upstream_of(branch)?,
            None => None,
        };
        let mut remote_base = match wanted {
            WantedBase::None => None,
            WantedBase::DefaultBranch => self.usual_default_branch(upstream.as_ref())?,
            WantedBase::Named { revision, .. } => self.ref_for(revision)?,
        };
        let mut base = None;
        if let (WantedBase::Named { revision, flag }, None) = (wanted, &remote_base) {
            let commit = refs::commit_named(self.repo, revision)?
                .ok_or_else(|| no_such_commit(flag, revision))?;
            base = Some(Tip {
                name: revision.into(),
                tracking_ref: None,
                commit,
            });
        }

        let mut by_remote = BTreeMap::<_, Vec<_>>::new();
        for asked in upstream.iter_mut().chain(&mut remote_base) {
            if !self.is_offline && asked.remote != THIS_REPOSITORY {
                by_remote
                    .entry(asked.remote.clone())
                    .or_default()
                    .push(asked);
            }
        }
        let was_asked = !by_remote.is_empty();
        let deadline = self.time_limit.map(|limit| Instant::now() + limit);
        let mut unreachable = None;
        for (remote, asked) in by_remote {
            unreachable = self.update(&remote, asked, deadline)?.or(unreachable);
        }

        let base = base.or(remote_base.and_then(|base| base.tip()));
        if let WantedBase::Named { revision, flag } = wanted
            && base.is_none()
            && unreachable.is_none()
        {
            return Err(no_such_commit(flag, revision));
        }
        Ok(RemoteTips {
            upstream: upstream.map_or(Upstream::None, |upstream| upstream.as_upstream()),
            base,
            is_current: was_asked && unreachable.is_none(),
            unreachable,
        })
    }

    /// Turns a remote's branch into the commit where it is now. Any other revision stays as it is.
    pub fn resolve(&self, revision: &str, flag: &str) -> Result<Resolved> {
        if self.ref_for(revision)?.is_none() {
            return Ok(Resolved::Revision(revision.into()));
        }
        let tips = self.ask(None, WantedBase::Named { revision, flag })?;
        Ok(match (tips.unreachable, tips.base) {
            (Some(unreachable), _) => Resolved::Unreachable(unreachable),
            (None, Some(tip)) => Resolved::Revision(tip.commit.to_string()),
            (None, None) => Resolved::Revision(revision.into()),
        })
    }

    /// Asks each remote in turn for a commit that we lack. Whether it came is for the caller to see.
    pub fn fetch_commit(&self, commit: ObjectId) -> Result<()> {
        if self.is_offline || !self.may_fetch {
            return Ok(());
        }
        for remote in self.repo.settings()?.remotes() {
            if Objects::open(self.repo)?.has(commit) {
                break;
            }
            let _ = self.fetch(&remote, &[&commit.to_string()], self.time_limit);
        }
        Ok(())
    }

    fn upstream_of(&self, branch: &str) -> Result<Option<RemoteRef>> {
        let settings = self.repo.settings()?;
        let setting = |name| settings.text(&format!("branch.{branch}.{name}"));
        let (Some(remote), Some(name)) = (setting("remote"), setting("merge")) else {
            return Ok(None);
        };
        let name = if name.starts_with("refs/") {
            name
        } else {
            refs::branch_ref(&name)
        };
        self.remote_ref(&remote, name).map(Some)
    }

    fn remote_ref(&self, remote: &str, name: String) -> Result<RemoteRef> {
        let tracking_ref = self.tracking_ref(remote, &name)?;
        let last_fetched = match &tracking_ref {
            _ if remote == THIS_REPOSITORY => refs::resolve(self.repo, &name)?,
            Some(tracking_ref) => refs::resolve(self.repo, tracking_ref)?,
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
    fn tracking_ref(&self, remote: &str, name: &str) -> Result<Option<String>> {
        let texts = self.repo.settings()?.all(&format!("remote.{remote}.fetch"));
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
    fn usual_default_branch(&self, upstream: Option<&RemoteRef>) -> Result<Option<RemoteRef>> {
        let remotes = self.repo.settings()?.remotes();
        let of_upstream = upstream
            .map(|upstream| &upstream.remote)
            .filter(|remote| remotes.contains(remote));
        of_upstream
            .or(remotes.first())
            .map(|remote| self.default_branch(remote))
            .transpose()
    }

    fn default_branch(&self, remote: &str) -> Result<RemoteRef> {
        let known = refs::remote_default(self.repo, remote)?;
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
    fn ref_for(&self, revision: &str) -> Result<Option<RemoteRef>> {
        let full_name = refs::ref_named(self.repo, revision)?;
        let name = match &full_name {
            Some(full_name) => full_name.strip_prefix("refs/remotes/"),
            None if revision.contains(['~', '^', '@', ':']) => None,
            // A branch that has never been fetched has no name here yet.
            None => Some(refs::short(revision)),
        };
        // In this order a remote `a/b` is tried before a remote `a`.
        for remote in self.repo.settings()?.remotes().iter().rev() {
            match name.and_then(|name| name.strip_prefix(&format!("{remote}/"))) {
                Some("HEAD") => return self.default_branch(remote).map(Some),
                Some(branch) => return self.remote_ref(remote, refs::branch_ref(branch)).map(Some),
                None => {}
            }
        }
        Ok(None)
    }

    /// Asks one remote about its refs, and fetches the commits that are new to us.
    fn update(
        &self,
        remote: &str,
        mut asked: Vec<&mut RemoteRef>,
        deadline: Option<Instant>,
    ) -> Result<Option<Unreachable>> {
        let time_left =
            || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let git = self
            .repo
            .git()
            .args(["ls-remote", "--symref", "--", remote, "HEAD"]);
        let listing = match git
            .args(asked.iter().map(|one| &one.name))
            .run_within(time_left())
        {
            Ok(listing) => listing,
            Err(error) => {
                return Ok(Some(Unreachable {
                    remote: remote.into(),
                    error,
                }));
            }
        };
        let mut lacking = Vec::new();
        for one in &mut asked {
            one.update(&listing);
            if let Some(commit) = one.commit
                && self.may_fetch
                && one.commit != one.last_fetched
                && !Objects::open(self.repo)?.has(commit)
            {
                lacking.push(one.name.as_str());
            }
        }
        if !lacking.is_empty() {
            // The verdict needs only the ids. The commits add counts and file names, so a failure here is no fault.
            let _ = self.fetch(remote, &lacking, time_left());
        }
        Ok(None)
    }

    /// Adds objects and moves no ref.
    fn fetch(&self, remote: &str, wanted: &[&str], time_limit: Option<Duration>) -> Result<()> {
        self.repo
            .git()
            .config(&["fetch.writeCommitGraph=false"])
            .args(["fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune"])
            .args([
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--",
                remote,
            ])
            .args(wanted)
            .run_within(time_limit)?;
        Ok(())
    }
}
