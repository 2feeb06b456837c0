//! Lenders and donors. Each is opened once, and what we learn of it serves all its borrowers.

use std::collections::{BinaryHeap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use gix::hashtable::HashSet;
use gix::objs::Kind;

use super::chain::{Chain, Health};
use super::store::{Edge, Object, Reader, Store};
use super::walk::{Bounds, Walk};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};
use crate::sys::paths;

type Slot = Arc<OnceLock<Result<Arc<Lender>>>>;

#[derive(Default)]
pub struct Lenders(Mutex<HashMap<(PathBuf, gix::hash::Kind), Slot>>);

impl Lenders {
    pub fn get(&self, store: &Path, hash: gix::hash::Kind) -> Result<Arc<Lender>> {
        let slot = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((store.into(), hash))
            .or_default()
            .clone();
        slot.get_or_init(|| Lender::open(store, hash).map(Arc::new))
            .clone()
    }

    /// For a store that has changed.
    pub fn forget(&self, store: &Path) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|(known, _), _| known != store);
    }
}

pub struct Lender {
    pub store: Store,
    /// What its refs name; `None` if it has no refs that we can read, as a mere folder of objects.
    tips: Option<Vec<ObjectId>>,
    /// The stores that it borrows from in turn.
    further: Vec<PathBuf>,
    /// Shallow or partial: even its own history has holes.
    is_cut: bool,
    is_precious: bool,
    reach: OnceLock<(RwLock<Reach>, Vec<Store>)>,
    is_whole: OnceLock<bool>,
}

/// What the lender's refs are known to reach so far. It grows only as far as the questions need.
#[derive(Default)]
struct Reach {
    known: HashSet<ObjectId>,
    /// Commits whose parents are yet to be added, the newest first, since borrowers stand near the tips.
    frontier: Option<BinaryHeap<(i64, Vec<Edge>)>>,
    /// Commits that have been read but whose trees are yet to be added.
    trees: Vec<ObjectId>,
    opened: HashSet<ObjectId>,
    reader: Option<Mutex<Reader>>,
}

impl Lender {
    fn open(dir: &Path, hash: gix::hash::Kind) -> Result<Self> {
        let repo = Repo::open(paths::parent(dir), None)
            .ok()
            .filter(|_| paths::name(dir) == b"objects");
        // Reading a reftable means running git in it, which needs its owner's trust.
        let repo = repo.and_then(|repo| {
            if repo.format.reftable {
                repo.trusted().ok()
            } else {
                Some(repo)
            }
        });
        let tips = repo.as_ref().and_then(|repo| {
            let named = refs::list(repo).ok()?.into_iter().map(|(_, id)| id);
            Some(named.chain(refs::resolve(repo, "HEAD").ok()?).collect())
        });
        Ok(Self {
            store: Store::open(dir, hash)?,
            tips,
            further: Chain::read(dir)?
                .stores(Health::Live)
                .map(Path::to_owned)
                .collect(),
            is_cut: repo
                .as_ref()
                .is_some_and(|repo| repo.is_shallow() || repo.format.partial),
            is_precious: repo.is_some_and(|repo| repo.format.precious),
            reach: OnceLock::new(),
            is_whole: OnceLock::new(),
        })
    }

    /// Whether what its refs reach is there with all its history: on trust, or if `deep`, by a walk that is made once.
    pub fn vouches(&self, deep: bool) -> bool {
        let walk = |tips: &Vec<ObjectId>| {
            let (stores, bounds) = ([&self.store], Bounds::default());
            let mut walk = Walk::new(&stores, &bounds);
            tips.iter()
                .all(|tip| walk.is_whole((*tip, None), &mut |_, _| false))
        };
        let may = |tips| {
            !self.is_cut
                && self.further.is_empty()
                && (!deep || *self.is_whole.get_or_init(|| walk(tips)))
        };
        self.tips.as_ref().is_some_and(may)
    }

