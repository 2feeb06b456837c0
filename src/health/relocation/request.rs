//! Which folder is to go where.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::borrowing::release::Release;
use crate::error::{Error, Hint, Result};
use crate::sys::stored::StoredPath;
use crate::sys::working_dir::WorkingDir;
use crate::sys::{files, identity, mounts, paths, writable};
use crate::text::show;

/// What becomes of the borrowers that the move would break.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Borrowers {
    /// Those that move along keep borrowing, and the others are detached.
    DetachOutside,
    DetachAll,
    RelinkAll,
}

/// All paths are real.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveRequest {
    pub from: StoredPath,
    pub to: StoredPath,
    pub(super) roots: Vec<StoredPath>,
    pub(super) borrowers: Borrowers,
}

impl MoveRequest {
    /// As with `mv`, a `target` that is a folder or ends in a slash is the one to move into.
    pub fn new(
        release: &Release,
        target: &Path,
        borrowers: Borrowers,
        cwd: &WorkingDir,
    ) -> Result<Self> {
        let mut to = cwd.resolve(target)?;
        if to.is_dir() || paths::bytes(target).ends_with(b"/") {
            to = paths::moved_into(&to, &release.folder);
        }
        let request = Self {
            from: release.folder.as_path().into(),
            to: to.into(),
            roots: release.roots.iter().map(StoredPath::from).collect(),
            borrowers,
        };
        request.require_possible()?;
        Ok(request)
    }

    pub(super) fn require_possible(&self) -> Result<()> {
        let (from, to) = (show(&self.from), show(&self.to));
        if files::stat(&self.to)?.is_some() {
            return Err(Error::new(format!("{to} is taken")).hint(Hint::NameFreePlace));
        }
        if identity::is_within(&self.to, &self.from) {
            return Err(
                Error::usage(format!("cannot move {from} into itself")).hint(Hint::NameFreePlace)
            );
        }
        let existing = self
            .to
            .ancestors()
            .find(|above| files::exists(above))
            .unwrap_or(&self.to);
        if !existing.is_dir() {
            return Err(
                Error::new(format!("{} is not a folder", show(existing))).hint(Hint::NameFreePlace)
            );
        }
        // A copy could not be finished after a kill without deleting one of the two halves.
        if !files::are_on_one_volume(&self.from, existing) || mounts::is_mount_point(&self.from) {
            return Err(
                Error::new(format!("{from} and {to} are not on one volume")).hint(Hint::MoveByHand)
            );
        }
        writable::require_changeable(Path::new("/"), [self.from.as_path(), self.to.as_path()])
    }

    pub(super) fn release(&self) -> Release {
        Release {
            folder: self.from.to_path_buf(),
            roots: self.roots.iter().map(|root| root.to_path_buf()).collect(),
        }
    }

    pub(super) fn takes_along(&self, path: &Path) -> bool {
        identity::is_within(path, &self.from)
    }

    /// Gives the place that a real path has after the move.
    pub(super) fn new_place(&self, path: &Path) -> PathBuf {
        match identity::relative_to(path, &self.from) {
            Some(rest) => paths::joined(&self.to, rest),
            None => path.into(),
        }
    }
}
