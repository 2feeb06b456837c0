//! A repository as a value: where it is, what format it has, and whether we may touch it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::gitlink::{self, Flaw, Link};
use super::run::Git;
use super::settings::{Place, Settings};
use crate::error::{Error, Result};
use crate::sys::paths::{self, quote, show};
use crate::sys::{files, process};

/// Extensions under which our reading of refs, objects and worktrees holds. gix would open any.
const KNOWN_EXTENSIONS: [&str; 10] = [
    "compatobjectformat",
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "refstorage",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];

/// One worktree of a repository, or a bare one. All paths are real.
#[derive(Clone, Debug)]
pub struct Repo {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub work_tree: Option<PathBuf>,
    pub format: Format,
    /// The index that our caller's git is using, as in a pre-commit hook.
    pub caller_index: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub hash: gix::hash::Kind,
    pub reftable: bool,
    /// A partial clone: a remote has promised the objects that it lacks.
    pub partial: bool,
    /// Git never deletes an object here.
    pub precious: bool,
}

impl Repo {
    /// The repository that a command starts in: the one at or above `root`, else the caller's.
    pub fn discover(root: Option<&Path>) -> Result<Self> {
        let repo = match (
            root,
            std::env::var_os("GIT_DIR").filter(|dir| !dir.is_empty()),
        ) {
            (Some(root), _) => Self::above(&files::existing_dir(root)?)?,
            (None, None) => Self::above(&paths::cwd()?)?,
            // Naming the directory is the caller's word that it is trusted, as it is for git.
            (None, Some(git_dir)) => {
                return Self::from_environment(&paths::absolute(git_dir.as_ref())?);
            }
        };
        repo.trusted()
    }

    fn from_environment(git_dir: &Path) -> Result<Self> {
        let git_dir = if git_dir.is_file() {
            gitlink::read_gitfile(git_dir).unwrap_or_default()
        } else {
            git_dir.into()
        };
        let mut repo = Self::open(&git_dir, Some(&paths::cwd()?))?;
        let variable = |name| {
            std::env::var_os(name)
                .map(|path| paths::absolute(path.as_ref()))
                .transpose()
        };
        repo.work_tree = variable("GIT_WORK_TREE")?.or(repo.work_tree);
        repo.caller_index = variable("GIT_INDEX_FILE")?;
        Ok(repo)
    }

