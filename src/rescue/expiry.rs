//! Dropping the entries whose time is up.

use std::collections::HashSet;

use jiff::Timestamp;

use super::checkpoint::{self, Checkpoints};
use super::folder::RescueFolder;
use super::lifetime::Lifetime;
use super::record::Record;
use super::timeline::Timeline;
use super::{ids, journal};
use crate::error::{ErrorKind, Result};
use crate::git::repo::Repo;
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::meta::Meta;
use crate::text::{Tense, day, show};

/// This is far longer than any run that is still writing a rescue.
const LONGEST_RUN: Duration = Duration::days(1);

/// Gives the entries that have expired. The checkpoints that are merely thinned out are not among them.
pub fn expired(repo: &Repo, lifetime: Lifetime, now: Timestamp) -> Result<Vec<Record>> {
    let mut expired = expired_rescues(&Timeline::read(repo)?, lifetime, now);
    for checkpoints in Checkpoints::all(repo)? {
        expired.extend(checkpoint::due(checkpoints.records()?.0, lifetime, now).expired);
    }
    Ok(expired)
}

/// One that an interrupted removal or its undo still needs has not expired.
fn expired_rescues(timeline: &Timeline, lifetime: Lifetime, now: Timestamp) -> Vec<Record> {
    let mut expired = Vec::new();
    for placed in &timeline.entries {
        let entry = &placed.entry;
        if entry.folder().is_some()
            && entry.has_expired(lifetime, now)
            && !journal::needs(&timeline.repo, entry.id())
        {
            expired.push(entry.record.clone());
        }
    }
    expired
}

/// Drops the expired entries and returns them. It also thins out checkpoints, and clears what killed runs have left.
pub fn drop_expired(repo: &Repo, lifetime: Lifetime, now: Timestamp) -> Result<Vec<Record>> {
    let timeline = Timeline::read(repo)?;
    let mut expired = expired_rescues(&timeline, lifetime, now);
    for record in &expired {
        unless_forbidden(timeline.delete(&HashSet::from([record.id.as_str()])))?;
    }
    for id in ids::of_rescues(repo)? {
        let folder = RescueFolder::of(repo, &id);
        let Some(meta) = files::stat(&folder.path)? else {
            continue;
        };
        let is_old = [lifetime.duration(), LONGEST_RUN]
            .iter()
            .all(|time| time.has_passed(meta.modified_at(), now));
        if meta.is_dir() && is_old && folder.is_unfinished() && !journal::needs(repo, &id) {
            unless_forbidden(folder.delete(repo))?;
        }
    }
    for checkpoints in Checkpoints::all(repo)? {
        let _writing = checkpoints.lock(repo)?;
        expired.extend(checkpoint::tidy(repo, &checkpoints, lifetime, now)?);
    }
    Ok(expired)
}

/// A rescue may hold folders of root's that only root can delete. They wait for root, and must not fail every run.
fn unless_forbidden(deleted: Result<()>) -> Result<()> {
    match deleted {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        other => other,
    }
}

pub fn describe_drop(record: &Record, tense: Tense) -> String {
    format!(
        "{} expired rescue {} of {}, made on {}",
        tense.pick("Dropped", "Would drop"),
        record.id,
        show(&record.worktree),
        day(record.created)
    )
}
