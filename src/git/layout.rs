//! How a checkout and its repository point at each other on disk. This reads a few files and starts no process.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::error::Result;
use crate::sys::{files, identity, input, paths, write};
use crate::text::ReportPath;

/// The two directories of a repository as one worktree sees it. They differ only for a linked worktree, whose git
/// directory is its admin directory below `worktrees/`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dirs {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl Dirs {
    /// Gives `None` unless git would accept `git_dir` as a repository.
    pub fn of(git_dir: &Path) -> Option<Self> {
        if !has_valid_head(git_dir) {
            return None;
        }
        let common_dir = match input::read_line(&git_dir.join("commondir")) {
            Some(path) => identity::resolve(&git_dir.join(paths::from_bytes(&path))),
            None => git_dir.to_owned(),
        };
        if !common_dir.join("objects").is_dir() || !common_dir.join("refs").is_dir() {
            return None;
        }
        Some(Self {
            git_dir: git_dir.into(),
            common_dir,
        })
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }
}

pub fn is_git_dir(folder: &Path) -> bool {
    Dirs::of(folder).is_some()
}

pub fn has_valid_head(git_dir: &Path) -> bool {
    let head = git_dir.join("HEAD");
    if let Ok(target) = std::fs::read_link(&head) {
        return target.starts_with("refs");
    }
    let line = input::read_line(&head).unwrap_or_default();
    match line.strip_prefix(b"ref:") {
        Some(name) => name.trim_ascii_start().starts_with(b"refs/"),
        None => line
            .get(..40)
            .is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit)),
    }
}

/// Why a folder's `.git` leads to no repository.
#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum Unusable {
    #[strum(to_string = "its folder does not exist")]
    FolderGone,
    #[strum(to_string = "it has no .git, so git would act on a repository above it, or on none")]
    NoDotGit,
    /// Something is there that git does not accept.
    #[strum(to_string = "its .git is not usable: {why}")]
    Invalid { why: String },
    /// The gitlink is well formed, but no repository is where it points.
    #[strum(to_string = "its .git points at {target}, which is gone or damaged")]
    DeadTarget { target: ReportPath },
}

fn invalid(why: impl ToString) -> Unusable {
    Unusable::Invalid {
        why: why.to_string(),
    }
}

/// Follows the `.git` of the real path `root`, by git's own rules.
pub fn follow(root: &Path) -> Result<Dirs, Unusable> {
    match follow_existing(root) {
        Err(Unusable::NoDotGit) if !root.is_dir() => Err(Unusable::FolderGone),
        followed => followed,
    }
}

/// As [`follow`], without a look at whether `root` itself is there. One that is gone just has no `.git`.
pub fn follow_existing(root: &Path) -> Result<Dirs, Unusable> {
    let dot_git = root.join(".git");
    let git_dir = match dot_git.metadata() {
        Ok(meta) if !meta.is_dir() => read_gitlink(&dot_git)?,
        Ok(_) if dot_git.is_symlink() => identity::resolve(&dot_git),
        Ok(_) => {
            return Dirs::of(&dot_git)
                .ok_or_else(|| invalid("it is a folder that holds no repository"));
        }
        Err(error) if !input::is_absent(&error) => return Err(invalid(error)),
        Err(_) => return Err(Unusable::NoDotGit),
    };
    Dirs::of(&git_dir).ok_or_else(|| Unusable::DeadTarget {
        target: git_dir.into(),
    })
}

/// Reads a gitlink, which is a `.git` file that names the git directory.
pub fn read_gitlink(file: &Path) -> Result<PathBuf, Unusable> {
    read_gitlink_from(file, paths::parent(file))
}

/// As [`read_gitlink`], where a relative path starts at `start`.
pub fn read_gitlink_from(file: &Path, start: &Path) -> Result<PathBuf, Unusable> {
    let content = input::read(file, input::SMALL).map_err(invalid)?;
    let Some(line) = content.strip_prefix(b"gitdir: ") else {
        return Err(invalid("it does not start with `gitdir: `"));
    };
    let line = line.trim_end_with(|c| c == '\n' || c == '\r');
    let target = line.split_str("\0").next().unwrap_or_default();
    if target.is_empty() {
        return Err(invalid("it names no path"));
    }
    Ok(identity::resolve(&start.join(paths::from_bytes(target))))
}

/// Gives the worktree that an admin directory points back at.
pub fn registered_root(admin: &Path) -> Option<PathBuf> {
    registered_root_from(admin, admin)
}

/// As [`registered_root`], where a relative path starts at `start`.
pub fn registered_root_from(admin: &Path, start: &Path) -> Option<PathBuf> {
    let line = input::read_line(&admin.join("gitdir")).filter(|line| !line.is_empty())?;
    let root = line.strip_suffix(b"/.git").unwrap_or(&line);
    Some(identity::resolve(&start.join(paths::from_bytes(root))))
}

/// Gives the main checkout of a common directory, or the directory itself if it is bare or stands apart.
pub fn home_of(common_dir: &Path) -> &Path {
    if common_dir.ends_with(".git") {
        paths::parent(common_dir)
    } else {
        common_dir
    }
}

/// Gives the worktree of a git directory as far as the layout tells, without a look at `core.worktree`.
pub fn usual_work_tree(dirs: &Dirs) -> Option<PathBuf> {
    if dirs.is_linked() {
        return registered_root(&dirs.git_dir);
    }
    let home = home_of(&dirs.common_dir);
    (home != dirs.common_dir).then(|| home.into())
}

/// How the two ends of a worktree's link name each other.
#[derive(Clone, Copy, Debug)]
pub enum LinkStyle {
    Absolute,
    Relative,
}

impl LinkStyle {
    fn spell(self, from: &Path, to: &Path) -> PathBuf {
        match self {
            Self::Absolute => to.into(),
            Self::Relative => paths::way_between(from, to),
        }
    }
}

/// Writes the pointer from an admin directory back to its worktree.
pub fn point_back(admin: &Path, root: &Path, style: LinkStyle) -> Result<()> {
    let way = style.spell(admin, root);
    write::replace(
        &admin.join("gitdir"),
        &[paths::bytes(&way), b"/.git\n"].concat(),
    )
}

/// Writes the gitlink of a worktree.
pub fn point_at(root: &Path, admin: &Path, style: LinkStyle) -> Result<()> {
    write_gitlink(root, &style.spell(root, admin))
}

/// Writes a gitlink with `target` spelled just as it is given.
pub fn write_gitlink(root: &Path, target: &Path) -> Result<()> {
    // What a killed run has left here would show as an untracked file.
    for file in files::list(root)?
        .iter()
        .filter(|file| write::is_temporary(file) && file.is_file())
    {
        write::remove(file)?;
    }
    write::replace(
        &root.join(".git"),
        &[b"gitdir: ", paths::bytes(target), b"\n"].concat(),
    )
}
