//! Asks the remote where the upstream and the base are.
//!
//! No ref moves: an updated tracking ref would let a `push --force-with-lease` overwrite commits that the user never saw.

use std::collections::BTreeMap;
use std::time::Instant;

use bstr::ByteSlice;

use super::Checkout;
use crate::error::{Error, Result};
use crate::fresh::args::Network;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::git::{ObjectId, parse_id, refs};
use crate::sys::duration::Duration;

#[derive(Clone, Debug)]
pub struct Tip {
    /// As people call it: `origin/main`.
    pub name: String,
    pub tracking: Option<String>,
    pub commit: ObjectId,
}

pub enum Upstream<T> {
    None,
    Gone {
        name: String,
        last: Option<ObjectId>,
    },
    At(T),
}

pub enum Base<'a> {
    NotWanted,
    /// The remote's default branch.
    Default,
    Named(&'a str),
}

impl<'a> From<Option<&'a str>> for Base<'a> {
    fn from(name: Option<&'a str>) -> Self {
        name.map_or(Self::Default, Self::Named)
    }
}

/// Where the remote was not asked or not reached, the tips are those last fetched.
pub struct Answer {
    pub upstream: Upstream<Tip>,
    pub base: Option<Tip>,
    pub unreachable: Option<String>,
    pub asked: bool,
}

/// A ref on a remote, and what we know of it.
struct Question {
    remote: String,
    there: String,
    tracking: Option<String>,
    last: Option<ObjectId>,
    now: Option<ObjectId>,
    /// It stands for the default branch, whichever that now is.
    is_default: bool,
}

impl Question {
    fn new(checkout: &Checkout, remote: &str, there: String) -> Result<Self> {
        let tracking = if remote == "." {
            Some(there.clone())
        } else {
            tracking_ref(&checkout.settings, remote, &there)
        };
        let last = tracking
            .as_ref()
            .map(|name| refs::resolve(&checkout.repo, name))
            .transpose()?
            .flatten();
        Ok(Self {
            remote: remote.into(),
            there,
            tracking,
            last,
            now: last,
            is_default: false,
        })
    }

    fn name(&self) -> String {
        let branch = refs::short(&self.there);
        if self.remote == "." {
            branch.into()
        } else {
            format!("{}/{branch}", without_credentials(&self.remote))
        }
    }

    fn tip(&self) -> Option<Tip> {
        let tracking = self.tracking.clone().filter(|_| self.remote != ".");
        Some(Tip {
            name: self.name(),
            tracking,
            commit: self.now?,
        })
    }
}

/// A branch may name its remote by a URL.
fn without_credentials(remote: &str) -> &str {
    remote
        .rsplit_once('@')
        .filter(|_| remote.contains("://"))
        .map_or(remote, |(_, place)| place)
}

pub fn no_such_commit(flag: &str, name: &str) -> Error {
    Error::usage(format!("{flag} {} names no commit", name.escape_debug()))
        .hint("check the spelling, or fetch it first")
}

pub fn time_limit(checkout: &Checkout, network: &Network) -> Result<Option<std::time::Duration>> {
    let configured = checkout.settings.parsed("fresh.timeout")?;
    Ok(network
        .timeout
        .or(configured)
        .unwrap_or(Duration::Seconds(20))
        .to_std())
}

pub fn ask(
    checkout: &Checkout,
    branch: Option<&str>,
    base: Base,
    network: &Network,
) -> Result<Answer> {
    let (repo, settings) = (&checkout.repo, &checkout.settings);
    let deadline = time_limit(checkout, network)?.map(|limit| Instant::now() + limit);
    let of_branch = |key| settings.text(&format!("branch.{}.{key}", branch?));
    let upstream = of_branch("remote")
        .zip(of_branch("merge"))
        .map(|(remote, there)| {
            let there = if there.starts_with("refs/") {
                there
            } else {
                refs::branch_ref(&there)
            };
            Question::new(checkout, &remote, there)
        });
    let mut upstream = upstream.transpose()?;

    let remotes = settings.remotes();
    let (mut base_question, mut local_base) = (None, None);
    match base {
        Base::NotWanted => {}
        Base::Default => {
            let own = upstream
                .as_ref()
                .map(|upstream| &upstream.remote)
                .filter(|remote| remotes.contains(remote));
            if let Some(remote) = own.or(remotes.first()) {
                base_question = Some(default_branch(checkout, remote)?);
            }
        }
        Base::Named(name) => match on_remote(checkout, name) {
            Some((remote, branch)) if branch == "HEAD" => {
                base_question = Some(default_branch(checkout, &remote)?)
            }
            Some((remote, branch)) => {
                base_question = Some(Question::new(checkout, &remote, refs::branch_ref(&branch))?)
            }
            None => {
                let commit =
                    refs::revision(repo, name)?.ok_or_else(|| no_such_commit("--base", name))?;
                local_base = Some(Tip {
                    name: name.into(),
                    tracking: None,
                    commit,
                });
            }
        },
    }

    let mut by_remote = BTreeMap::<_, Vec<_>>::new();
    for question in upstream
        .iter_mut()
        .chain(&mut base_question)
        .filter(|question| question.remote != "." && !network.offline)
    {
        by_remote
            .entry(question.remote.clone())
            .or_default()
            .push(question);
    }
    let (asked, mut unreachable) = (!by_remote.is_empty(), None);
    for (remote, questions) in by_remote {
        if let Err(error) = put(checkout, &remote, questions, deadline) {
            let why = error
                .message
                .strip_prefix("cannot run git ls-remote: ")
                .unwrap_or(&error.message);
            unreachable = Some(format!(
                "{} was not reached: {why}",
                without_credentials(&remote)
            ));
        }
    }

    let base_tip = local_base.or(base_question.and_then(|question| question.tip()));
    if let (Base::Named(name), None, None) = (base, &base_tip, &unreachable) {
        return Err(no_such_commit("--base", name));
    }
    let upstream = upstream.map_or(Upstream::None, |question| match question.tip() {
        Some(tip) => Upstream::At(tip),
        None => Upstream::Gone {
            name: question.name(),
            last: question.last,
        },
    });
    Ok(Answer {
        upstream,
        base: base_tip,
        asked: asked && unreachable.is_none(),
        unreachable,
    })
}

