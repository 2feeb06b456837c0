//! Is everything there that these objects point to?
//!
//! Git's own walks stop at the first hole, believe a commit-graph, and read only what the alternates file names.
//! This one finds every hole, in any set of stores, so a donor can be tried without writing anything.

use gix::hashtable::{HashMap, HashSet};
use gix::objs::Kind;

use super::store::{Edge, Reader, Store};
use crate::git::ObjectId;

/// The holes that a repository is meant to have.
#[derive(Default)]
pub struct Bounds {
    pub shallow: HashSet<ObjectId>,
    pub partial: bool,
}

pub struct Walk<'a> {
    stores: &'a [&'a Store],
    bounds: &'a Bounds,
    reader: Reader,
    /// Whether each object met is there with all that it points to.
    whole: HashMap<ObjectId, bool>,
    promised: Option<HashSet<ObjectId>>,
    /// Reading trees from new to old suits the packs; the other way suits a caller that vouches for commits.
    pub parents_first: bool,
    pub missing: Vec<ObjectId>,
}

/// Told of each object that is there, with the first store that has it. `true` vouches for all below it.
pub type Vouch<'v> = dyn FnMut(Edge, usize) -> bool + 'v;

struct Frame {
    id: ObjectId,
    edges: Vec<Edge>,
    whole: bool,
}

impl<'a> Walk<'a> {
    pub fn new(stores: &'a [&'a Store], bounds: &'a Bounds) -> Self {
        Self {
            stores,
            bounds,
            reader: Reader::default(),
            whole: HashMap::default(),
            promised: None,
            parents_first: false,
            missing: Vec::new(),
        }
    }

    pub fn is_whole(&mut self, root: Edge, vouch: &mut Vouch) -> bool {
        let mut stack = Vec::<Frame>::new();
        let mut result = self.enter(root, vouch, &mut stack);
        while let Some(frame) = stack.last_mut() {
            frame.whole &= result;
            result = match frame.edges.pop() {
                Some(edge) => self.enter(edge, vouch, &mut stack),
                None => {
                    let whole = frame.whole;
                    self.whole.insert(frame.id, whole);
                    stack.pop();
                    whole
                }
            };
        }
        result
    }

    /// Answers for an object with nothing left to look at, or opens a frame and answers `true` for now.
    fn enter(&mut self, (id, kind): Edge, vouch: &mut Vouch, stack: &mut Vec<Frame>) -> bool {
        if let Some(whole) = self.whole.get(&id) {
            return *whole;
        }
        self.whole.insert(id, true);
        let holder = self.stores.iter().position(|store| store.contains(&id));
        if holder.is_some_and(|holder| vouch((id, kind), holder) || kind == Some(Kind::Blob)) {
            return true;
        }
        let object = holder.and_then(|first| {
            self.stores[first..]
                .iter()
                .find_map(|store| self.reader.read(store, &id))
        });
        if let Some(mut object) = object {
            if object.kind == Kind::Commit && self.bounds.shallow.contains(&id) {
                object.edges.truncate(1);
            }
            if !self.parents_first {
                object.edges.reverse();
            }
            stack.push(Frame {
                id,
                edges: object.edges,
                whole: true,
            });
            return true;
        }
        // Git knows the empty tree without having it.
        if id.is_empty_tree()
            || (matches!(kind, Some(Kind::Blob | Kind::Tree)) && self.is_promised(&id))
        {
            return true;
        }
        self.missing.push(id);
        self.whole.insert(id, false);
        false
    }

    fn is_promised(&mut self, id: &ObjectId) -> bool {
        let Self {
            stores,
            reader,
            promised,
            ..
        } = self;
        let find = || {
            let mut ids = HashSet::default();
            for store in *stores {
                let objects = store
                    .promisor_ids()
                    .filter_map(|id| reader.read(store, &id));
                ids.extend(objects.flat_map(|object| object.edges).map(|(id, _)| id));
            }
            ids
        };
        self.bounds.partial && promised.get_or_insert_with(find).contains(id)
    }
}
