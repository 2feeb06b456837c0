//! A repository as a value: where it is, what format it has, and whether we may touch it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use super::format::Format;
use super::ids::{ObjectId, parse_id};
use super::layout::{self, Dirs, LinkStyle, Unusable};
use super::run::Git;
use super::settings::Settings;
use super::{config_files, handover};
use crate::error::{Error, ErrorKind, Hint, Result};
use crate::sys::access::{self, Sharing};
use crate::sys::working_dir::WorkingDir;
use crate::sys::{identity, input, paths, write};
use crate::text::show;

/// The key of the main checkout. Git never gives an admin directory a name with a blank in it.
pub const MAIN_WORKTREE: &str = "main worktree";

/// One worktree of a repository, or a bare one. All paths are real.
#[derive(Clone, Debug)]
pub struct Repo {
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub work_tree: Option<PathBuf>,
    pub format: Format,
    /// The index that our caller's git is using, as in a pre-commit hook.
    pub caller_index: Option<PathBuf>,
    /// `core.worktree` names a folder that is gone, as after `git rm` of a submodule.
    names_a_lost_folder: bool,
    /// Git is asked once, when the settings are first needed.
    settings: Arc<OnceLock<Result<Settings>>>,
}

impl Repo {
    /// Finds the repository that git itself would work on where the caller stands.
    pub fn of_caller(cwd: &WorkingDir) -> Result<Self> {
        let variable = |name| match std::env::var_os(name) {
            Some(path) if !path.is_empty() => cwd.resolve(path.as_ref()).map(Some),
            _ => Ok(None),
        };
        let Some(mut git_dir) = variable("GIT_DIR")? else {
            return Self::containing(cwd.require()?);
        };
        if git_dir.is_file()
            && let Ok(target) = layout::read_gitlink(&git_dir)
        {
            git_dir = target;
        }
        // Naming the directory is the caller's word that it is trusted, as it is for git.
        let mut repo = Self::open(&git_dir, Some(cwd.require()?))?;
        handover::include(&repo.common_dir);
        repo.work_tree = variable("GIT_WORK_TREE")?.or(repo.work_tree);
        repo.caller_index = variable("GIT_INDEX_FILE")?;
        Ok(repo)
    }

