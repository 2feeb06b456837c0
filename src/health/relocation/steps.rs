//! A move from its survey to its last edit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::edits::Edits;
use super::journal::MoveJournal;
use super::request::{Borrowers, MoveRequest};
use crate::borrowing::borrower::store_of;
use crate::borrowing::chain::Chain;
use crate::borrowing::release::Blocker;
use crate::error::{Error, Hint, Result};
use crate::git::find::{self, Unreadable};
use crate::health::borrowers::{self, Aim, Case, Options, Outcome};
use crate::sys::clock::Clock;
use crate::sys::lock::Lock;
use crate::sys::process::{self, ProcessTable};
use crate::sys::working_dir::WorkingDir;
use crate::sys::{paths, write};
use crate::text::show;
use crate::ui::Activity;

pub struct MoveSurvey {
    pub journal: MoveJournal,
    pub borrowers: borrowers::Survey,
    pub blockers: Vec<Blocker>,
    pub unreadable: Vec<Unreadable>,
}

/// It writes nothing. Lost objects are looked for in `more_stores` too.
pub fn survey(
    request: MoveRequest,
    more_stores: Vec<PathBuf>,
    options: Options,
    cwd: &WorkingDir,
    activity: &Activity,
) -> Result<MoveSurvey> {
    let release = request.release();
    let spinner = activity.spinner("looking for repositories");
    let found = find::under(&release.roots, cwd);
    drop(spinner);

    let repos = found.repos();
    let in_reach: HashSet<_> = repos.iter().map(store_of).collect();
    let aim_for = |chain: &Chain| {
        let keeps_borrowing = match request.borrowers {
            Borrowers::DetachOutside => request.takes_along(&chain.store),
            Borrowers::DetachAll => false,
            Borrowers::RelinkAll => true,
        };
        let mut breaking = chain
            .links
            .iter()
            .filter(|link| release.would_break_link(link));
        // The entry that breaks may be a lender's, which we cannot edit if that lies outside the roots.
        if breaking.all(|link| {
            keeps_borrowing && (link.from == chain.store || in_reach.contains(&link.from))
        }) {
            Aim::Untouched
        } else {
            Aim::SelfContained
        }
    };
    let borrowers = borrowers::survey(repos, more_stores, aim_for, options, activity);

    let (edits, mut blockers) = Edits::plan(&request, &found, &borrowers.cases);
    blockers.extend(
        release
            .blockers(&found)
            .into_iter()
            .filter(|blocker| !blocker.is_mended_by_a_move),
    );
    let journal = MoveJournal::new(request, edits)?;
    blockers.extend(first_user(&journal));
    Ok(MoveSurvey {
        journal,
        blockers,
        unreadable: [found.unreadable, borrowers.closed_rescues.clone()].concat(),
        borrowers,
    })
}

/// A process would go on with paths that lead nowhere. In a worktree that stays, git fails until it is relinked.
fn first_user(journal: &MoveJournal) -> Option<Blocker> {
    let table = ProcessTable::read()?;
    if table.is_blind() {
        let from = &journal.request.from;
        let error = Error::new(format!("we cannot see whether {} is in use", show(from)))
            .hint(Hint::LeaveSandbox);
        return Some(Blocker::new(from, error));
    }
    let callers = process::ancestors();
    let blocker = |folder: &Path, is_spared: &dyn Fn(u32) -> bool| {
        let user = table
            .users_of(&[folder])
            .into_iter()
            .find(|user| !is_spared(user.pid))?;
        let error =
            Error::new(format!("{} is in use: {user}", show(folder))).hint(Hint::WaitForProcess);
        Some(Blocker::new(folder, error))
    };
    let mut staying = journal
        .edits
        .worktrees
        .iter()
        .filter(|link| !link.root.starts_with(&*journal.request.to));
    blocker(&journal.request.from, &|_| false)
        .or_else(|| staying.find_map(|link| blocker(&link.root, &|pid| callers.contains(&pid))))
}

