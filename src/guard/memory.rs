//! The worktrees that each conversation has seen sound.
//!
//! `git worktree remove` leaves no trace, so this is how we know that a worktree was there, and on which branch.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::state_dir;
use crate::error::Result;
use crate::git::digest;
use crate::git::refs::{self, Head};
use crate::rescue::Id;
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::stored::{self, AnyPath};

const REMEMBERED: Duration = Duration::days(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub root: AnyPath,
    pub common_dir: AnyPath,
    pub branch: Option<String>,
    /// Only for a detached HEAD.
    pub commit: Option<Id>,
    pub time: Timestamp,
}

impl Sighting {
    pub fn head(&self) -> Head {
        Head {
            branch: self.branch.clone(),
            commit: self.commit.map(|id| id.0),
        }
    }
}

/// The guard works without its memory, so no failure here is an error.
#[derive(Default)]
pub struct Memory {
    file: Option<PathBuf>,
    sightings: Vec<Sighting>,
}

impl Memory {
    pub fn of(session: &str) -> Self {
        let file = sessions()
            .ok()
            .map(|dir| dir.join(format!("{:.32}.jsonl", digest(session.as_bytes()))));
        let sightings = file
            .as_deref()
            .and_then(|file| stored::load_log(file).ok())
            .unwrap_or_default();
        Self { file, sightings }
    }

    pub fn roots(&self) -> Vec<PathBuf> {
        self.sightings
            .iter()
            .map(|sighting| sighting.root.0.clone())
            .collect()
    }

    /// Writes only when there is news.
    pub fn note(&mut self, root: &Path, admin: &Path, common_dir: &Path) {
        let head = refs::head_file(admin);
        let known = self
            .sightings
            .iter()
            .rfind(|sighting| sighting.root.0 == root);
        let Some(file) = self.file.as_ref().filter(|_| {
            known.is_none_or(|known| known.head() != head || known.common_dir.0 != common_dir)
        }) else {
            return;
        };
        if self.sightings.is_empty() {
            let _ = forget_old();
        }
        let (root, common_dir) = (root.into(), common_dir.into());
        let sighting = Sighting {
            root,
            common_dir,
            branch: head.branch,
            commit: head.commit.map(Id),
            time: Timestamp::now(),
        };
        let _ = stored::append(file, &sighting);
        self.sightings.push(sighting);
    }
}

fn sessions() -> Result<PathBuf> {
    Ok(state_dir()?.join("sessions"))
}

fn forget_old() -> Result<()> {
    files::make_private_dir(&state_dir()?)?;
    for file in files::list(&sessions()?)? {
        if files::stat(&file)?
            .is_some_and(|meta| REMEMBERED.has_passed(files::modified(&meta), Timestamp::now()))
        {
            files::remove(&file)?;
        }
    }
    Ok(())
}

/// The latest sighting, in any conversation, of the innermost root at or above `path`.
pub fn last_sighting(path: &Path) -> Option<Sighting> {
    let logs = files::list(&sessions().ok()?).ok()?;
    let all = logs
        .iter()
        .flat_map(|log| stored::load_log::<Sighting>(log).unwrap_or_default());
    all.filter(|sighting| path.starts_with(&sighting.root.0))
        .max_by_key(|sighting| (sighting.root.iter().count(), sighting.time))
}
