//! The repairs. They only add objects, and change the alternates file last.
//!
//! `git repack` is never run: with `-l` it leaves the borrowed objects out, and without, it drops whatever no ref reaches.

mod bring;
mod claim;
mod fetch;
mod heal;
mod pack;

use std::path::{Path, PathBuf};

pub use bring::cost;
use claim::Claim;
pub use claim::tidy;
pub use fetch::is_mirror;
use jiff::Timestamp;

use super::args::Args;
use super::plan::{Repair, State};
use super::survey::borrowers::Borrowers;
use super::survey::chain::{Chain, Health};
use super::survey::donors::{Donors, Recovery};
use super::survey::{Borrower, Check, uses_lfs};
use super::{Case, file};
use crate::error::{Error, Result};
use crate::sys::paths::{self, show};
use crate::sys::{files, words};

pub struct Done {
    /// The state that the repository is left in.
    pub state: State,
    pub what: String,
    pub backup: Option<PathBuf>,
    /// What is whole and what is not, where objects are still missing.
    pub left: Option<Check>,
}

pub struct Repairer<'a> {
    args: &'a Args,
    mirrors: fetch::Mirrors,
}

impl<'a> Repairer<'a> {
    pub fn new(args: &'a Args) -> Self {
        Self {
            args,
            mirrors: fetch::Mirrors::default(),
        }
    }

    /// The remotes that `--fetch` could not reach.
    pub fn fetch_failures(&self) -> &[String] {
        &self.mirrors.failures
    }

    pub(super) fn repair(
        &mut self,
        case: &mut Case,
        repair: Repair,
        donors: &mut Donors,
        borrowers: &mut Borrowers,
    ) -> Result<Done> {
        let claim = Claim::take(&case.borrower)?;
        let done = self.carry_out(case, repair, donors, borrowers);
        donors.lenders.forget(&case.borrower.store);
        drop(claim);
        done
    }

    fn carry_out(
        &mut self,
        case: &mut Case,
        mut repair: Repair,
        donors: &mut Donors,
        borrowers: &mut Borrowers,
    ) -> Result<Done> {
        let borrower = &case.borrower;
        let chain = Chain::read(&borrower.store)?;
        if chain != case.facts.chain {
            match self.reconsider(borrower, repair, donors)? {
                Ok(now) => repair = now,
                Err(done) => return Ok(done),
            }
        }
        let needs_dependents = repair == Repair::Recover || self.args.repack;
        let dependents = if needs_dependents {
            borrowers.depending_on(borrower, donors)
        } else {
            Vec::new()
        };
        if repair == Repair::Recover {
            case.recovery = self.recover(borrower, &chain, &dependents, donors)?;
        }
        let Recovery {
            stores,
            still_missing,
            donors: chosen,
        } = &case.recovery;

        let dead: Vec<_> = chain
            .own()
            .filter(|link| link.is_dead())
            .map(|link| link.span.clone())
            .collect();
        let sources: Vec<_> = chain
            .stores(Health::Live)
            .map(Path::to_owned)
            .chain(stores.iter().cloned())
            .collect();
        let lacks_lfs = chain.is_cut()
            && uses_lfs(&borrower.store)
            && !stores.iter().any(|store| uses_lfs(store));
        let caveat = if lacks_lfs {
            "; no donor had Git LFS files, so run `git lfs fetch --all`"
        } else {
            ""
        };
        if repair == Repair::DropDeadEntries {
            bring::objects(&borrower.store, stores)?;
            bring::extras(borrower, &sources)?;
            let backup = rewrite(&chain, &file::replace(&chain.file, &dead, None))?;
            let state = if Chain::read(&borrower.store)?.borrows() {
                State::Borrowing
            } else {
                State::SelfContained
            };
            return Ok(Done {
                backup: Some(backup),
                ..Done::new(state, &format!("removed the dead entry{caveat}"))
            });
        }
        if !still_missing.is_empty() {
            if let Some(done) = salvage(borrower, &chain, &case.recovery, &dependents, donors)? {
                return Ok(done);
            }
        } else if let [donor] = &chosen[..]
            && self.args.relink
            && !dead.is_empty()
            && !is_mirror(donor)
            && !Chain::read(donor)?.borrows_from(&borrower.store)
        {
            let backup = rewrite(&chain, &file::replace(&chain.file, &dead, Some(donor)))?;
            let state = State::of(&borrower.audit(donors.lenders, true));
            return Ok(Done {
                backup: Some(backup),
                ..Done::new(
                    state,
                    &format!("now borrows from {}", show(paths::short(donor))),
                )
            });
        }

        let backup = self.detach(borrower, &chain, &sources, &dependents)?;
        // Donors were judged some time ago, and may have lost objects since.
        if repair == Repair::Recover
            && !stores.iter().all(|store| {
                donors
                    .lenders
                    .get(store, borrower.hash())
                    .is_ok_and(|it| it.store.is_current())
            })
        {
            let alone = borrower.check(&Chain::read(&borrower.store)?, &[], donors.lenders, true);
            if !alone.is_ok_and(|check| check.missing.is_empty()) {
                backup.iter().try_for_each(|backup| {
                    files::rename(backup, &file::path_in(&borrower.store))
                })?;
                return Err(Error::new("a donor changed during the repair")
                    .hint("nothing is lost; run this again"));
            }
        }
        Ok(Done {
            backup,
            ..Done::new(
                State::SelfContained,
                &format!("made self-contained{caveat}"),
            )
        })
    }

