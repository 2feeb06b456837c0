//! Where the caller stands, which may be a folder that has been deleted.

use std::path::{Path, PathBuf};

use super::{files, identity, paths};
use crate::error::{Error, Hint, Result};
use crate::text::show;

#[derive(Clone, Debug)]
pub struct WorkingDir(Option<PathBuf>);

impl WorkingDir {
    /// From here every path is shown in full.
    pub const NOWHERE: Self = Self(None);

    pub fn of_this_process() -> Self {
        let folder = std::env::current_dir().ok();
        Self(folder.map(|folder| identity::resolve(&folder)))
    }

    #[cfg(test)]
    pub fn at(folder: &str) -> Self {
        Self(Some(folder.into()))
    }

    /// For a caller in a worktree that has vanished: the shell still knows the name of the folder.
    pub fn or_as_the_shell_remembers(&self) -> Self {
        if self.0.is_some() {
            return self.clone();
        }
        // gix opens nothing while the process stands in a folder that is gone.
        let _ = std::env::set_current_dir("/");
        Self(paths::from_variable("PWD").map(|folder| identity::resolve(&folder)))
    }

    pub fn get(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    pub fn require(&self) -> Result<&Path> {
        self.get().ok_or_else(|| {
            Error::new("the current directory no longer exists").hint(Hint::LeaveDeletedFolder)
        })
    }

    /// Gives the real place of a path that the caller typed.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        if path.is_absolute() {
            return Ok(identity::resolve(path));
        }
        Ok(identity::resolve(&self.require()?.join(path)))
    }

    /// As [`Self::resolve`], for a folder that has to exist.
    pub fn resolve_folder(&self, path: &Path) -> Result<PathBuf> {
        let real = self.resolve(path)?;
        match files::stat(&real)? {
            Some(meta) if meta.is_dir() => Ok(real),
            Some(_) => {
                Err(Error::new(format!("{} is not a folder", show(path))).hint(Hint::NameFolder))
            }
            None => {
                Err(Error::new(format!("{} does not exist", show(path))).hint(Hint::CheckSpelling))
            }
        }
    }

    /// Gives a path as it reads from here if it lies below, and else as it is.
    pub fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        let Some(rest) = self.get().and_then(|here| path.strip_prefix(here).ok()) else {
            return path;
        };
        match paths::bytes(rest) {
            [] => Path::new("."),
            // In a suggested command this would be taken for an option.
            [b'-', ..] => path,
            _ => rest,
        }
    }

    /// As [`Self::show`] for a person, who knows the home folder as `~`.
    pub fn show_briefly(&self, path: &Path) -> String {
        show(&paths::from_home(self.shorten(path)))
    }

    /// Shows a path as [`Self::shorten`] gives it.
    pub fn show(&self, path: &Path) -> String {
        show(self.shorten(path))
    }
}
