//! Lenders and donors. Each is opened once, and what we learn of it serves all its borrowers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use super::chain::Chain;
use super::reach::Reach;
use super::store::{Edge, Store};
use super::walk::{Below, Bounds, Walk};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::sys::paths;

/// Each lender is opened under a lock of its own, so that the others can be opened meanwhile.
type Slot = Arc<OnceLock<Result<Arc<Lender>>>>;
type Slots = HashMap<(PathBuf, gix::hash::Kind), Slot>;

#[derive(Default)]
pub struct Lenders(Mutex<Slots>);

impl Lenders {
    fn slots(&self) -> MutexGuard<'_, Slots> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, store: &Path, hash: gix::hash::Kind) -> Result<Arc<Lender>> {
        let slot = self
            .slots()
            .entry((store.into(), hash))
            .or_default()
            .clone();
        slot.get_or_init(|| Lender::open(store, hash).map(Arc::new))
            .clone()
    }

    /// Forgets a store that has changed.
    pub(super) fn forget(&self, store: &Path) {
        self.slots().retain(|(known, _), _| known != store);
    }
}

pub(super) struct Lender {
    pub store: Store,
    /// What its refs name. A mere folder of objects has no refs, and we may not be able to read a repository's. Such a
    /// lender vouches for nothing, so all that is borrowed from it is walked.
    tips: Option<Vec<ObjectId>>,
    /// The stores that it borrows from in turn.
    further: Vec<PathBuf>,
    /// It is shallow or partial, so even its own history has holes.
    pub has_holes: bool,
    /// A `git gc` here could drop what its refs do not reach.
    collects_garbage: bool,
    /// What its refs reach, and the further stores, opened.
    reach: OnceLock<(RwLock<Reach>, Vec<Store>)>,
    is_whole: OnceLock<bool>,
}

impl Lender {
    fn open(store: &Path, hash: gix::hash::Kind) -> Result<Self> {
        let repo = repository_with(store);
        Ok(Self {
            tips: repo.as_ref().and_then(|repo| tips_of(repo).ok()),
            store: Store::open(store, hash)?,
            further: Chain::read(store)?.live_stores(),
            has_holes: repo
                .as_ref()
                .is_some_and(|repo| repo.is_shallow() || repo.format.is_partial),
            collects_garbage: repo.is_some_and(|repo| !repo.format.has_precious_objects),
            reach: OnceLock::new(),
            is_whole: OnceLock::new(),
        })
    }

    /// Whether what its refs reach is there with all its history. A quick check takes that on trust, and a deep one
    /// walks it, once.
    pub fn vouches(&self, is_deep: bool) -> bool {
        let Some(tips) = &self.tips else { return false };
        if self.has_holes || !self.further.is_empty() {
            return false;
        }
        !is_deep || *self.is_whole.get_or_init(|| self.has_all_history(tips))
    }

    fn has_all_history(&self, tips: &[ObjectId]) -> bool {
        let stores = [&self.store];
        let bounds = Bounds::default();
        let mut walk = Walk::new(&stores, &bounds);
        tips.iter()
            .all(|tip| walk.is_whole(Edge::to_any(*tip), &mut |_, _| Below::Walk))
    }

    pub fn collects_garbage(&self) -> bool {
        self.collects_garbage
    }

    /// Whether its refs reach an object. For `likely`, see [`Reach::search`].
    pub fn reaches(&self, edge: Edge, likely: &[ObjectId]) -> bool {
        let Some(tips) = &self.tips else { return false };
        let (reach, further) = self.reach.get_or_init(|| {
            let further = self
                .further
                .iter()
                .filter_map(|path| Store::open(path, self.store.hash).ok());
            (RwLock::new(Reach::of(tips)), further.collect())
        });
        if reach
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .is_known(&edge.id)
        {
            return true;
        }
        let stores: Vec<_> = std::iter::once(&self.store).chain(further).collect();
        reach
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .search(edge, likely, &stores)
    }
}

fn repository_with(store: &Path) -> Option<Repo> {
    if !store.ends_with("objects") {
        return None;
    }
    let repo = Repo::open(paths::parent(store), None).ok()?;
    // To read a reftable is to run git in it, which needs trust in its owner.
    if repo.format.is_reftable {
        repo.trusted().ok()
    } else {
        Some(repo)
    }
}

fn tips_of(repo: &Repo) -> Result<Vec<ObjectId>> {
    let mut tips: Vec<_> = refs::list(repo)?.into_iter().map(|tip| tip.id).collect();
    tips.extend(refs::resolve(repo, "HEAD")?);
    Ok(tips)
}
