//! What is left of a worktree that is not sound, and the one command that brings it back.

use std::path::{Path, PathBuf};

use super::apply::checkpoint;
use super::memory;
use crate::error::Result;
use crate::git::expected::{self, Site, Surroundings};
use crate::git::gitlink::{self, Flaw};
use crate::git::objects::Objects;
use crate::git::refs::{self, Head};
use crate::git::repo::Repo;
use crate::git::{abbreviate, registry};
use crate::rescue::{Kind, Rescue};
use crate::sys::files;
use crate::sys::paths::{self, quote, show};

/// The expected root for a path that a person named, which may be a file.
pub fn locate(path: &Path, seen: &[PathBuf]) -> Result<Option<Site>> {
    let dir = if path.is_file() {
        paths::parent(path)
    } else {
        path
    };
    let cwd = super::real(Path::new(".")).ok();
    expected::locate(
        dir,
        &Surroundings {
            cwd: cwd.as_deref(),
            seen,
            may_write_cache: false,
        },
    )
}

pub struct Remains {
    pub root: PathBuf,
    pub flaw: Flaw,
    /// The repository that it belongs to, or would.
    pub repo: Option<Repo>,
    /// Its admin directory, if that is alive and nobody else's.
    pub admin: Option<PathBuf>,
    /// Where it stood. The branch may no longer exist, but the commit does.
    pub head: Option<Head>,
    pub checkpoint: Option<Rescue>,
}

impl Remains {
    pub fn find(site: &Site, flaw: &Flaw) -> Self {
        let root = &site.root;
        let sighting = memory::last_sighting(root).filter(|sighting| sighting.root.0 == *root);
        let known = sighting
            .iter()
            .map(|sighting| &sighting.common_dir.0)
            .chain(&site.repos);
        let repos: Vec<_> = known
            .filter_map(|common_dir| Repo::open(common_dir, None).ok()?.trusted().ok())
            .collect();
        let in_repo = |repo: &Repo| {
            let mut remains = Self {
                root: root.clone(),
                flaw: flaw.clone(),
                repo: Some(repo.clone()),
                admin: None,
                head: None,
                checkpoint: None,
            };
            let seen = sighting
                .as_ref()
                .filter(|sighting| sighting.common_dir.0 == repo.common_dir);
            // What cannot be read is no lead; the denial stands without it.
            let _ = remains.look(repo, seen);
            remains
        };
        let rank = |remains: &Self| (remains.admin.is_none(), remains.head.is_none());
        let nothing = || Self {
            root: root.clone(),
            flaw: flaw.clone(),
            repo: None,
            admin: None,
            head: None,
            checkpoint: None,
        };
        repos
            .iter()
            .map(in_repo)
            .min_by_key(rank)
            .unwrap_or_else(nothing)
    }

