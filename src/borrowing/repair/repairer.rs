//! The steps of each repair.

use std::path::{Path, PathBuf};

use super::claim::Claim;
use super::mirror::{Mirrors, is_mirror};
use super::repoint::{backup_name, replace_entries};
use super::{bring, heal, pack};
use crate::borrowing::alternates_file;
use crate::borrowing::audit::{Audit, State};
use crate::borrowing::borrower::{Borrower, uses_lfs};
use crate::borrowing::chain::Chain;
use crate::borrowing::connectivity::{self, Connectivity};
use crate::borrowing::donors::{Donors, Recovery};
use crate::borrowing::moved::MovedLenders;
use crate::error::{Error, Hint, Result};
use crate::sys::clock::Clock;
use crate::sys::{files, write};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repair {
    /// Take the lenders' objects and stop borrowing.
    Detach,
    /// Find the missing objects first.
    Recover,
    DropDeadEntries,
    /// Point the dead entries at the lenders that have moved along with the borrower.
    FollowMove,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RepairOptions {
    pub relink: bool,
    pub repack: bool,
    pub fetch: bool,
    pub deep: bool,
}

#[derive(Debug)]
pub enum Work {
    Detached,
    DroppedDeadEntries,
    Relinked {
        donor: PathBuf,
    },
    /// No donor had everything. This says what is whole now and what is not.
    Salvaged(Connectivity),
    MendedWithLender,
    DoneByAnotherRun,
    /// Once its dead tracking refs were set aside, nothing else was left to do.
    NothingElse,
}

#[derive(Debug)]
pub struct Repaired {
    pub work: Work,
    /// The state that the repository is left in.
    pub state: State,
    /// The old alternates file.
    pub backup: Option<PathBuf>,
    pub lacks_lfs_files: bool,
}

impl Repaired {
    pub fn new(work: Work, state: State) -> Self {
        Self {
            work,
            state,
            backup: None,
            lacks_lfs_files: false,
        }
    }
}

pub struct Repairer<'a> {
    pub donors: &'a mut Donors,
    options: RepairOptions,
    clock: Clock,
    mirrors: Mirrors,
}

/// One borrower as it stands now that we hold its locks.
struct Claimed<'a> {
    borrower: &'a Borrower,
    chain: Chain,
    dependents: Vec<Borrower>,
}

impl Claimed<'_> {
    fn sources(&self, recovery: &Recovery) -> Vec<PathBuf> {
        [self.chain.live_stores(), recovery.stores.clone()].concat()
    }

    fn lacks_lfs_files(&self, recovery: &Recovery) -> bool {
        self.chain.is_cut()
            && uses_lfs(&self.borrower.store)
            && !recovery.stores.iter().any(|store| uses_lfs(store))
    }
}

impl<'a> Repairer<'a> {
    pub fn new(donors: &'a mut Donors, options: RepairOptions, clock: Clock) -> Self {
        Self {
            donors,
            options,
            clock,
            mirrors: Mirrors::default(),
        }
    }

    /// Deletes the mirrors, and gives the fetches that failed.
    pub fn finish(self) -> Vec<Error> {
        self.mirrors.failures
    }

    /// `audited` is the chain on which the plan rests. `recovery` is brought up to date as donors are looked for again.
    pub fn repair(
        &mut self,
        borrower: &Borrower,
        audited: &Chain,
        repair: Repair,
        recovery: &mut Recovery,
    ) -> Result<Repaired> {
        let _claim = Claim::take(borrower, self.clock.now())?;
        let outcome = self.repair_claimed(borrower, audited, repair, recovery);
        self.donors.lenders.forget(&borrower.store);
        outcome
    }