    fn above(start: &Path) -> Result<Self> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> = std::env::split_paths(&ceilings)
            .filter(|dir| dir.is_absolute())
            .collect();
        let is_ceiling = |dir: &Path| {
            dir != start
                && ceilings
                    .iter()
                    .any(|ceiling| paths::resolve(ceiling) == dir)
        };
        for dir in start.ancestors().take_while(|dir| !is_ceiling(dir)) {
            if let Some(repo) = Self::at(dir)? {
                return Ok(repo);
            }
        }
        Err(
            Error::new(format!("{} is not in a git repository", show(start)))
                .hint("run this in one, or name one"),
        )
    }

    /// The repository whose worktree or git directory is exactly `dir`. Its owner is not checked.
    pub fn at(dir: &Path) -> Result<Option<Self>> {
        match gitlink::test(dir) {
            Link::Linked { admin: git_dir, .. }
            | Link::Whole { git_dir }
            | Link::Broken(Flaw::Copy { admin: git_dir, .. } | Flaw::Moved { admin: git_dir }) => {
                Self::open(&git_dir, Some(dir)).map(Some)
            }
            _ if gitlink::common_dir_of(dir).is_some() => Self::open(dir, None).map(Some),
            Link::Broken(Flaw::NoLink | Flaw::FolderGone) => Ok(None),
            Link::Broken(flaw) => Err(Error::new(format!(
                "{} is not a usable repository: {flaw}",
                show(dir)
            ))
            .hint(format!(
                "if it was a worktree, run `git wt-guard restore {}`",
                quote(dir)
            ))),
        }
    }

    /// `work_tree` is where the `.git` was found; the repository's own settings may overrule it.
    pub fn open(git_dir: &Path, work_tree: Option<&Path>) -> Result<Self> {
        let common_dir = gitlink::common_dir_of(git_dir)
            .ok_or_else(|| Error::new(format!("{} is not a git directory", show(git_dir))))?;
        let config = Settings::of_file(&common_dir.join("config"))?;
        let format = Format::read(&config).map_err(|what| {
            Error::new(format!(
                "{} uses {what}, which this release does not know",
                show(&common_dir)
            ))
            .hint("upgrade git-upkeep")
        })?;

        let mut work_tree = work_tree.map(Path::to_owned);
        let per_worktree = config.is_on("extensions.worktreeConfig")?;
        let own = per_worktree
            .then(|| Settings::of_file(&git_dir.join("config.worktree")))
            .transpose()?;
        for config in (git_dir == common_dir)
            .then_some(config)
            .into_iter()
            .chain(own)
        {
            if config.is_on("core.bare")? {
                work_tree = None;
            } else if let Some(elsewhere) = config
                .bytes("core.worktree")
                .filter(|_| work_tree.is_some())
            {
                work_tree = Some(paths::resolve(&git_dir.join(paths::from_bytes(&elsewhere))));
            }
        }
        Ok(Self {
            git_dir: git_dir.into(),
            common_dir,
            work_tree,
            format,
            caller_index: None,
        })
    }

    /// Another worktree of this repository.
    pub fn sibling(&self, git_dir: &Path, work_tree: Option<&Path>) -> Self {
        Self {
            git_dir: git_dir.into(),
            work_tree: work_tree.map(Path::to_owned),
            caller_index: None,
            ..self.clone()
        }
    }

    /// This worktree at another place, as while its folder is renamed.
    pub fn with_root(&self, root: &Path) -> Self {
        self.sibling(&self.git_dir, Some(root))
    }

    /// The repository as a whole, apart from any worktree.
    pub fn common(&self) -> Self {
        self.sibling(&self.common_dir, None)
    }

    /// Honours `safe.directory`. We name the git directory in every call, and git checks only those that it finds.
    pub fn trusted(self) -> Result<Self> {
        let ours = |path: &Path| {
            path.metadata()
                .is_ok_and(|meta| meta.uid() == process::our_user())
        };
        let dir = self.work_tree.clone().unwrap_or_else(|| self.path());
        if ours(&self.git_dir) && ours(&dir) {
            return Ok(self);
        }
        let answer = Git::at(&dir)
            .env("GIT_CEILING_DIRECTORIES", paths::parent(&dir))
            .args(["rev-parse", "--git-dir"])
            .run();
        match answer {
            Ok(_) => Ok(self),
            Err(error) if error.message.contains("dubious ownership") => Err(Error::new(format!(
                "git refuses {}, because another user owns it",
                show(&dir)
            ))
            .hint(format!(
                "run as its owner, or trust it: `git config --global --add safe.directory {}`",
                quote(&dir)
            ))),
            Err(error) => Err(error),
        }
    }

    /// The folder by which people know the repository: its main checkout, if it has one that we can tell.
    pub fn path(&self) -> PathBuf {
        match &self.work_tree {
            Some(root) if !self.is_linked() => root.clone(),
            _ => home_of(&self.common_dir),
        }
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    pub fn root(&self) -> Result<&Path> {
        let bare = || {
            Error::new(format!("{} has no worktree", show(&self.git_dir))).hint("name a checkout")
        };
        self.work_tree.as_deref().ok_or_else(bare)
    }

    /// Git, pinned to this repository so that it can never climb to another.
    pub fn git(&self) -> Git {
        let mut git =
            Git::at(self.work_tree.as_ref().unwrap_or(&self.git_dir)).env("GIT_DIR", &self.git_dir);
        for (name, path) in [
            ("GIT_WORK_TREE", &self.work_tree),
            ("GIT_INDEX_FILE", &self.caller_index),
        ] {
            if let Some(path) = path {
                git = git.env(name, path);
            }
        }
        git
    }

    pub fn settings(&self) -> Result<Settings> {
        Settings::load(Some(Place {
            git_dir: &self.git_dir,
            common_dir: &self.common_dir,
        }))
    }

    pub fn index_path(&self) -> PathBuf {
        self.caller_index
            .clone()
            .unwrap_or_else(|| self.git_dir.join("index"))
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir
            .join("shallow")
            .metadata()
            .is_ok_and(|meta| meta.len() > 0)
    }

    /// Where we keep `what` for this repository, so that it outlives any worktree.
    pub fn ours(&self, what: &str) -> PathBuf {
        self.common_dir.join("upkeep").join(what)
    }

    /// The lock that a job, a reset or a removal takes on this worktree.
    pub fn lock_path(&self) -> PathBuf {
        self.ours("locks").join(self.key())
    }

    /// A file name that stands for this worktree, wherever its folder moves.
    pub fn key(&self) -> PathBuf {
        // Git never gives an admin directory a name with a blank in it.
        paths::from_bytes(if self.is_linked() {
            paths::name(&self.git_dir)
        } else {
            b"main worktree"
        })
    }
}

/// The main checkout of a common directory, or itself if it is bare or stands apart.
pub fn home_of(common_dir: &Path) -> PathBuf {
    if paths::name(common_dir) == b".git" {
        paths::parent(common_dir)
    } else {
        common_dir
    }
    .into()
}

impl Format {
    fn read(config: &Settings) -> Result<Self, String> {
        let version = config
            .text("core.repositoryFormatVersion")
            .unwrap_or("0".into());
        let unknown =
            |key: &String| !KNOWN_EXTENSIONS.contains(&key.trim_start_matches("extensions."));
        match (
            version.as_str(),
            config.keys("extensions").into_iter().find(unknown),
        ) {
            ("0", _) | ("1", None) => {}
            ("1", Some(key)) => return Err(key),
            _ => return Err(format!("repository format {version}")),
        }
        let hash = match config.text("extensions.objectFormat").as_deref() {
            None | Some("sha1") => gix::hash::Kind::Sha1,
            Some("sha256") => gix::hash::Kind::Sha256,
            Some(other) => return Err(format!("the object format {other}")),
        };
        let reftable = match config.text("extensions.refStorage").as_deref() {
            None | Some("files") => false,
            Some("reftable") => true,
            Some(other) => return Err(format!("the ref storage {other}")),
        };
        let is_on = |key: &str| config.is_on(key).unwrap_or(false);
        let partial = config.text("extensions.partialClone").is_some()
            || config
                .keys("remote")
                .iter()
                .any(|key| key.ends_with(".promisor") && is_on(key));
        Ok(Self {
            hash,
            reftable,
            partial,
            precious: is_on("extensions.preciousObjects"),
        })
    }
}
