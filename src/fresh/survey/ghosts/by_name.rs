//! Paths that name a deleted file: planned, cited in a ticket, or lying ignored in the worktree.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Origin, Search, Tie};
use crate::error::Result;
use crate::fresh::inputs::ticket::Ticket;
use crate::fresh::survey::deleted::Deletion;
use crate::git::status::Status;
use crate::sys::{files, paths};

impl Search<'_> {
    fn is_live(&self, path: &Path) -> Result<bool> {
        Ok(self.objects.entry(self.tree, path)?.is_some())
    }

    /// The deletion of a file or folder that HEAD does not have.
    fn gone(&self, path: &Path) -> Result<Option<Deletion>> {
        match self.table.last(path).filter(|_| path.file_name().is_some()) {
            Some(deletion) if !self.is_live(path)? => Ok(Some(deletion.clone())),
            _ => Ok(None),
        }
    }

    /// Notes `path` if `deleted` is gone, and says whether it did.
    fn note_if_gone(
        &mut self,
        path: &Path,
        origin: Origin,
        tie: Tie,
        deleted: &Path,
    ) -> Result<bool> {
        let deletion = self.gone(deleted)?;
        Ok(deletion
            .map(|deletion| self.note(path, origin, tie, deleted, deletion))
            .is_some())
    }

    pub(super) fn planned(&mut self, path: &Path, status: &Status) -> Result<()> {
        let submodules = status
            .submodules
            .iter()
            .map(|(path, _)| path)
            .chain(&status.absent_submodules);
        if let Some(submodule) = submodules
            .into_iter()
            .find(|dir| path.starts_with(dir) && path != *dir)
        {
            let submodule = paths::show(submodule);
            self.ghosts.unchecked.push(format!(
                "planned paths in the submodule {submodule} need a check of their own there"
            ));
            return Ok(());
        }
        if self.is_live(path)? || self.note_if_gone(path, Origin::Planned, Tie::SamePath, path)? {
            return Ok(());
        }
        let unprefixed = ["a", "b"]
            .iter()
            .find_map(|prefix| path.strip_prefix(prefix).ok())
            .map(Path::to_owned);
        let same_letters = |deletion: &&Deletion| {
            paths::bytes(&deletion.path).eq_ignore_ascii_case(paths::bytes(path))
        };
        let other_case = self
            .table
            .0
            .iter()
            .find(same_letters)
            .map(|deletion| deletion.path.clone());
        for near in unprefixed.into_iter().chain(other_case) {
            self.note_if_gone(path, Origin::Planned, Tie::NearPath, &near)?;
        }
        for folder in path.ancestors().skip(1) {
            self.note_if_gone(path, Origin::Planned, Tie::InDeletedFolder, folder)?;
        }
        Ok(())
    }

    /// A ticket may give a path whole, as the end of a URL or absolute path, or by its last parts alone.
    pub(super) fn cited(&mut self, ticket: &Ticket) -> Result<()> {
        let live = self.objects.files(self.tree)?;
        let live_ends: HashSet<&Path> = live
            .iter()
            .flat_map(|(path, _)| path.ancestors())
            .flat_map(ends)
            .collect();
        let mut deleted_by_end = HashMap::<&Path, &Path>::new();
        for deletion in &self.table.0 {
            deleted_by_end.extend(ends(&deletion.path).map(|end| (end, deletion.path.as_path())));
        }
        let start = self
            .checkout
            .start
            .strip_prefix(&self.checkout.root)
            .unwrap_or(Path::new(""));

        let mut cited = Vec::<(PathBuf, Tie)>::new();
        for word in ticket.cited() {
            let path = Path::new(&word);
            let whole = [path.to_owned(), start.join(path)];
            if whole.iter().any(|path| self.is_live(path).unwrap_or(false)) {
                continue;
            }
            let is_rooted = path.is_absolute()
                || path.starts_with("a")
                || path.starts_with("b")
                || path.starts_with("..");
            // The longest end that we know decides, so a live `src/x.py` is no citation of a deleted `x.py`.
            let known_end =
                ends(path).find(|end| live_ends.contains(end) || !self.table.below(end).is_empty());
            let module = PathBuf::from(word.replace('.', "/")).with_extension("py");
            if let Some(path) = whole
                .into_iter()
                .find(|path| path.is_relative() && self.table.last(path).is_some())
            {
                cited.push((path, Tie::SamePath));
            } else if let Some(end) = known_end
                .filter(|end| is_rooted && end.extension().is_some() && !live_ends.contains(end))
            {
                cited.push((end.into(), Tie::SamePath));
            } else if let Some(deleted) = deleted_by_end
                .get(path)
                .filter(|_| word.contains(['.', '/']) && !live_ends.contains(path))
            {
                cited.push((deleted.into(), Tie::SamePath));
            } else if let Some(deleted) = deleted_by_end
                .get(module.as_path())
                .filter(|_| !live_ends.contains(module.as_path()))
            {
                cited.push((deleted.into(), Tie::NearPath));
            }
        }
        let with_blanks = self
            .table
            .0
            .iter()
            .map(|deletion| &deletion.path)
            .filter(|path| paths::bytes(path).contains(&b' '));
        cited.extend(
            with_blanks
                .filter(|path| ticket.contains(path))
                .map(|path| (path.clone(), Tie::SamePath)),
        );
        cited.iter().try_for_each(|(path, tie)| {
            self.note_if_gone(path, Origin::Ticket, *tie, path)
                .map(drop)
        })
    }

    /// Deleted files, and their compiled remains, that an ignore rule hides.
    pub(super) fn ignored(&mut self, ignored: &[PathBuf]) -> Result<()> {
        for path in ignored {
            if path.extension() == Some(OsStr::new("pyc")) {
                self.note_if_gone(
                    path,
                    Origin::Ignored,
                    Tie::Compiled,
                    &path.with_extension("py"),
                )?;
            }
            let below = self
                .table
                .below(path)
                .iter()
                .map(|deletion| deletion.path.clone());
            // A folder of dependencies that was once committed would fill the screen.
            let present: Vec<_> = below
                .filter(|path| files::exists(&self.checkout.root.join(path)))
                .take(3)
                .collect();
            for path in present {
                self.note_if_gone(&path, Origin::Ignored, Tie::SamePath, &path)?;
            }
        }
        Ok(())
    }
}

/// `a/b/c`, `b/c` and `c`.
fn ends(path: &Path) -> impl Iterator<Item = &Path> {
    let mut parts = path.components();
    std::iter::from_fn(move || {
        let end = parts.as_path();
        parts.next().map(|_| end)
    })
    .filter(|end| end.is_relative())
}