    fn look(&mut self, repo: &Repo, seen: Option<&memory::Sighting>) -> Result<()> {
        let mut rescues = Rescue::all(repo)?;
        rescues.retain(|rescue| {
            rescue.manifest.worktree.0 == self.root
                && matches!(rescue.manifest.kind, Kind::Checkpoint | Kind::Prune)
        });
        self.checkpoint = rescues
            .first()
            .filter(|rescue| rescue.manifest.kind == Kind::Checkpoint)
            .cloned();

        let listed = registry::list(&repo.common_dir)?
            .into_iter()
            .find(|listed| listed.root.as_ref() == Some(&self.root));
        let moved = if let Flaw::Moved { admin } = &self.flaw {
            Some(admin.clone())
        } else {
            None
        };
        let is_alive =
            |admin: &PathBuf| gitlink::common_dir_of(admin).as_ref() == Some(&repo.common_dir);
        self.admin = moved
            .or(listed.as_ref().map(|listed| listed.admin.clone()))
            .filter(is_alive);

        let mut leads = Vec::new();
        if let Some(admin) = &self.admin {
            self.checkpoint = checkpoint::of(repo, admin)?;
            leads.push(refs::head(&repo.sibling(admin, None))?);
        } else if let Flaw::Copy { admin, .. } = &self.flaw {
            leads.push(Head {
                branch: None,
                ..refs::head(&repo.sibling(admin, None))?
            });
        }
        leads.extend(listed.map(|damaged| refs::head_file(&damaged.admin)));
        let saved = rescues
            .first()
            .map(|rescue| (rescue.manifest.created, rescue.manifest.head()));
        let mut remembered: Vec<_> = saved
            .into_iter()
            .chain(seen.map(|seen| (seen.time, seen.head())))
            .collect();
        remembered.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
        leads.extend(remembered.into_iter().map(|(_, head)| head));
        let folder = String::from_utf8_lossy(paths::name(&self.root));
        leads.extend(
            [format!("worktree-{folder}"), folder.to_string()].map(|name| Head {
                branch: Some(name),
                commit: None,
            }),
        );

        let objects = Objects::open(repo)?;
        for Head { branch, commit } in leads {
            let tip = branch
                .as_deref()
                .and_then(|name| refs::resolve(repo, &refs::branch_ref(name)).ok()?);
            if let Some(commit) = tip.or(commit).filter(|commit| objects.has(*commit)) {
                self.head = Some(Head {
                    branch,
                    commit: Some(commit),
                });
                break;
            }
        }
        // An earlier worktree in the same place may have left a checkpoint, of another branch.
        let (branch, is_own) = (self.branch().map(str::to_owned), self.admin.is_some());
        self.checkpoint.take_if(|old| {
            !is_own
                && branch.is_some()
                && old.manifest.branch.is_some()
                && old.manifest.branch != branch
        });
        Ok(())
    }

    pub fn branch(&self) -> Option<&str> {
        self.head.as_ref()?.branch.as_deref()
    }

    pub fn problem(&self) -> String {
        format!(
            "the worktree {} is not really there: {}",
            show(&self.root),
            self.flaw
        )
    }

    /// Where the commits are.
    pub fn whereabouts(&self) -> String {
        let Some((branch, commit)) = self
            .head
            .as_ref()
            .and_then(|head| Some((head.branch.as_deref(), head.commit?)))
        else {
            return "no branch is known for it: it was never created, or it was removed with its branch".into();
        };
        let exists = |name: &&str| {
            self.repo.as_ref().is_some_and(|repo| {
                matches!(refs::resolve(repo, &refs::branch_ref(name)), Ok(Some(_)))
            })
        };
        match branch.filter(exists) {
            Some(branch) => format!(
                "its commits are safe on the branch {branch} ({})",
                abbreviate(commit)
            ),
            None => format!(
                "no branch holds it, but its last known commit {} is still there",
                abbreviate(commit)
            ),
        }
    }

    /// The command that makes the worktree sound.
    pub fn way_back(&self) -> String {
        let git = if self.repo.is_some() {
            "git"
        } else {
            "git -C REPOSITORY"
        };
        let (root, name) = (quote(&self.root), self.new_branch());
        if self.head.is_some() || self.admin.is_some() {
            format!("{git} wt-guard restore {root}")
        } else if files::list(&self.root).is_ok_and(|entries| entries.is_empty())
            && !self.root.is_file()
        {
            format!("{git} wt-guard add {root} -b {name}")
        } else {
            format!("{git} wt-guard restore {root} --branch {name}")
        }
    }

    /// A valid name for the branch of a worktree that never had one.
    fn new_branch(&self) -> String {
        let plain = |byte: &u8| {
            if byte.is_ascii_alphanumeric() || *byte == b'_' {
                char::from(*byte)
            } else {
                '-'
            }
        };
        format!(
            "worktree-{}",
            paths::name(&self.root)
                .iter()
                .map(plain)
                .collect::<String>()
        )
    }
}
