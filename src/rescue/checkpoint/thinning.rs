//! Keeps the checkpoints small: packs their objects, thins out the old ones, and drops those that have expired.

use std::collections::HashSet;

use jiff::Timestamp;

use super::log::{Checkpoints, TidyState};
use crate::error::Result;
use crate::git::packing;
use crate::git::private_store::Added;
use crate::git::repo::Repo;
use crate::rescue::lifetime::Lifetime;
use crate::rescue::record::{Cause, Record};
use crate::sys::duration::Duration;

const MOST_LOOSE_OBJECTS: u64 = 400;
const MOST_LOOSE_BYTES: u64 = 2 << 20;

const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;

/// The checkpoints that are to go.
#[derive(Default)]
pub struct Due {
    /// Those that would never have been thinned out, and whose end is therefore worth a line.
    pub expired: Vec<Record>,
    thinned: Vec<String>,
}

/// `records` come oldest first. All of the last day stay, then each worktree's last of every hour, and after a week its
/// last of every day. One that a step has lost, or that was saved by hand, stays until it expires.
pub fn due(records: Vec<Record>, lifetime: Lifetime, now: Timestamp) -> Due {
    let mut due = Due::default();
    let mut worktrees = HashSet::new();
    let mut periods = HashSet::new();
    for record in records.into_iter().rev() {
        let is_newest = worktrees.insert(record.worktree_id.clone());
        let matters =
            is_newest || record.loss.is_some() || matches!(record.cause, Cause::Saved { .. });
        let age = now.as_second() - record.created.as_second();
        let period = if age < 7 * DAY { HOUR } else { DAY };
        let is_last_of_period = periods.insert((
            record.worktree_id.clone(),
            period,
            record.created.as_second() / period,
        ));
        if lifetime.has_ended(&record, now) {
            if matters {
                due.expired.push(record);
            } else {
                due.thinned.push(record.id);
            }
        } else if age >= DAY && !matters && !is_last_of_period {
            due.thinned.push(record.id);
        }
    }
    due
}

/// Drops what is due, and returns what of it has expired. The caller holds the lock.
pub fn tidy(
    repo: &Repo,
    checkpoints: &Checkpoints,
    lifetime: Lifetime,
    now: Timestamp,
) -> Result<Vec<Record>> {
    let Due {
        expired,
        mut thinned,
    } = due(checkpoints.records()?.0, lifetime, now);
    // One whose work is in a stash is lost once that is dropped.
    for latest in checkpoints.all_latest()? {
        thinned.retain(|id| !latest.stashed.iter().any(|(_, record)| record.id == *id));
    }
    let ids: HashSet<&str> = expired
        .iter()
        .map(|record| &record.id)
        .chain(&thinned)
        .map(String::as_str)
        .collect();
    if !ids.is_empty() {
        checkpoints.remove(repo, &ids)?;
    }
    Ok(expired)
}

/// This follows each checkpoint, since not everybody runs `git wt-prune`. The caller holds the lock.
pub fn tidy_if_due(
    repo: &Repo,
    checkpoints: &Checkpoints,
    added: Added,
    lifetime: Lifetime,
    now: Timestamp,
) -> Result<()> {
    if added.objects == 0 {
        return Ok(());
    }
    let before = checkpoints.tally();
    let mut tally = TidyState {
        loose_objects: before.loose_objects + added.objects,
        loose_bytes: before.loose_bytes + added.bytes,
        thinned: before.thinned.or(Some(now)),
    };
    let packs = tally.loose_objects > MOST_LOOSE_OBJECTS || tally.loose_bytes > MOST_LOOSE_BYTES;
    let thins = before
        .thinned
        .is_some_and(|last| last > now || Duration::days(1).has_passed(last, now));
    if packs {
        (tally.loose_objects, tally.loose_bytes) = (0, 0);
    }
    if thins {
        tally.thinned = Some(now);
    }
    // This comes first, so that a step that fails is not tried again after every tool.
    checkpoints.set_tally(&tally)?;
    if thins {
        tidy(repo, checkpoints, lifetime, now)?;
    }
    if packs {
        packing::pack_loose(repo, &checkpoints.objects_folder())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::rescue::record::{Kind, Loss, Sample, Step};

    const NOW: Timestamp = Timestamp::constant(1_700_006_400, 0);

    /// Gives one checkpoint for every ten minutes of the last 40 days, oldest first.
    fn busy_worktree() -> Vec<Record> {
        let record = |step: i64| {
            let created = NOW - SignedDuration::from_mins(10 * step);
            Record {
                id: format!("{step} steps ago"),
                kind: Kind::Checkpoint,
                created,
                expires: Lifetime::default().end(created),
                worktree: "/repo".into(),
                common_dir: None,
                admin_name: None,
                worktree_id: None,
                branch: None,
                head: None,
                cause: Cause::AfterSomeTool,
                files: 1,
                skipped: 0,
                object_bytes: 0,
                loss: None,
                commit: None,
                folder_was_missing: false,
            }
        };
        (1..=40 * 144).rev().map(record).collect()
    }

    fn staying(mut records: Vec<Record>) -> Vec<Record> {
        let due = due(records.clone(), Lifetime::default(), NOW);
        let expired = due.expired.into_iter().map(|record| record.id);
        let going: HashSet<_> = expired.chain(due.thinned).collect();
        records.retain(|record| !going.contains(&record.id));
        records
    }

    #[test]
    fn all_of_a_day_stay_then_one_an_hour_then_one_a_day() {
        let staying = staying(busy_worktree());
        let aged = |days: std::ops::Range<i64>| {
            let ages = staying
                .iter()
                .map(|record| NOW.as_second() - record.created.as_second() - 1);
            ages.filter(|age| days.contains(&(age / DAY))).count()
        };
        assert_eq!(
            [aged(0..1), aged(1..6), aged(7..30), aged(31..99)],
            [143, 5 * 24, 23, 0]
        );
        assert_eq!(self::staying(staying.clone()).len(), staying.len());
    }

    #[test]
    fn what_was_lost_or_saved_by_hand_stays_until_it_expires() {
        let mut records = busy_worktree();
        for (position, record) in records.iter_mut().enumerate() {
            if position % 2 == 0 {
                record.loss = Loss::of(Step::Unseen, Sample::default(), 1);
            } else {
                record.cause = Cause::Saved { message: None };
            }
        }
        assert_eq!(staying(records).len(), 30 * 144);
    }
}
