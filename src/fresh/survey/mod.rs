//! Reads a checkout into plain facts. It may add objects and write its own cache, and changes nothing else.

mod cache;
pub mod deleted;
pub mod ghosts;
mod likeness;
pub mod remote;

use std::path::{Path, PathBuf};

use ghosts::Ghosts;
use jiff::Timestamp;
use remote::{Tip, Upstream};

use super::args::{Check, CheckArgs, Network};
use super::catalog::{self, Catalog};
use super::inputs::Inputs;
use crate::error::{Error, Result};
use crate::git::expected::{self, Surroundings};
use crate::git::gitlink::{Flaw, Link};
use crate::git::objects::{Difference, Objects};
use crate::git::refs::{self, Head};
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::git::status::{Change, Status};
use crate::git::{ObjectId, operation};
use crate::sys::files;
use crate::sys::lock::{Holder, Lock};
use crate::sys::paths::{self, quote, show};
use crate::ui::Ui;

/// A worktree that is really there and has a commit.
pub struct Checkout {
    pub repo: Repo,
    pub root: PathBuf,
    /// Where relative paths start.
    pub start: PathBuf,
    pub settings: Settings,
    /// Whether we may fetch objects and write our cache.
    pub may_write: bool,
}

impl Checkout {
    /// The inner error says why there is no worktree at `root`.
    pub fn open(root: Option<&Path>) -> Result<Result<Self>> {
        let start = match paths::absolute(root.unwrap_or(Path::new("."))) {
            Ok(start) => start,
            Err(gone) => return Ok(Err(gone)),
        };
        let cwd = paths::cwd().ok();
        let site = expected::locate(
            &start,
            &Surroundings {
                cwd: cwd.as_deref(),
                ..Surroundings::default()
            },
        )?;
        // Git works in a moved worktree as in any other.
        if let Some(site) = site
            && let Link::Broken(flaw) = site.link
            && !matches!(flaw, Flaw::Moved { .. })
        {
            let why = Error::new(format!(
                "a worktree should be at {}, but {flaw}",
                show(&site.root)
            ));
            return Ok(Err(why.hint(format!(
                "run `git wt-guard restore {}`",
                quote(&site.root)
            ))));
        }
        let repo = Repo::discover(root).and_then(|repo| match refs::head(&repo)?.commit {
            Some(_) => Ok((repo.root()?.to_owned(), repo)),
            None => Err(
                Error::new(format!("{} has no commit yet", show(&repo.path())))
                    .hint("make or fetch one"),
            ),
        });
        match repo {
            Ok((root, repo)) => {
                let start = if start.starts_with(&root) {
                    start
                } else {
                    root.clone()
                };
                Ok(Ok(Self {
                    settings: repo.settings()?,
                    repo,
                    root,
                    start,
                    may_write: true,
                }))
            }
            Err(why) => Ok(Err(why)),
        }
    }

    pub fn head(&self) -> Result<(Head, ObjectId)> {
        let head = refs::head(&self.repo)?;
        let commit = head
            .commit
            .ok_or_else(|| Error::new("HEAD names no commit"))?;
        Ok((head, commit))
    }

    /// A command that works in this worktree from where the user stands.
    pub fn git_prefix(&self) -> String {
        let is_here =
            paths::cwd().is_ok_and(|cwd| cwd.starts_with(&self.root) && cwd == self.start);
        if is_here {
            "git".into()
        } else {
            format!("git -C {}", quote(paths::short(&self.root)))
        }
    }
}

pub struct Facts {
    pub root: PathBuf,
    pub git: String,
    pub now: Timestamp,
    pub branch: Option<String>,
    pub head: ObjectId,
    pub holder: Option<Holder>,
    pub position: Option<Position>,
    pub dirt: Option<Dirt>,
    pub catalog: Option<(Catalog, bool)>,
    pub planned: Vec<PathBuf>,
    pub ghosts: Ghosts,
}

/// Where HEAD stands among the commits that it should be level with.
pub struct Position {
    /// `--expect`, in full if we have the commit.
    pub expected: Option<String>,
    pub upstream: Upstream<Distance>,
    pub base: Option<Distance>,
    pub needs_remote: bool,
    pub unreachable: Option<String>,
    pub asked: bool,
    pub last_fetch: Option<Timestamp>,
}

pub struct Distance {
    pub tip: Tip,
    /// Ahead and behind; `None` if the tip's commits could not be had.
    pub counts: Option<(usize, usize)>,
    pub fork: Option<ObjectId>,
    /// What each side has changed since the fork.
    pub ours: Vec<Difference>,
    pub theirs: Vec<Difference>,
}

pub struct Dirt {
    pub changes: Vec<Change>,
    pub operation: Option<&'static str>,
    pub index_lock: Option<(PathBuf, Timestamp)>,
    pub absent_submodules: Vec<PathBuf>,
    pub left_out: usize,
}