    /// Finds the repository at or above a real folder.
    pub fn containing(start: &Path) -> Result<Self> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> = std::env::split_paths(&ceilings)
            .filter(|ceiling| ceiling.is_absolute())
            .map(|ceiling| identity::resolve(&ceiling))
            .collect();
        for folder in start.ancestors() {
            if folder != start && ceilings.iter().any(|ceiling| ceiling == folder) {
                break;
            }
            if let Some(repo) = Self::at(folder)? {
                return repo.trusted();
            }
        }
        let message = format!("{} is not in a git repository", show(start));
        Err(Error::of_kind(ErrorKind::NotARepository, message).hint(Hint::NameRepository))
    }

    /// Opens the repository whose worktree or git directory is exactly `folder`. Its owner is not checked.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        match layout::follow(folder) {
            Ok(dirs) => Self::open(&dirs.git_dir, Some(folder)).map(Some),
            Err(_) if layout::is_git_dir(folder) => Self::open(folder, None).map(Some),
            Err(Unusable::NoDotGit | Unusable::FolderGone) => Ok(None),
            Err(why) => {
                let message = format!("{} is not a usable repository: {why}", show(folder));
                let hint = Hint::RestoreIfWorktree {
                    root: folder.into(),
                };
                Err(Error::of_kind(ErrorKind::NotARepository, message).hint(hint))
            }
        }
    }

    /// `work_tree` is where the `.git` was found. The repository's own settings may overrule it.
    pub fn open(git_dir: &Path, work_tree: Option<&Path>) -> Result<Self> {
        let Some(dirs) = Dirs::of(git_dir) else {
            let message = format!("{} is not a git directory", show(git_dir));
            return Err(Error::of_kind(ErrorKind::NotARepository, message));
        };
        let config = config_files::read_one(&dirs.common_dir.join("config"))?;
        let format = Format::read(&config, &dirs.common_dir)?;

        let mut work_tree = work_tree.map(Path::to_owned);
        if !dirs.is_linked() {
            work_tree = configured_work_tree(&config, git_dir, work_tree)?;
        }
        if config.is_on("extensions.worktreeConfig")? {
            let own_config = config_files::read_one(&git_dir.join("config.worktree"))?;
            work_tree = configured_work_tree(&own_config, git_dir, work_tree)?;
        }
        let named_folder = config
            .bytes("core.worktree")
            .map(|folder| dirs.common_dir.join(paths::from_bytes(&folder)));
        Ok(Self {
            names_a_lost_folder: named_folder.is_some_and(|folder| !folder.exists()),
            git_dir: dirs.git_dir,
            common_dir: dirs.common_dir,
            work_tree,
            format,
            caller_index: None,
            settings: Arc::default(),
        })
    }

    /// Gives another worktree of this repository.
    pub fn sibling(&self, git_dir: &Path, work_tree: Option<&Path>) -> Self {
        Self {
            git_dir: git_dir.into(),
            common_dir: self.common_dir.clone(),
            work_tree: work_tree.map(Path::to_owned),
            format: self.format,
            names_a_lost_folder: self.names_a_lost_folder,
            caller_index: None,
            settings: Arc::default(),
        }
    }

    /// Gives this worktree at another place, as while its folder is renamed.
    pub fn with_root(&self, root: &Path) -> Self {
        self.sibling(&self.git_dir, Some(root))
    }

    /// Gives this worktree's HEAD, refs and index, for when its folder may be gone.
    pub fn without_root(&self) -> Self {
        self.sibling(&self.git_dir, None)
    }

    /// Gives the repository as a whole, apart from any worktree.
    pub fn common(&self) -> Self {
        self.sibling(&self.common_dir, None)
    }

    /// Honours `safe.directory`. Git checks only a repository that it finds by itself, and our calls name theirs.
    pub fn trusted(self) -> Result<Self> {
        let is_ours = |path: &Path| {
            access::owner_of(path).is_some_and(|owner| owner.user == access::our_user())
        };
        let folder = self.work_tree.as_deref().unwrap_or(self.home());
        if !is_ours(&self.git_dir) || !is_ours(folder) {
            let git = Git::at(folder).env("GIT_CEILING_DIRECTORIES", paths::parent(folder));
            if let Err(error) = git.args(["rev-parse", "--git-dir"]).run() {
                return Err(explain_refusal(error, folder));
            }
        }
        handover::include(&self.common_dir);
        Ok(self)
    }

    /// Gives the folder by which people know the repository: its main checkout, if it has one that we can tell.
    pub fn home(&self) -> &Path {
        match &self.work_tree {
            Some(root) if !self.is_linked() => root,
            _ => layout::home_of(&self.common_dir),
        }
    }

    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    pub fn root(&self) -> Result<&Path> {
        self.work_tree.as_deref().ok_or_else(|| {
            Error::new(format!("{} has no worktree", show(&self.git_dir))).hint(Hint::NameCheckout)
        })
    }

    /// Gives git, pinned to this repository so that it can never climb to another.
    pub fn git(&self) -> Git {
        self.pin(Git::at)
    }

    fn pin(&self, start: fn(&Path) -> Git) -> Git {
        let folder = self.work_tree.as_ref().unwrap_or(&self.git_dir);
        // With a relative name, `includeIf "gitdir:…"` also sees the symlink by which the user's shell came here.
        let git_dir = match self.git_dir.strip_prefix(folder) {
            Ok(rest) if rest == Path::new(".git") => rest,
            Ok(rest) if rest == Path::new("") => Path::new("."),
            _ => &self.git_dir,
        };
        let mut git = start(folder).env("GIT_DIR", git_dir);
        if let Some(root) = &self.work_tree {
            git = git.env("GIT_WORK_TREE", root);
        } else if self.names_a_lost_folder {
            // Git would try to enter that folder, and die. Without a worktree we ask for nothing that needs one.
            git = git.env("GIT_WORK_TREE", &self.git_dir);
        }
        if let Some(index) = &self.caller_index {
            git = git.env("GIT_INDEX_FILE", index);
        }
        git
    }

    /// Gives the settings as `git config` reads them here.
    pub fn settings(&self) -> Result<&Settings> {
        let asked = self
            .settings
            .get_or_init(|| Settings::ask(self.pin(Git::with_users_settings), &[]));
        asked.as_ref().map_err(Error::clone)
    }

    /// Has [`Self::settings`] answer without a process, as the hook needs it.
    pub fn with_settings_from_files(mut self) -> Self {
        self.settings = Arc::new(config_files::read_about("", Some(&self.dirs())).into());
        self
    }

    /// Gives those of the settings that come from the repository's own config and what that includes.
    pub fn own_settings(&self) -> Result<Settings> {
        Settings::ask(
            self.pin(Git::with_users_settings),
            &["--local", "--includes"],
        )
    }

    pub fn index_path(&self) -> PathBuf {
        self.caller_index
            .clone()
            .unwrap_or_else(|| self.git_dir.join("index"))
    }

    pub fn index_lock(&self) -> PathBuf {
        self.git_dir.join("index.lock")
    }

    /// Whether the history of a shallow clone is cut off at this commit.
    pub fn is_shallow_at(&self, commit: ObjectId) -> Result<bool> {
        let listed = input::read_or_empty(&self.common_dir.join("shallow"), input::LARGE)?;
        Ok(listed.lines().any(|line| parse_id(line) == Some(commit)))
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir
            .join("shallow")
            .metadata()
            .is_ok_and(|meta| meta.len() > 0)
    }

    /// Gives a file name that stands for this worktree, wherever its folder moves.
    pub fn worktree_key(&self) -> &Path {
        if self.is_linked() {
            return paths::from_bytes(paths::name(&self.git_dir));
        }
        Path::new(MAIN_WORKTREE)
    }

    /// Gives the place of one of our own files, which outlive any worktree.
    pub fn own_path(&self, name: &str) -> PathBuf {
        self.common_dir.join("upkeep").join(name)
    }

    /// Says how far our own files are opened to other users.
    pub fn sharing(&self) -> Result<Sharing> {
        config_files::sharing(&self.dirs())
    }

    /// Links are relative only where git has made one so before, since an older git would take them for broken.
    pub fn link_style(&self) -> Result<LinkStyle> {
        let settings = config_files::read_about("relative", Some(&self.common().dirs()))?;
        if settings.is_on("extensions.relativeWorktrees")?
            && settings.is_on("worktree.useRelativePaths")?
        {
            return Ok(LinkStyle::Relative);
        }
        Ok(LinkStyle::Absolute)
    }

    pub fn dirs(&self) -> Dirs {
        Dirs {
            git_dir: self.git_dir.clone(),
            common_dir: self.common_dir.clone(),
        }
    }

    pub fn objects_folder(&self) -> PathBuf {
        self.common_dir.join("objects")
    }

    /// Creates one of our folders for saved bytes. In a shared repository each user gets one of their own.
    pub fn make_private_folder(&self, name: &str) -> Result<PathBuf> {
        let mut folder = self.own_path(name);
        write::make_shared_folders(paths::parent(&folder), self.sharing()?)?;
        let us = access::our_user();
        if us != access::ROOT && access::owner_of(&folder).is_some_and(|owner| owner.user != us) {
            folder = self.own_path(&format!("{name}-{us}"));
        }
        write::make_private_folder(&folder)?;
        Ok(folder)
    }
}

fn configured_work_tree(
    config: &Settings,
    git_dir: &Path,
    found: Option<PathBuf>,
) -> Result<Option<PathBuf>> {
    if config.is_on("core.bare")? || found.is_none() {
        return Ok(None);
    }
    match config.bytes("core.worktree") {
        Some(elsewhere) => Ok(Some(identity::resolve(
            &git_dir.join(paths::from_bytes(&elsewhere)),
        ))),
        None => Ok(found),
    }
}

fn explain_refusal(error: Error, folder: &Path) -> Error {
    if error.kind() != ErrorKind::Untrusted {
        return error;
    }
    let message = format!("git refuses {}, because another user owns it", show(folder));
    Error::of_kind(ErrorKind::Untrusted, message).hint(Hint::Trust {
        folder: folder.into(),
    })
}
