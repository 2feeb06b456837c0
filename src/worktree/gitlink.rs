//! The gitlink test: is there really a worktree at this root? It reads a few files and starts no process.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::git::layout::{self, Dirs, Unusable};
use crate::sys::{identity, paths};
use crate::text::show;

/// What the `.git` of a folder turns out to be.
#[derive(Clone, Debug, PartialEq)]
pub enum RootState {
    /// A gitlink to a live admin directory that points back.
    Linked(Dirs),
    /// A whole repository: a main checkout, a submodule, or one with a separate git directory.
    Whole(Dirs),
    Broken(Flaw),
}

impl RootState {
    pub fn is_linked(&self) -> bool {
        matches!(self, Self::Linked(_))
    }

    pub fn is_linked_to(&self, admin: &Path) -> bool {
        matches!(self, Self::Linked(dirs) if identity::is_same(&dirs.git_dir, admin))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    /// Git itself would not find a repository here.
    Unusable(Unusable),
    /// The admin directory belongs to another folder that still uses it.
    Copied { admin: PathBuf, original: PathBuf },
    /// The admin directory does not point back, so `git worktree prune` would cut this folder loose.
    Moved { admin: PathBuf },
    /// A linked worktree should be here, and another repository is.
    Foreign { git_dir: PathBuf },
}

impl Flaw {
    /// Gives the state as the manual, the JSON and the event log call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unusable(Unusable::FolderGone) => "missing",
            Self::Unusable(Unusable::NoDotGit) => "ghost",
            Self::Unusable(Unusable::Invalid { .. }) => "invalid",
            Self::Unusable(Unusable::DeadTarget { .. }) => "orphaned",
            Self::Copied { .. } => "copied",
            Self::Moved { .. } => "moved",
            Self::Foreign { .. } => "foreign",
        }
    }

    /// Whether the gitlink points at an admin directory that is gone or damaged.
    pub fn is_orphaned(&self) -> bool {
        matches!(self, Self::Unusable(Unusable::DeadTarget { .. }))
    }

    /// Whether the gitlink itself shows that this was a linked worktree.
    pub fn is_of_linked_worktree(&self) -> bool {
        match self {
            Self::Copied { .. } | Self::Moved { .. } => true,
            Self::Unusable(Unusable::DeadTarget { target }) => {
                paths::parent(target).ends_with("worktrees")
            }
            _ => false,
        }
    }

    /// Gives the repository that the gitlink leads into, if nothing of that is here.
    pub fn absent_repository(&self) -> Option<&Path> {
        let common_dir = self
            .admin()
            .filter(|_| self.is_orphaned() && self.is_of_linked_worktree())?
            .parent()?
            .parent()?;
        (!common_dir.exists()).then_some(common_dir)
    }

    /// Gives the admin directory that the gitlink names.
    pub fn admin(&self) -> Option<&Path> {
        match self {
            Self::Copied { admin, .. } | Self::Moved { admin } => Some(admin),
            Self::Unusable(Unusable::DeadTarget { target }) => Some(target),
            _ => None,
        }
    }
}

impl Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unusable(why) => why.fmt(f),
            Self::Copied { original, .. } => {
                write!(
                    f,
                    "it is a copy of {}, and shares its HEAD and index",
                    show(original)
                )
            }
            Self::Moved { .. } => {
                f.write_str("it was moved, or its repository no longer points back at it")
            }
            Self::Foreign { git_dir } => {
                write!(
                    f,
                    "its .git leads to {}, not to a worktree of its own",
                    show(git_dir)
                )
            }
        }
    }
}

/// Judges the real path `root` by git's own rules, and by the pointer back, which git does not check.
pub fn test(root: &Path) -> RootState {
    judge(root, layout::follow(root))
}

/// As [`test()`], for a caller that knows the folder to be there, or need not tell a missing one from a ghost. This
/// saves the hook one look for each folder of a path.
pub fn test_existing(root: &Path) -> RootState {
    judge(root, layout::follow_existing(root))
}

fn judge(root: &Path, followed: Result<Dirs, Unusable>) -> RootState {
    let dirs = match followed {
        Ok(dirs) if dirs.is_linked() => dirs,
        Ok(dirs) => return RootState::Whole(dirs),
        Err(why) => return RootState::Broken(Flaw::Unusable(why)),
    };
    match layout::registered_root(&dirs.git_dir) {
        Some(registered) if identity::is_same(&registered, root) => RootState::Linked(dirs),
        Some(original) if layout::follow(&original).as_ref() == Ok(&dirs) => {
            RootState::Broken(Flaw::Copied {
                admin: dirs.git_dir,
                original,
            })
        }
        _ => RootState::Broken(Flaw::Moved {
            admin: dirs.git_dir,
        }),
    }
}
