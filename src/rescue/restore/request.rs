//! Which entry is to come back where, and by which way that can be done.

use std::path::{Path, PathBuf};

use super::removed;
use crate::error::{Error, GitAt, Hint, Result};
use crate::git::registry;
use crate::git::repo::Repo;
use crate::rescue::journal::{self, Task};
use crate::rescue::place::Standing;
use crate::rescue::record::Kind;
use crate::rescue::timeline::PlacedEntry;
use crate::sys::{files, paths};
use crate::text::show;
use crate::worktree::locks::{LockName, RepoLock};

#[derive(Clone)]
pub struct Request {
    /// The repository as the caller has found it.
    pub repo: Repo,
    pub placed: PlacedEntry,
    pub target: Target,
    /// With none, all of the entry comes back. They start at the top of the worktree.
    pub paths: Vec<PathBuf>,
    /// What the user has typed, up to the id.
    pub command: &'static str,
}

#[derive(Clone)]
pub enum Target {
    /// The entry's own place. Whatever is there now is saved, and replaced.
    Own,
    /// As `Own`, where a removed worktree comes back only if nothing has taken its place.
    OwnIfFree,
    /// Another sound worktree of the repository.
    Other(Box<Repo>),
    /// A new worktree in this folder.
    New(PathBuf),
}

pub(super) enum Way {
    InPlace(Box<Repo>),
    /// The removed worktree comes back with its own admin directory.
    FromRemoval,
    /// The worktree is made sound first, with this admin directory if it has one left.
    Rebuild {
        admin: Option<PathBuf>,
    },
    New,
    /// The entry has only a branch.
    Branch,
}

impl Request {
    pub fn root(&self) -> &Path {
        match &self.target {
            Target::Own | Target::OwnIfFree => &self.placed.place.root,
            Target::Other(worktree) => worktree.root().unwrap_or(worktree.home()),
            Target::New(root) => root,
        }
    }

    /// Gives the locks that the undo needs, in the order in which they are taken.
    pub fn locks(&self) -> Result<Vec<RepoLock>> {
        let registry = RepoLock::new(&self.repo, LockName::Registry);
        Ok(match self.way()? {
            Way::InPlace(worktree) => vec![RepoLock::new(&worktree, LockName::Worktree)],
            Way::Rebuild { admin: Some(admin) } => vec![
                registry,
                RepoLock::new(&self.repo.sibling(&admin, None), LockName::Worktree),
            ],
            Way::Rebuild { admin: None } | Way::FromRemoval | Way::New | Way::Branch => {
                vec![registry]
            }
        })
    }

    pub(super) fn way(&self) -> Result<Way> {
        let (entry, place) = (&self.placed.entry, &self.placed.place);
        let is_removal = entry.record.kind == Kind::Prune;
        if entry.record.kind == Kind::Branch {
            if matches!(self.target, Target::New(_)) || !self.paths.is_empty() {
                return Err(Error::usage(format!(
                    "entry {} holds a branch, and no files",
                    entry.id()
                )));
            }
            return Ok(Way::Branch);
        }
        match &self.target {
            Target::Other(worktree) => return Ok(Way::InPlace(worktree.clone())),
            Target::New(root) => return self.require_new(root).map(|()| Way::New),
            Target::Own | Target::OwnIfFree => {}
        }
        if is_removal
            && self.paths.is_empty()
            && !matches!(place.standing, Standing::Live(_) | Standing::OfOriginal)
        {
            match removed::obstacle(&self.repo, entry, &place.root)? {
                None => return Ok(Way::FromRemoval),
                Some(taken) if matches!(self.target, Target::OwnIfFree) => return Err(taken),
                Some(_) => {}
            }
        }
        let why = match &place.standing {
            Standing::Live(git_dir) | Standing::Replaced(git_dir) => {
                return Ok(Way::InPlace(Box::new(
                    self.repo.sibling(git_dir, Some(&place.root)).trusted()?,
                )));
            }
            Standing::Gone { admin } => {
                return Ok(Way::Rebuild {
                    admin: admin.clone(),
                });
            }
            // A bare repository has no checkout, and the repair of one of its files needs none.
            Standing::Taken
                if entry.record.is_of_main_checkout() && entry.record.head.is_none() =>
            {
                return Ok(Way::InPlace(Box::new(self.repo.common())));
            }
            Standing::Taken => "where another repository is now",
            Standing::OfOriginal => "which belongs to the repository that this one is a copy of",
        };
        let folder = files::free_name(&paths::suffixed(
            self.repo.home(),
            &format!("-{}", entry.id()),
        ));
        let hint = Hint::UndoElsewhere {
            git: GitAt::Folder(self.repo.home().into()),
            id: entry.id().into(),
            folder: folder.into(),
        };
        Err(Error::new(format!(
            "entry {} is of {}, {why}",
            entry.id(),
            show(&place.root)
        ))
        .hint(hint))
    }

    /// What a killed run has begun there does not count.
    fn require_new(&self, root: &Path) -> Result<()> {
        let is_free =
            files::looks_vacant(root)? && registry::find(&self.repo.common_dir, root)?.is_none();
        if is_free || !journal::interrupted(&self.repo, Task::Rebuild, root)?.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!("{} is taken", show(root))).hint(Hint::NameNewFolder))
    }
}
