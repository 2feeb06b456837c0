//! What lies inside a worktree and is not its own: other worktrees, also those in transit, mounts, the git directory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Hint, Result};
use crate::git::repo::Repo;
use crate::git::{find, layout, registry};
use crate::sys::files::{self, Subtraction};
use crate::sys::mounts::Mounts;
use crate::sys::paths;
use crate::text::show;

/// All paths start at the top of the worktree.
pub struct ForeignPaths {
    root: PathBuf,
    worktrees: Vec<PathBuf>,
    mounts: Vec<PathBuf>,
    git_dir: Option<PathBuf>,
}

impl ForeignPaths {
    /// `root` is the worktree's, which need not be sound.
    pub fn inside(repo: &Repo, root: &Path) -> Result<Self> {
        let mut places = BTreeSet::new();
        let mut worktrees = Vec::new();
        for other in registry::list(&repo.common_dir)?
            .into_iter()
            .filter_map(|listed| listed.root)
        {
            if other != root && other.starts_with(root) {
                places.insert(paths::parent(&other).to_owned());
                if other.exists() {
                    worktrees.push(paths::below(root, &other).into());
                }
            }
        }
        for place in places {
            let in_transit = files::list(&place)?
                .into_iter()
                .filter(|entry| find::is_in_transit(entry));
            worktrees.extend(in_transit.map(|entry| paths::below(root, &entry).to_owned()));
        }
        let mounts = Mounts::read();
        let mounts = mounts.below(root).filter(|point| *point != root);
        Ok(Self {
            root: root.into(),
            worktrees,
            mounts: mounts
                .map(|point| paths::below(root, point).into())
                .collect(),
            git_dir: repo.common_dir.strip_prefix(root).ok().map(Path::to_owned),
        })
    }

    /// Fails if a file would have to take the place of another worktree or a mount, or be written into that worktree.
    pub fn require_room<'a>(&self, arriving: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        for path in arriving {
            let replaced = self
                .worktrees
                .iter()
                .chain(&self.mounts)
                .find(|other| other.starts_with(path));
            let entered = self.worktrees.iter().find(|other| path.starts_with(other));
            if let Some(other) = replaced.or(entered) {
                let message = format!(
                    "{} would overwrite {}, which is another worktree or a mount",
                    show(path),
                    show(other)
                );
                return Err(Error::new(message).hint(Hint::MoveWorktreeOrMount));
            }
        }
        Ok(())
    }

    /// Takes all of it out of `wanted`. A tracked file is the checkout's own, also on another volume.
    pub fn leave_out(
        &self,
        mut wanted: BTreeSet<PathBuf>,
        is_tracked: impl Fn(&Path) -> bool,
    ) -> Result<Subtraction> {
        let others: Vec<_> = self
            .worktrees
            .iter()
            .chain(&self.mounts)
            .chain(&self.git_dir)
            .cloned()
            .collect();
        let mut entered = BTreeSet::new();
        wanted.retain(|path| {
            match others
                .iter()
                .find(|other| path.starts_with(other) && path != *other)
            {
                Some(other) if !is_tracked(path) => {
                    entered.insert(other.clone());
                    false
                }
                _ => true,
            }
        });
        let mut result = files::subtract(&self.root, wanted, &others)?;
        entered.extend(result.excluded);
        result.excluded = entered.into_iter().collect();
        Ok(result)
    }
}

/// Whether a folder is somebody else's by its own looks, as one is that has appeared since the survey.
pub fn is_others_folder(folder: &Path) -> bool {
    // Git writes a new worktree's gitlink before its admin directory is whole. It may be another repository's.
    let is_worktree = layout::read_gitlink(&folder.join(".git")).is_ok_and(|admin| {
        paths::parent(&admin).ends_with("worktrees") && admin.is_dir() && !admin.starts_with(folder)
    });
    is_worktree
        || find::is_in_transit(folder)
        || !files::are_on_one_volume(folder, paths::parent(folder))
}
