//! Saves a checkpoint, and marks the one before it if the step in between has lost work.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::log::{self, Checkpoints, Latest, WAIT_FOR_OTHERS};
use super::survey::{self, Snapshotter, Survey};
use super::thinning;
use crate::error::{Error, Result};
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::{StoredId, reflog};
use crate::rescue::lifetime::{self, Lifetime, Terms};
use crate::rescue::loss::{self, Rewrites, Taken};
use crate::rescue::record::{Cause, Loss, Record, Sample, Step};
use crate::rescue::snapshot::{Role, Skip, Snapshot};
use crate::rescue::{ids, worktree_id};
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::worktree::caches::Caches;
use crate::worktree::gitlink::{self, Flaw, RootState};
use crate::worktree::locks::{LockName, RepoLock};

/// With a smaller index, of some thousand files, a look at the whole worktree is quick enough after every write too.
const LARGE_INDEX: u64 = 256 << 10;

/// For so long after git took too long over the untracked files, it is not asked for them all again.
const SLOW_FOR: Duration = Duration::days(1);

pub struct Request<'a> {
    pub cause: Cause,
    /// The files that a tool has just written, from the top of the worktree.
    pub written: &'a [PathBuf],
    /// The step that has just run had a git command that discards changes.
    pub may_discard: bool,
    pub caches: &'a Caches,
    pub lifetime: Lifetime,
    pub now: Timestamp,
}

pub struct Checkpoint {
    pub record: Record,
    /// If nothing has changed, the record is that of the last checkpoint.
    pub is_new: bool,
    /// What it does not hold and may be work.
    pub gaps: Vec<(PathBuf, Skip)>,
    /// The earlier checkpoints whose work the last step took away.
    pub lost: Vec<Record>,
    /// The files that HEAD does not have and that are not ignored, from the top of the worktree.
    pub new_files: Vec<PathBuf>,
    /// Why the store could not be packed or thinned. The checkpoint is whole all the same.
    pub untidy: Option<Error>,
}

pub fn save(worktree: &Repo, request: &Request) -> Result<Checkpoint> {
    let _turn =
        RepoLock::new(worktree, LockName::Checkpoint).take("git wt-guard hook", WAIT_FOR_OTHERS)?;
    worktree_id::ensure(worktree)?;
    let id = worktree_id::read(&worktree.git_dir);
    let checkpoints = Checkpoints::for_saving(worktree)?;
    checkpoints.create(worktree)?;
    let mut latest = checkpoints.latest(id.as_deref());
    let was_slow = latest.as_ref().and_then(|latest| latest.was_slow);
    let was_slow = was_slow.filter(|since| !SLOW_FOR.has_passed(*since, request.now));

    // Git's look takes longest, so other worktrees are not kept waiting for it.
    let mut survey = None;
    if !needs_only_files(worktree, request, latest.as_ref())? {
        survey = Some(Survey::read(worktree, was_slow.is_some())?);
    }
    let _writing = checkpoints.lock(worktree)?;
    if !checkpoints.has_latest(id.as_deref()) {
        // It may have been dropped meanwhile, and its objects with it.
        latest = None;
    }
    if survey.is_none() && latest.is_none() {
        survey = Some(Survey::read(worktree, was_slow.is_some())?);
    }
    let store = checkpoints.store(worktree);
    let snapshotter = Snapshotter {
        worktree,
        store: &store,
        previous: latest.as_ref().map_or(&[], |latest| &latest.checkouts),
        written: request.written,
        caches: request.caches,
        now: request.now,
    };
    let checkouts = match &survey {
        Some(survey) => snapshotter.whole(survey)?,
        None => snapshotter.only_files()?,
    };
    require_still_there(worktree)?;

    let untracked = checkouts[0]
        .files
        .iter()
        .filter(|(_, file)| file.role == Role::Untracked);
    let mut new_files: Vec<_> = untracked.map(|(path, _)| path.clone()).collect();
    new_files.extend(survey.iter().flat_map(Survey::added_files));
    let was_slow = was_slow.or(survey
        .filter(|survey| survey.is_shallow)
        .map(|_| request.now));
    let saver = Saver {
        worktree,
        request,
        checkpoints: &checkpoints,
        store: &store,
    };
    let mut checkpoint = saver.enter(checkouts, latest, was_slow)?;
    checkpoint.new_files = new_files;
    checkpoint.untidy = thinning::tidy_if_due(
        worktree,
        &checkpoints,
        store.added(),
        request.lifetime,
        request.now,
    )
    .err();
    Ok(checkpoint)
}

fn needs_only_files(worktree: &Repo, request: &Request, latest: Option<&Latest>) -> Result<bool> {
    let (Cause::Wrote { .. }, Some(latest)) = (&request.cause, latest) else {
        return Ok(false);
    };
    let is_large =
        files::stat(&worktree.index_path())?.is_some_and(|index| index.len() > LARGE_INDEX);
    let is_in_submodule = |file: &PathBuf| {
        latest.checkouts[1..]
            .iter()
            .any(|inner| file.starts_with(&*inner.path))
    };
    Ok((is_large
        || latest.was_slow.is_some()
        || latest.checkouts[0]
            .skipped
            .values()
            .any(|why| *why == Skip::TooMuch))
        && !request.written.iter().any(is_in_submodule)
        && survey::is_git_unchanged(worktree, &latest.checkouts[0])?)
}