/// The remote and its branch that a revision such as `origin/main`, `origin` or `@{upstream}` stands for.
fn on_remote(checkout: &Checkout, revision: &str) -> Option<(String, String)> {
    let known = refs::full_name(&checkout.repo, revision);
    // A branch that has never been fetched has no name here yet.
    let tracking = match &known {
        Some(full) => full.strip_prefix("refs/remotes/")?,
        None => Some(refs::short(revision)).filter(|name| !name.contains(['~', '^', '@', ':']))?,
    };
    let remotes = checkout.settings.remotes().into_iter();
    remotes
        .rev()
        .find_map(|remote| {
            Some((
                tracking
                    .strip_prefix(&remote)?
                    .strip_prefix('/')?
                    .to_owned(),
                remote,
            ))
        })
        .map(|(branch, remote)| (remote, branch))
}

/// `--expect` as it is to be resolved: a remote's branch means where that is now. The inner error is a silent remote.
pub fn expected(
    checkout: &Checkout,
    revision: &str,
    network: &Network,
) -> Result<Result<String, String>> {
    if on_remote(checkout, revision).is_none() {
        return Ok(Ok(revision.into()));
    }
    let answer = ask(checkout, None, Base::Named(revision), network).map_err(|error| {
        if error.exit == 2 {
            no_such_commit("--expect", revision)
        } else {
            error
        }
    })?;
    Ok(answer.unreachable.map_or_else(
        || {
            Ok(answer
                .base
                .map_or(revision.into(), |tip| tip.commit.to_string()))
        },
        Err,
    ))
}

fn default_branch(checkout: &Checkout, remote: &str) -> Result<Question> {
    let known = refs::remote_default(&checkout.repo, remote)?;
    let prefix = format!("refs/remotes/{remote}/");
    let branch = known
        .as_ref()
        .and_then(|(name, _)| name.strip_prefix(&prefix))
        .map(refs::branch_ref);
    let last = known.map(|(_, id)| id);
    Ok(Question {
        remote: remote.into(),
        there: branch.unwrap_or("HEAD".into()),
        tracking: None,
        last,
        now: last,
        is_default: true,
    })
}

fn put(
    checkout: &Checkout,
    remote: &str,
    mut questions: Vec<&mut Question>,
    deadline: Option<Instant>,
) -> Result<()> {
    let repo = &checkout.repo;
    let left = || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let names = questions.iter().map(|question| question.there.clone());
    let listed = repo
        .git()
        .args(["ls-remote", "--symref", "--", remote, "HEAD"])
        .args(names)
        .run_within(left())?;
    let rows: Vec<_> = listed
        .lines()
        .filter_map(|line| line.split_once_str("\t"))
        .collect();
    let id_of = |name: &str| {
        rows.iter()
            .filter(|(_, row)| *row == name.as_bytes())
            .find_map(|(id, _)| parse_id(id))
    };
    let default = rows
        .iter()
        .filter(|(_, name)| *name == b"HEAD")
        .find_map(|(target, _)| target.strip_prefix(b"ref: "));
    for question in &mut questions {
        question.now = id_of(&question.there);
        if question.is_default
            && let Some(id) = id_of("HEAD")
        {
            question.there = default.map_or("HEAD".into(), |branch| branch.to_str_lossy().into());
            question.now = Some(id);
        }
    }

    questions.retain(|question| question.now.is_some() && question.now != question.last);
    if checkout.may_write && !questions.is_empty() {
        let objects = Objects::open(repo)?;
        questions.retain(|question| !question.now.is_some_and(|id| objects.has(id)));
        if !questions.is_empty() {
            // The verdict needs only the ids. The commits add counts and file names, so a failure here is no fault.
            let _ = fetch(
                repo,
                remote,
                questions.iter().map(|question| question.there.as_str()),
                left(),
            );
        }
    }
    Ok(())
}

/// Adds objects and moves no ref.
pub fn fetch<'a>(
    repo: &Repo,
    remote: &str,
    wanted: impl IntoIterator<Item = &'a str>,
    limit: Option<std::time::Duration>,
) -> Result<()> {
    let options = [
        "--quiet",
        "--refmap=",
        "--no-tags",
        "--no-prune",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
    ];
    let git = repo
        .git()
        .config(&["fetch.writeCommitGraph=false"])
        .arg("fetch")
        .args(options);
    git.args(["--", remote])
        .args(wanted)
        .run_within(limit)
        .map(drop)
}

/// Where `git fetch` would note the remote's ref `there`.
fn tracking_ref(settings: &Settings, remote: &str, there: &str) -> Option<String> {
    settings
        .all(&format!("remote.{remote}.fetch"))
        .iter()
        .find_map(|refspec| {
            let (from, to) = refspec
                .to_str()
                .ok()?
                .trim_start_matches('+')
                .split_once(':')?;
            match from.split_once('*') {
                Some((start, end)) => {
                    Some(to.replacen('*', there.strip_prefix(start)?.strip_suffix(end)?, 1))
                }
                None => (from == there).then(|| to.to_owned()),
            }
        })
}
