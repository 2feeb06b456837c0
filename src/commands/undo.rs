//! The one verb behind `git upkeep undo`, `git fresh undo`, `git wt-prune undo` and `git wt-guard restore ID`. Each of
//! those is a [`Door`], which says which entry is meant and how the outcome is told.

use std::path::Path;

use super::context::Context;
use super::verb::{LockRequest, Planned, Verb, require_yes};
use crate::error::{Error, Hint, Result};
use crate::git::repo::Repo;
use crate::rescue::journal::{self, Settled};
use crate::rescue::lifetime::{Lifetime, Terms};
use crate::rescue::restore::{Note, Request, Undo, Undone};
use crate::rescue::timeline::Timeline;
use crate::sys::duration::Duration;
use crate::sys::lock::Holder;
use crate::text::Tense;
use crate::ui::{Answer, Question, Ui};
use crate::worktree::locks::{LockName, RepoLock};

pub const WAIT_FOR_PRUNE: Duration = Duration::Seconds(60);

pub trait Door {
    type Report;

    /// Others are told that this command holds a lock.
    const COMMAND: &'static str;

    fn repo(&self) -> &Repo;

    /// Gives the lock that it takes whatever entry is meant. With the registry's, it settles interrupted removals.
    fn own_lock(&self) -> Option<RepoLock> {
        None
    }

    /// Whether the user has left it to us which entry is meant.
    fn means_the_latest(&self) -> bool;

    /// Whether the user has named this worktree, or this rescue of it.
    fn names(&self, _root: &Path, _id: &str) -> bool {
        false
    }

    fn choose(&self, timeline: &Timeline, context: &Context) -> Result<Request>;

    fn when_busy(&self, lock: &RepoLock, holder: Holder) -> Result<Self::Report> {
        Err(lock.busy(&holder))
    }

    fn announce(&self, _undo: &Undo, _context: &Context, _ui: &Ui) {}

    fn question(&self, _undo: &Undo, _context: &Context) -> Option<Question> {
        None
    }

    fn report(&self, outcome: Outcome, context: &Context) -> Self::Report;
}

pub struct Outcome {
    pub settled: Vec<Settled>,
    /// There is none if to settle an interrupted removal was all that had to be done.
    pub undone: Option<Undone>,
    pub lifetime: Lifetime,
    pub tense: Tense,
}

pub struct UndoThrough<D> {
    door: D,
    locks: Vec<RepoLock>,
    lifetime: Lifetime,
    /// The entry that is meant was on the timeline before anything was settled.
    was_known: bool,
    settled: Vec<Settled>,
}

impl<D: Door> UndoThrough<D> {
    /// This first look tells what to lock. The plan looks again once that is done, and tells of any failure.
    pub fn new(door: D, context: &Context) -> Result<Self> {
        let lifetime = Lifetime::read(door.repo().settings()?)?;
        let request = door.choose(&Timeline::read(door.repo())?, context);
        let was_known = request.is_ok();
        let mut locks = request
            .and_then(|request| request.locks())
            .unwrap_or_default();
        locks.extend(door.own_lock());
        locks.sort_by_key(|lock| (lock.name != LockName::Registry, lock.path()));
        locks.dedup_by_key(|lock| lock.path());
        Ok(Self {
            door,
            locks,
            lifetime,
            was_known,
            settled: Vec::new(),
        })
    }

    fn report(&self, undone: Option<Undone>, tense: Tense, context: &Context) -> D::Report {
        self.door.report(
            Outcome {
                settled: self.settled.clone(),
                undone,
                lifetime: self.lifetime,
                tense,
            },
            context,
        )
    }

    /// Whether the worktree that is meant has come back when an interrupted run was settled.
    fn has_settled_it(&self, is_known: bool) -> bool {
        let mut brought_back = self.settled.iter().filter_map(Settled::brought_back);
        if self.door.means_the_latest() {
            // An interrupted removal is the latest one, so to roll it back was the undo.
            return brought_back.next().is_some();
        }
        !is_known && brought_back.any(|(root, id)| self.was_known || self.door.names(root, id))
    }

    /// A failure has no report, so it has to tell of what was settled itself.
    fn after_settling(&self, error: Error) -> Error {
        if self.settled.is_empty() {
            return error;
        }
        let news: Vec<_> = self.settled.iter().map(ToString::to_string).collect();
        error.wrap(format!("{}; nothing else was undone", news.join("; ")))
    }

    fn plan_for(&self, request: Request, timeline: &Timeline, may_write: bool) -> Result<Undo> {
        let is_held =
            |needed: &RepoLock| self.locks.iter().any(|lock| lock.path() == needed.path());
        if !request.locks()?.iter().all(is_held) {
            return Err(Error::new("the worktree has changed meanwhile").hint(Hint::RunAgain));
        }
        Undo::plan(request, timeline, may_write)
    }
}

impl<D: Door> Verb for UndoThrough<D> {
    type Plan = Undo;
    type Report = D::Report;

    fn locks(&self) -> Vec<LockRequest> {
        let request = |lock: &RepoLock| LockRequest {
            lock: lock.clone(),
            command: D::COMMAND.into(),
            wait: if lock.name == LockName::Registry {
                WAIT_FOR_PRUNE
            } else {
                Duration::ZERO
            },
        };
        self.locks.iter().map(request).collect()
    }

    fn when_busy(&mut self, lock: &RepoLock, holder: Holder) -> Result<D::Report> {
        self.door.when_busy(lock, holder)
    }

    fn recover(&mut self) -> Result<()> {
        if self
            .locks
            .iter()
            .any(|lock| lock.name == LockName::Registry)
        {
            self.settled = journal::recover(&self.door.repo().common())?;
        }
        Ok(())
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let timeline = Timeline::read(self.door.repo())?;
        let request = self.door.choose(&timeline, context);
        if self.has_settled_it(request.is_ok()) {
            return Ok(Planned::Stop(self.report(None, Tense::Did, context)));
        }
        let request = request.map_err(|error| self.after_settling(error))?;
        self.plan_for(request, &timeline, context.may_write)
            .map(Planned::Go)
    }

    fn announce(&self, undo: &Undo, context: &Context, ui: &Ui) {
        self.door.announce(undo, context, ui);
    }

    fn preview(&mut self, undo: Undo, context: &Context) -> Result<D::Report> {
        Ok(self.report(Some(undo.preview()), Tense::Would, context))
    }

    fn question(&self, undo: &Undo, context: &Context) -> Option<Question> {
        self.door.question(undo, context)
    }

    fn heed(&mut self, undo: Undo, answer: Answer) -> Result<Undo> {
        require_yes(&answer)?;
        let timeline = Timeline::read(self.door.repo())?;
        self.plan_for(undo.request, &timeline, true)
    }

    fn apply(&mut self, undo: Undo, context: &Context) -> Result<D::Report> {
        let undone = undo.carry_out(Terms {
            now: context.now(),
            lifetime: self.lifetime,
        })?;
        Ok(self.report(Some(undone), Tense::Did, context))
    }
}

/// What has not come back is told even under `-q`.
pub fn show_notes(notes: &[Note], ui: &Ui) {
    for note in notes {
        if note.is_failure() {
            ui.error(&Error::new(note.to_string()));
        } else if note.is_shortfall() {
            ui.warn_even_if_quiet(note);
        } else {
            ui.note(note);
        }
    }
}
