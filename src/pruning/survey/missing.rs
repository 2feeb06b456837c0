//! Since when a worktree's folder has been missing.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::repo::Repo;
use crate::pruning::facts::{Facts, Presence};
use crate::sys::stored::{self, StoredPath};
use crate::sys::{paths, write};
use crate::worktree::last_use;

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct FirstSeen {
    missing: Vec<(StoredPath, Timestamp)>,
}

/// Starts the clock of each missing worktree whose parent folder is here, and stops that of all others.
pub fn note_since_when(
    repo: &Repo,
    all: &mut [Facts],
    now: Timestamp,
    may_write: bool,
) -> Result<()> {
    let file = repo.own_path("missing.json");
    // A record that cannot be read only starts the clocks again.
    let known: FirstSeen = stored::load(&file).ok().flatten().unwrap_or_default();
    let mut current = FirstSeen::default();
    for facts in all {
        if let (Presence::Missing { since }, Some(admin)) = (&mut facts.presence, &facts.admin)
            && paths::parent(&facts.root).is_dir()
        {
            let recorded = known.missing.iter().find(|(root, _)| **root == facts.root);
            let first_seen = recorded.map_or(now, |(_, time)| *time);
            current
                .missing
                .push((facts.root.clone().into(), first_seen));
            // A worktree that was moved by hand goes on changing its admin directory.
            *since = Some(first_seen.max(last_use::by_git_or_hook(admin)));
        }
    }
    if !may_write || current == known {
        Ok(())
    } else if current.missing.is_empty() {
        write::remove(&file)
    } else {
        stored::save(&file, &current, repo.sharing()?)
    }
}