    fn repair_claimed(
        &mut self,
        borrower: &Borrower,
        audited: &Chain,
        mut repair: Repair,
        recovery: &mut Recovery,
    ) -> Result<Repaired> {
        let chain = Chain::read(&borrower.store)?;
        if repair == Repair::FollowMove
            && let Some(followed) = self.follow_move(borrower, &chain)?
        {
            return Ok(followed);
        }
        // Another run, or the repair of a lender, has been here since the audit.
        if chain != *audited {
            let audit = Audit::of(borrower, &self.donors.lenders, self.options.deep);
            if let Some(error) = audit.failure {
                return Err(error);
            }
            let may_keep_borrowing = matches!(repair, Repair::DropDeadEntries | Repair::FollowMove)
                || self.options.relink;
            repair = match audit.state() {
                State::SelfContained => {
                    return Ok(Repaired::new(Work::DoneByAnotherRun, State::SelfContained));
                }
                State::Borrowing if may_keep_borrowing => {
                    return Ok(Repaired::new(Work::MendedWithLender, State::Borrowing));
                }
                State::Broken => Repair::Recover,
                State::Stale if repair == Repair::DropDeadEntries => repair,
                _ => Repair::Detach,
            };
        }
        if repair == Repair::FollowMove {
            repair = Repair::Recover;
        }
        let mut claimed = Claimed {
            borrower,
            chain,
            dependents: Vec::new(),
        };
        if repair == Repair::Recover || self.options.repack {
            claimed.dependents = self.donors.dependents_of(borrower);
        }
        self.carry_out(&claimed, repair, recovery)
    }

    /// Gives `None` if there is no entry of its own to change, or if that would no longer make it whole.
    fn follow_move(&self, borrower: &Borrower, chain: &Chain) -> Result<Option<Repaired>> {
        let moved = MovedLenders::find(borrower, chain, &self.donors.lenders)?.unwrap_or_default();
        let Some((_, first)) = moved.entries.first() else {
            return Ok(None);
        };
        let entries = moved
            .entries
            .iter()
            .map(|(span, store)| (span.clone(), Some(store.as_path())));
        let backup = replace_entries(chain, entries.collect(), self.clock.now())?;
        let state = Audit::of(borrower, &self.donors.lenders, false).state();
        Ok(Some(Repaired {
            backup: Some(backup),
            ..Repaired::new(
                Work::Relinked {
                    donor: first.clone(),
                },
                state,
            )
        }))
    }

    fn carry_out(
        &mut self,
        claimed: &Claimed,
        repair: Repair,
        recovery: &mut Recovery,
    ) -> Result<Repaired> {
        match repair {
            Repair::DropDeadEntries => return self.drop_dead_entries(claimed, recovery),
            Repair::Recover | Repair::FollowMove => *recovery = self.find_objects(claimed)?,
            Repair::Detach => {}
        }
        if !recovery.still_missing.is_empty() {
            if let Some(left) = self.salvage(claimed, recovery)? {
                return Ok(Repaired::new(Work::Salvaged(left), State::Broken));
            }
        } else if let Some(donor) = self.donor_to_relink(claimed, recovery)? {
            return self.relink(claimed, donor);
        }
        let backup = self.detach(claimed, recovery)?;
        if repair == Repair::Recover {
            self.verify_donors(claimed.borrower, recovery, backup.as_deref())?;
        }
        let lacks_lfs_files = claimed.lacks_lfs_files(recovery);
        Ok(Repaired {
            work: Work::Detached,
            state: State::SelfContained,
            backup,
            lacks_lfs_files,
        })
    }

    fn drop_dead_entries(&self, claimed: &Claimed, recovery: &Recovery) -> Result<Repaired> {
        let store = &claimed.borrower.store;
        bring::objects(store, &recovery.stores)?;
        bring::extras(claimed.borrower, &claimed.sources(recovery))?;
        let backup = self.replace_dead_entries(claimed, None)?;
        Ok(Repaired {
            work: Work::DroppedDeadEntries,
            state: if Chain::read(store)?.borrows() {
                State::Borrowing
            } else {
                State::SelfContained
            },
            backup: Some(backup),
            lacks_lfs_files: claimed.lacks_lfs_files(recovery),
        })
    }

    fn search(&mut self, claimed: &Claimed) -> Result<Recovery> {
        self.donors
            .find(claimed.borrower, &claimed.chain, &claimed.dependents)
    }

    /// Looks among the local stores, then at all that each remote offers, and then asks each remote by id.
    fn find_objects(&mut self, claimed: &Claimed) -> Result<Recovery> {
        let mut recovery = self.search(claimed)?;
        if !self.options.fetch {
            return Ok(recovery);
        }
        let repo = claimed.borrower.repo();
        let remotes = repo.settings()?.remotes();
        for asks_by_id in [false, true] {
            for remote in &remotes {
                if recovery.still_missing.is_empty() {
                    return Ok(recovery);
                }
                let fetched = if asks_by_id {
                    self.mirrors
                        .fetch_by_id(repo, remote, &recovery.still_missing)?
                } else {
                    self.mirrors.fetch_all(repo, remote)?
                };
                if let Some(mirror) = fetched {
                    self.donors.lenders.forget(&mirror);
                    self.donors.add(mirror);
                    recovery = self.search(claimed)?;
                }
            }
        }
        Ok(recovery)
    }

