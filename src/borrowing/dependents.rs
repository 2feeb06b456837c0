//! Who is known to read from a store. Git keeps no such list, so we know those under the roots and those nearby.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::borrower::Borrower;
use super::chain::Chain;
use crate::git::find;
use crate::git::nearby::Nearby;
use crate::git::repo::Repo;
use crate::sys::paths;

#[derive(Default)]
pub struct Dependents {
    /// The borrowers by each store that they read, their own included.
    readers: HashMap<PathBuf, Vec<Borrower>>,
    known_repos: HashSet<PathBuf>,
    searched: HashSet<PathBuf>,
}

impl Dependents {
    pub fn add(&mut self, borrower: &Borrower, chain: &Chain) {
        self.known_repos
            .extend(borrower.repos.iter().map(|repo| repo.common_dir.clone()));
        for store in chain.lenders().chain([chain.store.as_path()]) {
            self.readers
                .entry(store.into())
                .or_default()
                .push(borrower.clone());
        }
    }

    /// Gives the other repositories that still read from `lender`'s store, by an entry or by a symlink.
    pub(super) fn of(&mut self, lender: &Borrower, nearby: &mut Nearby) -> Vec<Borrower> {
        let beside = paths::parent(lender.repo().home());
        self.search(beside, nearby);
        self.search(paths::parent(beside), nearby);
        let mut readers = self.readers.get(&lender.store).cloned().unwrap_or_default();
        readers.retain(|reader| {
            if reader.store == lender.store {
                return reader.repo().common_dir != lender.repo().common_dir;
            }
            // It may have been repaired since it was added. One that we cannot read now still counts.
            Chain::read(&reader.store).map_or(true, |chain| chain.borrows_from(&lender.store))
        });
        readers
    }

    fn search(&mut self, folder: &Path, nearby: &mut Nearby) {
        if !self.searched.insert(folder.into()) {
            return;
        }
        let unknown = nearby
            .repos(folder)
            .iter()
            .filter(|repo| !self.known_repos.contains(&repo.common_dir));
        let with_saved =
            |repo: &Repo| [vec![repo.clone()], find::in_rescues(repo).repos()].concat();
        for neighbour in Borrower::group(unknown.flat_map(with_saved)) {
            // We were not asked about this one, so it is no failure if it cannot be read.
            if let Ok(chain) = Chain::read(&neighbour.store) {
                self.add(&neighbour, &chain);
            }
        }
    }
}
