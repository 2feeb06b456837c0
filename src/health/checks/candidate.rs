//! A repository that may be a lost remote in its new place. What cannot be read of it counts as absent.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::borrowing::borrower::store_of;
use crate::borrowing::chain::Chain;
use crate::borrowing::store::Store;
use crate::error::Result;
use crate::git::head::BRANCHES;
use crate::git::local_remote::{self, LocalRemote};
use crate::git::repo::Repo;
use crate::git::{ObjectId, layout, refs};
use crate::sys::paths;

/// The tip of each branch, by its name.
pub type Tips = HashMap<String, ObjectId>;

pub struct Candidate {
    pub repo: Repo,
    remotes: Vec<LocalRemote>,
    /// Its remote may have been pointed elsewhere since.
    cloned_from: OnceCell<Option<PathBuf>>,
    branches: OnceCell<Tips>,
    stores: OnceCell<Vec<Store>>,
}

impl Candidate {
    pub fn read(repo: Repo) -> Self {
        Self {
            remotes: LocalRemote::all_of(&repo).unwrap_or_default(),
            repo,
            cloned_from: OnceCell::new(),
            branches: OnceCell::new(),
            stores: OnceCell::new(),
        }
    }

    pub fn is_clone_of(&self, home: &Path) -> bool {
        let source = || {
            self.cloned_from
                .get_or_init(|| local_remote::cloned_from(&self.repo))
        };
        self.remotes
            .iter()
            .any(|remote| is_place_of(&remote.place, home))
            || source()
                .as_ref()
                .is_some_and(|place| is_place_of(place, home))
    }

    /// A hub is often made by `git clone --bare`. It then names the checkout that pushes to it, but never fetches.
    pub fn fetches_from(&self, home: &Path) -> bool {
        self.remotes
            .iter()
            .any(|remote| remote.is_fetched && is_place_of(&remote.place, home))
    }

    /// Whether it has more than half of these branches, each with the commit at which we last saw it.
    pub fn has_most_of(&self, ours: &Tips) -> bool {
        let branches = self
            .branches
            .get_or_init(|| tips_below(&self.repo, BRANCHES).unwrap_or_default());
        let has = |(name, commit): &(&String, &ObjectId)| match branches.get(*name) {
            Some(tip) => tip == *commit || self.stores().iter().any(|store| store.contains(commit)),
            None => false,
        };
        ours.iter().filter(has).count() * 2 > ours.len()
    }

    fn stores(&self) -> &[Store] {
        self.stores.get_or_init(|| {
            let own = store_of(&self.repo);
            let lenders = Chain::read(&own).unwrap_or_default().live_stores();
            let all = [own].into_iter().chain(lenders);
            all.filter_map(|store| Store::open(&store, self.repo.format.hash).ok())
                .collect()
        })
    }
}

fn is_place_of(place: &Path, home: &Path) -> bool {
    plain_name(layout::home_of(place)) == plain_name(home)
}

/// A URL may leave out the `.git` that ends the name of a bare repository.
pub fn plain_name(home: &Path) -> &Path {
    paths::bytes(home)
        .strip_suffix(b".git")
        .map_or(home, paths::from_bytes)
}

pub fn tips_below(repo: &Repo, start: &str) -> Result<Tips> {
    let all = refs::list(&repo.common())?.into_iter();
    Ok(all
        .filter_map(|found| Some((found.name.strip_prefix(start)?.into(), found.id)))
        .collect())
}