    /// Another run, or the repair of a lender, has been here since the audit. The inner error: nothing is left to do.
    fn reconsider(
        &self,
        borrower: &Borrower,
        planned: Repair,
        donors: &Donors,
    ) -> Result<Result<Repair, Done>> {
        let facts = borrower.audit(donors.lenders, self.args.deep);
        let state = State::of(&facts);
        facts.failure.map_or(Ok(()), Err)?;
        Ok(match state {
            State::Broken => Ok(Repair::Recover),
            State::Borrowing if planned == Repair::DropDeadEntries || self.args.relink => {
                Err(Done::new(state, "mended along with its lender"))
            }
            State::SelfContained => Err(Done::new(state, "repaired by another run")),
            State::Stale if planned == Repair::DropDeadEntries => Ok(planned),
            _ => Ok(Repair::Detach),
        })
    }

    fn recover(
        &mut self,
        borrower: &Borrower,
        chain: &Chain,
        dependents: &[Borrower],
        donors: &mut Donors,
    ) -> Result<Recovery> {
        let mut recovery = donors.find(borrower, chain, dependents)?;
        let remotes = if self.args.fetch {
            borrower.repo().settings()?.remotes()
        } else {
            Vec::new()
        };
        // First all that each remote offers, then by id what no ref there reaches any more.
        for (by_id, remote) in [false, true]
            .into_iter()
            .flat_map(|by_id| remotes.iter().map(move |remote| (by_id, remote)))
        {
            if !recovery.still_missing.is_empty()
                && let Some(store) = self.mirrors.fetch(
                    borrower.repo(),
                    remote,
                    if by_id { &recovery.still_missing } else { &[] },
                )?
            {
                donors.lenders.forget(&store);
                donors.add(store);
                recovery = donors.find(borrower, chain, dependents)?;
            }
        }
        Ok(recovery)
    }

    /// Proves that the store stands alone, sets the file aside, and proves it again. Returns the backup.
    fn detach(
        &self,
        borrower: &Borrower,
        chain: &Chain,
        sources: &[PathBuf],
        dependents: &[Borrower],
    ) -> Result<Option<PathBuf>> {
        let lost = || {
            Error::new("objects were taken away during the repair, as by a `git repack`")
                .hint("nothing is lost; run this again")
        };
        let proof = if self.args.repack {
            pack::needed(borrower, sources, dependents)?
        } else {
            bring::objects(&borrower.store, sources)?
        };
        bring::extras(borrower, sources)?;
        if !proof.holds(borrower)? {
            return Err(lost());
        }
        let (place, backup) = (file::path_in(&chain.store), backup_name(chain));
        // Somebody may have deleted the file while the objects were still needed.
        if !files::exists(&place) {
            return Ok(None);
        }
        files::rename(&place, &backup)?;
        match proof.holds(borrower) {
            Ok(true) => Ok(Some(backup)),
            failed => files::rename(&backup, &place).and(Err(failed.err().unwrap_or_else(lost))),
        }
    }
}

impl Done {
    fn new(state: State, what: &str) -> Self {
        Self {
            state,
            what: what.into(),
            backup: None,
            left: None,
        }
    }
}

/// With no complete donor: adds what can be had. `None` if that turns out to be everything.
fn salvage(
    borrower: &Borrower,
    chain: &Chain,
    recovery: &Recovery,
    dependents: &[Borrower],
    donors: &mut Donors,
) -> Result<Option<Done>> {
    bring::objects(&borrower.store, &recovery.stores)?;
    bring::extras(borrower, &recovery.stores)?;
    heal::from_working_files(borrower, &recovery.still_missing)?;
    donors.lenders.forget(&borrower.store);
    if donors
        .find(borrower, chain, dependents)?
        .still_missing
        .is_empty()
    {
        return Ok(None);
    }
    let left = Some(borrower.check(chain, &[], donors.lenders, true)?);
    Ok(Some(Done {
        left,
        ..Done::new(
            State::Broken,
            "added what could be had; the entry and all refs stay",
        )
    }))
}

fn backup_name(chain: &Chain) -> PathBuf {
    files::free_name(&paths::suffixed(
        &file::path_in(&chain.store),
        &format!(".upkeep-{}", words::stamp(Timestamp::now())),
    ))
}

/// Gives the file new content, or removes it if no entry is left. Returns the backup.
fn rewrite(chain: &Chain, content: &[u8]) -> Result<PathBuf> {
    let (place, backup) = (file::path_in(&chain.store), backup_name(chain));
    if file::parse(content).is_empty() {
        files::rename(&place, &backup)?;
    } else {
        files::write_atomic(&backup, &chain.file)?;
        files::write_atomic(&place, content)?;
    }
    Ok(backup)
}