/// The remains of a worktree that is being deleted must not become its last checkpoint.
fn require_still_there(worktree: &Repo) -> Result<()> {
    match gitlink::test(worktree.root()?) {
        RootState::Broken(Flaw::Unusable(_)) if worktree.is_linked() => {
            Err(Error::new("the worktree is being removed"))
        }
        _ => Ok(()),
    }
}

struct Saver<'a> {
    worktree: &'a Repo,
    request: &'a Request<'a>,
    checkpoints: &'a Checkpoints,
    store: &'a PrivateStore,
}

/// How the present differs from the last checkpoint.
#[derive(Default)]
struct Comparison {
    /// The last checkpoint, if it stands for the present too.
    same: Option<Record>,
    lost: Vec<Record>,
    stashed: Vec<(StoredId, Record)>,
}

impl Saver<'_> {
    /// Puts the snapshots on the timeline, unless they are those of the last checkpoint.
    fn enter(
        &self,
        checkouts: Vec<Snapshot>,
        latest: Option<Latest>,
        was_slow: Option<Timestamp>,
    ) -> Result<Checkpoint> {
        let Comparison {
            same,
            lost,
            stashed,
        } = match latest {
            Some(latest) => self.compare(latest, &checkouts),
            None => Comparison::default(),
        };
        let is_new = same.is_none();
        let (record, has_news) = match same {
            Some(record) => self.confirm(record),
            None => (self.new_record(&checkouts)?, true),
        };
        let mut changed: Vec<_> = lost.iter().collect();
        if has_news {
            changed.push(&record);
        }
        if !changed.is_empty() {
            self.checkpoints.append(changed)?;
        }
        let mut gaps = Vec::new();
        for checkout in &checkouts {
            gaps.extend(
                checkout
                    .gaps()
                    .map(|(path, why)| (checkout.full_path(path), *why)),
            );
        }
        let next_command = match &self.request.cause {
            Cause::Before { command, .. } => Some(command.clone()),
            _ => None,
        };
        self.checkpoints.set_latest(&Latest {
            record: record.clone(),
            checkouts,
            stashed,
            was_slow,
            next_command,
        })?;
        Ok(Checkpoint {
            record,
            is_new,
            gaps,
            lost,
            new_files: Vec::new(),
            untidy: None,
        })
    }

    /// This cannot fail, since the next checkpoint would meet the same error, and so none would ever be saved again.
    fn compare(&self, latest: Latest, checkouts: &[Snapshot]) -> Comparison {
        let mut found = Comparison::default();
        found.stashed = self.still_stashed(latest.stashed, checkouts, &mut found.lost);
        let is_alike = latest.checkouts.len() == checkouts.len()
            && latest
                .checkouts
                .iter()
                .zip(checkouts)
                .all(|(old, new)| old.is_alike(new));
        if is_alike {
            found.same = Some(latest.record).filter(|record| !self.has_other_message(record));
        } else if self.request.cause != Cause::AfterOurStep {
            let rewrites = if self.request.may_discard {
                Rewrites::MayLoseWork(self.store)
            } else {
                Rewrites::AreEdits
            };
            let taken = self.taken_between(&latest.checkouts, checkouts, rewrites);
            if let Some(stash) = taken.stash {
                found.stashed.push((StoredId(stash), latest.record.clone()));
            }
            found.lost.extend(self.mark_lost(latest.record, taken));
        }
        found
    }

    fn taken_between(&self, before: &[Snapshot], after: &[Snapshot], rewrites: Rewrites) -> Taken {
        loss::between(self.worktree, before, after, rewrites)
            .unwrap_or_else(|_| Taken::at_worst(before, after))
    }

    fn has_other_message(&self, record: &Record) -> bool {
        matches!((&record.cause, &self.request.cause),
            (Cause::Saved { message: Some(old) }, Cause::Saved { message: Some(new) }) if old != new)
    }

    /// The last checkpoint stands for the present too. Returns it, and whether its record has changed.
    fn confirm(&self, mut record: Record) -> (Record, bool) {
        let Request {
            cause,
            lifetime,
            now,
            ..
        } = self.request;
        let is_by_hand = matches!(cause, Cause::Saved { .. });
        let a_day_ago = now
            .saturating_sub(SignedDuration::from_hours(24))
            .unwrap_or(*now);
        let is_aging = lifetime::later(record.expires, lifetime.end(a_day_ago)) != record.expires;
        if is_by_hand && !matches!(record.cause, Cause::Saved { message: Some(_) }) {
            record.cause = cause.clone();
        }
        if is_by_hand || is_aging {
            record.expires = lifetime::later(record.expires, lifetime.end(*now));
        }
        (record, is_by_hand || is_aging)
    }

    fn new_record(&self, checkouts: &[Snapshot]) -> Result<Record> {
        let Request {
            cause,
            lifetime,
            now,
            ..
        } = self.request;
        let id = ids::next(self.worktree, *now)?;
        let mut record = Record::new(
            id,
            self.worktree,
            self.worktree.root()?,
            cause.clone(),
            *now,
        );
        record.expires = lifetime.end(*now);
        record.branch = checkouts[0].branch.clone();
        record.head = checkouts[0].head;
        for checkout in checkouts {
            record.files += checkout
                .files
                .values()
                .filter(|file| file.is_work())
                .count();
            record.skipped += checkout.gaps().count();
        }
        record.commit = Some(StoredId(log::write_commit(self.store, checkouts, &record)?));
        record.object_bytes = self.store.added().bytes;
        Ok(record)
    }

    /// The loss is new, however old the checkpoint is, so its lifetime starts again.
    fn mark_lost(&self, mut record: Record, mut taken: Taken) -> Option<Record> {
        let step = match &self.request.cause {
            Cause::After { command, .. } => Step::Command {
                command: command.clone(),
            },
            _ => Step::Unseen,
        };
        // Whatever a write tool does to a file is an ordinary edit.
        taken
            .files
            .retain(|file| !self.request.written.contains(file));
        record.loss = Some(Loss::of(step, Sample::of(&taken.files), taken.commits)?);
        record.expires =
            lifetime::later(record.expires, self.request.lifetime.end(self.request.now));
        Some(record)
    }

    /// Work that went into a stash is lost once that is dropped, unless it has come back. Returns the other stashes.
    fn still_stashed(
        &self,
        mut stashed: Vec<(StoredId, Record)>,
        checkouts: &[Snapshot],
        lost: &mut Vec<Record>,
    ) -> Vec<(StoredId, Record)> {
        if stashed.is_empty() {
            return stashed;
        }
        let Ok(stashes) = reflog::read(self.worktree, loss::STASH) else {
            // The next checkpoint looks again.
            return stashed;
        };
        for (_, record) in stashed.extract_if(.., |(stash, _)| {
            !stashes.iter().any(|listed| listed.to == stash.0)
        }) {
            // A checkpoint that is gone or damaged has nothing to give back.
            let Ok(before) = self.checkpoints.snapshots(self.worktree, &record) else {
                continue;
            };
            let taken = self.taken_between(&before, checkouts, Rewrites::AreEdits);
            lost.extend(self.mark_lost(
                record,
                Taken {
                    commits: 0,
                    ..taken
                },
            ));
        }
        stashed
    }
}

