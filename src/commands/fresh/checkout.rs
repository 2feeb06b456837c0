//! The worktree that a verb works on.

use std::path::{Path, PathBuf};

use super::args::Network;
use crate::agents;
use crate::commands::context::Context;
use crate::commands::verb::LockRequest;
use crate::error::{Error, GitAt, Hint, Result};
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::history::remote::Remotes;
use crate::history::remote_answers::Answers;
use crate::sys::duration::Duration;
use crate::text::show;
use crate::worktree::bare::StrayBare;
use crate::worktree::expected::{self, Surroundings};
use crate::worktree::gitlink::{Flaw, RootState};
use crate::worktree::locks::{LockName, RepoLock};

const USUAL_TIMEOUT: Duration = Duration::Seconds(20);

/// A worktree that is really there and has a commit.
pub struct Checkout {
    pub repo: Repo,
    pub root: PathBuf,
    /// Where relative paths start.
    pub start: PathBuf,
    /// How a suggested command gets here.
    pub git: GitAt,
}

pub enum Opened {
    Worktree(Box<Checkout>),
    NotAWorktree { start: Option<PathBuf>, why: Error },
}

impl Checkout {
    pub fn open(named: Option<&Path>, context: &Context) -> Result<Opened> {
        let start = match context.cwd.resolve(named.unwrap_or(Path::new("."))) {
            Ok(start) => start,
            Err(why) => return Ok(Opened::NotAWorktree { start: None, why }),
        };
        let found = match why_not_there(&start, context)? {
            Some(why) => Err(why),
            None => Self::find(named, &start, context),
        };
        Ok(match found {
            Ok(checkout) => Opened::Worktree(Box::new(checkout)),
            Err(why) => Opened::NotAWorktree {
                start: Some(start),
                why,
            },
        })
    }

    fn find(named: Option<&Path>, start: &Path, context: &Context) -> Result<Self> {
        let repo = context.repo_at(named)?;
        if let Some(stray) = StrayBare::find(&repo)? {
            return Err(stray.into_error());
        }
        if refs::head(&repo)?.commit.is_none() {
            return Err(
                Error::new(format!("{} has no commit yet", show(repo.home())))
                    .hint(Hint::MakeFirstCommit),
            );
        }
        let root = repo.root()?.to_owned();
        // With `GIT_WORK_TREE` the caller may stand outside the worktree.
        let start = if start.starts_with(&root) {
            start
        } else {
            &root
        }
        .to_owned();
        let git = if context.cwd.get() == Some(&start) {
            GitAt::Here
        } else {
            GitAt::Folder(context.cwd.shorten(&root).into())
        };
        Ok(Self {
            repo,
            root,
            start,
            git,
        })
    }

    pub fn branch(&self) -> Result<Option<String>> {
        Ok(refs::head(&self.repo)?.branch)
    }

    pub fn head(&self) -> Result<ObjectId> {
        refs::resolve(&self.repo, "HEAD")?.ok_or_else(|| Error::new("HEAD names no commit"))
    }

    /// Gives the folder at which relative paths start, as it reads from the top of the worktree.
    pub fn start_from_top(&self) -> &Path {
        self.start.strip_prefix(&self.root).unwrap_or(Path::new(""))
    }

    /// Gives the start of a suggested command whose paths start at the top of the worktree.
    pub fn git_at_top(&self, context: &Context) -> GitAt {
        if context.cwd.get() == Some(&self.root) {
            return GitAt::Here;
        }
        GitAt::Folder(context.cwd.shorten(&self.root).into())
    }

    pub fn remotes(&self, network: &Network, context: &Context) -> Result<Remotes<'_>> {
        let configured = self.repo.settings()?.parsed("fresh.timeout")?;
        // A verb that changes something never goes by an old answer. It keeps the new one, which outdates that.
        let answers = self.max_age()?.map(|_| Answers {
            now: context.now(),
            max_age: Duration::ZERO,
        });
        Ok(Remotes {
            repo: &self.repo,
            is_offline: network.offline,
            time_limit: network
                .timeout
                .or(configured)
                .unwrap_or(USUAL_TIMEOUT)
                .to_std(),
            may_fetch: context.may_write,
            answers,
        })
    }

    /// Says for how long a check may reuse an answer of the remote, if at all.
    pub fn max_age(&self) -> Result<Option<Duration>> {
        let configured = self.repo.settings()?.parsed("fresh.maxAge")?;
        Ok(configured.filter(|age| *age != Duration::ZERO))
    }

    pub fn lock(&self) -> RepoLock {
        RepoLock::new(&self.repo, LockName::Worktree)
    }

    pub fn request_lock(&self, verb: &str, wait: Duration) -> Vec<LockRequest> {
        vec![LockRequest {
            lock: self.lock(),
            command: format!("git fresh {verb}"),
            wait,
        }]
    }
}

/// Where a worktree has vanished, git would climb to the repository above and call that one fresh.
fn why_not_there(start: &Path, context: &Context) -> Result<Option<Error>> {
    let around = Surroundings {
        cwd: context.cwd.get(),
        seen: &[],
        built_in_shapes: &agents::worktree_places(),
        settings: Some(&context.settings),
        may_write_cache: false,
    };
    let Some(expected) = expected::locate(start, &around)? else {
        return Ok(None);
    };
    match expected.state {
        // Git works in a moved worktree as in any other.
        RootState::Linked(_) | RootState::Whole(_) | RootState::Broken(Flaw::Moved { .. }) => {
            Ok(None)
        }
        RootState::Broken(flaw) => {
            let why = Error::new(format!(
                "a worktree should be at {}, but {flaw}",
                show(&expected.root)
            ));
            Ok(Some(why.hint(Hint::Restore {
                root: expected.root.into(),
            })))
        }
    }
}