    pub fn needs_deep_walk(&self) -> bool {
        self.is_cut
    }

    /// Whether a `git gc` here could drop what its refs do not reach.
    pub fn collects_garbage(&self) -> bool {
        self.tips.is_some() && !self.is_precious
    }

    /// Whether its refs reach an object. `near` are commits that they reach, whose trees are likely to have it.
    pub fn keeps(&self, (id, kind): Edge, near: &[ObjectId]) -> bool {
        let Some(tips) = &self.tips else { return false };
        let (reach, further) = self.reach.get_or_init(|| {
            let further = self
                .further
                .iter()
                .filter_map(|dir| Store::open(dir, self.store.hash).ok());
            (
                RwLock::new(Reach {
                    known: tips.iter().copied().collect(),
                    ..Reach::default()
                }),
                further.collect(),
            )
        });
        if reach
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .known
            .contains(&id)
        {
            return true;
        }
        let stores: Vec<_> = std::iter::once(&self.store).chain(further).collect();
        reach
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .search((id, kind), near, tips, &stores)
    }
}

impl Reach {
    fn search(
        &mut self,
        (id, kind): Edge,
        near: &[ObjectId],
        tips: &[ObjectId],
        stores: &[&Store],
    ) -> bool {
        let mut reader = self
            .reader
            .take()
            .and_then(|reader| reader.into_inner().ok())
            .unwrap_or_default();
        let mut read = |id: &ObjectId| stores.iter().find_map(|store| reader.read(store, id));
        let mut near = near
            .iter()
            .rev()
            .filter(|_| matches!(kind, Some(Kind::Tree | Kind::Blob)));
        while !self.known.contains(&id) {
            if let Some(commit) = near.next() {
                self.open_tree(*commit, &mut read);
                continue;
            }
            let frontier = self.frontier.get_or_insert_with(|| {
                [(i64::MAX, tips.iter().map(|tip| (*tip, None)).collect())].into()
            });
            if let Some((_, edges)) = frontier.pop() {
                // Only the tips are known before they are read.
                for (next, _) in edges
                    .into_iter()
                    .filter(|(next, kind)| self.known.insert(*next) || kind.is_none())
                {
                    let Some(mut object) = read(&next) else {
                        continue;
                    };
                    self.trees.push(next);
                    object
                        .edges
                        .retain(|(_, kind)| matches!(kind, None | Some(Kind::Commit)));
                    frontier.push((object.time, object.edges));
                }
            } else if kind != Some(Kind::Commit)
                && !self.trees.is_empty()
                && is_file_or_tree(id, kind, &mut read)
            {
                std::mem::take(&mut self.trees)
                    .into_iter()
                    .for_each(|commit| self.open_tree(commit, &mut read));
            } else {
                break;
            }
        }
        self.reader = Some(Mutex::new(reader));
        self.known.contains(&id)
    }

    /// Adds all the trees and files of one commit.
    fn open_tree(&mut self, commit: ObjectId, read: &mut dyn FnMut(&ObjectId) -> Option<Object>) {
        let mut ahead = Vec::from_iter(self.opened.insert(commit).then_some(commit));
        while let Some(id) = ahead.pop() {
            for (next, kind) in read(&id).into_iter().flat_map(|object| object.edges) {
                let descends = match kind {
                    Some(Kind::Tree) => self.opened.insert(next),
                    None => true,
                    Some(Kind::Commit) => continue,
                    Some(_) => false,
                };
                if kind.is_some() {
                    self.known.insert(next);
                }
                ahead.extend(descends.then_some(next));
            }
        }
    }
}

fn is_file_or_tree(
    id: ObjectId,
    kind: Option<Kind>,
    read: &mut dyn FnMut(&ObjectId) -> Option<Object>,
) -> bool {
    matches!(
        kind.or_else(|| Some(read(&id)?.kind)),
        Some(Kind::Tree | Kind::Blob)
    )
}
