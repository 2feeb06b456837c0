//! Is everything there that these objects point to?
//!
//! Git's own walks stop at the first hole, believe a commit-graph, and read only what the alternates file names. This
//! one finds every hole, in any set of stores, so a donor can be tried without writing anything.

use gix::hashtable::{HashMap, HashSet};

use super::store::{Edge, ObjectReader, Store};
use crate::git::ObjectId;
use crate::git::objects::ObjectKind;

/// The holes that a repository is meant to have.
#[derive(Default)]
pub struct Bounds {
    /// The commits whose parents a shallow clone lacks.
    pub shallow: HashSet<ObjectId>,
    pub is_partial: bool,
}

#[derive(PartialEq)]
pub enum Below {
    Walk,
    /// All that the object points to is known to be there.
    KnownWhole,
}

/// Is told of each object that is there, with the position of the first store that has it.
pub type Visitor<'v> = dyn FnMut(Edge, usize) -> Below + 'v;

pub struct Walk<'a> {
    stores: &'a [&'a Store],
    bounds: &'a Bounds,
    reader: ObjectReader,
    /// Whether each object met is there with all that it points to.
    whole: HashMap<ObjectId, bool>,
    promised: Option<HashSet<ObjectId>>,
    /// Reading trees from new to old suits the packs. The other way suits a visitor that knows about old commits.
    pub parents_first: bool,
    pub missing: Vec<ObjectId>,
}

/// An object whose edges are being followed. A history is too deep for recursion.
struct Frame {
    id: ObjectId,
    edges_left: Vec<Edge>,
    is_whole: bool,
}

enum Entered {
    Settled { is_whole: bool },
    Opened(Frame),
}

impl<'a> Walk<'a> {
    pub fn new(stores: &'a [&'a Store], bounds: &'a Bounds) -> Self {
        Self {
            stores,
            bounds,
            reader: ObjectReader::default(),
            whole: HashMap::default(),
            promised: None,
            parents_first: false,
            missing: Vec::new(),
        }
    }

    pub fn is_whole(&mut self, root: Edge, visit: &mut Visitor) -> bool {
        let mut current = match self.enter(root, visit) {
            Entered::Settled { is_whole } => return is_whole,
            Entered::Opened(frame) => frame,
        };
        let mut waiting = Vec::new();
        loop {
            if let Some(edge) = current.edges_left.pop() {
                match self.enter(edge, visit) {
                    Entered::Settled { is_whole } => current.is_whole &= is_whole,
                    Entered::Opened(frame) => waiting.push(std::mem::replace(&mut current, frame)),
                }
                continue;
            }
            self.whole.insert(current.id, current.is_whole);
            let Some(mut parent) = waiting.pop() else {
                return current.is_whole;
            };
            parent.is_whole &= current.is_whole;
            current = parent;
        }
    }

    fn enter(&mut self, edge: Edge, visit: &mut Visitor) -> Entered {
        let id = edge.id;
        if let Some(is_whole) = self.whole.get(&id) {
            return Entered::Settled {
                is_whole: *is_whole,
            };
        }
        self.whole.insert(id, true);
        if let Some(holder) = self.stores.iter().position(|store| store.contains(&id)) {
            if visit(edge, holder) == Below::KnownWhole || edge.kind == Some(ObjectKind::Blob) {
                return Entered::Settled { is_whole: true };
            }
            if let Some(mut object) = self.reader.read(&self.stores[holder..], &id) {
                if object.kind == ObjectKind::Commit && self.bounds.shallow.contains(&id) {
                    object.edges.truncate(1);
                }
                if !self.parents_first {
                    object.edges.reverse();
                }
                return Entered::Opened(Frame {
                    id,
                    edges_left: object.edges,
                    is_whole: true,
                });
            }
        }
        // Git knows the empty tree without having it.
        let may_be_absent = id.is_empty_tree() || (edge.is_file_or_tree() && self.is_promised(&id));
        if !may_be_absent {
            self.missing.push(id);
            self.whole.insert(id, false);
        }
        Entered::Settled {
            is_whole: may_be_absent,
        }
    }

    fn is_promised(&mut self, id: &ObjectId) -> bool {
        if !self.bounds.is_partial {
            return false;
        }
        let promised = self.promised.get_or_insert_with(|| {
            let mut ids = HashSet::default();
            for store in self.stores {
                for object in store
                    .promisor_ids()
                    .filter_map(|id| self.reader.read(&[store], &id))
                {
                    ids.extend(object.edges.iter().map(|edge| edge.id));
                }
            }
            ids
        });
        promised.contains(id)
    }
}
