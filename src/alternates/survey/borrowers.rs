//! Who is known to read from a store. Git keeps no such list, so we know those under the roots and those nearby.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::Borrower;
use super::chain::{Chain, Health};
use super::donors::Donors;
use crate::sys::paths;

#[derive(Default)]
pub struct Borrowers {
    /// By each store that they read, their own included.
    readers: HashMap<PathBuf, Vec<Borrower>>,
    /// The common directories that are in `readers`, and the folders that have been searched.
    seen: HashSet<PathBuf>,
}

impl Borrowers {
    pub fn of<'a>(audited: impl Iterator<Item = (&'a Borrower, &'a Chain)>) -> Self {
        let mut all = Self::default();
        audited.for_each(|(borrower, chain)| all.add(borrower, chain));
        all
    }

    fn add(&mut self, borrower: &Borrower, chain: &Chain) {
        self.seen
            .extend(borrower.repos.iter().map(|repo| repo.common_dir.clone()));
        for store in chain
            .stores(Health::Live)
            .chain(chain.stores(Health::TooDeep))
            .chain([chain.store.as_path()])
        {
            self.readers
                .entry(store.into())
                .or_default()
                .push(borrower.clone());
        }
    }

    /// The other repositories that still read from `lender`'s store, by an entry or by a symlink.
    pub fn depending_on(&mut self, lender: &Borrower, donors: &mut Donors) -> Vec<Borrower> {
        let home = lender.repo().path();
        for place in [paths::parent(&home), paths::parent(paths::parent(&home))] {
            if self.seen.insert(place.into()) {
                let new = donors
                    .around(place)
                    .iter()
                    .filter(|repo| !self.seen.contains(&repo.common_dir));
                for neighbour in Borrower::group(new.cloned()) {
                    if let Ok(chain) = Chain::read(&neighbour.store) {
                        self.add(&neighbour, &chain);
                    }
                }
            }
        }
        let still_does = |one: &&Borrower| match one.store == lender.store {
            true => one.repo().common_dir != lender.repo().common_dir,
            false => Chain::read(&one.store).is_ok_and(|now| now.borrows_from(&lender.store)),
        };
        self.readers
            .get(&lender.store)
            .into_iter()
            .flatten()
            .filter(still_does)
            .cloned()
            .collect()
    }
}
