//! Marks the checkpoints of the worktrees that a shell command has removed. No later checkpoint can do that for them.

use super::log::Checkpoints;
use crate::error::Result;
use crate::git::refs;
use crate::git::repo::Repo;
use crate::rescue::lifetime::{self, Terms};
use crate::rescue::loss;
use crate::rescue::place::Places;
use crate::rescue::record::{Loss, Record, Sample, Step};

/// Returns the checkpoints that were saved just before `command`, and whose work has gone with their folder.
pub fn mark_removed_by(repo: &Repo, command: &str, terms: Terms) -> Result<Vec<Record>> {
    let places = Places::read(repo)?;
    let mut lost = Vec::new();
    for checkpoints in Checkpoints::all(repo)? {
        let _writing = checkpoints.lock(repo)?;
        for mut latest in checkpoints.all_latest()? {
            if latest.next_command.as_deref() != Some(command)
                || places.of(&latest.record).is_live()
            {
                continue;
            }
            let files = loss::files_of_folder(&latest.checkouts);
            let commits =
                refs::unheld_commits(&repo.common(), latest.record.head_commit().as_slice())?.len();
            let record = &mut latest.record;
            record.loss = Loss::of(
                Step::Command {
                    command: command.into(),
                },
                Sample::of(files),
                commits,
            );
            if record.loss.is_some() {
                record.expires = lifetime::later(record.expires, terms.lifetime.end(terms.now));
                checkpoints.append([&*record])?;
                lost.push(record.clone());
            }
            latest.next_command = None;
            checkpoints.set_latest(&latest)?;
        }
    }
    Ok(lost)
}
