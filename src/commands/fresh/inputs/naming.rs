//! From a path as the caller gave it to the name that git has for it.

use std::path::{Path, PathBuf};

use crate::error::{Error, Hint, Result};
use crate::sys::{identity, paths};
use crate::text::show;

pub struct Namer<'a> {
    root: &'a Path,
    /// The last folder as it was given, and where in the worktree it lies. A list names one folder many times over.
    last_folder: (PathBuf, Option<PathBuf>),
}

impl<'a> Namer<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            last_folder: (root.into(), Some(PathBuf::new())),
        }
    }

    /// `path` starts at `from` unless it is absolute. The name of the worktree itself is empty.
    pub fn name(&mut self, from: &Path, path: &Path) -> Result<PathBuf> {
        let has_drive_letter = matches!(paths::bytes(path), [_, b':', b'/' | b'\\', ..]);
        match self.locate(&paths::without_dots(&from.join(path))) {
            Some(name) if name.iter().any(|part| part.eq_ignore_ascii_case(".git")) => {
                Err(self.refuse(path, "inside .git"))
            }
            Some(name) if !has_drive_letter => Ok(name),
            _ => Err(self.refuse(path, "outside the worktree")),
        }
    }

    /// The last part is not followed, since a tracked symlink is a path of its own. Below the worktree's top the
    /// spelling stays as it was given, because a volume that ignores case may spell a folder in another way than git.
    fn locate(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = paths::parent(path);
        if self.last_folder.0.as_os_str() != folder.as_os_str() {
            let real = identity::follow_links(folder);
            self.last_folder = (
                folder.into(),
                identity::relative_to(&real, self.root).map(Path::to_owned),
            );
        }
        match &self.last_folder.1 {
            Some(inside) => Some(paths::moved_into(inside, path)),
            None => identity::is_same(&identity::resolve(path), self.root).then(PathBuf::new),
        }
    }

    fn refuse(&self, path: &Path, place: &str) -> Error {
        Error::usage(format!("the path {} is {place}", show(path))).hint(Hint::NameFileInWorktree {
            root: self.root.into(),
        })
    }
}