pub fn facts(checkout: &Checkout, args: &CheckArgs, inputs: &Inputs, ui: &Ui) -> Result<Facts> {
    let _progress = ui.progress("checking", 0);
    let repo = &checkout.repo;
    let (Head { branch, .. }, head) = checkout.head()?;
    let holder = Lock::holder(&repo.lock_path())?
        .filter(|holder| holder.pid != std::process::id() && !holder.is_our_ancestor());

    let (position, status) = std::thread::scope(|scope| {
        let asking = args
            .wants(Check::Head)
            .then(|| scope.spawn(|| position(checkout, args, branch.as_deref(), head)));
        let status = (args.wants(Check::Dirty) || args.wants(Check::Planned))
            .then(|| Status::read(repo))
            .transpose();
        (
            asking
                .map(|asking| {
                    asking
                        .join()
                        .unwrap_or_else(|_| Err(Error::new("cannot ask the remote")))
                })
                .transpose(),
            status,
        )
    });
    let (position, mut status) = (position?, status?);

    let catalog_file = args
        .catalog
        .as_deref()
        .map_or(Ok(checkout.root.join(catalog::PATH)), paths::absolute)?;
    if let Some(status) = &mut status {
        status
            .changes
            .retain(|change| checkout.root.join(&change.path) != catalog_file);
    }
    let ghosts = match status.as_ref().filter(|_| args.wants(Check::Planned)) {
        Some(status) => ghosts::before(
            checkout,
            head,
            inputs,
            status,
            position.as_ref().and_then(|at| at.base.as_ref()),
            args.strict,
        )?,
        None => Ghosts::default(),
    };
    let catalog = args.wants(Check::Catalog).then(|| {
        let catalog = catalog::read(checkout, args.catalog.as_deref())?;
        let committed = args.catalog.is_none()
            && !matches!(catalog, Catalog::Absent)
            && catalog::is_tracked(repo)?;
        Ok((catalog, committed))
    });
    Ok(Facts {
        root: checkout.root.clone(),
        git: checkout.git_prefix(),
        now: Timestamp::now(),
        branch,
        head,
        holder,
        position,
        dirt: status
            .filter(|_| args.wants(Check::Dirty))
            .map(|status| dirt(repo, status))
            .transpose()?,
        catalog: catalog.transpose()?,
        planned: inputs.planned.clone(),
        ghosts,
    })
}

fn dirt(repo: &Repo, status: Status) -> Result<Dirt> {
    // Inside a commit hook, the lock is our caller's own.
    let lock = Some(repo.git_dir.join("index.lock")).filter(|_| repo.caller_index.is_none());
    let index_lock = lock
        .and_then(|lock| Some((files::modified(&lock.symlink_metadata().ok()?), lock)))
        .map(|(since, lock)| (lock, since));
    let Status {
        changes,
        absent_submodules,
        left_out,
        ..
    } = status;
    Ok(Dirt {
        changes,
        operation: operation::unfinished(repo)?,
        index_lock,
        absent_submodules,
        left_out,
    })
}

fn position(
    checkout: &Checkout,
    args: &CheckArgs,
    branch: Option<&str>,
    head: ObjectId,
) -> Result<Position> {
    let asked = args
        .expect
        .as_deref()
        .map(|expect| remote::expected(checkout, expect, &args.network))
        .transpose()?;
    let expect_unreachable = asked.clone().and_then(Result::err);
    let expect = asked.and_then(Result::ok).or(args.expect.clone());
    let expected = expect
        .as_deref()
        .map(|expect| match refs::revision(&checkout.repo, expect)? {
            Some(commit) => Ok(commit.to_string()),
            // A stale checkout may well lack the commit that it should be on.
            None if expect.len() >= 7 && expect.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Ok(expect.to_lowercase())
            }
            None => Err(remote::no_such_commit("--expect", expect)),
        });
    let expected = expected.transpose()?;
    let branch = branch.filter(|_| expected.is_none());
    // A remote that has been silent once is not waited for again.
    let network = Network {
        offline: args.network.offline || expect_unreachable.is_some(),
        ..args.network.clone()
    };
    let answer = remote::ask(
        checkout,
        branch,
        remote::Base::from(args.base.as_deref()),
        &network,
    )?;
    let has_upstream = !matches!(answer.upstream, Upstream::None);
    let measure = |tip| distance(&checkout.repo, head, tip);
    Ok(Position {
        expected,
        upstream: match answer.upstream {
            Upstream::None => Upstream::None,
            Upstream::Gone { name, last } => Upstream::Gone { name, last },
            Upstream::At(tip) => Upstream::At(measure(tip)?),
        },
        base: answer.base.map(measure).transpose()?,
        // Without these, the remote has only warnings to give.
        needs_remote: expect_unreachable.is_some() || args.base.is_some() || has_upstream,
        unreachable: expect_unreachable.or(answer.unreachable),
        asked: answer.asked,
        last_fetch: checkout
            .repo
            .git_dir
            .join("FETCH_HEAD")
            .metadata()
            .ok()
            .map(|meta| files::modified(&meta)),
    })
}

fn distance(repo: &Repo, head: ObjectId, tip: Tip) -> Result<Distance> {
    let mut distance = Distance {
        tip,
        counts: Some((0, 0)),
        fork: Some(head),
        ours: Vec::new(),
        theirs: Vec::new(),
    };
    let tip = distance.tip.commit;
    if tip == head {
        return Ok(distance);
    }
    let objects = Objects::open(repo)?;
    let known = objects.has(tip);
    distance.counts = known.then(|| objects.ahead_behind(head, tip)).transpose()?;
    distance.fork = if known {
        objects.merge_base(head, tip)?
    } else {
        None
    };
    if let Some(fork) = distance.fork {
        // A treeless clone cannot tell; these lists only sharpen warnings.
        let since_fork = |to| {
            objects.diff_commits(fork, to).or_else(|e| {
                if repo.format.partial {
                    Ok(Vec::new())
                } else {
                    Err(e)
                }
            })
        };
        (distance.ours, distance.theirs) = (since_fork(head)?, since_fork(tip)?);
    }
    Ok(distance)
}
