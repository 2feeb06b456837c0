//! The files that one tree has and another lacks, for a long run of related trees.
//!
//! Most versions of a folder differ only in the ids of their entries. Those share one layout, so a tree is seldom
//! parsed, and two with the same layout are known at once to have the same files.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use gix::objs::TreeRefIter;

use super::ids::ObjectId;
use super::objects::{EntryKind, TreeEntry};
use super::tree_reader::{TreeBytes, TreeReader};
use crate::error::{Cannot, Result};
use crate::sys::paths;

/// Once the layouts and outlines take about so many bytes, all are forgotten.
const MOST_REMEMBERED: usize = 32 << 20;
/// So many layouts of one length are tried.
const MOST_TRIED: usize = 8;

/// All of a tree but its ids.
struct Layout {
    number: usize,
    /// One tree that has it.
    sample: TreeBytes,
    /// It has zeros where the ids are, and all bits set elsewhere.
    mask: Vec<u8>,
    /// Both lists are sorted by name.
    files: Vec<Slot>,
    folders: Vec<Slot>,
}

/// Where one entry lies in a tree. Its id follows the NUL behind its name.
struct Slot {
    name: Range<u32>,
    kind: EntryKind,
}

/// All of a tree but the ids of its files.
struct Outline {
    layout: Rc<Layout>,
    folders: Vec<ObjectId>,
}

/// How the entries of one layout are found again in another.
struct Match {
    /// The positions of the files that are not.
    lost_files: Vec<usize>,
    /// For each folder, its position in the other layout.
    folders: Vec<Option<usize>>,
}

pub struct TreeComparer<'a> {
    reader: TreeReader<'a>,
    outlines: HashMap<ObjectId, Rc<Outline>>,
    layouts_by_length: HashMap<usize, Vec<Rc<Layout>>>,
    matches: HashMap<(usize, usize), Rc<Match>>,
    layouts_made: usize,
    remembered: usize,
}

impl Slot {
    fn name<'t>(&self, tree: &'t [u8]) -> &'t [u8] {
        &tree[self.name.start as usize..self.name.end as usize]
    }

    fn id(&self, tree: &[u8], hash: gix::hash::Kind) -> ObjectId {
        ObjectId::from_bytes_or_panic(&tree[self.name.end as usize + 1..][..hash.len_in_bytes()])
    }
}

impl Layout {
    fn parse(tree: &TreeBytes, hash: gix::hash::Kind, number: usize) -> Result<Self> {
        let mut layout = Self {
            number,
            sample: Rc::clone(tree),
            mask: vec![u8::MAX; tree.len()],
            files: Vec::new(),
            folders: Vec::new(),
        };
        let mut entries = TreeRefIter::from_bytes(tree, hash);
        while let Some(entry) = entries.next() {
            let entry = entry.cannot("read a tree")?;
            let end = entries.offset_to_next_entry(tree);
            let id_start = end - hash.len_in_bytes();
            layout.mask[id_start..end].fill(0);
            let name_end = u32::try_from(id_start - 1).cannot("read a tree")?;
            let slot = Slot {
                name: name_end - entry.filename.len() as u32..name_end,
                kind: entry.mode.kind(),
            };
            if entry.mode.is_tree() {
                layout.folders.push(slot);
            } else {
                layout.files.push(slot);
            }
        }
        // Git sorts a folder as if its name ended in a slash, and some old trees are not sorted at all.
        for slots in [&mut layout.files, &mut layout.folders] {
            slots.sort_by_key(|slot| slot.name(tree));
        }
        Ok(layout)
    }

    /// `tree` has the length of the sample. With no branch within a block, the compiler compares many bytes at once.
    fn fits(&self, tree: &[u8]) -> bool {
        const BLOCK: usize = 1024;
        let mut blocks = tree
            .chunks(BLOCK)
            .zip(self.sample.chunks(BLOCK))
            .zip(self.mask.chunks(BLOCK));
        blocks.all(|((tree, sample), mask)| {
            let differences = tree
                .iter()
                .zip(sample)
                .zip(mask)
                .map(|((a, b), mask)| (a ^ b) & mask);
            differences.fold(0, |all, bits| all | bits) == 0
        })
    }

