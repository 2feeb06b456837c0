//! Since when a worktree's folder has been missing.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Facts, Presence, folder};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::sys::stored::{self, AnyPath};
use crate::sys::{files, paths};

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct FirstSeen {
    missing: Vec<(AnyPath, Timestamp)>,
}

/// Starts the clock of each missing worktree whose parent folder is here, and stops that of all others.
pub fn date(repo: &Repo, all: &mut [Facts], may_write: bool) -> Result<()> {
    let file = repo.ours("missing.json");
    // A record that cannot be read only starts the clocks again.
    let known: FirstSeen = stored::load(&file).ok().flatten().unwrap_or_default();
    let mut seen = FirstSeen::default();
    for facts in all.iter_mut().filter(|facts| {
        facts.presence == Presence::Missing(None) && paths::parent(&facts.root).is_dir()
    }) {
        let first = known
            .missing
            .iter()
            .find(|(root, _)| root.0 == facts.root)
            .map_or_else(Timestamp::now, |(_, time)| *time);
        seen.missing.push((facts.root.clone().into(), first));
        // A worktree that was moved by hand goes on changing its admin directory.
        facts.presence = Presence::Missing(Some(
            facts
                .admin
                .as_deref()
                .map_or(first, |admin| first.max(folder::admin_used(admin))),
        ));
    }
    match seen.missing.is_empty() {
        _ if !may_write || seen == known => Ok(()),
        true => files::remove(&file),
        false => stored::save(&file, &seen),
    }
}
