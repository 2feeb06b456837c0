//! Asks the remote where the upstream and the base are.
//!
//! No ref moves: an updated tracking ref would let a `push --force-with-lease` overwrite commits that the user never
//! saw.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::base::Preference;
use super::remote_answers::Answers;
use super::remote_ref::{self, RemoteRef, THIS_REPOSITORY, without_credentials};
pub use super::remote_ref::{Tip, Upstream};
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::text::Quoted;

#[derive(Clone, Copy)]
pub enum WantedBase<'a> {
    None,
    /// The one that the settings or the remotes give for this branch.
    Usual {
        branch: Option<&'a str>,
    },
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
    /// When the oldest answer was given that has been reused.
    pub reused_answer: Option<Timestamp>,
    pub base_doubt: Option<BaseDoubt>,
}

/// What is wrong with a base that no flag has named. That never fails a check.
#[derive(Clone, Debug, strum::Display)]
pub enum BaseDoubt {
    #[strum(to_string = "{key} is {revision}, which names no commit")]
    NoSuchCommit { key: String, revision: Quoted },
    #[strum(to_string = "{0}; the base is as last fetched")]
    Unreachable(Unreachable),
}

/// The base that is to be asked for.
#[derive(Default)]
struct BaseQuestion {
    on_remote: Option<RemoteRef>,
    local: Option<Tip>,
    preference: Option<Preference>,
}

enum Contact {
    New,
    Reused(Timestamp),
    None(Unreachable),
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
    pub answers: Option<Answers>,
}

pub fn no_such_commit(flag: &str, revision: &str) -> Error {
    let message = format!("{flag} {} names no commit", revision.escape_debug());
    Error::of_kind(ErrorKind::NoSuchCommit, message).hint(Hint::CheckSpellingOrFetch)
}

impl<'a> Remotes<'a> {
    /// Gives remotes that are never asked.
    pub fn as_last_fetched(repo: &'a Repo) -> Self {
        Self {
            repo,
            is_offline: true,
            time_limit: None,
            may_fetch: false,
            answers: None,
        }
    }

    /// Says where the upstream of `branch` and the base are.
    pub fn ask(&self, branch: Option<&str>, wanted: WantedBase) -> Result<RemoteTips> {
        let mut upstream = match branch {
            Some(branch) => remote_ref::upstream_of(self.repo, branch)?,
            None => None,
        };
        let mut base = self.base_question(wanted, upstream.as_ref())?;
        let mut tips = RemoteTips {
            upstream: Upstream::None,
            base: None,
            unreachable: None,
            is_current: false,
            reused_answer: None,
            base_doubt: None,
        };

        // The upstream's remote comes first, so that it has the whole time limit.
        let upstreams_remote = upstream.as_ref().map(|upstream| upstream.remote.clone());
        let mut asked: Vec<_> = upstream.iter_mut().chain(&mut base.on_remote).collect();
        asked.retain(|one| !self.is_offline && one.remote != THIS_REPOSITORY);
        let deadline = self.time_limit.map(|limit| Instant::now() + limit);
        for of_one_remote in asked.chunk_by_mut(|a, b| a.remote == b.remote) {
            let is_only_for_preference = base.preference.is_some()
                && upstreams_remote.as_ref() != Some(&of_one_remote[0].remote);
            match self.update(of_one_remote, deadline)? {
                Contact::New => tips.is_current = true,
                Contact::Reused(time) => {
                    tips.reused_answer =
                        Some(tips.reused_answer.map_or(time, |other| other.min(time)))
                }
                Contact::None(why) if is_only_for_preference => {
                    tips.base_doubt = Some(BaseDoubt::Unreachable(why))
                }
                Contact::None(why) => tips.unreachable = tips.unreachable.or(Some(why)),
            }
        }
        tips.is_current &= tips.unreachable.is_none() && tips.reused_answer.is_none();
        tips.upstream = upstream.map_or(Upstream::None, |upstream| upstream.as_upstream());
        tips.base = base.local.or(base.on_remote.and_then(|base| base.tip()));

        if tips.base.is_none() && tips.unreachable.is_none() && tips.base_doubt.is_none() {
            if let WantedBase::Named { revision, flag } = wanted {
                return Err(no_such_commit(flag, revision));
            }
            if let Some(Preference {
                revision,
                setting: Some(key),
            }) = base.preference
            {
                tips.base_doubt = Some(BaseDoubt::NoSuchCommit {
                    key,
                    revision: revision.into(),
                });
            }
        }
        Ok(tips)
    }

    fn base_question(
        &self,
        wanted: WantedBase,
        upstream: Option<&RemoteRef>,
    ) -> Result<BaseQuestion> {
        let mut question = BaseQuestion::default();
        let revision = match wanted {
            WantedBase::None => return Ok(question),
            WantedBase::Named { revision, .. } => revision,
            WantedBase::Usual { branch } => {
                question.preference = Preference::of(self.repo, branch)?;
                let Some(preference) = &question.preference else {
                    question.on_remote = remote_ref::usual_default_branch(self.repo, upstream)?;
                    return Ok(question);
                };
                &preference.revision
            }
        };
        question.on_remote = remote_ref::ref_for(self.repo, revision)?;
        if question.on_remote.is_none() {
            question.local = refs::commit_named(self.repo, revision)?
                .map(|commit| Tip::of_revision(revision, commit));
            // A mistyped flag is told at once, whatever becomes of the remote.
            if let (WantedBase::Named { flag, .. }, None) = (wanted, &question.local) {
                return Err(no_such_commit(flag, revision));
            }
        }
        Ok(question)
    }

    /// Turns a remote's branch into the commit where it is now. Any other revision stays as it is.
    pub fn resolve(&self, revision: &str, flag: &str) -> Result<Resolved> {
        if remote_ref::ref_for(self.repo, revision)?.is_none() {
            return Ok(Resolved::Revision(revision.into()));
        }
        let asked_now = Self {
            answers: None,
            ..*self
        };
        let tips = asked_now.ask(None, WantedBase::Named { revision, flag })?;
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

    /// Asks one remote about its refs, and fetches the commits that are new to us.
    fn update(&self, asked: &mut [&mut RemoteRef], deadline: Option<Instant>) -> Result<Contact> {
        let time_left =
            || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let remote = &asked[0].remote.clone();
        let mut question = self
            .repo
            .settings()?
            .text(&format!("remote.{remote}.url"))
            .unwrap_or_default();
        question.extend(
            asked
                .iter()
                .map(|one| format!(" {} {:?}", one.name, one.last_fetched)),
        );

        let (listing, reply) = match self
            .answers
            .and_then(|answers| answers.recent(self.repo, remote, &question))
        {
            Some(answer) => (answer.listing.into_bytes(), Contact::Reused(answer.time)),
            None => {
                let git = self
                    .repo
                    .git()
                    .args(["ls-remote", "--symref", "--", remote, "HEAD"]);
                match git
                    .args(asked.iter().map(|one| &one.name))
                    .run_within(time_left())
                {
                    Ok(listing) => (listing, Contact::New),
                    Err(error) => {
                        return Ok(Contact::None(Unreachable {
                            remote: remote.into(),
                            error,
                        }));
                    }
                }
            }
        };
        if let (Some(answers), Contact::New, true) = (self.answers, &reply, self.may_fetch) {
            // Without it, the next check asks again.
            let _ = answers.keep(self.repo, remote, &question, &listing);
        }

        let mut lacking = Vec::new();
        for one in asked {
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
        Ok(reply)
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
