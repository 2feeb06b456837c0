//! The worktrees that each conversation with an agent has seen sound.
//!
//! `git worktree remove` leaves no trace, so this is how we know that a worktree was there, and on which branch. The
//! guard works without these records, so no failure here is an error.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::head::Head;
use crate::git::layout::Dirs;
use crate::git::{StoredId, digest};
use crate::sys::access::Sharing;
use crate::sys::duration::Duration;
use crate::sys::meta::Meta;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{files, identity, write};

const REMEMBERED: Duration = Duration::days(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub root: StoredPath,
    pub common_dir: StoredPath,
    branch: Option<String>,
    /// This is noted only for a detached HEAD.
    commit: Option<StoredId>,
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

#[derive(Default)]
pub struct Conversation {
    log: Option<PathBuf>,
    sightings: Vec<Sighting>,
}

impl Conversation {
    pub fn of(session: &str) -> Self {
        let Ok(log) = file_of(session, ".jsonl") else {
            return Self::default();
        };
        Self {
            sightings: stored::load_log(&log).unwrap_or_default(),
            log: Some(log),
        }
    }

    pub fn roots(&self) -> Vec<PathBuf> {
        self.sightings
            .iter()
            .map(|sighting| sighting.root.to_path_buf())
            .collect()
    }

    /// Notes a sound worktree. It writes only when there is news.
    pub fn note(&mut self, root: &Path, dirs: &Dirs, now: Timestamp) {
        let Some(log) = &self.log else { return };
        let head = Head::from_files(&dirs.git_dir);
        if let Some(last) = self
            .sightings
            .iter()
            .rfind(|sighting| *sighting.root == root)
            && last.head() == head
            && *last.common_dir == dirs.common_dir
        {
            return;
        }
        if self.sightings.is_empty() {
            let _ = make_room(now);
        }
        let sighting = Sighting {
            root: root.into(),
            common_dir: dirs.common_dir.clone().into(),
            branch: head.branch,
            commit: head.commit.map(StoredId),
            time: now,
        };
        let _ = stored::append(log, &sighting, Sharing::Umask);
        self.sightings.push(sighting);
    }
}

/// Gives the place for one of a conversation's files. They are dropped when they have not changed for a month.
pub fn file_of(session: &str, ending: &str) -> Result<PathBuf> {
    Ok(logs_folder()?.join(format!("{:.32}{ending}", digest(session.as_bytes()))))
}

fn logs_folder() -> Result<PathBuf> {
    Ok(stored::user_state_folder()?.join("sessions"))
}

fn logs() -> Result<Vec<PathBuf>> {
    let mut logs = files::list(&logs_folder()?)?;
    logs.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "jsonl")
    });
    Ok(logs)
}

/// Prepares for a new conversation, by forgetting the old ones.
pub fn make_room(now: Timestamp) -> Result<()> {
    write::make_private_folder(&stored::user_state_folder()?)?;
    for log in files::list(&logs_folder()?)? {
        if files::stat(&log)?.is_some_and(|meta| REMEMBERED.has_passed(meta.modified_at(), now)) {
            write::remove(&log)?;
        }
    }
    Ok(())
}

/// Gives the latest sighting, in any conversation, of the innermost root at or above `path`.
pub fn latest(path: &Path) -> Option<Sighting> {
    let logs = logs().ok()?;
    logs.iter()
        .flat_map(|log| stored::load_log::<Sighting>(log).unwrap_or_default())
        .filter(|sighting| {
            path.ancestors()
                .any(|above| identity::is_same_name(above, &sighting.root))
        })
        .max_by_key(|sighting| (sighting.root.iter().count(), sighting.time))
}
