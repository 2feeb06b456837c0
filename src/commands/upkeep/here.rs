//! The repository and the worktree that the caller means, also where that worktree has vanished.

use std::path::{Path, PathBuf};

use crate::commands::context::Context;
use crate::commands::locate::locate;
use crate::error::{Error, GitAt, Hint, Result};
use crate::git::repo::Repo;
use crate::rescue::remains::Remains;
use crate::rescue::timeline::{PlacedEntry, Timeline};
use crate::sys::paths;
use crate::text::show;
use crate::worktree::gitlink::{Flaw, RootState};
use crate::worktree::sightings;

/// Fewer characters of an id could be a slip of the hand.
const SHORTEST_ID: usize = 4;

pub struct Here {
    pub repo: Repo,
    /// The top of the worktree. A bare repository has none.
    pub root: Option<PathBuf>,
    /// Whether the entries of worktrees that are gone belong here too.
    pub is_main: bool,
    /// How a suggested command gets here.
    pub git: GitAt,
}

impl Here {
    pub fn of_caller(context: &Context) -> Result<Self> {
        match Self::vanished_at(context.cwd.require()?, context)? {
            Some(here) => Ok(here),
            None => Ok(Self::of(context.repo()?, context)),
        }
    }

    /// `path` is real, and need not exist.
    pub fn of_path(path: &Path, context: &Context) -> Result<Self> {
        if let Some(here) = Self::vanished_at(path, context)? {
            return Ok(here);
        }
        let existing = path
            .ancestors()
            .find(|above| above.is_dir())
            .unwrap_or(path);
        match Repo::containing(existing) {
            Ok(repo) => Ok(Self::of(repo, context)),
            Err(error) => Self::of_caller(context).map_err(|_| error),
        }
    }

    fn of(repo: Repo, context: &Context) -> Self {
        Self {
            root: repo.work_tree.clone(),
            is_main: !repo.is_linked(),
            git: context.git_for(&repo),
            repo,
        }
    }

    fn vanished_at(path: &Path, context: &Context) -> Result<Option<Self>> {
        // Git works in a folder that is there, so an old sighting counts only where it finds no repository.
        let is_lost = !path.exists()
            || Repo::containing(
                path.ancestors()
                    .find(|above| above.is_dir())
                    .unwrap_or(path),
            )
            .is_err();
        let seen = Vec::from_iter(
            is_lost
                .then(|| sightings::latest(path))
                .flatten()
                .map(|seen| seen.root.to_path_buf()),
        );
        let Some(expected) = locate(path, &seen, context)? else {
            return Ok(None);
        };
        Ok(match &expected.state {
            RootState::Broken(flaw @ Flaw::Copied { admin, .. }) => {
                Some(Self::of_copy(&expected.root, admin, flaw)?)
            }
            RootState::Broken(Flaw::Moved { .. } | Flaw::Foreign { .. })
            | RootState::Linked(_)
            | RootState::Whole(_) => None,
            RootState::Broken(flaw) => Remains::find(&expected, flaw).repo.map(|repo| Self {
                git: GitAt::Folder(repo.home().into()),
                repo,
                root: Some(expected.root.clone()),
                is_main: false,
            }),
        })
    }

    /// Git takes a copied worktree for its original. It is one of its own only in a copy of the whole repository.
    fn of_copy(root: &Path, admin: &Path, flaw: &Flaw) -> Result<Self> {
        let is_copy = |repo: &Repo| {
            !admin.starts_with(&repo.common_dir)
                && paths::moved_into(&repo.common_dir.join("worktrees"), admin).is_dir()
        };
        let Some(repo) = Repo::containing(paths::parent(root)).ok().filter(is_copy) else {
            let message = format!("{} is not a worktree of its own: {flaw}", show(root));
            return Err(Error::new(message).hint(Hint::Restore { root: root.into() }));
        };
        Ok(Self {
            git: GitAt::Folder(repo.home().into()),
            repo,
            root: Some(root.into()),
            is_main: false,
        })
    }

    /// Whether `log` shows this entry here.
    pub fn has(&self, placed: &PlacedEntry) -> bool {
        self.root
            .as_ref()
            .is_some_and(|root| placed.place.is_at(root))
            || (self.is_main && placed.place.is_vacated())
    }

    /// Gives the whole id of the one entry whose id ends in `typed`. It may be one that cannot be read.
    pub fn whole_id<'a>(&self, timeline: &'a Timeline, typed: &str) -> Result<&'a str> {
        let ids = timeline
            .entries
            .iter()
            .map(PlacedEntry::id)
            .chain(timeline.unreadable.iter().map(|entry| entry.id.as_str()));
        let fitting: Vec<_> = ids
            .filter(|id| typed.len() >= SHORTEST_ID && id.ends_with(typed))
            .collect();
        let message = match fitting[..] {
            [id] => return Ok(id),
            [] => format!("there is no entry {}", typed.escape_debug()),
            [a, b, ..] => format!("{typed} could be {a} or {b}"),
        };
        Err(Error::new(message).hint(Hint::SeeLog {
            git: self.git.clone(),
        }))
    }

    pub fn find<'a>(&self, timeline: &'a Timeline, typed: &str) -> Result<&'a PlacedEntry> {
        let id = self.whole_id(timeline, typed)?;
        timeline
            .find(id)?
            .ok_or_else(|| Error::new(format!("there is no entry {id}")))
    }
}
