//! The checkouts whose last checkpoint has failed. Each has a file in the user's state folder, since the trouble may
//! well be that its repository cannot be written to.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::digest;
use crate::sys::access::Sharing;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{files, paths, write};

#[derive(Serialize, Deserialize)]
pub struct FailedCheckpoint {
    pub root: StoredPath,
    pub time: Timestamp,
    pub error: String,
}

fn folder() -> Result<PathBuf> {
    Ok(stored::user_state_folder()?.join("failed-checkpoints"))
}

fn file_of(root: &Path) -> Result<PathBuf> {
    Ok(folder()?.join(format!("{:.32}.json", digest(paths::bytes(root)))))
}

pub fn note(root: &Path, error: &Error, now: Timestamp) -> Result<()> {
    write::make_private_folder(&stored::user_state_folder()?)?;
    for old in all().iter().filter(|old| !files::exists(&old.root)) {
        forget(&old.root);
    }
    let failure = FailedCheckpoint {
        root: root.into(),
        time: now,
        error: error.to_string(),
    };
    stored::save(&file_of(root)?, &failure, Sharing::Umask)
}

/// A file that cannot be removed only keeps the failure on show.
pub fn forget(root: &Path) {
    let _ = file_of(root).and_then(|file| write::remove(&file));
}

/// A file that cannot be read is passed over.
pub fn all() -> Vec<FailedCheckpoint> {
    let mut files = folder()
        .and_then(|folder| files::list(&folder))
        .unwrap_or_default();
    files.retain(|file| !write::is_temporary(file));
    files
        .iter()
        .filter_map(|file| stored::load(file).ok()?)
        .collect()
}