    /// With no complete donor, adds what can be had. Gives `None` if that turns out to be everything.
    fn salvage(&mut self, claimed: &Claimed, recovery: &Recovery) -> Result<Option<Connectivity>> {
        let borrower = claimed.borrower;
        bring::objects(&borrower.store, &recovery.stores)?;
        bring::extras(borrower, &recovery.stores)?;
        heal::from_working_files(borrower, &recovery.still_missing)?;
        self.donors.lenders.forget(&borrower.store);
        if self.search(claimed)?.still_missing.is_empty() {
            return Ok(None);
        }
        connectivity::check(borrower, &claimed.chain, &[], &self.donors.lenders, true).map(Some)
    }

    /// An entry may be pointed at a donor that has everything, will stay, and does not borrow from us in turn.
    fn donor_to_relink<'r>(
        &self,
        claimed: &Claimed,
        recovery: &'r Recovery,
    ) -> Result<Option<&'r Path>> {
        if let [donor] = &recovery.donors[..]
            && self.options.relink
            && claimed.chain.has_own_dead_link()
            && !is_mirror(donor)
            && !Chain::read(donor)?.borrows_from(&claimed.borrower.store)
        {
            return Ok(Some(donor));
        }
        Ok(None)
    }

    fn relink(&self, claimed: &Claimed, donor: &Path) -> Result<Repaired> {
        let backup = self.replace_dead_entries(claimed, Some(donor))?;
        let state = Audit::of(claimed.borrower, &self.donors.lenders, true).state();
        Ok(Repaired {
            backup: Some(backup),
            ..Repaired::new(
                Work::Relinked {
                    donor: donor.into(),
                },
                state,
            )
        })
    }

    /// Proves that the store stands alone, sets the file aside, and proves it again. Returns the backup.
    fn detach(&self, claimed: &Claimed, recovery: &Recovery) -> Result<Option<PathBuf>> {
        let borrower = claimed.borrower;
        let sources = claimed.sources(recovery);
        let proof = if self.options.repack {
            pack::needed_objects(borrower, &sources, &claimed.dependents)?
        } else {
            bring::objects(&borrower.store, &sources)?
        };
        bring::extras(borrower, &sources)?;
        let prove = || {
            if proof.holds(borrower)? {
                return Ok(());
            }
            Err(
                Error::new("objects were taken away during the repair, as by a `git repack`")
                    .hint(Hint::RunAgain),
            )
        };
        prove()?;
        let file = alternates_file::path_in(&borrower.store);
        // Somebody may have deleted the file while the objects were still needed.
        if !files::exists(&file) {
            return Ok(None);
        }
        let backup = backup_name(&file, self.clock.now());
        write::rename(&file, &backup)?;
        if let Err(error) = prove() {
            write::rename(&backup, &file)?;
            return Err(error);
        }
        Ok(Some(backup))
    }

    /// The donors were judged some time ago. If one has changed since and we lack objects, the file is put back.
    fn verify_donors(
        &self,
        borrower: &Borrower,
        recovery: &Recovery,
        backup: Option<&Path>,
    ) -> Result<()> {
        let lenders = &self.donors.lenders;
        let is_unchanged = |store: &PathBuf| {
            lenders
                .get(store, borrower.hash())
                .is_ok_and(|donor| donor.store.is_current())
        };
        if recovery.stores.iter().all(is_unchanged) {
            return Ok(());
        }
        let alone =
            connectivity::check(borrower, &Chain::read(&borrower.store)?, &[], lenders, true);
        if alone.is_ok_and(|found| found.missing.is_empty()) {
            return Ok(());
        }
        if let Some(backup) = backup {
            write::rename(backup, &alternates_file::path_in(&borrower.store))?;
        }
        Err(Error::new("a donor changed during the repair").hint(Hint::RunAgain))
    }

    /// Returns the backup.
    fn replace_dead_entries(&self, claimed: &Claimed, new: Option<&Path>) -> Result<PathBuf> {
        let dead = claimed.chain.own_links().filter(|link| link.is_dead());
        let entries = dead.map(|link| (link.span.clone(), new)).collect();
        replace_entries(&claimed.chain, entries, self.clock.now())
    }
}
