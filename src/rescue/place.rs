//! Where an entry's worktree is now. It, or its whole repository, may have been moved or copied since.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::record::Record;
use super::worktree_id;
use crate::error::Result;
use crate::git::find;
use crate::git::layout::{self, home_of};
use crate::git::registry::{self, Registration};
use crate::git::repo::Repo;
use crate::sys::{identity, paths};
use crate::worktree::gitlink::{self, Flaw, RootState};

#[derive(Clone, Debug)]
pub struct Place {
    pub root: PathBuf,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// The worktree is there, with this git directory.
    Live(PathBuf),
    /// Another worktree of the repository has taken its place.
    Replaced(PathBuf),
    /// No sound worktree is there. Its admin directory may be left.
    Gone { admin: Option<PathBuf> },
    /// Another repository is there.
    Taken,
    /// This repository is a copy, and the place is the original's.
    OfOriginal,
}

impl Place {
    /// Gives the sound worktree that is at this place, be it the entry's own or a later one.
    pub fn worktree(&self, repo: &Repo) -> Option<Repo> {
        match &self.standing {
            Standing::Live(git_dir) | Standing::Replaced(git_dir) => {
                Some(repo.sibling(git_dir, Some(&self.root)))
            }
            _ => None,
        }
    }

    pub fn is_at(&self, root: &Path) -> bool {
        identity::is_same_name(&self.root, root)
    }

    pub fn is_live(&self) -> bool {
        matches!(self.standing, Standing::Live(_))
    }

    pub fn is_vacated(&self) -> bool {
        !matches!(self.standing, Standing::Live(_) | Standing::Replaced(_))
    }
}

pub struct Places {
    /// The repository as the caller has found it.
    repo: Repo,
    by_id: HashMap<String, Registration>,
}

impl Places {
    pub fn read(repo: &Repo) -> Result<Self> {
        let mut by_id = HashMap::new();
        for admin in registry::admin_dirs(&repo.common_dir)? {
            let root = layout::registered_root(&admin);
            // A killed restore leaves such a registration, and the next one removes it.
            let is_half_made = root
                .as_deref()
                .is_some_and(|root| root.ancestors().any(find::is_in_transit));
            if !is_half_made && let Some(id) = worktree_id::read(&admin) {
                by_id.insert(id, Registration { root, admin });
            }
        }
        Ok(Self {
            repo: repo.clone(),
            by_id,
        })
    }

    pub fn of(&self, record: &Record) -> Place {
        if record.is_of_main_checkout() {
            return self.of_main_checkout(record);
        }
        let own = record
            .worktree_id
            .as_ref()
            .and_then(|id| self.by_id.get(id));
        if let Some(own) = own
            && let Some(root) = self.root_that_uses(own)
        {
            return Place {
                root,
                standing: Standing::Live(own.admin.clone()),
            };
        }
        let last_known = own
            .and_then(|own| own.root.as_deref())
            .unwrap_or(&record.worktree);
        let moved = RepositoryMove::of(
            record.common_dir.as_ref().map(|old| old.as_path()),
            &self.repo,
        );
        let Some(root) = moved.follow(last_known) else {
            return Place {
                root: last_known.into(),
                standing: Standing::OfOriginal,
            };
        };
        let standing = match gitlink::test(&root) {
            RootState::Linked(dirs) if dirs.common_dir != self.repo.common_dir => Standing::Taken,
            RootState::Linked(dirs) if record.worktree_id.is_some() => {
                Standing::Replaced(dirs.git_dir)
            }
            RootState::Linked(dirs) => Standing::Live(dirs.git_dir),
            RootState::Whole(_) => Standing::Taken,
            RootState::Broken(_) => Standing::Gone {
                admin: own.map(|own| own.admin.clone()),
            },
        };
        Place { root, standing }
    }

    /// Git works in a worktree that was moved by hand, although only the caller can tell us where that is.
    fn root_that_uses(&self, registration: &Registration) -> Option<PathBuf> {
        let admin = &registration.admin;
        if let Some(root) = registration
            .root
            .as_ref()
            .filter(|root| gitlink::test(root).is_linked_to(admin))
        {
            return Some(root.clone());
        }
        let here = self
            .repo
            .work_tree
            .as_ref()
            .filter(|_| self.repo.git_dir == *admin)?;
        matches!(gitlink::test(here), RootState::Broken(Flaw::Moved { .. })).then(|| here.clone())
    }

    fn of_main_checkout(&self, record: &Record) -> Place {
        let common_dir = &self.repo.common_dir;
        let of_caller = self
            .repo
            .work_tree
            .as_deref()
            .filter(|_| !self.repo.is_linked());
        let leads_here =
            |root: &&Path| layout::follow(root).is_ok_and(|dirs| dirs.git_dir == *common_dir);
        match of_caller.or([home_of(common_dir), &record.worktree]
            .into_iter()
            .find(leads_here))
        {
            Some(root) => Place {
                root: root.into(),
                standing: Standing::Live(common_dir.clone()),
            },
            None => Place {
                root: self.repo.home().into(),
                standing: Standing::Taken,
            },
        }
    }
}

/// How a repository has come from where it was to where it is.
pub struct RepositoryMove<'a> {
    /// There is none if it has not moved.
    old_common_dir: Option<&'a Path>,
    repo: &'a Repo,
}

impl<'a> RepositoryMove<'a> {
    pub fn of(old_common_dir: Option<&'a Path>, repo: &'a Repo) -> Self {
        let old_common_dir = old_common_dir.filter(|old| !identity::is_same(old, &repo.common_dir));
        Self {
            old_common_dir,
            repo,
        }
    }

    /// Gives the place that corresponds to `old_root`, or `None` if that is still the original repository's.
    pub fn follow(&self, old_root: &Path) -> Option<PathBuf> {
        let Some(old_common_dir) = self.old_common_dir else {
            return Some(old_root.into());
        };
        let (old_home, home) = (home_of(old_common_dir), home_of(&self.repo.common_dir));
        let is_ours = matches!(gitlink::test(old_root), RootState::Linked(dirs) if dirs.common_dir == self.repo.common_dir);
        let is_inside = old_root.starts_with(old_home);
        let is_copy = layout::is_git_dir(old_common_dir);
        if is_ours || (!is_inside && !is_copy && paths::parent(old_root).is_dir()) {
            return Some(old_root.into());
        }
        // It keeps its way from the repository: up so many folders, and down again.
        let (up, above) = old_home
            .ancestors()
            .enumerate()
            .find(|(_, above)| old_root.starts_with(above))?;
        let new_above = home.ancestors().nth(up)?;
        let stays_with_original = is_copy && new_above == above;
        (!stays_with_original).then(|| paths::joined(new_above, paths::below(above, old_root)))
    }
}
