//! Follows some files back through a line of commits, reading only the folders that hold them and have changed.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Objects, TreeEntry};

/// One folder or file on the way to the files.
#[derive(Default)]
pub struct Tracker<'a> {
    /// What was here in the last tree.
    entry: Option<TreeEntry>,
    /// The caller's number, if this is one of the files.
    number: Option<usize>,
    children: BTreeMap<&'a [u8], Self>,
}

/// A file's number, and the id that it has from now on if it is there.
pub type Moved = (usize, Option<ObjectId>);

impl<'a> Tracker<'a> {
    pub fn new(paths: impl Iterator<Item = &'a Path>) -> Self {
        let mut top = Self::default();
        for (number, path) in paths.enumerate() {
            let names = path.iter().map(|name| name.as_encoded_bytes());
            names
                .fold(&mut top, |node, name| {
                    node.children.entry(name).or_default()
                })
                .number = Some(number);
        }
        top
    }

    /// Gives the files that differ in `tree` from the tree before it, which at first is an empty one.
    pub fn go_to(&mut self, objects: &Objects, tree: ObjectId) -> Result<Vec<Moved>> {
        let mut moved = Vec::new();
        let mut buffer = Vec::new();
        let mut ahead = vec![(self, Some(TreeEntry::folder(tree)))];
        while let Some((node, entry)) = ahead.pop() {
            let id_if = |entry: Option<TreeEntry>, is_folder| {
                entry
                    .filter(|entry| entry.is_folder() == is_folder)
                    .map(|entry| entry.id)
            };
            let old = std::mem::replace(&mut node.entry, entry);
            if id_if(old, false) != id_if(entry, false) {
                moved.extend(node.number.map(|number| (number, id_if(entry, false))));
            }
            if node.children.is_empty() || id_if(old, true) == id_if(entry, true) {
                continue;
            }
            let mut found = BTreeMap::new();
            if let Some(folder) = id_if(entry, true) {
                objects.for_each_entry(folder, &mut buffer, |name, entry| {
                    if let Some((name, _)) = node.children.get_key_value(name) {
                        found.insert(*name, entry);
                    }
                })?;
            }
            ahead.extend(
                node.children
                    .iter_mut()
                    .map(|(name, child)| (child, found.get(name).copied())),
            );
        }
        Ok(moved)
    }
}
