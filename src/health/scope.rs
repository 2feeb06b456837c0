//! Which repositories and folders an audit is about.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::agents;
use crate::error::{GitAt, Hint, Result};
use crate::git::find::{self, Found, Unreadable};
use crate::git::repo::Repo;
use crate::git::{config_files, layout, registry};
use crate::sys::working_dir::WorkingDir;
use crate::sys::{files, paths};
use crate::worktree::gitlink::{self, Flaw};
use crate::worktree::moves::{self, LooseFolder};
use crate::worktree::shapes::Shapes;
use crate::worktree::{apart, orphans};

/// What the user has asked about. It can be looked up again after a repair.
#[derive(Clone, Debug)]
pub enum Extent {
    /// All that is below these roots, as they were typed.
    Below(Vec<PathBuf>),
    /// One repository. The caller may stand in a folder that has lost its link to it.
    Repository {
        common_dir: PathBuf,
        checkout: Option<PathBuf>,
        loose_folder: Option<PathBuf>,
    },
    /// A folder with a gitlink, for which no repository is known yet.
    Folder(PathBuf),
    Unreadable(Unreadable),
    /// The caller stands in no repository.
    Machine,
}

#[derive(Default)]
pub struct Scope {
    /// Each is given by its main checkout, and we may work in it. Without `--all`, the submodules follow the first.
    pub repos: Vec<Repo>,
    /// The repositories that git refuses to work in. Their objects can still be read.
    pub(super) untrusted: Vec<Repo>,
    /// The checkouts whose `core.worktree` names a wrong folder. Among `repos` each stands without one.
    pub(super) misled: Vec<Repo>,
    pub(super) loose_folders: Vec<LooseFolder>,
    /// The other folders whose `.git` leads to no repository.
    pub(super) dead_ends: Vec<PathBuf>,
    pub(super) unreadable: Vec<Unreadable>,
}

impl Extent {
    pub fn of_repository(repo: &Repo) -> Self {
        Self::Repository {
            common_dir: repo.common_dir.clone(),
            checkout: repo.work_tree.clone().filter(|_| !repo.is_linked()),
            loose_folder: None,
        }
    }

    /// Gives `None` unless the link of the worktree at `root` is cut. Git would then take us to no repository, or to
    /// the one of which this is a copy.
    pub fn of_loose_folder(root: &Path) -> Option<Self> {
        let Some(folder) = LooseFolder::at(root) else {
            return apart::with_moved_git_dir(root).map(|_| Self::Folder(root.into()));
        };
        let pairing = moves::pair_up(std::slice::from_ref(&folder), &[], &[]);
        let common_dir = match pairing.of_folder(root) {
            Some(pair) => pair.admin.common_dir(),
            None if matches!(folder.flaw, Flaw::Copied { .. }) => {
                return Some(Self::Folder(root.into()));
            }
            None => folder.old_common_dir(),
        };
        if !layout::is_git_dir(common_dir) {
            return Some(Self::Folder(root.into()));
        }
        Some(Self::Repository {
            common_dir: common_dir.into(),
            checkout: None,
            loose_folder: Some(root.into()),
        })
    }

    pub fn is_many(&self) -> bool {
        matches!(self, Self::Below(_))
    }

    /// Gives the command that mends just this.
    pub fn mend_hint(&self) -> Hint {
        let mut words = Vec::new();
        if let Self::Below(roots) = self {
            words.push(PathBuf::from("--all"));
            words.extend(roots.iter().map(|root| paths::as_operand(root)));
        }
        Hint::Mend {
            git: GitAt::Here,
            scope: words.into_iter().collect(),
        }
    }

    /// Gives the same extent after the folder `from` has been moved to `to`.
    pub(super) fn after_a_move(&self, from: &Path, to: &Path, cwd: &WorkingDir) -> Self {
        let moved = |path: &PathBuf| match cwd.resolve(path) {
            Ok(real) if real.starts_with(from) => paths::joined(to, paths::below(from, &real)),
            _ => path.clone(),
        };
        match self {
            Self::Below(roots) => Self::Below(roots.iter().map(moved).collect()),
            Self::Repository {
                common_dir,
                checkout,
                loose_folder,
            } => Self::Repository {
                common_dir: moved(common_dir),
                checkout: checkout.as_ref().map(moved),
                loose_folder: loose_folder.as_ref().map(moved),
            },
            Self::Folder(root) => Self::Folder(moved(root)),
            Self::Unreadable(_) | Self::Machine => self.clone(),
        }
    }
}

