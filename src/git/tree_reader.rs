//! Reads a long run of related trees straight from the packs.
//!
//! A pack stores most trees as a change to another one. gix remembers only the trees that it was asked for, and so
//! unpacks the same bases again and again, which would be most of the cost of a first run. Here every link of a chain is
//! remembered. Whatever this cannot read is left to gix.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use gix::odb::pack::Bundle;
use gix::odb::pack::data::Entry;
use gix::odb::pack::data::entry::Header;

use super::ids::ObjectId;
use super::objects::Objects;
use crate::error::Result;

/// Twice so many bytes of trees are remembered.
const GENERATION: usize = 16 << 20;
/// A damaged pack may claim any size, or have a chain that goes round in a circle.
const LARGEST_TREE: u64 = 16 << 20;
const LONGEST_CHAIN: usize = 10_000;

pub type TreeBytes = Rc<Vec<u8>>;

/// The packs of a repository and of those that it borrows from, for any number of threads.
pub struct Packs(Vec<Bundle>);

impl Packs {
    pub fn open(stores: &[PathBuf], hash: gix::hash::Kind) -> Self {
        let listings = stores
            .iter()
            .flat_map(|store| std::fs::read_dir(store.join("pack")));
        let files = listings.flatten().flatten().map(|entry| entry.path());
        let indexes =
            files.filter(|file| file.extension().is_some_and(|extension| extension == "idx"));
        let mut packs: Vec<_> = indexes.flat_map(|index| Bundle::at(index, hash)).collect();
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.index.num_objects()));
        Self(packs)
    }
}

/// The number of a pack, and an offset in it.
type Place = (usize, u64);

pub struct TreeReader<'a> {
    packs: &'a Packs,
    objects: &'a Objects,
    inflate: gix::zlib::Inflate,
    /// When the young trees fill their room they become the old ones. An old one that is used is young again.
    young: HashMap<Place, TreeBytes>,
    old: HashMap<Place, TreeBytes>,
    young_bytes: usize,
}

impl<'a> TreeReader<'a> {
    pub fn new(packs: &'a Packs, objects: &'a Objects) -> Self {
        Self {
            packs,
            objects,
            inflate: Default::default(),
            young: HashMap::new(),
            old: HashMap::new(),
            young_bytes: 0,
        }
    }

    pub fn read(&mut self, tree: ObjectId) -> Result<TreeBytes> {
        match self.read_packed(tree) {
            Some(bytes) => Ok(bytes),
            None => self.objects.tree_bytes(tree).map(Rc::new),
        }
    }

    fn read_packed(&mut self, tree: ObjectId) -> Option<TreeBytes> {
        let offset_in =
            |pack: &Bundle, id| Some(pack.index.pack_offset_at_index(pack.index.lookup(id)?));
        let mut packs = self.packs.0.iter().enumerate();
        let (number, pack, mut offset) =
            packs.find_map(|(number, pack)| Some((number, pack, offset_in(pack, tree)?)))?;

        let mut chain = Vec::new();
        let mut bytes = loop {
            if let Some(known) = self.recall((number, offset)) {
                break known;
            }
            let entry = pack.pack.entry(offset).ok()?;
            let base = match entry.header {
                Header::Tree => {
                    let bytes = self.unpack(pack, &entry)?;
                    break self.remember((number, offset), Rc::new(bytes));
                }
                Header::OfsDelta { base_distance } => {
                    entry.checked_base_pack_offset(base_distance)?
                }
                Header::RefDelta { base_id } => offset_in(pack, base_id)?,
                _ => return None,
            };
            chain.push((offset, entry));
            if chain.len() >= LONGEST_CHAIN {
                return None;
            }
            offset = base;
        };
        for (offset, entry) in chain.into_iter().rev() {
            let changed = apply_delta(&bytes, &self.unpack(pack, &entry)?)?;
            bytes = self.remember((number, offset), Rc::new(changed));
        }
        Some(bytes)
    }

    fn unpack(&mut self, pack: &Bundle, entry: &Entry) -> Option<Vec<u8>> {
        let mut bytes = vec![0; room_for(entry.decompressed_size)?];
        pack.pack
            .decompress_entry(entry, &mut self.inflate, &mut bytes)
            .ok()?;
        Some(bytes)
    }

    fn recall(&mut self, place: Place) -> Option<TreeBytes> {
        if let Some(bytes) = self.young.get(&place) {
            return Some(Rc::clone(bytes));
        }
        let bytes = self.old.remove(&place)?;
        Some(self.remember(place, bytes))
    }

    fn remember(&mut self, place: Place, bytes: TreeBytes) -> TreeBytes {
        if self.young_bytes > GENERATION {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes.len();
        self.young.insert(place, Rc::clone(&bytes));
        bytes
    }
}

fn room_for(size: u64) -> Option<usize> {
    (size <= LARGEST_TREE).then_some(size as usize)
}

/// A delta gives the sizes of its base and of its result, and then steps that each copy from the base or insert bytes.
fn apply_delta(base: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    let base_size = take_size(&mut delta)?;
    let size = room_for(take_size(&mut delta)?)?;
    let mut result = Vec::with_capacity(size);
    while let Some(&step) = delta.split_off_first() {
        let part = if step < 0x80 {
            delta.split_off(..usize::from(step))?
        } else {
            // The low bits say which bytes follow: up to four of the start, and three of the length.
            let mut numbers = [0; 8];
            for bit in (0..7).filter(|bit| step & (1 << bit) != 0) {
                numbers[bit] = *delta.split_off_first()?;
            }
            let [start, length] =
                [0, 1].map(|half| u32::from_le_bytes(numbers.as_chunks().0[half]) as usize);
            base.get(start..)?
                .get(..if length == 0 { 0x10000 } else { length })?
        };
        if result.len() + part.len() > size {
            return None;
        }
        result.extend_from_slice(part);
    }
    (base.len() as u64 == base_size && result.len() == size).then_some(result)
}

/// Seven bits come in each byte, the lowest first. The eighth says that more follow.
fn take_size(delta: &mut &[u8]) -> Option<u64> {
    let mut size = 0;
    for shift in (0..63).step_by(7) {
        let byte = delta.split_off_first()?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(size);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::apply_delta;

    #[test]
    fn a_delta_copies_and_inserts() {
        let delta = b"\x06\x05\x91\x01\x03\x02xy";
        assert_eq!(
            apply_delta(b"abcdef", delta).as_deref(),
            Some(&b"bcdxy"[..])
        );
        assert_eq!(apply_delta(b"abcde", delta), None);
        assert_eq!(apply_delta(b"abcdef", &delta[..7]), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_damaged_delta_gives_what_it_says_or_nothing(size in 0..8u8, steps: Vec<u8>) {
            let result = apply_delta(b"abcdef", &[&[6, size], &steps[..]].concat());
            prop_assert!(result.is_none_or(|result| result.len() == usize::from(size)));
        }
    }
}