/// A move whose journal is on disk.
pub struct Move<'a> {
    journal: &'a MoveJournal,
    _lock: Lock,
}

impl<'a> Move<'a> {
    /// From here on, `git upkeep mend` finishes the move if we are killed.
    pub fn begin(journal: &'a MoveJournal) -> Result<Self> {
        let lock = journal.lock()?;
        journal.write()?;
        Ok(Self {
            journal,
            _lock: lock,
        })
    }

    /// Leaves the folder where it is, for good.
    pub fn give_up(self) -> Result<()> {
        self.journal.close()
    }

    /// Renames the folder, and makes the edits. Returns those that have failed, for which the journal stays.
    pub fn carry_out(self, clock: Clock) -> Result<Vec<Error>> {
        if let Err(error) = self.rename() {
            self.journal.close()?;
            return Err(error);
        }
        self.edit(clock)
    }

    fn rename(&self) -> Result<()> {
        let request = &self.journal.request;
        // The repairs, or a person's answer, may have taken minutes.
        request.require_possible()?;
        if let Some(blocker) = first_user(self.journal) {
            return Err(blocker.error);
        }
        write::make_folders(paths::parent(&request.to))?;
        write::rename(&request.from, &request.to)
    }

    fn edit(self, clock: Clock) -> Result<Vec<Error>> {
        let failures = self.journal.edits.apply(clock.now());
        if failures.is_empty() {
            self.journal.close()?;
        }
        Ok(failures)
    }
}

/// Finishes an interrupted move. Returns the failures that are only worth a warning.
///
/// If the folder has not moved and no longer can, the journal is closed, so that nothing moves it by surprise later.
pub fn finish(
    journal: &MoveJournal,
    cwd: &WorkingDir,
    clock: Clock,
    activity: &Activity,
) -> Result<Vec<Error>> {
    let resumed = Move {
        journal,
        _lock: journal.lock()?,
    };
    if journal.has_moved() {
        return first_of(resumed.edit(clock)?).map(|()| Vec::new());
    }
    let (again, warnings) = match prepare_again(journal, cwd, clock, activity) {
        Ok(prepared) => prepared,
        Err(error) => {
            resumed.give_up()?;
            return Err(error.wrap("it stays where it is"));
        }
    };
    again.write()?;
    let failures = Move {
        journal: &again,
        _lock: resumed._lock,
    }
    .carry_out(clock)?;
    first_of(failures).map(|()| warnings)
}

fn first_of(failures: Vec<Error>) -> Result<()> {
    failures.into_iter().next().map_or(Ok(()), Err)
}

/// Much may have changed since the kill, so this surveys anew. It then detaches the borrowers that are left.
fn prepare_again(
    journal: &MoveJournal,
    cwd: &WorkingDir,
    clock: Clock,
    activity: &Activity,
) -> Result<(MoveJournal, Vec<Error>)> {
    if !journal.is_in_old_place() {
        return Err(Error::new("somebody else has moved or replaced it"));
    }
    journal.request.require_possible()?;
    let options = Options::default();
    let mut again = survey(journal.request.clone(), Vec::new(), options, cwd, activity)?;
    let blockers = again.blockers.into_iter().map(|blocker| blocker.error);
    first_of(
        blockers
            .chain(
                again
                    .unreadable
                    .into_iter()
                    .map(|unreadable| unreadable.error),
            )
            .collect(),
    )?;

    let borrowers::Survey { cases, donors, .. } = &mut again.borrowers;
    let warnings = borrowers::repair_all(cases, donors, options, clock, activity);
    match cases.iter().find(|case| !case.lets_the_move_proceed()) {
        Some(case) => Err(in_the_way(case)),
        None => Ok((again.journal, warnings)),
    }
}

fn in_the_way(case: &Case) -> Error {
    let message = format!(
        "{} could not be detached",
        show(case.borrower.repo().home())
    );
    match (&case.outcome, &case.audit.failure) {
        (Outcome::Failed(error), _) | (_, Some(error)) => error.clone().wrap(message),
        _ => Error::new(message),
    }
}
