//! The unit of an audit and of a repair: one store, with the repositories that own it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::git::repo::Repo;
use crate::sys::{identity, paths};

#[derive(Clone, Debug)]
pub struct Borrower {
    /// There is one, unless `objects` is a symlink that several share.
    pub repos: Vec<Repo>,
    pub store: PathBuf,
}

impl Borrower {
    pub fn group(repos: impl IntoIterator<Item = Repo>) -> Vec<Self> {
        let mut by_store = BTreeMap::<PathBuf, Vec<Repo>>::new();
        for repo in repos {
            by_store.entry(store_of(&repo)).or_default().push(repo);
        }
        by_store
            .into_iter()
            .map(|(store, repos)| Self { repos, store })
            .collect()
    }

    pub fn repo(&self) -> &Repo {
        &self.repos[0]
    }

    pub fn hash(&self) -> gix::hash::Kind {
        self.repo().format.hash
    }
}

pub fn store_of(repo: &Repo) -> PathBuf {
    let objects = repo.common_dir.join("objects");
    if objects.is_symlink() {
        identity::resolve(&objects)
    } else {
        objects
    }
}

/// Git LFS finds a lender's files through the alternates file too.
pub fn uses_lfs(store: &Path) -> bool {
    paths::parent(store).join("lfs").is_dir()
}

pub fn lfs_objects(store: &Path) -> PathBuf {
    paths::parent(store).join("lfs/objects")
}
