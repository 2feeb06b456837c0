//! `--release DIR`: what would break if DIR were moved or deleted.

use std::path::{Path, PathBuf};

use super::survey::chain::{Chain, Link};
use super::survey::store_of;
use crate::error::{Error, Result};
use crate::git::find::Found;
use crate::git::registry;
use crate::sys::files;
use crate::sys::paths::{self, quote, show};

pub struct Release {
    pub dir: PathBuf,
    /// Where we look for borrowers.
    pub roots: Vec<PathBuf>,
}

impl Release {
    pub fn new(dir: &Path, roots: &[PathBuf]) -> Result<Self> {
        let dir = files::existing_dir(dir)?;
        let mut roots = roots
            .iter()
            .map(|root| paths::absolute(root))
            .collect::<Result<Vec<_>>>()?;
        if roots.is_empty() {
            let here = paths::cwd()?;
            if !dir.starts_with(&here) || dir == here {
                return Err(Error::usage(format!(
                    "the current folder does not lie above {}, so its borrowers would be missed",
                    show(&dir)
                ))
                .hint(format!(
                    "name the folders that hold them: `--release {} ROOT`",
                    quote(&dir)
                )));
            }
            roots.push(here);
        }
        if !roots.iter().any(|root| dir.starts_with(root)) {
            roots.push(dir.clone());
        }
        Ok(Self { dir, roots })
    }

    pub fn breaks(&self, chain: &Chain) -> bool {
        chain
            .links
            .iter()
            .any(|link| !link.is_dead() && link.resolved != link.from && self.breaks_link(link))
    }

    /// An entry survives if the way that it spells stays wholly inside DIR, or never enters it.
    fn breaks_link(&self, link: &Link) -> bool {
        let mut way = link
            .spelled
            .ancestors()
            .map(|part| paths::fold(&link.from.join(part)));
        let is_inside = |step: &PathBuf| {
            step.starts_with(&self.dir) || paths::resolve(step).starts_with(&self.dir)
        };
        if link.from.starts_with(&self.dir) {
            let stays_inside = link.spelled.is_relative()
                && way.clone().all(|step| step.starts_with(&self.dir))
                && link.resolved.starts_with(&self.dir);
            !stays_inside && (link.spelled.is_relative() || way.any(|step| is_inside(&step)))
        } else {
            link.resolved.starts_with(&self.dir) || way.any(|step| is_inside(&step))
        }
    }

    /// What lies outside DIR and depends on it in a way that no object can mend.
    pub fn blockers(&self, found: &Found) -> Vec<(PathBuf, Error)> {
        let inside = |path: &Path| path.starts_with(&self.dir);
        let mut blockers = Vec::new();
        let mut block = |path: PathBuf, how: &str, hint: &str| {
            blockers.push((
                path.clone(),
                Error::new(format!("{} {how} {}", show(&path), show(&self.dir))).hint(hint),
            ));
        };
        let listed = found
            .repos
            .iter()
            .filter(|repo| inside(&repo.common_dir))
            .flat_map(|repo| registry::list(&repo.common_dir).unwrap_or_default());
        let met = found
            .worktrees
            .iter()
            .filter(|worktree| inside(&worktree.common_dir))
            .filter_map(|worktree| worktree.work_tree.clone());
        let mut outside: Vec<_> = listed
            .filter_map(|listed| listed.root)
            .chain(met)
            .filter(|root| !inside(root) && root.exists())
            .collect();
        outside.sort();
        outside.dedup();
        for root in outside {
            block(
                root,
                "is a worktree of a repository in",
                "remove it first, or run `git worktree repair` after the move",
            );
        }
        for repo in found
            .repos
            .iter()
            .filter(|repo| !inside(&repo.common_dir) && inside(&store_of(repo)))
        {
            block(
                repo.path(),
                "has its objects folder, by a symlink, in",
                "replace the symlink with a copy",
            );
        }
        for repo in found
            .repos
            .iter()
            .filter(|repo| repo.format.partial && !inside(&repo.common_dir))
        {
            let settings = repo.settings().unwrap_or_default();
            let promisors = settings.remotes().into_iter().filter(|remote| {
                settings
                    .is_on(&format!("remote.{remote}.promisor"))
                    .unwrap_or(true)
            });
            let mut urls =
                promisors.filter_map(|remote| settings.bytes(&format!("remote.{remote}.url")));
            if urls.any(|url| {
                inside(&paths::resolve(&repo.path().join(paths::from_bytes(
                    url.strip_prefix(b"file://").unwrap_or(&url),
                ))))
            }) {
                block(
                    repo.path(),
                    "is a partial clone that fetches its files from",
                    "point it at another remote with `git remote set-url`",
                );
            }
        }
        blockers
    }
}