impl Scope {
    /// This is the one walk over the tree.
    pub fn of(extent: &Extent, cwd: &WorkingDir) -> Self {
        let mut scope = Self::default();
        match extent {
            Extent::Below(roots) => scope.add_found(find::under(roots, cwd)),
            Extent::Repository {
                common_dir,
                checkout,
                loose_folder,
            } => {
                scope.add_repos(vec![(
                    common_dir.clone(),
                    main_checkout(common_dir, checkout.as_deref()),
                )]);
                let mut folders = Vec::from_iter(loose_folder.clone());
                if let Some(repo) = scope.repos.first() {
                    // The checks of this repository will tell if it cannot be read.
                    folders.extend(folders_of(repo).unwrap_or_default());
                    scope.add_found(find::submodules(common_dir));
                }
                folders.sort();
                folders.dedup();
                scope.loose_folders = folders
                    .iter()
                    .filter_map(|root| LooseFolder::at(root))
                    .collect();
            }
            Extent::Folder(root) => match (LooseFolder::at(root), Repo::at(root)) {
                (Some(folder), _) => scope.loose_folders.push(folder),
                (None, Ok(Some(repo))) => return Self::of(&Extent::of_repository(&repo), cwd),
                (None, _) => scope.dead_ends.push(root.clone()),
            },
            Extent::Unreadable(unreadable) => scope.unreadable.push(unreadable.clone()),
            Extent::Machine => {}
        }
        scope
    }

    fn add_found(&mut self, mut found: Found) {
        let mut folders: Vec<_> = found.folders_with_a_gitlink().collect();
        // One root may lie in another.
        folders.sort();
        folders.dedup();
        for root in folders {
            match LooseFolder::at(root) {
                Some(folder) => self.loose_folders.push(folder),
                None if !gitlink::test(root).is_linked() => self.dead_ends.push(root.clone()),
                None => {}
            }
        }
        // A copy must not bring its original into the scope.
        found.worktrees.retain(is_what_it_seems);
        let repos = found.repos().into_iter().map(|repo| {
            let common_dir = repo.common_dir.clone();
            if repo.is_linked() {
                (common_dir, main_checkout(&repo.common_dir, None))
            } else {
                (common_dir, Ok(repo))
            }
        });
        self.add_repos(repos.collect());
        self.unreadable.extend(found.unreadable);
    }

    /// Each comes with its common directory.
    fn add_repos(&mut self, mut opened: Vec<(PathBuf, Result<Repo>)>) {
        for repo in opened.iter_mut().filter_map(|(_, repo)| repo.as_mut().ok()) {
            if apart::is_misled(repo) {
                self.misled.push(repo.clone());
                *repo = repo.without_root();
            }
        }
        let trust: Vec<_> = opened
            .par_iter()
            .map(|(_, repo)| repo.clone().and_then(Repo::trusted))
            .collect();
        for ((common_dir, repo), trusted) in opened.into_iter().zip(trust) {
            match trusted {
                Ok(repo) => self.repos.push(repo),
                Err(error) => {
                    self.unreadable.push(Unreadable {
                        path: layout::home_of(&common_dir).into(),
                        error,
                    });
                    self.untrusted.extend(repo);
                }
            }
        }
    }
}

fn main_checkout(common_dir: &Path, known: Option<&Path>) -> Result<Repo> {
    let usual = Some(layout::home_of(common_dir)).filter(|home| *home != common_dir);
    Repo::open(common_dir, known.or(usual))
}

/// Whether a checkout has a HEAD and an index of its own, and does not merely lead to another's.
fn is_what_it_seems(checkout: &Repo) -> bool {
    let Some(root) = &checkout.work_tree else {
        return true;
    };
    if checkout.is_linked() {
        return LooseFolder::at(root).is_none();
    }
    let leads_to_another_checkout = checkout.git_dir.ends_with(".git")
        && !checkout.git_dir.starts_with(root)
        && !apart::is_misled(checkout);
    !leads_to_another_checkout || matches!(registry::find(&checkout.common_dir, root), Ok(None))
}

/// Gives the folders that a repository lists, and those around it that look like its worktrees.
fn folders_of(repo: &Repo) -> Result<Vec<PathBuf>> {
    let listed = registry::list(&repo.common_dir)?
        .into_iter()
        .filter_map(|listed| listed.root);
    let registered = listed.filter(|root| files::exists(root)).collect();
    let mut all_shapes = Shapes::new(&agents::worktree_places());
    all_shapes.add_from(&config_files::read_about("upkeep", Some(&repo.dirs()))?)?;
    let tools_shapes = Shapes::new(&agents::places_of_tools());
    let unlisted = orphans::find(repo, &tools_shapes, &all_shapes, &registered);
    // In a copy, a listed folder may be the original's.
    let own = registered.into_iter().filter(|root: &PathBuf| {
        LooseFolder::at(root).is_some_and(|folder| {
            folder.old_common_dir() == repo.common_dir
                || !layout::is_git_dir(folder.old_common_dir())
        })
    });
    Ok(own.chain(unlisted).collect())
}