    /// Gives the position in `others` of each of `slots`.
    fn find(&self, slots: &[Slot], other: &Self, others: &[Slot]) -> Vec<Option<usize>> {
        let mut rest = others.iter().enumerate().peekable();
        let position_of = |slot: &Slot| {
            let name = slot.name(&self.sample);
            loop {
                let &(position, next) = rest.peek()?;
                match next.name(&other.sample).cmp(name) {
                    Ordering::Less => rest.next(),
                    Ordering::Equal => return Some(position),
                    Ordering::Greater => return None,
                };
            }
        };
        slots.iter().map(position_of).collect()
    }
}

impl<'a> TreeComparer<'a> {
    pub fn new(reader: TreeReader<'a>) -> Self {
        Self {
            reader,
            outlines: HashMap::new(),
            layouts_by_length: HashMap::new(),
            matches: HashMap::new(),
            layouts_made: 0,
            remembered: 0,
        }
    }

    /// Gives what `git diff-tree -r --no-renames --diff-filter=D` lists.
    pub fn deleted(&mut self, old: ObjectId, new: ObjectId) -> Result<Vec<(PathBuf, TreeEntry)>> {
        let hash = old.kind();
        let mut deleted = Vec::new();
        let mut ahead = vec![(PathBuf::new(), old, new)];
        while let Some((folder, old_id, new_id)) = ahead.pop() {
            let (old, new) = (self.outline(old_id)?, self.outline(new_id)?);
            let layout = &old.layout;
            let path_of = |slot: &Slot| folder.join(paths::from_bytes(slot.name(&layout.sample)));
            let found = self.match_up(layout, &new.layout);
            if !found.lost_files.is_empty() {
                let tree = self.reader.read(old_id)?;
                for slot in found
                    .lost_files
                    .iter()
                    .map(|position| &layout.files[*position])
                {
                    deleted.push((
                        path_of(slot),
                        TreeEntry {
                            kind: slot.kind,
                            id: slot.id(&tree, hash),
                        },
                    ));
                }
            }
            for ((slot, old_id), position) in
                layout.folders.iter().zip(&old.folders).zip(&found.folders)
            {
                let new_id =
                    position.map_or(ObjectId::empty_tree(hash), |position| new.folders[position]);
                if new_id != *old_id {
                    ahead.push((path_of(slot), *old_id, new_id));
                }
            }
        }
        Ok(deleted)
    }

    fn match_up(&mut self, old: &Layout, new: &Layout) -> Rc<Match> {
        let found = self
            .matches
            .entry((old.number, new.number))
            .or_insert_with(|| {
                let files = old
                    .find(&old.files, new, &new.files)
                    .into_iter()
                    .enumerate();
                let lost_files: Vec<_> = files
                    .filter(|(_, found)| found.is_none())
                    .map(|(position, _)| position)
                    .collect();
                let folders = old.find(&old.folders, new, &new.folders);
                self.remembered += size_of_val(&lost_files[..]) + size_of_val(&folders[..]);
                Rc::new(Match {
                    lost_files,
                    folders,
                })
            });
        Rc::clone(found)
    }

    fn outline(&mut self, id: ObjectId) -> Result<Rc<Outline>> {
        if let Some(known) = self.outlines.get(&id) {
            return Ok(Rc::clone(known));
        }
        if self.remembered > MOST_REMEMBERED {
            self.outlines.clear();
            self.layouts_by_length.clear();
            self.matches.clear();
            self.remembered = 0;
        }
        let tree = self.reader.read(id)?;
        let layout = self.layout_of(&tree, id.kind())?;
        let folders: Vec<_> = layout
            .folders
            .iter()
            .map(|slot| slot.id(&tree, id.kind()))
            .collect();
        self.remembered += size_of::<Outline>() + size_of_val(&folders[..]);
        let outline = Rc::new(Outline { layout, folders });
        self.outlines.insert(id, Rc::clone(&outline));
        Ok(outline)
    }

    fn layout_of(&mut self, tree: &TreeBytes, hash: gix::hash::Kind) -> Result<Rc<Layout>> {
        let known = self.layouts_by_length.entry(tree.len()).or_default();
        if let Some(layout) = known
            .iter()
            .rev()
            .take(MOST_TRIED)
            .find(|layout| layout.fits(tree))
        {
            return Ok(Rc::clone(layout));
        }
        self.layouts_made += 1;
        let layout = Rc::new(Layout::parse(tree, hash, self.layouts_made)?);
        self.remembered += 2 * tree.len() + size_of_val(&layout.files[..]);
        known.push(Rc::clone(&layout));
        Ok(layout)
    }
}