/// Follows up a reset, an undo or a restore in a worktree that has checkpoints. Otherwise the newest one would be out
/// of date, and the next would blame an agent's command for what we have saved already.
pub fn after_our_step(worktree: &Repo, Terms { now, lifetime }: Terms) -> Result<()> {
    let id = worktree_id::read(&worktree.git_dir);
    if (worktree.is_linked() && id.is_none())
        || !Checkpoints::for_saving(worktree)?.has_latest(id.as_deref())
    {
        return Ok(());
    }
    let caches = Caches::from_settings(worktree.settings()?)?;
    save(
        worktree,
        &Request {
            cause: Cause::AfterOurStep,
            may_discard: false,
            written: &[],
            caches: &caches,
            lifetime,
            now,
        },
    )
    .map(drop)
}

/// Says what the worktree has lost since a checkpoint of it, and writes nothing.
pub fn loss_since(
    worktree: &Repo,
    checkpoints: &Checkpoints,
    record: &Record,
    now: Timestamp,
) -> Result<Option<Loss>> {
    let latest = checkpoints.latest(record.worktree_id.as_deref());
    let is_shallow = latest
        .as_ref()
        .is_some_and(|latest| latest.was_slow.is_some());
    let before = match latest.filter(|latest| latest.record.id == record.id) {
        Some(latest) => latest.checkouts,
        None => checkpoints.snapshots(worktree, record)?,
    };
    let snapshotter = Snapshotter {
        worktree,
        store: &PrivateStore::nowhere(worktree),
        previous: &before,
        written: &[],
        caches: &Caches::from_settings(worktree.settings()?)?,
        now,
    };
    let has_submodule_files = before[1..].iter().any(|inner| !inner.files.is_empty());
    if !has_submodule_files
        && survey::is_git_unchanged(worktree, &before[0])?
        && snapshotter.only_files()?[0].is_alike(&before[0])
    {
        return Ok(None);
    }
    let after = snapshotter.whole(&Survey::read(worktree, is_shallow)?)?;
    let taken = loss::between(worktree, &before, &after, Rewrites::AreEdits)?;
    Ok(Loss::of(
        Step::Unseen,
        Sample::of(&taken.files),
        taken.commits,
    ))
}
