//! What the driver asks of every verb.
//!
//! A verb that only reads is a function that returns a [`Report`]. One that changes something is a [`Verb`]. Neither
//! asks a question or sees `-n`, and only `announce` prints. A survey learns only whether it may fetch and write caches.

use serde::Serialize;

use super::context::Context;
use crate::error::{Error, Result};
use crate::sys::duration::Duration;
use crate::sys::lock::Holder;
use crate::ui::{Answer, Question, Ui};
use crate::worktree::locks::RepoLock;

/// The outcome of a verb. Under `--json` its fields follow `schema` and `ok`.
pub trait Report: Serialize {
    /// Whether its errors and warnings still go to stderr under `--json`, for the log of a job that keeps the JSON.
    const COMPLAINS_BESIDE_JSON: bool = false;

    fn show(&self, ui: &Ui);

    fn exit_status(&self) -> u8 {
        0
    }
}

pub struct LockRequest {
    pub lock: RepoLock,
    /// Others are told that this command holds the lock.
    pub command: String,
    pub wait: Duration,
}

pub enum Planned<V: Verb + ?Sized> {
    Go(V::Plan),
    /// There is nothing to do, or a reason not to go on.
    Stop(V::Report),
}

/// The driver calls the methods in the order in which they stand here.
pub trait Verb {
    type Plan;
    type Report;

    /// If this is set, the verb refuses to run unless it has `-y` or a person to ask. It says what is at stake.
    const NEEDS_CONSENT: Option<&'static str> = None;

    /// The locks are held from before the plan until after `apply`.
    fn locks(&self) -> Vec<LockRequest> {
        Vec::new()
    }

    /// Ends the verb because somebody else holds one of its locks.
    fn when_busy(&mut self, lock: &RepoLock, holder: Holder) -> Result<Self::Report> {
        Err(lock.busy(&holder))
    }

    /// Settles what a killed run has left, so that the plan starts from a sound state. A dry run leaves this out.
    fn recover(&mut self) -> Result<()> {
        Ok(())
    }

    /// Surveys and decides. It changes nothing of the user's.
    fn plan(&mut self, context: &Context) -> Result<Planned<Self>>;

    /// Shows what has to be seen before a question is asked or another program runs.
    fn announce(&self, _plan: &Self::Plan, _context: &Context, _ui: &Ui) {}

    /// Ends a dry run, with the report of the plan.
    fn preview(&mut self, plan: Self::Plan, context: &Context) -> Result<Self::Report>;

    fn question(&self, _plan: &Self::Plan, _context: &Context) -> Option<Question> {
        None
    }

    /// Takes in a person's answer. They may have taken minutes over it.
    fn heed(&mut self, plan: Self::Plan, answer: Answer) -> Result<Self::Plan> {
        require_yes(&answer)?;
        Ok(plan)
    }

    fn apply(&mut self, plan: Self::Plan, context: &Context) -> Result<Self::Report>;
}

pub fn require_yes(answer: &Answer) -> Result<()> {
    match answer {
        Answer::No => Err(not_confirmed()),
        Answer::Yes => Ok(()),
    }
}

pub fn not_confirmed() -> Error {
    Error::new("not confirmed; nothing was changed")
}
