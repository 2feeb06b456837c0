//! What a lender's refs reach, and so what its `git gc` will keep. It is explored only as far as the questions need.

use std::collections::BinaryHeap;
use std::sync::{Mutex, PoisonError};

use gix::hashtable::HashSet;

use super::store::{Edge, Object, ObjectReader, Store};
use crate::git::ObjectId;
use crate::git::objects::ObjectKind;

pub struct Reach {
    known: HashSet<ObjectId>,
    /// The tips that have not been read yet.
    unread_tips: Vec<ObjectId>,
    /// The parents that have not been read yet, by the time of their child. Borrowers stand near the newest.
    frontier: BinaryHeap<(i64, ObjectId)>,
    /// The commits that have been read, and whose trees have not.
    unopened: Vec<ObjectId>,
    opened: HashSet<ObjectId>,
    /// The mutex only makes the buffers shareable between threads. Whoever searches has them alone.
    reader: Mutex<ObjectReader>,
}

impl Reach {
    pub fn of(tips: &[ObjectId]) -> Self {
        Self {
            known: tips.iter().copied().collect(),
            unread_tips: tips.to_vec(),
            frontier: BinaryHeap::new(),
            unopened: Vec::new(),
            opened: HashSet::default(),
            reader: Mutex::default(),
        }
    }

    pub fn is_known(&self, id: &ObjectId) -> bool {
        self.known.contains(id)
    }

    /// `likely` are commits that the refs reach and whose trees may well have the object, the likeliest last.
    pub fn search(&mut self, wanted: Edge, likely: &[ObjectId], stores: &[&Store]) -> bool {
        if wanted.is_file_or_tree() {
            for commit in likely.iter().rev() {
                if self.is_known(&wanted.id) {
                    break;
                }
                self.add_files_of(*commit, stores);
            }
        }
        while !self.is_known(&wanted.id) && self.add_next_commit(stores) {}

        // Opening the trees of the whole history is the last resort, and would not find a commit.
        if !self.is_known(&wanted.id)
            && !self.unopened.is_empty()
            && self.is_file_or_tree(wanted, stores)
        {
            for commit in std::mem::take(&mut self.unopened) {
                self.add_files_of(commit, stores);
            }
        }
        self.is_known(&wanted.id)
    }

    fn read(&mut self, id: ObjectId, stores: &[&Store]) -> Option<Object> {
        self.reader
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .read(stores, &id)
    }

    fn is_file_or_tree(&mut self, edge: Edge, stores: &[&Store]) -> bool {
        let kind = edge.kind.or_else(|| Some(self.read(edge.id, stores)?.kind));
        Edge { kind, ..edge }.is_file_or_tree()
    }

    /// Returns whether there was one left.
    fn add_next_commit(&mut self, stores: &[&Store]) -> bool {
        let Some(id) = self
            .unread_tips
            .pop()
            .or_else(|| Some(self.frontier.pop()?.1))
        else {
            return false;
        };
        if let Some(object) = self.read(id, stores) {
            self.unopened.push(id);
            for edge in object.edges {
                if !edge.is_file_or_tree() && self.known.insert(edge.id) {
                    self.frontier.push((object.time, edge.id));
                }
            }
        }
        true
    }

    /// Adds all the trees and files of one commit, or of what a tag points to.
    fn add_files_of(&mut self, commit: ObjectId, stores: &[&Store]) {
        let mut ahead = vec![commit];
        while let Some(id) = ahead.pop() {
            if !self.opened.insert(id) {
                continue;
            }
            let Some(object) = self.read(id, stores) else {
                continue;
            };
            for edge in object.edges {
                if edge.is_file_or_tree() {
                    self.known.insert(edge.id);
                }
                if matches!(edge.kind, None | Some(ObjectKind::Tree)) {
                    ahead.push(edge.id);
                }
            }
        }
    }
}
