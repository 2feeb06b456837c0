//! What would break if a folder were moved or deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::borrower::store_of;
use super::chain::{Chain, Link};
use crate::error::{Error, Hint, Result};
use crate::git::find::Found;
use crate::git::local_remote::LocalRemote;
use crate::git::registry;
use crate::git::repo::Repo;
use crate::sys::working_dir::WorkingDir;
use crate::sys::{identity, paths};
use crate::text::show;

#[derive(Clone, Debug)]
pub struct Release {
    pub folder: PathBuf,
    /// Where we look for borrowers.
    pub roots: Vec<PathBuf>,
}

/// Something outside the folder that depends on it in a way that no object can mend, or of which we cannot tell.
#[derive(Clone, Debug)]
pub struct Blocker {
    pub path: PathBuf,
    pub error: Error,
    /// It could be pointed at the folder's new place, if we knew that.
    pub is_mended_by_a_move: bool,
}

impl Blocker {
    pub fn new(path: &Path, error: Error) -> Self {
        Self {
            path: path.into(),
            error,
            is_mended_by_a_move: false,
        }
    }

    fn mended_by_a_move(mut self) -> Self {
        self.is_mended_by_a_move = true;
        self
    }
}

impl Release {
    pub fn new(folder: &Path, roots: &[PathBuf], cwd: &WorkingDir) -> Result<Self> {
        let folder = cwd.resolve_folder(folder)?;
        let mut roots: Vec<_> = roots
            .iter()
            .map(|root| cwd.resolve(root))
            .collect::<Result<_>>()?;
        if roots.is_empty() {
            let here = cwd.require()?;
            if !folder.starts_with(here) || folder == here {
                let message = format!(
                    "the current folder does not lie above {}, so its borrowers would be missed",
                    show(&folder)
                );
                return Err(Error::usage(message).hint(Hint::NameRoots {
                    above: paths::parent(&folder).into(),
                    folder: folder.into(),
                }));
            }
            roots.push(here.into());
        }
        if !roots.iter().any(|root| folder.starts_with(root)) {
            roots.push(folder.clone());
        }
        Ok(Self { folder, roots })
    }

    fn holds(&self, path: &Path) -> bool {
        identity::is_within(path, &self.folder)
    }

    pub fn would_break(&self, chain: &Chain) -> bool {
        chain.links.iter().any(|link| self.would_break_link(link))
    }

    /// An entry survives if the way that it spells stays wholly inside the folder, or never enters it.
    pub fn would_break_link(&self, link: &Link) -> bool {
        if link.is_dead() || link.resolved == link.from {
            return false;
        }
        let way: Vec<_> = link
            .spelled
            .ancestors()
            .map(|part| paths::without_dots(&link.from.join(part)))
            .collect();
        let moves_along = self.holds(&link.from) && link.spelled.is_relative();
        if moves_along {
            let stays_inside =
                self.holds(&link.resolved) && way.iter().all(|step| self.holds(step));
            return !stays_inside;
        }
        self.holds(&link.resolved)
            || way
                .iter()
                .any(|step| self.holds(step) || self.holds(&identity::resolve(step)))
    }

    pub fn blockers(&self, found: &Found) -> Vec<Blocker> {
        let (inside, outside): (Vec<_>, Vec<_>) = found
            .repos()
            .into_iter()
            .partition(|repo| self.holds(&repo.common_dir));
        let mut blockers = Vec::new();

        let met = found
            .worktrees
            .iter()
            .filter(|worktree| self.holds(&worktree.common_dir));
        let mut worktrees: BTreeSet<_> = met
            .filter_map(|worktree| worktree.work_tree.clone())
            .collect();
        for repo in &inside {
            match registry::list(&repo.common_dir) {
                Ok(listed) => worktrees.extend(listed.into_iter().filter_map(|listed| listed.root)),
                Err(error) => blockers.push(Blocker::new(repo.home(), error)),
            }
        }
        for root in worktrees
            .iter()
            .filter(|root| root.exists() && !self.holds(root))
        {
            blockers.push(
                self.blocker(
                    root,
                    "is a worktree of a repository in",
                    Hint::RemoveOrRepairWorktree,
                )
                .mended_by_a_move(),
            );
        }
        for repo in outside.iter().filter(|repo| self.holds(&store_of(repo))) {
            let how = "has its objects folder, by a symlink, in";
            blockers.push(self.blocker(repo.home(), how, Hint::ReplaceObjectsSymlink));
        }
        for repo in outside.iter().filter(|repo| repo.format.is_partial) {
            match self.is_promisor_of(repo) {
                Ok(false) => {}
                Ok(true) => {
                    let how = "is a partial clone that fetches its files from";
                    blockers.push(
                        self.blocker(repo.home(), how, Hint::ChangeRemote)
                            .mended_by_a_move(),
                    );
                }
                Err(error) => blockers.push(Blocker::new(repo.home(), error)),
            }
        }
        blockers
    }

    fn blocker(&self, path: &Path, how: &str, hint: Hint) -> Blocker {
        let error = Error::new(format!("{} {how} {}", show(path), show(&self.folder))).hint(hint);
        Blocker::new(path, error)
    }

    fn is_promisor_of(&self, partial_clone: &Repo) -> Result<bool> {
        let promisors = partial_clone.settings()?.promisor_remotes()?;
        Ok(LocalRemote::all_of(partial_clone)?
            .iter()
            .any(|remote| promisors.contains(&remote.name) && self.holds(&remote.place)))
    }
}
