//! The gitlink test: is there really a worktree at this root? It reads a few files and starts no process.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::sys::paths::{self, show};
use crate::sys::{files, input};

/// What the `.git` of a folder turns out to be.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// A gitlink to a live admin directory that points back.
    Linked {
        admin: PathBuf,
        common_dir: PathBuf,
    },
    /// A whole repository: a main checkout, a submodule, or one with a separate git directory.
    Whole {
        git_dir: PathBuf,
    },
    Broken(Flaw),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    FolderGone,
    NoLink,
    /// Something is there that git does not accept.
    Invalid(String),
    /// The link is well formed, but no repository is where it points.
    DeadTarget(PathBuf),
    /// The admin directory belongs to another folder that still uses it.
    Copy {
        admin: PathBuf,
        original: PathBuf,
    },
    /// The admin directory does not point back, so `git worktree prune` would cut this folder loose.
    Moved {
        admin: PathBuf,
    },
    /// A linked worktree should be here, and another repository is.
    Foreign(PathBuf),
}

impl Flaw {
    pub fn name(&self) -> &'static str {
        match self {
            Self::FolderGone => "missing",
            Self::NoLink => "ghost",
            Self::Invalid(_) => "invalid",
            Self::DeadTarget(_) => "orphaned",
            Self::Copy { .. } => "copied",
            Self::Moved { .. } => "moved",
            Self::Foreign(_) => "foreign",
        }
    }

    /// Whether the link itself shows that this was a linked worktree.
    pub fn is_of_linked_worktree(&self) -> bool {
        match self {
            Self::Copy { .. } | Self::Moved { .. } => true,
            Self::DeadTarget(target) => paths::name(paths::parent(target)) == b"worktrees",
            _ => false,
        }
    }

    /// The admin directory that the link names.
    pub fn admin(&self) -> Option<&Path> {
        match self {
            Self::Copy { admin, .. } | Self::Moved { admin } | Self::DeadTarget(admin) => {
                Some(admin)
            }
            _ => None,
        }
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::FolderGone => f.write_str("its folder does not exist"),
            Self::NoLink => {
                f.write_str("it has no .git, so git would act on a repository above it, or on none")
            }
            Self::Invalid(why) => write!(f, "its .git is not usable: {why}"),
            Self::DeadTarget(target) => write!(
                f,
                "its .git points at {}, which is gone or damaged",
                show(target)
            ),
            Self::Copy { original, .. } => {
                write!(
                    f,
                    "it is a copy of {}, and shares its HEAD and index",
                    show(original)
                )
            }
            Self::Moved { .. } => {
                f.write_str("it was moved, or its repository no longer points back at it")
            }
            Self::Foreign(git_dir) => write!(
                f,
                "its .git leads to {}, not to a worktree of its own",
                show(git_dir)
            ),
        }
    }
}

/// Judges the real path `root` by git's own rules, and by the pointer back, which git does not check.
pub fn test(root: &Path) -> Link {
    let git_dir = match follow(root) {
        Ok(git_dir) => git_dir,
        Err(flaw) => return Link::Broken(flaw),
    };
    let Some(common_dir) = common_dir_of(&git_dir) else {
        let is_own_folder = git_dir == root.join(".git");
        let not_a_repository = Flaw::Invalid("it is a folder that holds no repository".into());
        return Link::Broken(if is_own_folder {
            not_a_repository
        } else {
            Flaw::DeadTarget(git_dir)
        });
    };
    if common_dir == git_dir {
        return Link::Whole { git_dir };
    }
    let is_here = |other: &Path| other == root || same_folder(other, root);
    match registered_root(&git_dir) {
        Some(back) if is_here(&back) => Link::Linked {
            admin: git_dir,
            common_dir,
        },
        Some(back) if follow(&back).is_ok_and(|theirs| theirs == git_dir) => {
            Link::Broken(Flaw::Copy {
                admin: git_dir,
                original: back,
            })
        }
        _ => Link::Broken(Flaw::Moved { admin: git_dir }),
    }
}

/// Two spellings of one folder, as on a filesystem that ignores case or under a bind mount.
fn same_folder(a: &Path, b: &Path) -> bool {
    matches!((a.metadata(), b.metadata()), (Ok(a), Ok(b)) if files::identity(&a) == files::identity(&b))
}

/// Where the `.git` of `root` leads.
fn follow(root: &Path) -> Result<PathBuf, Flaw> {
    let dot_git = root.join(".git");
    match dot_git.metadata() {
        Ok(meta) if meta.is_dir() => Ok(if dot_git.is_symlink() {
            paths::resolve(&dot_git)
        } else {
            dot_git
        }),
        Ok(_) => read_gitfile(&dot_git),
        Err(error) if input::is_absent(&error) => Err(if root.is_dir() {
            Flaw::NoLink
        } else {
            Flaw::FolderGone
        }),
        Err(error) => Err(Flaw::Invalid(error.to_string())),
    }
}

pub fn read_gitfile(file: &Path) -> Result<PathBuf, Flaw> {
    let content =
        input::read(file, input::SMALL).map_err(|error| Flaw::Invalid(error.to_string()))?;
    let target = content
        .strip_prefix(b"gitdir: ")
        .ok_or(Flaw::Invalid("it does not start with `gitdir: `".into()))?;
    let target = target
        .trim_end_with(|c| c == '\n' || c == '\r')
        .split_str("\0")
        .next()
        .unwrap_or_default();
    if target.is_empty() {
        return Err(Flaw::Invalid("it names no path".into()));
    }
    Ok(paths::resolve(
        &paths::parent(file).join(paths::from_bytes(target)),
    ))
}

/// The common directory of `git_dir`, if git would accept that as a repository.
pub fn common_dir_of(git_dir: &Path) -> Option<PathBuf> {
    let head = git_dir.join("HEAD");
    let valid_head = match std::fs::read_link(&head) {
        Ok(target) => target.starts_with("refs"),
        Err(_) => input::read_line(&head).is_some_and(|head| match head.strip_prefix(b"ref:") {
            Some(name) => name.trim_ascii_start().starts_with(b"refs/"),
            None => head
                .get(..40)
                .is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)),
        }),
    };
    if !valid_head {
        return None;
    }
    let common_dir = match input::read_line(&git_dir.join("commondir")) {
        Some(path) => paths::resolve(&git_dir.join(paths::from_bytes(&path))),
        None => git_dir.to_owned(),
    };
    (common_dir.join("objects").is_dir() && common_dir.join("refs").is_dir()).then_some(common_dir)
}

/// The worktree that an admin directory points back at.
pub fn registered_root(admin: &Path) -> Option<PathBuf> {
    let line = input::read_line(&admin.join("gitdir")).filter(|line| !line.is_empty())?;
    let root = line.strip_suffix(b"/.git").unwrap_or(&line);
    Some(paths::resolve(&admin.join(paths::from_bytes(root))))
}

/// Writes the pointer from an admin directory to its worktree.
pub fn point_back(admin: &Path, root: &Path) -> crate::error::Result<()> {
    files::write_atomic(
        &admin.join("gitdir"),
        &[paths::bytes(root), b"/.git\n"].concat(),
    )
}

/// Writes the `.git` of a worktree.
pub fn point_at(root: &Path, admin: &Path) -> crate::error::Result<()> {
    files::write_atomic(
        &root.join(".git"),
        &[b"gitdir: ", paths::bytes(admin), b"\n"].concat(),
    )
}
