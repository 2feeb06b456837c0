//! What a verb is told of the world around it.

use std::path::Path;

use jiff::Timestamp;

use crate::error::{Error, GitAt, Result};
use crate::git::repo::Repo;
use crate::git::run::require_git;
use crate::git::settings::Settings;
use crate::sys::clock::Clock;
use crate::sys::working_dir::WorkingDir;
use crate::ui::Activity;

pub struct Context {
    pub clock: Clock,
    pub cwd: WorkingDir,
    /// The settings where the caller stands.
    pub settings: Settings,
    /// Whether a survey may fetch objects and write our caches. In a dry run it may not.
    pub may_write: bool,
    pub activity: Activity,
    caller_repo: Result<Repo>,
}

impl Context {
    pub fn read(clock: Clock, may_write: bool, activity: Activity) -> Result<Self> {
        let cwd = WorkingDir::of_this_process();
        // Both questions start a git, so they are put at the same time.
        let (has_git, (caller_repo, settings)) = std::thread::scope(|scope| {
            let has_git = scope.spawn(require_git);
            let found = repo_and_settings(&cwd);
            (has_git.join(), found)
        });
        has_git.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(Self {
            clock,
            cwd,
            settings: settings?,
            may_write,
            activity,
            caller_repo,
        })
    }

    pub fn without_git(clock: Clock, may_write: bool, activity: Activity) -> Self {
        Self {
            clock,
            cwd: WorkingDir::of_this_process(),
            settings: Settings::default(),
            may_write,
            activity,
            caller_repo: Err(Error::new("no repository was looked for")),
        }
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Gives the repository that the caller stands in, or has named by `GIT_DIR`.
    pub fn repo(&self) -> Result<Repo> {
        self.caller_repo.clone()
    }

    /// Gives the repository at or above a folder that the user named, or else the caller's.
    pub fn repo_at(&self, folder: Option<&Path>) -> Result<Repo> {
        match folder {
            Some(folder) => Repo::containing(&self.cwd.resolve_folder(folder)?),
            None => self.repo(),
        }
    }

    /// Gives the start of a git command that works on any part of `repo`.
    pub fn git_for(&self, repo: &Repo) -> GitAt {
        match &self.caller_repo {
            Ok(here) if here.common_dir == repo.common_dir => GitAt::Here,
            _ => GitAt::Folder(repo.home().into()),
        }
    }
}

/// A fault in the repository here is for the verb to report, if it concerns the verb at all.
fn repo_and_settings(cwd: &WorkingDir) -> (Result<Repo>, Result<Settings>) {
    let repo = Repo::of_caller(cwd);
    let settings = match repo.as_ref().map(Repo::settings) {
        Ok(Ok(settings)) => Ok(settings.clone()),
        _ => Settings::outside_any_repository(),
    };
    (repo, settings)
}
