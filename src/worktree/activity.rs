//! What the hook has seen agents do in a linked worktree.
//!
//! An agent may reach a worktree only by its path, and then shows in no process table. The log lies in the admin
//! directory, and goes with the worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::sys::stored::{self, StoredPath};

/// The time of this file is that of the last use.
pub const LOG: &str = "upkeep-activity";

#[derive(Serialize, Deserialize)]
struct Use {
    /// The paths start at the top of the worktree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wrote: Vec<StoredPath>,
}

pub fn note<'a>(admin: &Path, written: impl Iterator<Item = &'a Path>) -> Result<()> {
    stored::append_if_folder_is_there(
        &admin.join(LOG),
        &Use {
            wrote: written.map(StoredPath::from).collect(),
        },
    )
}

pub fn written_files(admin: &Path) -> Result<BTreeSet<PathBuf>> {
    let uses = stored::load_log::<Use>(&admin.join(LOG))?;
    Ok(uses
        .iter()
        .flat_map(|one| &one.wrote)
        .map(|path| path.to_path_buf())
        .collect())
}
