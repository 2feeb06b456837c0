//! The note of a move that is under way. It lies in the user's state folder, which stays where it is.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edits::Edits;
use super::request::MoveRequest;
use crate::error::{Cannot, Error, Hint, Result};
use crate::git::digest;
use crate::sys::access::Sharing;
use crate::sys::duration::Duration;
use crate::sys::lock::{Attempt, Lock};
use crate::sys::meta::Meta;
use crate::sys::{files, paths, stored, write};
use crate::text::show;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveJournal {
    pub request: MoveRequest,
    /// This tells the folder from one that somebody has made in its old or its new place.
    inode: u64,
    pub edits: Edits,
}

fn folder() -> Result<PathBuf> {
    Ok(stored::user_state_folder()?.join("moves"))
}

fn file_for(from: &Path) -> Result<PathBuf> {
    Ok(folder()?.join(format!("{:.32}.json", digest(paths::bytes(from)))))
}

fn lock_of(file: &Path) -> PathBuf {
    file.with_extension("lock")
}

impl MoveJournal {
    pub(super) fn new(request: MoveRequest, edits: Edits) -> Result<Self> {
        let meta = request
            .from
            .symlink_metadata()
            .at("look at", &request.from)?;
        Ok(Self {
            inode: meta.file_id().inode,
            request,
            edits,
        })
    }

    /// Gives each journal that no running move holds, with its file.
    pub fn all_interrupted() -> Vec<(PathBuf, Result<Self>)> {
        let mut found = Vec::new();
        for file in folder()
            .and_then(|folder| files::list(&folder))
            .unwrap_or_default()
        {
            // Finder leaves files whose names start with `._` on some volumes.
            let is_journal = file.extension().is_some_and(|ending| ending == "json")
                && !paths::name(&file).starts_with(b".");
            if is_journal && matches!(Lock::holder(&lock_of(&file)), Ok(None)) {
                found.extend(
                    stored::load(&file)
                        .transpose()
                        .map(|journal| (file, journal)),
                );
            }
        }
        found
    }

    /// Gives the journal of the folder that is or was at `from`.
    pub fn of(from: &Path) -> Option<Self> {
        stored::load(&file_for(from).ok()?).ok()?
    }

    fn is_at(&self, place: &Path) -> bool {
        place
            .symlink_metadata()
            .is_ok_and(|meta| meta.file_id().inode == self.inode)
    }

    pub fn has_moved(&self) -> bool {
        self.is_at(&self.request.to)
    }

    pub(super) fn is_in_old_place(&self) -> bool {
        self.is_at(&self.request.from)
    }

    pub(super) fn lock(&self) -> Result<Lock> {
        write::make_private_folder(&stored::user_state_folder()?)?;
        let from = &self.request.from;
        match Lock::take(
            &lock_of(&file_for(from)?),
            Sharing::Umask,
            "git alternates-fix",
            Duration::ZERO,
        )? {
            Attempt::Taken(lock) => Ok(lock),
            Attempt::Busy(holder) => {
                Err(Error::new(format!("{holder} is moving {}", show(from))).hint(Hint::TryLater))
            }
        }
    }

    pub(super) fn write(&self) -> Result<()> {
        stored::save(&file_for(&self.request.from)?, self, Sharing::Umask)
    }

    pub(super) fn close(&self) -> Result<()> {
        write::remove(&file_for(&self.request.from)?)
    }
}
