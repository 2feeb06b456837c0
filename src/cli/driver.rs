//! The one driver. It alone takes a verb's locks, stops a dry run, and asks for confirmation.

use super::definition::Flags;
use super::output;
use crate::commands::context::Context;
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::handover::Handover;
use crate::sys::clock::Clock;
use crate::sys::duration::Duration;
use crate::sys::lock::{Attempt, Holder, Lock};
use crate::ui::{Activity, Ui};
use crate::worktree::locks::LockName;

pub struct Driver<'a> {
    pub flags: Flags,
    pub ui: &'a mut Ui,
    pub context: Context,
    _handover: Option<Handover>,
}

pub enum Locking<R> {
    Held(Vec<Lock>),
    /// The verb has ended, with this report.
    Busy(R),
}

enum Admission {
    Locked(Lock),
    /// We may go on without a lock of our own.
    Free,
    Barred(Holder),
}

impl<'a> Driver<'a> {
    pub fn new(flags: Flags, ui: &'a mut Ui, clock: Clock) -> Result<Self> {
        let may_write = !flags.dry_run;
        let handover = may_write.then(|| Handover::start(clock.now()));
        let context = Context::read(clock, may_write, Activity::new(ui))?;
        ui.configure(&context.settings)?;
        Ok(Self {
            flags,
            ui,
            context,
            _handover: handover,
        })
    }

    /// Makes a driver for a verb that has nothing to do with git, and works where none is installed.
    pub fn without_git(flags: Flags, ui: &'a mut Ui, clock: Clock) -> Self {
        let context = Context::without_git(clock, !flags.dry_run, Activity::new(ui));
        Self {
            flags,
            ui,
            context,
            _handover: None,
        }
    }

    /// Runs a verb, shows its report, and returns its exit status.
    pub fn perform<V: Verb<Report: Report>>(&self, verb: V) -> Result<u8> {
        self.finish(&self.run(verb)?)
    }

    pub fn finish(&self, report: &impl Report) -> Result<u8> {
        output::finish(report, self.ui)
    }

    pub fn will_ask(&self) -> bool {
        !self.flags.yes && !self.flags.dry_run && self.ui.has_person_to_ask()
    }

    pub fn require_consent<V: Verb>(&self) -> Result<()> {
        match V::NEEDS_CONSENT {
            Some(stakes) if !(self.flags.yes || self.flags.dry_run || self.will_ask()) => Err(
                Error::usage(format!("{stakes}, and there is nobody to ask")).hint(Hint::PassYes),
            ),
            _ => Ok(()),
        }
    }

    /// A verb that runs while these are held does not take its worktree's lock again.
    pub fn take_locks<V: Verb>(&self, verb: &mut V) -> Result<Locking<V::Report>> {
        let mut held = Vec::new();
        for request in verb.locks() {
            match self.enter(&request)? {
                Admission::Locked(lock) => held.push(lock),
                Admission::Free => {}
                Admission::Barred(holder) => {
                    return verb.when_busy(&request.lock, holder).map(Locking::Busy);
                }
            }
        }
        Ok(Locking::Held(held))
    }

    pub fn run<V: Verb>(&self, mut verb: V) -> Result<V::Report> {
        let dry_run = self.flags.dry_run;
        self.require_consent::<V>()?;
        let _locks = match self.take_locks(&mut verb)? {
            Locking::Held(locks) => locks,
            Locking::Busy(report) => return Ok(report),
        };
        if !dry_run {
            verb.recover()?;
        }
        let mut plan = match verb.plan(&self.context)? {
            Planned::Go(plan) => plan,
            Planned::Stop(report) => return Ok(report),
        };
        verb.announce(&plan, &self.context, self.ui);
        if dry_run {
            return verb.preview(plan, &self.context);
        }
        if self.will_ask()
            && let Some(question) = verb.question(&plan, &self.context)
        {
            plan = verb.heed(plan, self.ui.ask(&question))?;
        }
        verb.apply(plan, &self.context)
    }

    fn enter(&self, request: &LockRequest) -> Result<Admission> {
        // A job's own commands may work in its worktree. For anybody else even a dry run has no meaning there.
        if request.lock.name == LockName::Worktree
            && let Some(holder) = request.lock.holder()?
        {
            if holder.is_us_or_our_ancestor() {
                return Ok(Admission::Free);
            }
            if self.flags.dry_run {
                return Ok(Admission::Barred(holder));
            }
        }
        if self.flags.dry_run {
            return Ok(Admission::Free);
        }
        let mut attempt = request.lock.attempt(&request.command, Duration::ZERO)?;
        if let Attempt::Busy(holder) = &attempt
            && request.wait != Duration::ZERO
        {
            // A spinner would link the maths library into `git wt-guard`, whose hook would load it before every edit.
            let why = format!("waiting for {holder}, which holds the lock");
            self.context.activity.explain_wait_on_terminal(&why);
            attempt = request.lock.attempt(&request.command, request.wait)?;
        }
        Ok(match attempt {
            Attempt::Taken(lock) => Admission::Locked(lock),
            Attempt::Busy(holder) => Admission::Barred(holder),
        })
    }
}
